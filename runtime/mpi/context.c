/* What is known of communicators and windows, kept as an MPI attribute of each.
 *
 * All members give a context the same id without a word between them: it hashes who they are, and
 * how many contexts they have made together before. One that no wrapper saw being made has the
 * first part alone. */
#include "check/check.h"

#include <pthread.h>
#include <stdlib.h>

enum { BUCKET_COUNT = 256 };

static Members *buckets[BUCKET_COUNT];
static int communicator_key, window_key;
static Context world; /* no attribute, since it outlives MPI_Finalize */

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

/* Takes the list, and returns it or an equal one. */
static Members *intern(Members *members) {
    for (int i = 0; i < members->count; i++)
        members->hash = mix(members->hash + 1, (uint64_t)members->world_ranks[i]);
    module_lock();
    Members **bucket = &buckets[members->hash % BUCKET_COUNT], *known = *bucket;
    while (known && (known->hash != members->hash || known->count != members->count))
        known = known->next;
    if (known) {
        free(members);
    } else {
        members->next = *bucket;
        known = *bucket = members;
    }
    module_unlock();
    return known;
}

static Members *members_of(MPI_Comm comm, int (*group_of)(MPI_Comm, MPI_Group *)) {
    MPI_Group group, everyone;
    int count = 0;
    group_of(comm, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    PMPI_Group_size(group, &count);
    Members *members = calloc(1, sizeof *members + (size_t)count * sizeof(int));
    for (int i = 0; members && i < count; i++) {
        int rank = i;
        if (comm != MPI_COMM_WORLD)
            PMPI_Group_translate_ranks(group, 1, &i, everyone, &rank);
        members->world_ranks[members->count++] = rank == MPI_UNDEFINED ? OSS_NO_RANK : rank;
    }
    PMPI_Group_free(&group);
    PMPI_Group_free(&everyone);
    return members ? intern(members) : NULL;
}

int world_rank_of(const Members *peers, int rank) {
    return rank >= 0 && rank < peers->count ? peers->world_ranks[rank] : OSS_NO_RANK;
}

static uint64_t next_id(uint64_t hash, Members *members) {
    return mix(hash, __atomic_add_fetch(&members->made_count, 1, __ATOMIC_RELAXED));
}

static void trace_membership(const Context *context) {
    const int place = context->rank + (context->group == 2 ? context->peers->count : 0);
    trace(
        OSS_MPI_COMMUNICATOR,
        &(oss_mpi_event){.context = context->id, .order = (uint64_t)place, .tag = context->group});
}

/* An intercommunicator counts as one of both its groups, with the lower hash first. */
static bool describe(MPI_Comm comm, bool is_new, Context *context) {
    int is_inter = 0;
    PMPI_Comm_test_inter(comm, &is_inter);
    Members *local = members_of(comm, PMPI_Comm_group);
    Members *peers = is_inter ? members_of(comm, PMPI_Comm_remote_group) : local;
    if (!local || !peers)
        return false;
    *context =
        (Context){.id = local->hash, .peers = peers, .size = local->count, .is_inter = is_inter};
    PMPI_Comm_rank(comm, &context->rank);
    if (is_inter) {
        context->id = local->hash + peers->hash;
        context->group = 1 + (peers->hash < local->hash);
    }
    if (is_new && is_inter) {
        Members *pair = calloc(1, sizeof *pair);
        if (!pair)
            return false;
        pair->hash = context->id;
        context->id = next_id(context->id, intern(pair));
    } else if (is_new) {
        context->id = next_id(context->id, local);
    }
    trace_membership(context);
    return true;
}

static Context *attach(MPI_Comm comm, bool is_new) {
    Context *context = malloc(sizeof *context);
    if (!context || !describe(comm, is_new, context)) {
        free(context);
        module_out_of_memory();
        return NULL;
    }
    PMPI_Comm_set_attr(comm, communicator_key, context);
    return context;
}

static int free_communicator(MPI_Comm comm, int key, void *context, void *extra) {
    (void)comm, (void)key, (void)extra;
    free(context);
    return MPI_SUCCESS;
}

static int free_window(MPI_Win window, int key, void *context, void *extra) {
    (void)window, (void)key, (void)extra;
    free(context);
    return MPI_SUCCESS;
}

bool contexts_open(void) {
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_communicator, &communicator_key, NULL);
    PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, free_window, &window_key, NULL);
    return describe(MPI_COMM_WORLD, true, &world);
}

static Context *attached(MPI_Comm comm) {
    Context *context = NULL;
    int found = 0;
    PMPI_Comm_get_attr(comm, communicator_key, &context, &found);
    return found ? context : NULL;
}

/* A second attribute would free the first, which another thread may be using. */
Context *communicator_context(MPI_Comm comm) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    Context *context = comm == MPI_COMM_WORLD ? &world : attached(comm);
    if (context)
        return context;
    pthread_mutex_lock(&mutex);
    context = attached(comm);
    if (!context)
        context = attach(comm, false);
    pthread_mutex_unlock(&mutex);
    return context;
}

void communicator_made(MPI_Comm parent, MPI_Comm made) {
    if (!module_is_tracing)
        return;
    if (parent != MPI_COMM_NULL)
        collective_meet(OSS_CREATE, communicator_context(parent));
    if (made != MPI_COMM_NULL)
        attach(made, true);
}

/* One that takes its place among its parent's collectives. NULL if memory has run out. */
static Context *child_of(MPI_Comm comm) {
    Context *parent = communicator_context(comm);
    Context *context = parent ? malloc(sizeof *context) : NULL;
    if (!context) {
        module_out_of_memory();
        return NULL;
    }
    *context = *parent;
    context->id = mix(~parent->id, parent->collective_count++);
    context->collective_count = 0;
    return context;
}

/* The duplicate is named now, in an order that all members share, but may not be touched yet. */
void communicator_promised(MPI_Comm parent, MPI_Comm made, MPI_Request request) {
    Context *context = module_is_tracing ? child_of(parent) : NULL;
    if (context)
        request_keep(request, (Transfer){TRANSFER_DUPLICATION, .made = made, .context = context},
                     false);
}

void communicator_arrived(const Transfer *duplication) {
    PMPI_Comm_set_attr(duplication->made, communicator_key, duplication->context);
    trace_membership(duplication->context);
}

Context *window_context(MPI_Win window) {
    Context *context = NULL;
    int found = 0;
    PMPI_Win_get_attr(window, window_key, &context, &found);
    return found ? context : NULL;
}

void window_made(MPI_Comm comm, MPI_Win made) {
    Context *context = child_of(comm);
    if (!context)
        return;
    context->checked = module_is_checking ? check_window_made(comm, made, context->peers) : NULL;
    PMPI_Win_set_attr(made, window_key, context);
    trace(OSS_MPI_WINDOW,
          &(oss_mpi_event){.context = context->id, .order = communicator_context(comm)->id});
    collective_meet(OSS_CREATE, context);
}

/* The attribute is gone once the window has been freed. */
void window_remember(Call *call, const MPI_Win *window) {
    const Context *context = window && *window != MPI_WIN_NULL ? window_context(*window) : NULL;
    call->window = context ? *context : (Context){0};
}

/* Holds one-sided operations, watches their buffers, and gives them to MPI as late as may be, in an
 * order that the seed chooses. */
#include "private.h"

#include <oss/ticks.h>
#include <stdlib.h>
#include <unistd.h>

#if MPI_VERSION >= 4
#define LARGE(name) PMPI_##name##_c
typedef MPI_Count Count;
#else
#define LARGE(name) PMPI_##name
typedef int Count;
#endif

enum {
    POISON = 0xff,   /* a NaN, or -1 */
    MOST_HELD = 256, /* for one target, past which completing at the origin completes there too */
    MOST_LOGGED = 1 << 16,
    MOST_PAUSES = 16,
    PAUSE_US = 50000
};

enum { DATA, EXPECTED, ROOM, BUFFERS };

/* A buffer as it was at the call. */
typedef struct {
    Pieces pieces;
    char *copy; /* with the same layout, from the first byte on; NULL if it is not watched */
    int64_t first;
} Watch;

struct Operation {
    Arguments call;
    Watch watches[BUFFERS];
    Pieces there;
    oss_check_call site;
    uint64_t begin_ns;
    MPI_Request request; /* or MPI_REQUEST_NULL */
    Window *window;
    bool is_detached; /* it is complete at the origin, and its data is the copy */
    bool is_tested, is_wanted;
};

static Operations requested; /* those whose request is not complete */
static uint64_t random_state, host_hash;

void holding_open(uint64_t seed) {
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    host_hash = 1;
    for (const char *letter = name; *letter; letter++)
        host_hash = (host_hash * 131 + (unsigned char)*letter) | UINT64_C(1) << 63;
    random_state = seed;
}

/* SplitMix64. */
static size_t random_below(size_t count) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (bits ^ bits >> 31) % count;
}

static Buffer *buffer_of(Operation *operation, int which) {
    return which == DATA   ? &operation->call.data
           : which == ROOM ? &operation->call.room
                           : &operation->call.expected;
}

static char *address_in(const Buffer *buffer, int64_t offset) {
    return (char *)((uintptr_t)buffer->address + (uintptr_t)offset);
}

/* Makes the copy equal to the buffer. Returns whether it was not. */
static bool watch_update(const Watch *watch, const Buffer *buffer) {
    bool has_changed = false;
    for (size_t p = 0; watch->copy && p < watch->pieces.count; p++) {
        const Piece piece = watch->pieces.items[p];
        char *copy = watch->copy + (piece.begin - watch->first);
        has_changed |=
            memcmp(copy, address_in(buffer, piece.begin), (size_t)(piece.end - piece.begin)) != 0;
        memmove(copy, address_in(buffer, piece.begin), (size_t)(piece.end - piece.begin));
    }
    return has_changed;
}

static Watch watch_of(const Buffer *buffer, bool poisons) {
    Watch watch = {layout_pieces(buffer->count, buffer->type), NULL, 0};
    if (!watch.pieces.count ||
        !memory_is_readable(address_in(buffer, watch.first = watch.pieces.items[0].begin)))
        return watch;
    watch.copy = calloc(1, (size_t)(watch.pieces.items[watch.pieces.count - 1].end - watch.first));
    for (size_t p = 0; poisons && p < watch.pieces.count; p++)
        memset(address_in(buffer, watch.pieces.items[p].begin), POISON,
               (size_t)(watch.pieces.items[p].end - watch.pieces.items[p].begin));
    watch_update(&watch, buffer);
    return watch;
}

static bool is_derived(MPI_Datatype type) {
    int combiner = MPI_COMBINER_NAMED;
    Count unused[4];
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(type, unused, unused + 1, unused + 2, unused + 3, &combiner);
#else
    PMPI_Type_get_envelope(type, unused, unused + 1, unused + 2, &combiner);
#endif
    return combiner != MPI_COMBINER_NAMED;
}

/* The program may free a type as soon as its call returns. Or `undoes` this. */
static void keep_types(Arguments *call, bool undoes) {
    MPI_Datatype *types[] = {call->data.count ? &call->data.type : NULL,
                             call->room.count ? &call->room.type : NULL, &call->target.type};
    for (size_t t = 0; t < sizeof types / sizeof *types; t++)
        if (types[t] && is_derived(*types[t]))
            undoes ? PMPI_Type_free(types[t]) : PMPI_Type_dup(*types[t], types[t]);
}

static int query_request(void *extra, MPI_Status *status) {
    (void)extra;
    status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
    PMPI_Status_set_cancelled(status, 0);
    return PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int free_request(void *extra) {
    (void)extra;
    return MPI_SUCCESS;
}

static int cancel_request(void *extra, int is_complete) {
    (void)extra, (void)is_complete;
    return MPI_SUCCESS;
}

static void finish_request(Operation *operation) {
    for (size_t r = 0; operation->request != MPI_REQUEST_NULL && r < requested.count; r++)
        if (requested.items[r] == operation) {
            requested.items[r] = requested.items[--requested.count];
            PMPI_Grequest_complete(operation->request);
            operation->request = MPI_REQUEST_NULL;
        }
}

static void operations_free(Operations *list) {
    for (size_t o = 0; o < list->count; o++) {
        Operation *operation = list->items[o];
        finish_request(operation);
        keep_types(&operation->call, true);
        for (int b = 0; b < BUFFERS; b++) {
            free(operation->watches[b].pieces.items);
            free(operation->watches[b].copy);
        }
        free(operation->there.items);
        free(operation);
    }
    free((void *)list->items);
    *list = (Operations){0};
}

static void fill(Operation *operation, MPI_Request *request) {
    Arguments *call = &operation->call;
    if (call->kind >= ACCUMULATE && call->op == MPI_NO_OP)
        call->data.count = 0;
    for (int b = 0; b < BUFFERS; b++)
        operation->watches[b] = watch_of(buffer_of(operation, b), call->kind == GET);
    operation->there = layout_pieces(call->target.count, call->target.type);
    keep_types(call, false);
    if (request) {
        PMPI_Grequest_start(query_request, free_request, cancel_request, NULL, request);
        operation->request = *request;
        requested.items[requested.count++] = operation;
    }
    operation->window->quiet_count++;
    finding_add(OSS_CHECK_HELD, (oss_check_call){0}, (oss_check_call){0}, 0, 0);
}

bool check_hold(MPI_Win handle, MPI_Request *request, const Arguments *arguments) {
    Window *window = window_checked(handle);
    const int rank = arguments->target.rank;
    if (!window || rank < 0 || rank >= window->members->count || arguments->target.count <= 0 ||
        arguments->target.type == MPI_DATATYPE_NULL)
        return false;
    Operation *operation = malloc(sizeof *operation);
    check_acquire();
    const bool is_held = operation &&
                         list_grow((void **)&requested.items, requested.count, &requested.room,
                                   sizeof *requested.items) &&
                         LIST_ADD(window->targets[rank].held, operation);
    if (is_held) {
        *operation = (Operation){*arguments, .site = call_here(), oss_clock_ns(CLOCK_MONOTONIC),
                                 MPI_REQUEST_NULL, window};
        fill(operation, request);
    } else {
        free(operation);
    }
    check_release();
    return is_held;
}

static void issue(const Operation *operation) {
    const Arguments *call = &operation->call;
    const Buffer *data = &call->data, *room = &call->room;
    MPI_Win window = operation->window->handle;
#define ITEMS(buffer) (buffer)->address, (Count)(buffer)->count, (buffer)->type
#define THERE call->target.rank, call->target.place, (Count)call->target.count, call->target.type
    if (call->kind == PUT)
        LARGE(Put)(ITEMS(data), THERE, window);
    else if (call->kind == GET)
        LARGE(Get)(ITEMS(room), THERE, window);
    else if (call->kind == ACCUMULATE)
        LARGE(Accumulate)(ITEMS(data), THERE, call->op, window);
    else if (call->kind == GET_ACCUMULATE)
        LARGE(Get_accumulate)(data->address, (Count)data->count,
                              data->count ? data->type : call->target.type, ITEMS(room), THERE,
                              call->op, window);
    else if (call->kind == FETCH_AND_OP)
        PMPI_Fetch_and_op(data->address, room->address, room->type, call->target.rank,
                          call->target.place, call->op, window);
    else
        PMPI_Compare_and_swap(data->address, call->expected.address, room->address, room->type,
                              call->target.rank, call->target.place, window);
}

static bool is_ordered(const Operation *operation) {
    return operation->call.kind >= ACCUMULATE && operation->window->orders_accumulates;
}

/* Those that the standard orders take the shuffled places in their own order. */
static void issue_shuffled(const Operations *list) {
    Operation **order = (Operation **)malloc((list->count + 1) * sizeof *order);
    for (size_t o = 0; order && o < list->count; o++) {
        const size_t other = random_below(o + 1);
        order[o] = other < o ? order[other] : NULL;
        order[other] = list->items[o];
    }
    for (size_t o = 0, next = 0; o < list->count; o++) {
        const Operation *operation = order ? order[o] : list->items[o];
        if (is_ordered(operation)) {
            while (!is_ordered(list->items[next]))
                next++;
            operation = list->items[next++];
        }
        issue(operation);
    }
    free((void *)order);
}

static uint16_t op_number(MPI_Op op) {
    MPI_Op ops[] = {MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_LAND,   MPI_LOR,
                    MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
    uint16_t number = 0;
    while (number < sizeof ops / sizeof *ops && ops[number] != op)
        number++;
    return number;
}

static void add_accesses(Accesses *out, const Pieces *pieces, int64_t start, Access model) {
    for (size_t p = 0; p < pieces->count; p++) {
        model.piece = (Piece){start + pieces->items[p].begin, start + pieces->items[p].end};
        (void)LIST_ADD(*out, model);
    }
}

/* With `end_ns`, they are for the log of shared locks. */
static void add_remote_accesses(Accesses *out, const Operations *list, uint64_t end_ns) {
    for (size_t o = 0; o < list->count; o++) {
        const Operation *operation = list->items[o];
        const Arguments *call = &operation->call;
        const AccessKind kind = call->kind == PUT       ? ACCESS_WRITE
                                : call->kind == GET     ? ACCESS_READ
                                : call->op == MPI_NO_OP ? ACCESS_ATOMIC_READ
                                                        : ACCESS_ATOMIC;
        add_accesses(out, &operation->there,
                     call->target.place * operation->window->targets[call->target.rank].unit,
                     (Access){.call = operation->site,
                              end_ns ? host_hash : 0,
                              end_ns ? operation->begin_ns : 0,
                              end_ns,
                              call->target.rank,
                              kind,
                              op_number(call->op)});
    }
}

static void use_copy(Operation *operation, int which) {
    const Watch *watch = &operation->watches[which];
    buffer_of(operation, which)->address =
        (void *)((uintptr_t)watch->copy - (uintptr_t)watch->first);
}

/* Whether the program has freed it, and its pages have gone. */
static bool is_unmapped(const Watch *watch, const Buffer *buffer) {
    return watch->copy && !memory_is_readable(address_in(buffer, watch->first));
}

/* A fetch's result is left out, as many are sent to one place that nobody reads. */
static void examine_buffers(Operation *operation, Accesses *buffers) {
    for (int b = 0; b < BUFFERS && !operation->is_detached; b++) {
        const Buffer *buffer = buffer_of(operation, b);
        const bool is_gone = is_unmapped(&operation->watches[b], buffer);
        if (is_gone)
            use_copy(operation, b);
        else if (b == ROOM && operation->call.kind != GET)
            continue;
        if (is_gone || watch_update(&operation->watches[b], buffer))
            finding_add(OSS_CHECK_BUFFER_CHANGED, operation->site, call_here(),
                        world_rank_of(operation->window->members, operation->call.target.rank), 0);
        add_accesses(
            buffers, &operation->watches[b].pieces, (int64_t)(uintptr_t)buffer->address,
            (Access){.call = operation->site, .kind = b == ROOM ? ACCESS_WRITE : ACCESS_READ});
    }
}

static void examine_target(const Window *window, int rank, Accesses *out) {
    Accesses own = {0};
    add_remote_accesses(&own, &window->targets[rank].held, 0);
    conflicts_find(&own, WITHIN_ORIGIN, world_rank_of(window->members, rank));
    for (size_t a = 0; out && a < own.count; a++)
        (void)LIST_ADD(*out, own.items[a]);
    free(own.items);
}

/* Marks as wanted all that is held for these targets, or only `only`, and looks at their buffers.
 * The caller frees the items of their list. */
static Accesses want(Window *window, int first, int end, const Operation *only) {
    Accesses buffers = {0};
    for (int rank = first; rank < end; rank++)
        for (size_t o = 0; o < window->targets[rank].held.count; o++) {
            Operation *operation = window->targets[rank].held.items[o];
            if ((operation->is_wanted = !only || only == operation))
                examine_buffers(operation, &buffers);
        }
    conflicts_find(&buffers, AMONG_BUFFERS, OSS_NO_RANK);
    return buffers;
}

void held_examine(Window *window, Accesses *out) {
    const Accesses buffers = want(window, 0, window->members->count, NULL);
    const int64_t base = (int64_t)(uintptr_t)window->base;
    for (size_t a = 0; a < buffers.count; a++) {
        Access access = buffers.items[a];
        access.piece = (Piece){access.piece.begin - base, access.piece.end - base};
        /* A dynamic window has no base, and its places are addresses. */
        if (!base || (access.piece.end > 0 && access.piece.begin < (int64_t)window->bytes))
            (void)LIST_ADD(window->lent, access);
    }
    free(buffers.items);
    for (int rank = 0; rank < window->members->count; rank++)
        examine_target(window, rank, out);
}

void held_issue(Window *window) {
    for (int rank = 0; rank < window->members->count; rank++) {
        Operations *held = &window->targets[rank].held;
        issue_shuffled(held);
        for (size_t o = 0; o < held->count; o++)
            (void)LIST_ADD(window->flying, held->items[o]);
        held->count = 0;
    }
}

void flying_free(Window *window) {
    operations_free(&window->flying);
}

/* Ranks under shared locks are known to race only if their operations are unfinished at the same
 * time. A pause, the first time at each call, gives them the chance. */
static void log_shared(Window *window, const Operations *leaving) {
    static uint64_t paused[MOST_PAUSES];
    const uint64_t region = oss_mpi_region();
    size_t place = 0;
    while (place < MOST_PAUSES && paused[place] && paused[place] != region)
        place++;
    if (place < MOST_PAUSES && paused[place] != region) {
        paused[place] = region;
        usleep(PAUSE_US);
    }
    if (window->log.count < MOST_LOGGED)
        add_remote_accesses(&window->log, leaving, oss_clock_ns(CLOCK_MONOTONIC));
}

/* Whether its origin can be done with it while it is still held. */
static bool can_detach(const Operation *operation) {
    return (operation->call.kind == PUT || operation->call.kind == ACCUMULATE) &&
           operation->watches[DATA].copy;
}

static void detach(Operation *operation) {
    use_copy(operation, DATA);
    operation->is_detached = true;
    finish_request(operation);
}

/* Completes the wanted operations. One that fetches takes along those that are ordered before it.
 */
static void complete_wanted(Window *window, int rank, bool is_remote) {
    Operations *held = &window->targets[rank].held, leaving = {0};
    size_t ordered_end = 0, kept = 0;
    bool has_any = false;
    is_remote |= held->count > MOST_HELD;
    for (size_t o = 0; o < held->count; o++) {
        const bool must_leave =
            is_remote || (held->items[o]->is_wanted && !can_detach(held->items[o]));
        ordered_end = must_leave && is_ordered(held->items[o]) ? o : ordered_end;
        has_any |= must_leave;
    }
    if (has_any)
        examine_target(window, rank, NULL);
    for (size_t o = 0; o < held->count; o++) {
        Operation *operation = held->items[o];
        if (is_remote || (operation->is_wanted && !can_detach(operation)) ||
            (o < ordered_end && is_ordered(operation))) {
            if (!LIST_ADD(leaving, operation))
                issue(operation);
            continue;
        }
        if (operation->is_wanted)
            detach(operation);
        held->items[kept++] = operation;
    }
    held->count = kept;
    if (!has_any)
        return;
    if (window->targets[rank].is_shared)
        log_shared(window, &leaving);
    issue_shuffled(&leaving);
    (is_remote ? PMPI_Win_flush : PMPI_Win_flush_local)(rank, window->handle);
    operations_free(&leaving);
}

void held_complete(Window *window, int first, int end, bool is_remote) {
    free(want(window, first, end, NULL).items);
    for (int rank = first; rank < end; rank++)
        complete_wanted(window, rank, is_remote);
}

/* The first test of a request finds it unfinished. */
void check_requests(int count, const MPI_Request *handles, bool only_tests) {
    if (!module_is_checking || !handles)
        return;
    check_acquire();
    for (int h = 0; h < count; h++) {
        Operation *operation = NULL;
        for (size_t r = 0; !operation && r < requested.count; r++)
            operation = requested.items[r]->request == handles[h] ? requested.items[r] : NULL;
        if (operation && only_tests && !operation->is_tested) {
            operation->is_tested = true;
        } else if (operation) {
            const int rank = operation->call.target.rank;
            free(want(operation->window, rank, rank + 1, operation).items);
            complete_wanted(operation->window, rank, false);
        }
    }
    check_release();
}

void held_name(Window *window) {
    for (int rank = 0; rank < window->members->count; rank++)
        for (size_t o = 0; o < window->targets[rank].held.count; o++)
            finding_add(OSS_CHECK_UNFINISHED, window->targets[rank].held.items[o]->site,
                        call_here(), world_rank_of(window->members, rank), 0);
}

void held_drop(Window *window) {
    for (int rank = 0; rank < window->members->count; rank++)
        operations_free(&window->targets[rank].held);
}

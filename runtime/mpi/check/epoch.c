/* Follows a window's epochs. As each ends, the origins tell each target what they access there, and
 * the target looks for conflicts among them. */
#include "private.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_SNAPSHOT_BYTES = 1 << 26 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Window *windows; /* newest first */

void check_acquire(void) {
    pthread_mutex_lock(&mutex);
}

void check_release(void) {
    pthread_mutex_unlock(&mutex);
}

void check_open(uint64_t seed, int world_rank) {
    layouts_open();
    findings_open(world_rank);
    holding_open(seed << 20 ^ (uint64_t)world_rank);
}

Window *window_checked(MPI_Win handle) {
    const Context *context =
        module_is_checking && handle != MPI_WIN_NULL ? window_context(handle) : NULL;
    return context ? context->checked : NULL;
}

static bool all_agree(bool is_able, MPI_Comm comm) {
    int is_all = is_able;
    PMPI_Allreduce(MPI_IN_PLACE, &is_all, 1, MPI_INT, MPI_LAND, comm);
    if (!is_all)
        module_out_of_memory();
    return is_all && is_able;
}

static void *attribute(MPI_Win handle, int key) {
    void *value = NULL;
    int has_it = 0;
    PMPI_Win_get_attr(handle, key, (void *)&value, &has_it);
    return has_it ? value : NULL;
}

static bool orders_accumulates(MPI_Win handle) {
    MPI_Info info;
    char value[32] = "";
    int has_it = 0;
    PMPI_Win_get_info(handle, &info);
    PMPI_Info_get(info, "accumulate_ordering", sizeof value - 1, value, &has_it);
    PMPI_Info_free(&info);
    return strcmp(value, "none") != 0;
}

Window *check_window_made(MPI_Comm comm, MPI_Win made, const Members *members) {
    Window *window = malloc(sizeof *window);
    Target *targets = calloc((size_t)members->count, sizeof *targets);
    int *units = malloc((size_t)members->count * sizeof *units);
    if (!all_agree(window && targets && units, comm)) {
        free(window), free(targets), free(units);
        return NULL;
    }
    const int *unit = attribute(made, MPI_WIN_DISP_UNIT);
    const MPI_Aint *bytes = attribute(made, MPI_WIN_SIZE);
    *window = (Window){made,
                       .members = members,
                       .orders_accumulates = orders_accumulates(made),
                       targets,
                       .base = attribute(made, MPI_WIN_BASE),
                       .bytes = bytes && *bytes > 0 ? (size_t)*bytes : 0};
    PMPI_Comm_rank(comm, &window->rank);
    PMPI_Comm_split(comm, 0, window->rank,
                    &window->comm); /* a duplicate would copy the program's attributes */
    PMPI_Allgather(unit ? unit : &(int){1}, 1, MPI_INT, units, 1, MPI_INT, window->comm);
    for (int rank = 0; rank < members->count; rank++)
        targets[rank].unit = units[rank];
    free(units);
    check_acquire();
    window->next = windows;
    windows = window;
    check_release();
    return window;
}

static int by_target(const void *a, const void *b) {
    return ((const Access *)a)->target - ((const Access *)b)->target;
}

/* All members call this. It takes the list, and returns what all of them access on this rank. */
static Accesses exchange(const Window *window, Accesses out) {
    enum { SENT, SENT_AT, GOT, GOT_AT, ROWS };
    const size_t size = (size_t)window->members->count;
    int *table = calloc(ROWS * size, sizeof *table);
    Accesses in = {0};
    if (all_agree(table && out.count < INT_MAX / sizeof(Access) / size, window->comm)) {
        if (out.count)
            qsort(out.items, out.count, sizeof *out.items, by_target);
        for (size_t a = 0; a < out.count; a++)
            table[out.items[a].target] += (int)sizeof(Access);
        PMPI_Alltoall(table, 1, MPI_INT, table + GOT * size, 1, MPI_INT, window->comm);
        for (size_t rank = 1; rank < size; rank++)
            for (size_t row = SENT; row < ROWS; row += GOT)
                table[(row + 1) * size + rank] =
                    table[(row + 1) * size + rank - 1] + table[row * size + rank - 1];
        const size_t bytes = (size_t)table[ROWS * size - 1] + (size_t)table[GOT_AT * size - 1];
        if (all_agree((in.items = malloc(bytes + 1)), window->comm)) {
            PMPI_Alltoallv(out.items, table, table + SENT_AT * size, MPI_BYTE, in.items,
                           table + GOT * size, table + GOT_AT * size, MPI_BYTE, window->comm);
            in.count = bytes / sizeof(Access);
        }
    }
    free(table);
    free(out.items);
    return in;
}

/* All operations are held until the fence, so what has changed in the window is a local store. If
 * the rank has communicated since the last fence, it may have put the two in order. */
static void find_stores(const Window *window, const Accesses *in) {
    for (size_t a = 0; window->snapshot && a < in->count; a++) {
        const Piece piece = in->items[a].piece;
        if (piece.begin >= 0 && (size_t)piece.end <= window->bytes &&
            memcmp(window->base + piece.begin, window->snapshot + piece.begin,
                   (size_t)(piece.end - piece.begin)) != 0)
            finding_add(OSS_CHECK_LOCAL_STORE, in->items[a].call, call_here(), call_here().rank,
                        piece.begin);
    }
}

/* It takes the list. */
static void judge(Window *window, Accesses in, bool has_snapshot) {
    check_acquire();
    if (has_snapshot)
        find_stores(window, &in);
    for (size_t a = 0; a < window->lent.count; a++)
        (void)LIST_ADD(in, window->lent.items[a]);
    window->lent.count = 0;
    conflicts_find(&in, BETWEEN_ORIGINS, call_here().rank);
    check_release();
    free(in.items);
}

static Accesses examined(Window *window) {
    Accesses out = {0};
    check_acquire();
    held_examine(window, &out);
    check_release();
    return out;
}

static void locked(void (*act)(Window *), Window *window) {
    check_acquire();
    act(window);
    check_release();
}

void check_fence(MPI_Win handle, int hints) {
    Window *window = window_checked(handle);
    if (!window)
        return;
    const bool is_quiet =
        __atomic_load_n(&module_call_count, __ATOMIC_RELAXED) == window->quiet_count + 1;
    if (hints & MPI_MODE_NOPRECEDE)
        locked(held_name, window);
    judge(window, exchange(window, examined(window)), is_quiet);
    PMPI_Barrier(window->comm);
    locked(held_issue, window);
}

void check_fenced(MPI_Win handle, int hints) {
    Window *window = window_checked(handle);
    if (!window)
        return;
    locked(flying_free, window);
    if (!window->snapshot && window->bytes && window->bytes <= MOST_SNAPSHOT_BYTES &&
        memory_is_readable(window->base))
        window->snapshot = malloc(window->bytes);
    if (window->snapshot && !(hints & MPI_MODE_NOSUCCEED))
        memcpy(window->snapshot, window->base, window->bytes);
    window->quiet_count =
        hints & MPI_MODE_NOSUCCEED ? 0 : __atomic_load_n(&module_call_count, __ATOMIC_RELAXED);
}

void check_group(MPI_Win handle, MPI_Group group, bool exposes) {
    Window *window = window_checked(handle);
    MPI_Group all;
    int size = 0;
    if (!window)
        return;
    PMPI_Group_size(group, &size);
    PMPI_Comm_group(window->comm, &all);
    window->groups[exposes].count = 0;
    for (int member = 0, rank = 0; member < size; member++) {
        PMPI_Group_translate_ranks(group, 1, &member, all, &rank);
        (void)LIST_ADD(window->groups[exposes], rank);
    }
    PMPI_Group_free(&all);
}

static void collect_letters(Window *window, bool waits) {
    size_t kept = 0;
    for (size_t l = 0; l < window->letters.count; l++) {
        Letter *letter = &window->letters.items[l];
        int is_done = waits;
        waits ? PMPI_Wait(&letter->request, MPI_STATUS_IGNORE)
              : PMPI_Test(&letter->request, &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            free(letter->accesses);
        else
            window->letters.items[kept++] = *letter;
    }
    window->letters.count = kept;
}

/* The target reads the letter only as it waits, so the origin must not wait for that. */
void check_complete(MPI_Win handle) {
    Window *window = window_checked(handle);
    if (!window)
        return;
    Accesses all = examined(window);
    if (!window->groups[true].count) /* the window is not exposed */
        window->lent.count = 0;
    collect_letters(window, false);
    for (size_t g = 0; g < window->groups[false].count; g++) {
        const int rank = window->groups[false].items[g];
        Accesses own = {0};
        for (size_t a = 0; a < all.count && own.count < INT_MAX / sizeof(Access); a++)
            if (all.items[a].target == rank)
                (void)LIST_ADD(own, all.items[a]);
        Letter letter = {MPI_REQUEST_NULL, own.items};
        PMPI_Isend(own.items, (int)(own.count * sizeof(Access)), MPI_BYTE, rank, 0, window->comm,
                   &letter.request);
        (void)LIST_ADD(window->letters, letter);
    }
    free(all.items);
    locked(held_issue, window);
}

void check_completed(MPI_Win handle) {
    Window *window = window_checked(handle);
    if (window)
        locked(flying_free, window);
}

void check_waited(MPI_Win handle) {
    Window *window = window_checked(handle);
    Accesses in = {0};
    for (size_t g = 0; window && g < window->groups[true].count; g++) {
        MPI_Status status;
        int bytes = 0;
        PMPI_Probe(window->groups[true].items[g], 0, window->comm, &status);
        PMPI_Get_count(&status, MPI_BYTE, &bytes);
        Access *larger = realloc(in.items, in.count * sizeof(Access) + (size_t)bytes + 1);
        if (!larger)
            break;
        PMPI_Recv(larger + in.count, bytes, MPI_BYTE, status.MPI_SOURCE, 0, window->comm,
                  MPI_STATUS_IGNORE);
        in = (Accesses){larger, in.count + (size_t)bytes / sizeof(Access), 0};
    }
    if (window) {
        window->groups[true].count = 0;
        judge(window, in, false);
    }
}

/* The ranks that a call concerns. False if there are none. */
static bool range_of(const Window *window, const int *peer, int *first, int *end) {
    if (!window || (peer && (*peer < 0 || *peer >= window->members->count)))
        return false;
    *first = peer ? *peer : 0;
    *end = peer ? *peer + 1 : window->members->count;
    return true;
}

void check_lock(MPI_Win handle, const int *peer, int type) {
    Window *window = window_checked(handle);
    int rank = 0, end = 0;
    for (range_of(window, peer, &rank, &end); rank < end; rank++)
        window->targets[rank].is_shared = type == MPI_LOCK_SHARED;
}

void check_flush(MPI_Win handle, const int *peer, bool is_remote) {
    Window *window = window_checked(handle);
    int first = 0, end = 0;
    if (!range_of(window, peer, &first, &end))
        return;
    check_acquire();
    held_complete(window, first, end, is_remote);
    check_release();
}

static void close_window(Window *window) {
    check_acquire();
    held_name(window);
    held_drop(window);
    Window **link = &windows;
    while (*link != window)
        link = &(*link)->next;
    *link = window->next;
    check_release();
    judge(window, exchange(window, window->log), false);
    collect_letters(window, true);
    window_context(window->handle)->checked = NULL;
    PMPI_Comm_free(&window->comm);
    void *parts[] = {window->targets,
                     window->groups[0].items,
                     window->groups[1].items,
                     window->letters.items,
                     window->snapshot,
                     window->lent.items,
                     window};
    for (size_t p = 0; p < sizeof parts / sizeof *parts; p++)
        free(parts[p]);
}

void check_free(const MPI_Win *handle) {
    Window *window = handle ? window_checked(*handle) : NULL;
    if (window)
        close_window(window);
}

/* Members have made their windows in one order, so they meet in each. */
void check_close(void) {
    while (windows)
        close_window(windows);
}

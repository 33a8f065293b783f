/* Programs for three ranks, each with a latent one-sided bug. The first argument names one, and a second
 * mends it. Rank 0 prints every rank's window and result. Tests find lines by the words after the at signs. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { CELLS = 16 };
#define WORLD MPI_COMM_WORLD
#define INT 1, MPI_INT

static int rank, is_mended, *cells, result;
static MPI_Win win;

static void fence(void) { MPI_Win_fence(0, win); }
static void meet(void) { MPI_Win_sync(win), MPI_Barrier(WORLD), MPI_Win_sync(win); }

static MPI_Group group_of(int count, const int *ranks) {
    MPI_Group all, some;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, count, ranks, &some);
    return some;
}

static void reused_buffer(void) {
    int values[2] = {0};
    fence();
    for (int i = 0; rank == 0 && i < 2; i++) {
        values[is_mended * i] = 70 + i;
        MPI_Put(&values[is_mended * i], INT, 1, i, INT, win); /* @reused_buffer */
    }
    fence();
}

/* The buffer's pages go, as those of a large block do when it is freed. */
static void freed_buffer(void) {
    int *values = mmap(NULL, 1 << 26, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fence();
    MPI_Put(values, INT, (rank + 1) % 3, 0, INT, win); /* @freed_buffer */
    MPI_Get(values + 1, INT, (rank + 1) % 3, 1, INT, win);
    if (is_mended)
        fence();
    munmap(values, 1 << 26);
    fence();
}

/* Each rank puts from the cell that its neighbour puts into. */
static void shift_in_place(void) {
    cells[1] = cells[2] = 7;
    fence();
    MPI_Put(&cells[1 + is_mended], INT, (rank + 1) % 3, 1, INT, win); /* @shift_in_place */
    fence();
}

static void early_get(void) {
    int value = 0;
    fence();
    MPI_Get(&value, INT, (rank + 1) % 3, 2, INT, win);
    result = value;
    fence();
    result = is_mended ? value : result;
}

static void two_puts(void) {
    const int first = 1, second = 2;
    fence();
    if (rank == 0)
        MPI_Put(&first, INT, 1, 3, INT, win); /* @two_puts */
    if (is_mended)
        fence();
    if (rank == 0)
        MPI_Put(&second, INT, 1, 3, INT, win);
    fence();
}

/* Two ranks write columns of a 4 by 4 matrix, and their type is freed at once. */
static void same_column(void) {
    const int zeros[4] = {0};
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Type_commit(&column);
    fence();
    if (rank)
        MPI_Put(zeros, 4, MPI_INT, 0, is_mended * rank, 1, column, win); /* @same_column */
    MPI_Type_free(&column);
    fence();
}

static void read_back(void) {
    const int value = 5;
    if (rank)
        return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    MPI_Put(&value, INT, 1, 0, INT, win); /* @read_back */
    if (is_mended)
        MPI_Win_flush(1, win);
    MPI_Get(&result, INT, 1, 0, INT, win);
    MPI_Win_unlock(1, win);
}

static void local_flush(void) {
    int value = 77;
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        MPI_Put(&value, INT, 1, 0, INT, win);
        MPI_Win_flush_local(1, win);
        value = 0;
        if (is_mended)
            MPI_Win_flush(1, win);
    }
    meet();
    result = cells[0];
    meet();
    MPI_Win_unlock_all(win);
}

static void wrong_rank_flushed(void) {
    const int value = 88;
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        MPI_Put(&value, INT, 2, 0, INT, win);
        MPI_Win_flush(is_mended ? 2 : 1, win);
    }
    meet();
    result = cells[0];
    meet();
    MPI_Win_unlock_all(win);
}

static void before_wait(void) {
    int value = 9;
    MPI_Request request;
    MPI_Win_lock_all(0, win);
    MPI_Rput(&value, INT, (rank + 1) % 3, 0, INT, win, &request); /* @before_wait */
    value = is_mended ? value : 0;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    value = -value;
    MPI_Win_unlock_all(win);
}

static void tested_once(void) {
    int value = 0, done = 0;
    MPI_Request request;
    MPI_Win_lock_all(0, win);
    MPI_Rget(&value, INT, (rank + 1) % 3, 4, INT, win, &request);
    do
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    while (is_mended && !done);
    result = value;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

static void early_fetch(void) {
    const int one = 1;
    int ticket = -5;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, 5 + rank, MPI_SUM, win);
    if (is_mended)
        MPI_Win_flush_local(0, win);
    result = ticket;
    MPI_Win_unlock(0, win);
}

static void before_exposure_ends(void) {
    const int value = 66;
    if (rank == 1)
        MPI_Win_post(group_of(1, (int[]){0}), 0, win);
    if (rank == 0) {
        MPI_Win_start(group_of(1, (int[]){1}), 0, win);
        MPI_Put(&value, INT, 1, 0, INT, win);
    }
    MPI_Barrier(WORLD);
    result = is_mended ? 0 : cells[0];
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Win_complete(win);
    if (rank == 1)
        MPI_Win_wait(win);
    result = is_mended ? cells[0] : result;
}

static void posted_to_both(void) {
    const int value = 4;
    if (rank == 0) {
        MPI_Win_post(group_of(2, (int[]){1, 2}), 0, win);
        for (int done = 0; !done;)
            MPI_Win_test(win, &done);
        return;
    }
    MPI_Win_start(group_of(1, (int[]){0}), 0, win);
    MPI_Put(&value, INT, 0, is_mended * rank, INT, win); /* @posted_to_both */
    MPI_Win_complete(win);
}

static void own_store(void) {
    int value = 0;
    if (is_mended)
        cells[1]++;
    fence();
    if (!is_mended)
        cells[1]++;
    cells[2]++;
    MPI_Get(&value, INT, (rank + 1) % 3, 1, INT, win); /* @own_store */
    fence();
}

static void mixed_operators(void) {
    const int value = 0;
    fence();
    MPI_Accumulate(&value, INT, 0, 1, INT, rank == 1 && !is_mended ? MPI_MAX : MPI_SUM, win); /* @mixed_operators */
    fence();
}

static void shared_lock(void) {
    const int value = 3;
    MPI_Win_lock(is_mended ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
    MPI_Put(&value, INT, 0, 0, INT, win); /* @shared_lock */
    MPI_Win_unlock(0, win);
}

static void forwarded(void) {
    int value = 0;
    fence();
    if (rank == 0)
        MPI_Get(&value, INT, 1, 6, INT, win); /* @forwarded */
    if (is_mended)
        fence();
    if (rank == 0)
        MPI_Put(&value, INT, 2, 6, INT, win);
    fence();
}

/* No bug: accumulates keep their order, a flag follows its data, and many requests are open. */
static void orderly(void) {
    const int next = (rank + 1) % 3, values[] = {7, 3, 2, -5};
    int seen = 0, ignored, got[400];
    MPI_Request requests[400];
    MPI_Win_lock_all(0, win);
    MPI_Accumulate(values, INT, next, 0, INT, MPI_REPLACE, win);
    MPI_Accumulate(values + 1, INT, next, 0, INT, MPI_SUM, win);
    MPI_Win_flush_local_all(win);
    MPI_Get_accumulate(values + 2, INT, &result, INT, next, 0, INT, MPI_PROD, win);
    MPI_Put(values, 2, MPI_INT, next, 2, 2, MPI_INT, win);
    MPI_Put(values, INT, MPI_PROC_NULL, 0, INT, win);
    MPI_Win_flush(next, win);
    MPI_Compare_and_swap(values + 3, &(int){100 * next + 1}, &ignored, MPI_INT, next, 1, win);
    MPI_Win_flush_all(win);
    while (seen != values[3]) {
        MPI_Fetch_and_op(NULL, &seen, MPI_INT, rank, 1, MPI_NO_OP, win);
        MPI_Win_flush(rank, win);
    }
    for (int i = 0; i < 400; i++)
        MPI_Rget(got + i, INT, rank, 2 + i % 2, INT, win, requests + i);
    MPI_Waitall(400, requests, MPI_STATUSES_IGNORE);
    result += 100 * got[398] + 1000 * got[1];
    MPI_Win_unlock_all(win);
}

static void never_completed(void) {
    static const int value = 1;
    fence();
    MPI_Put(&value, INT, rank, 0, INT, win); /* @never_completed */
    if (is_mended)
        fence();
}

int main(int count, char **words) {
#define SCENE(name) {#name, name}
    const struct { const char *name; void (*play)(void); } scenes[] = {
        SCENE(reused_buffer), SCENE(freed_buffer), SCENE(shift_in_place),
        SCENE(early_get), SCENE(two_puts), SCENE(same_column), SCENE(read_back),
        SCENE(local_flush), SCENE(wrong_rank_flushed), SCENE(before_wait), SCENE(tested_once),
        SCENE(early_fetch), SCENE(before_exposure_ends), SCENE(posted_to_both), SCENE(own_store),
        SCENE(mixed_operators), SCENE(shared_lock), SCENE(forwarded), SCENE(orderly), SCENE(never_completed)};
    MPI_Init(&count, &words);
    MPI_Comm_rank(WORLD, &rank);
    is_mended = count > 2;
    for (size_t s = 0; s < sizeof scenes / sizeof *scenes; s++) {
        int own[CELLS + 1], all[3][CELLS + 1];
        if (strcmp(words[1], scenes[s].name) && strcmp(words[1], "all"))
            continue;
        MPI_Win_allocate(CELLS * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cells, &win);
        for (int i = 0; i < CELLS; i++)
            cells[i] = 100 * rank + i;
        result = 0;
        MPI_Barrier(WORLD);
        scenes[s].play();
        MPI_Barrier(WORLD);
        memcpy(own, cells, CELLS * sizeof(int));
        own[CELLS] = result;
        MPI_Win_free(&win);
        MPI_Gather(own, CELLS + 1, MPI_INT, all, CELLS + 1, MPI_INT, 0, WORLD);
        for (int i = 0; rank == 0 && i < 3 * (CELLS + 1); i++)
            printf("%s%d%c", i ? "" : strcat(strcpy((char[40]){0}, scenes[s].name), " "), all[i / (CELLS + 1)][i % (CELLS + 1)], i + 1 < 3 * (CELLS + 1) ? ' ' : '\n');
    }
    return MPI_Finalize();
}

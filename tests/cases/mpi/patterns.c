/* Plays the patterns that its arguments name, REPEATS times. Ranks take places by the seed SHUFFLE. With
 * DROP='A>B', the second repeat lacks the message from place A to place B, and with ALWAYS each does.
 * Rank 0 prints that message's ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 64 };
#define WORLD MPI_COMM_WORLD

static int size, me, ranks[MOST], dropped[2] = {-1, -1}, is_dropping, open_count;
static double data[512], room[512][8];
static MPI_Request requests[512];

static int setting(const char *name, int otherwise) {
    return getenv(name) ? atoi(getenv(name)) : otherwise;
}

/* Of a message between two places. */
static int rank_for(int from, int to, int other) {
    const int is_lost = is_dropping && from == dropped[0] && to == dropped[1];
    return other < 0 || other >= size || other == me || is_lost ? MPI_PROC_NULL : ranks[other];
}

/* Macros, so that each use has a line of its own. */
#define SEND(to) MPI_Send(data, 1, MPI_DOUBLE, rank_for(me, to, to), 0, WORLD)
#define RECEIVE(from) MPI_Recv(room, 1, MPI_DOUBLE, rank_for(from, me, from), 0, WORLD, MPI_STATUS_IGNORE)
#define SWAP(to, from) MPI_Sendrecv(data, 1, MPI_DOUBLE, rank_for(me, to, to), 0, room, 1, MPI_DOUBLE, rank_for(from, me, from), 0, WORLD, MPI_STATUS_IGNORE)

static void start(int to, int from, int count, int tag) {
    MPI_Irecv(room[open_count], 8, MPI_DOUBLE, rank_for(from, me, from), tag, WORLD, &requests[open_count]);
    MPI_Isend(data, count, MPI_DOUBLE, rank_for(me, to, to), tag, WORLD, &requests[open_count + 1]);
    open_count += 2;
}

static void finish(void) {
    MPI_Waitall(open_count, requests, MPI_STATUSES_IGNORE);
    open_count = 0;
}

static int neighbour(const int *sides, const int *offsets, int sign, int is_periodic) {
    int place = 0;
    for (int d = 0, rest = me, stride = 1; d < 3; rest /= sides[d], stride *= sides[d++]) {
        const int at = rest % sides[d] + sign * offsets[d];
        if ((at < 0 || at >= sides[d]) && !(is_periodic && sides[d] > 1))
            return -1;
        place += (at + sides[d]) % sides[d] * stride;
    }
    return place;
}

static void halo(int dimensions, int reach, int is_periodic) {
    int sides[3] = {0, dimensions < 2, dimensions < 3};
    MPI_Dims_create(size, 3, sides);
    for (int way = 0; way < 27; way++) {
        const int offsets[] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
        const int far = abs(offsets[0]) + abs(offsets[1]) + abs(offsets[2]);
        if (far && far <= reach)
            start(neighbour(sides, offsets, 1, is_periodic), neighbour(sides, offsets, -1, is_periodic), 8 >> far, way);
    }
    finish();
}

static void halo_by_steps(void) {
    int sides[3] = {0, 0, 1};
    MPI_Dims_create(size, 3, sides);
    const int x[] = {1, 0, 0}, y[] = {0, 1, 0};
    SWAP(neighbour(sides, x, 1, 0), neighbour(sides, x, -1, 0));
    SWAP(neighbour(sides, x, -1, 0), neighbour(sides, x, 1, 0));
    SWAP(neighbour(sides, y, 1, 0), neighbour(sides, y, -1, 0));
    SWAP(neighbour(sides, y, -1, 0), neighbour(sides, y, 1, 0));
}

/* Two lines serve all dimensions. */
static void halo_by_loop(int dimensions, int is_periodic) {
    int sides[3] = {0, dimensions < 2, dimensions < 3};
    MPI_Dims_create(size, 3, sides);
    for (int d = 0; d < dimensions; d++) {
        const int way[] = {d == 0, d == 1, d == 2};
        SWAP(neighbour(sides, way, 1, is_periodic), neighbour(sides, way, -1, is_periodic));
        SWAP(neighbour(sides, way, -1, is_periodic), neighbour(sides, way, 1, is_periodic));
    }
}

/* Three blocks from each corner of a grid. */
static void sweep(void) {
    int sides[3] = {0, 0, 1};
    MPI_Dims_create(size, 3, sides);
    for (int block = 0; block < 12; block++) {
        const int x[] = {block / 3 % 2 ? -1 : 1, 0, 0}, y[] = {0, block / 6 ? -1 : 1, 0};
        RECEIVE(neighbour(sides, x, -1, 0));
        RECEIVE(neighbour(sides, y, -1, 0));
        SEND(neighbour(sides, x, 1, 0));
        SEND(neighbour(sides, y, 1, 0));
    }
}

static void multigrid(void) {
    for (int far = 1; far < size && me % far == 0; far *= 2)
        for (int smoothing = 0; smoothing < 2; smoothing++) {
            SWAP(me + far, me - far);
            SWAP(me - far, me + far);
        }
}

static void moving_root(void) {
    for (int row = 0; row < 3 * size; row++) {
        for (int other = 0; me == row / 3 && other < size; other++)
            SEND(other);
        RECEIVE(row / 3);
    }
}

/* Recursive doubling on 4 ranks, which the others lend their values to. */
static void doubling(void) {
    SEND(me - 4);
    RECEIVE(me + 4);
    for (int bit = 1; me < 4 && bit < 4; bit *= 2)
        SWAP(me ^ bit, me ^ bit);
    SEND(me + 4);
    RECEIVE(me - 4);
}

static void tree_up(void) {
    for (int bit = 1; bit < size && me % bit == 0; bit *= 2)
        if (me & bit)
            SEND(me - bit);
        else
            RECEIVE(me + bit);
}

static void tree_down(void) {
    for (int bit = MOST; bit; bit /= 2)
        if (me % (2 * bit) == bit)
            RECEIVE(me - bit);
        else if (me % (2 * bit) == 0)
            SEND(me + bit);
}

static void fan_in(void) {
    for (int other = 1; me == 0 && other < size; other++)
        RECEIVE(other);
    SEND(0);
}

static void fan_out(void) {
    for (int other = 1; me == 0 && other < size; other++)
        SEND(other);
    RECEIVE(0);
}

static void pipeline(void) {
    RECEIVE(me - 1);
    SEND(me + 1);
}

/* The master hands out tasks to workers in a scrambled order. */
static void tasks(void) {
    unsigned state = 1;
    for (int task = 0; task < 60; task++) {
        const int worker = 1 + (state = state * 1103515245 + 12345) / 65536 % (size - 1);
        if (me == 0) {
            SEND(worker);
            RECEIVE(worker);
        } else if (me == worker) {
            RECEIVE(0);
            SEND(0);
        }
    }
}

static void play(const char *name) {
    const int next = (me + 1) % size, previous = (me + size - 1) % size, width = size % 3 ? 2 : 3;
#define IS(text) (strcmp(name, text) == 0)
    if IS("ring")
        SWAP(next, previous);
    if IS("rows")
        SWAP(me / 3 * 3 + (me + 1) % 3, me / 3 * 3 + (me + 2) % 3);
    if IS("shift")
        SWAP(me + 1, me - 1);
    if IS("pair")
        SWAP(me ^ 1, me ^ 1);
    if (IS("pipeline") || IS("pipeline-and-back"))
        pipeline();
    if IS("pipeline-and-back") {
        RECEIVE(me + 1);
        SEND(me - 1);
    }
    if IS("token-ring") {
        RECEIVE(me - 1);
        SEND(next);
        RECEIVE(me ? -1 : previous);
    }
    if IS("wavefront") {
        RECEIVE(me % width ? me - 1 : -1);
        RECEIVE(me - width);
        SEND((me + 1) % width ? me + 1 : -1);
        SEND(me + width);
    }
    if (strncmp(name, "halo-", 5) == 0)
        halo(name[5] - '0', strchr(name, '+') ? 3 : 1, strchr(name, '@') != NULL);
    if (strncmp(name, "loop-", 5) == 0)
        halo_by_loop(name[5] - '0', strchr(name, '@') != NULL);
    if IS("sweep")
        sweep();
    if IS("multigrid")
        multigrid();
    if IS("moving-root")
        moving_root();
    if IS("doubling")
        doubling();
    if IS("steps")
        halo_by_steps();
    if (IS("fan-in") || IS("fan-in-and-out"))
        fan_in();
    if (IS("fan-out") || IS("fan-in-and-out") || IS("master-workers"))
        fan_out();
    if IS("master-workers")
        fan_in();
    if IS("tasks")
        tasks();
    if (IS("tree-up") || IS("tree-up-and-down"))
        tree_up();
    if (IS("tree-down") || IS("tree-up-and-down"))
        tree_down();
    if IS("binary") {
        RECEIVE(me ? (me - 1) / 2 : -1);
        for (int child = 1; child <= 2; child++)
            SEND(2 * me + child);
    }
    for (int bit = 1; IS("butterfly") && bit < size; bit *= 2)
        SWAP(me ^ bit, me ^ bit);
    for (int bit = 1; IS("dissemination") && bit < size; bit *= 2)
        SWAP((me + bit) % size, (me + size - bit) % size);
    for (int other = 0; IS("all-to-all") && other < size; other++)
        start(other, other, 1, 0);
    for (int far = 1; IS("two-back") && far < 3; far++)
        start(me - far, me + far, 1, 0);
    for (int draw = 0; IS("random") && draw < 500; draw++) {
        const int from = rand() % size, to = rand() % size;
        SWAP(me == from ? to : -1, me == to ? from : -1);
    }
    if IS("stray")
        SWAP(me == 0 ? size - 1 : -1, me == size - 1 ? 0 : -1);
    finish();
}

int main(int count, char **words) {
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    srand(setting("SHUFFLE", 0));
    for (int place = 0; place < size; place++) {
        const int other = setting("SHUFFLE", 0) ? rand() % (place + 1) : place;
        ranks[place] = ranks[other];
        ranks[other] = place;
    }
    while (ranks[me] != rank)
        me++;
    if (getenv("DROP") && sscanf(getenv("DROP"), "%d>%d", &dropped[0], &dropped[1]) == 2 && rank == 0)
        printf("%d>%d", ranks[dropped[0]], ranks[dropped[1]]);
    for (int repeat = 0, repeats = setting("REPEATS", 4); repeat < repeats; repeat++) {
        is_dropping = repeat == 1 || getenv("ALWAYS");
        for (int w = 1; w < count; w++)
            play(words[w]);
    }
    return MPI_Finalize();
}

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In a kernel, OSS_FOR(AXIS, TYPE, i, FIRST, < LIMIT, STEP) is `for (TYPE i = FIRST; i < LIMIT;
 * i += STEP)`, with the iterations dealt out along an axis of the grid. Neighbours along OSS_X
 * share a warp. OSS_TEAM_X and its kin deal them out to teams, and OSS_LANE to the threads of one.
 *
 * OSS_LEADS is true in the first thread of a team, and OSS_WAIT() waits for all of them.
 *
 * OSS_TEAM_REDUCE(FOLD, TYPE, v) folds the values that a team's threads have, for each of them.
 * OSS_REDUCE(FOLD, TYPE, v, parts) folds those of a block, into the block's element of `parts`.
 *
 * OSS_ATOMIC(x, +, value) is `x += value` in one step, and takes the other operators too. */
#define OSS_SUM(a, b) ((a) + (b))
#define OSS_PRODUCT(a, b) ((a) * (b))
#define OSS_MIN(a, b) ((b) < (a) ? (b) : (a))
#define OSS_MAX(a, b) ((b) > (a) ? (b) : (a))
#define OSS_AND(a, b) ((a) & (b))
#define OSS_OR(a, b) ((a) | (b))
#define OSS_XOR(a, b) ((a) ^ (b))
#define OSS_ALL(a, b) ((a) && (b))
#define OSS_ANY(a, b) ((a) || (b))

/* On the host: room for each block's part of a reduction, and the folding of those into `*result`.
 */
#define OSS_PARTS(type, grid) ((type *)oss_new_block(oss_block_count(grid) * sizeof(type)))
#define OSS_FOLD(fold, type, result, parts, grid)                                                  \
    do {                                                                                           \
        type oss_parts[oss_most_parts];                                                            \
        size_t oss_part, oss_bytes = oss_block_count(grid) * sizeof(type);                         \
        oss_copy_from((char *)(parts), (char *)oss_parts, oss_bytes);                              \
        oss_free_block((uintptr_t)(parts), oss_bytes);                                             \
        for (oss_part = 0; oss_part < oss_block_count(grid); oss_part++)                           \
            *(result) = (type)fold(*(result), oss_parts[oss_part]);                                \
    } while (0)

/* Each file of kernels has these, and the program keeps one. */
#ifdef __cplusplus
#define OSS_SHARED extern "C" __attribute__((weak))
#else
#define OSS_SHARED __attribute__((weak))
#endif

enum { oss_warp = 32, oss_most_parts = 1024, oss_most_blocks = 1 << 22, oss_spare_blocks = 64 };

typedef struct {
    size_t blocks[3], threads[3];
} oss_grid;

static inline size_t oss_block_count(oss_grid grid) {
    return grid.blocks[0] * grid.blocks[1] * grid.blocks[2];
}

/* `each` iterations go to a block. Threads stride over those that the grid does not cover, so the
 * counts need not be exact. */
static inline oss_grid oss_covering(oss_grid grid, const long count[3], const size_t each[3],
                                    size_t most) {
    int axis;
    for (axis = 0; axis < 3; axis++) {
        const size_t wanted = count[axis] > 0 ? ((size_t)count[axis] - 1) / each[axis] + 1 : 1;
        grid.blocks[axis] = OSS_MIN(wanted, axis ? OSS_MIN(most, 65535) : most);
        most /= grid.blocks[axis];
    }
    return grid;
}

/* Blocks of `width` by `height` threads, folded where a loop is too short for that. */
static inline oss_grid oss_tiles(long x, long y, long z, size_t width, size_t height, size_t most) {
    const long count[3] = {x, y, z};
    oss_grid grid = {{1, 1, 1}, {1, 1, 1}};
    size_t left = width * height;
    int axis;
    for (axis = 0; axis < 3; axis++)
        for (; left > 1 && (long)grid.threads[axis] < count[axis] &&
               grid.threads[axis] < (axis == 0   ? width
                                     : axis == 1 ? left * grid.threads[1]
                                                 : 64);
             left /= 2)
            grid.threads[axis] *= 2;
    grid.threads[0] *= left;
    return oss_covering(grid, count, grid.threads, most);
}

/* Teams of `lanes` threads, with `teams` of them in a block. */
static inline oss_grid oss_teams(long x, long y, long z, size_t lanes, size_t teams, size_t most) {
    const long count[3] = {x, y, z};
    const size_t each[3] = {teams, 1, 1};
    const oss_grid grid = {{1, 1, 1}, {lanes, teams, 1}};
    return oss_covering(grid, count, each, most);
}

/* If OSS_KERNEL_LOG names a file, each kernel is waited for and timed, and the totals are added to
 * that file as the program ends. */
typedef struct oss_tally {
    const char *name;
    unsigned long launches;
    double seconds;
    struct oss_tally *next;
} oss_tally;

__attribute__((weak)) struct oss_log {
    int is_open;
    const char *path;
    char device[256]; /* "gpu" or "other", a tab, and its name */
    unsigned long long bytes_to, bytes_from;
    oss_tally *tallies;
} oss_log;

static inline void oss_write_log(void) {
    FILE *file = fopen(oss_log.path, "a");
    const oss_tally *tally;
    if (!file)
        return;
    fprintf(file, "device\t%s\ncopies\t%llu\t%llu\n", oss_log.device, oss_log.bytes_to,
            oss_log.bytes_from);
    for (tally = oss_log.tallies; tally; tally = tally->next)
        fprintf(file, "kernel\t%s\t%lu\t%.0f\n", tally->name, tally->launches,
                tally->seconds * 1e9);
    fclose(file);
}

static inline int oss_is_logged(void) {
    if (!oss_log.is_open++ && (oss_log.path = getenv("OSS_KERNEL_LOG")))
        atexit(oss_write_log);
    oss_log.is_open = 1;
    return oss_log.path != NULL;
}

static inline void oss_add_launch(const char *name, double seconds) {
    oss_tally *tally = oss_log.tallies;
    while (tally && tally->name != name)
        tally = tally->next;
    if (!tally) {
        if (!(tally = (oss_tally *)calloc(1, sizeof *tally)))
            return;
        tally->name = name;
        tally->next = oss_log.tallies;
        oss_log.tallies = tally;
    }
    tally->launches++;
    tally->seconds += seconds;
}

/* Allocating on a device is slow and waits for its kernels, so blocks are used again. */
__attribute__((weak)) __thread struct oss_spares {
    struct {
        uintptr_t there;
        size_t count;
    } blocks[oss_spare_blocks];
    size_t next;
} oss_spares;

/* The first gives 0 if there is no room, unless it `must` succeed. */
static uintptr_t oss_device_allocate(size_t count, int must);
static void oss_device_free(uintptr_t there);

OSS_SHARED void oss_free_block(uintptr_t there, size_t count) {
    size_t at = 0;
    while (at < oss_spare_blocks && oss_spares.blocks[at].there)
        at++;
    if (at == oss_spare_blocks)
        oss_device_free(oss_spares.blocks[at = oss_spares.next++ % oss_spare_blocks].there);
    oss_spares.blocks[at].there = there;
    oss_spares.blocks[at].count = count;
}

OSS_SHARED uintptr_t oss_new_block(size_t count) {
    uintptr_t there;
    size_t at;
    for (at = 0; at < oss_spare_blocks; at++)
        if ((there = oss_spares.blocks[at].there) && oss_spares.blocks[at].count == count) {
            oss_spares.blocks[at].there = 0;
            return there;
        }
    if ((there = oss_device_allocate(count, 0)))
        return there;
    for (at = 0; at < oss_spare_blocks; oss_spares.blocks[at++].there = 0)
        if (oss_spares.blocks[at].there)
            oss_device_free(oss_spares.blocks[at].there);
    return oss_device_allocate(count, 1);
}

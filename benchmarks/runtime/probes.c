/* Times probes against two reads of the time-stamp counter, on as many threads as its argument
 * says.
 *
 * The cases take turns, so that a busy machine disturbs them all alike. Prints a line for each: its
 * name and its nanoseconds. */
#include "rounds.h"

#include <oss/user.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 64, SIBLINGS = 16 };

#define REGION(name) OSS_REGION(name, "loop", name, __FILE__, "", "", "", __LINE__, __LINE__)

static void clock_pairs(void) {
    for (int i = 0; i < VISITS; i++) {
        uint64_t begin = oss_tsc(), end = oss_tsc();
        __asm__ volatile("" : : "r"(end - begin));
    }
}

static void one_region(void) {
    static oss_region region = REGION("one");
    for (int i = 0; i < VISITS; i++) {
        OSS_PROBE(guard, region);
    }
}

static oss_region siblings[SIBLINGS];

static void sibling_regions(void) {
    for (int i = 0; i < VISITS; i++) {
        OSS_PROBE(guard, siblings[i % SIBLINGS]);
    }
}

static void user_region(void) {
    for (int i = 0; i < VISITS; i++) {
        OSS_REGION_BEGIN("user");
        OSS_REGION_END("user");
    }
}

static void sized(int size_mask) {
    static const char *const names[] = {"n", "m"};
    static const oss_product products[] = {{"n", 1, {0}}, {"n*m", 2, {0, 1}}};
    static oss_region region = OSS_SIZED_REGION("sized", "loop", "sized", __FILE__, "", "", "", 1,
                                                1, 2, names, 2, products);
    for (int i = 0; i < VISITS; i++) {
        const oss_size sizes[] = {100 + (i & size_mask), 100};
        OSS_SIZED_PROBE(guard, region, sizes);
    }
}

static void same_sizes(void) {
    sized(0);
}

static void changing_sizes(void) {
    sized(31);
}

static void two_callers(void) {
    static oss_region callee = REGION("callee");
    for (int i = 0; i < VISITS / 2; i++) {
        OSS_PROBE(outer, siblings[i % 2]);
        OSS_PROBE(inner, callee);
    }
}

static const struct {
    const char *name;
    void (*run)(void);
    int is_off;
} cases[] = {{"two rdtsc", clock_pairs, 0},
             {"one region", one_region, 0},
             {"16 siblings", sibling_regions, 0},
             {"OSS_REGION_BEGIN and END", user_region, 0},
             {"two sizes", same_sizes, 0},
             {"sizes that change each time", changing_sizes, 0},
             {"callers that take turns", two_callers, 0},
             {"switched off", one_region, 1},
             {"switched off, BEGIN and END", user_region, 1}};

enum { CASE_COUNT = sizeof cases / sizeof *cases };

static pthread_barrier_t barrier;
static double round_ns[MAX_THREADS][CASE_COUNT][ROUNDS];

static void *measure(void *results) {
    double(*rounds)[ROUNDS] = results;
    OSS_REGION_SCOPE("all");
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < CASE_COUNT; i++) {
            pthread_barrier_wait(&barrier);
            if (cases[i].is_off)
                OSS_OFF();
            else
                OSS_ON();
            pthread_barrier_wait(&barrier);
            rounds[i][round] = time_round(cases[i].run);
        }
    return NULL;
}

int main(int count, char **words) {
    static char names[SIBLINGS][2];
    long threads = count > 1 ? strtol(words[1], NULL, 10) : 1;
    if (threads < 1 || threads > MAX_THREADS)
        return 2;
    for (int i = 0; i < SIBLINGS; i++) {
        names[i][0] = (char)('a' + i);
        siblings[i] = (oss_region)REGION(names[i]);
    }
    pthread_t workers[MAX_THREADS];
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    for (long t = 0; t < threads; t++)
        pthread_create(&workers[t], NULL, measure, round_ns[t]);
    for (long t = 0; t < threads; t++)
        pthread_join(workers[t], NULL);
    for (int i = 0; i < CASE_COUNT; i++) {
        double sum = 0;
        for (long t = 0; t < threads; t++)
            sum += median_round(round_ns[t][i]);
        printf("%s\t%.2f\n", cases[i].name, sum / (double)threads);
    }
    return 0;
}

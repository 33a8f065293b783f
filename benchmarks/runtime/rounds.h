/* CPU time in many short rounds, whose median leaves out those that were interrupted. */
#ifndef OSS_BENCHMARK_ROUNDS_H
#define OSS_BENCHMARK_ROUNDS_H

#include <oss/ticks.h>
#include <stdlib.h>

enum { VISITS = 8192, ROUNDS = 201 };

/* Nanoseconds for each of the VISITS that `run` makes. */
static inline double time_round(void (*run)(void)) {
    uint64_t start = oss_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    run();
    return (double)(oss_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / VISITS;
}

static inline int compare_rounds(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median_round(double *rounds) {
    qsort(rounds, ROUNDS, sizeof *rounds, compare_rounds);
    return rounds[ROUNDS / 2];
}

#endif

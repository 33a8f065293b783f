/* The clocks of a run file, shared by those who write one: the runtime, and `ossprof run`. */
#ifndef OSS_TICKS_H
#define OSS_TICKS_H

#include "runfile.h"

#include <time.h>

static inline uint64_t oss_clock_ns(clockid_t clock) {
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

#ifdef __x86_64__
static inline uint64_t oss_tsc(void) {
    return __builtin_ia32_rdtsc();
}
#else
static inline uint64_t oss_tsc(void) {
    return oss_clock_ns(CLOCK_MONOTONIC);
}
#endif

/* Reads the tick clock and the monotonic clock at one moment. Of a few tries it keeps the
 * tightest, since any one of them may be interrupted. */
static inline oss_moment oss_moment_now(uint32_t clock) {
    uint64_t ns = oss_clock_ns(CLOCK_MONOTONIC);
    oss_moment best = {ns, ns};
    uint64_t best_width = UINT64_MAX;
    for (int attempt = 0; clock == OSS_CLOCK_TSC && attempt < 4; attempt++) {
        uint64_t before = oss_tsc();
        ns = oss_clock_ns(CLOCK_MONOTONIC);
        uint64_t width = oss_tsc() - before;
        if (width < best_width) {
            best_width = width;
            best = (oss_moment){before + width / 2, ns};
        }
    }
    return best;
}

#endif

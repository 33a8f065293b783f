/* Times an empty function as probes.c times a probe. Built with -pg, it gives uftrace's cost. */
#include <oss/ticks.h>
#include <stdio.h>

enum { CALLS = 16384, ROUNDS = 50 };

__attribute__((noinline)) static void empty(void) {
    __asm__ volatile("");
}

int main(void) {
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = oss_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < CALLS; i++)
            empty();
        uint64_t ns = oss_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
        best = ns < best ? ns : best;
    }
    printf("%.2f\n", (double)best / CALLS);
    return 0;
}

/* Times an empty function as probes.c times a probe. Built with -pg, it gives uftrace's cost. */
#include "rounds.h"

#include <stdio.h>

__attribute__((noinline)) static void empty(void) {
    __asm__ volatile("");
}

static void calls(void) {
    for (int i = 0; i < VISITS; i++)
        empty();
}

int main(void) {
    double rounds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        rounds[round] = time_round(calls);
    printf("%.2f\n", median_round(rounds));
    return 0;
}

/* Built twice, with NAME as first and as second, and loaded in turn at the same address. */
#include "scenario.h"

#define QUOTED(name) #name
#define TEXT(name) QUOTED(name)

__attribute__((noinline)) void NAME(void) {
    for (volatile int i = 0; i < 100000; i++)
        ;
}

void work(double seconds) {
    PROBE(TEXT(NAME));
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds; seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        NAME();
}

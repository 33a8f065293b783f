/* Regions whose counts are known: of page faults, and of a software-defined event. */
#include "scenario.h"

#include <sys/mman.h>
#include <sys/wait.h>
#ifdef WITH_SDE
#include <sde_lib.h>
#endif

long long cells; /* the made-up source reads it too */

__attribute__((noinline)) static void touch(long pages) {
    long page = sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(NULL, (size_t)(pages * page + 1), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, (size_t)(pages * page), MADV_NOHUGEPAGE);
    OSS_REGION_BEGIN_DYNAMIC(pages ? "touch" : "warm up");
    for (long i = 0; i < pages; i++)
        memory[i * page] = 1;
    OSS_REGION_END_DYNAMIC(pages ? "touch" : "warm up");
}

static void *touch_by_number(void *number) {
    touch(300 * ((long)number + 1));
    return NULL;
}

static void faults(char **words) {
    touch(400);
    if (fork() == 0) {
        touch(50);
        exit(0);
    }
    wait(NULL);
    touch(0); /* the fork has made every page copy-on-write */
    touch(600);
    on_threads(2, touch_by_number);
}

static void adds(char **words) {
    PROBE("outer");
    cells += 7;
    for (long i = 0; i < atol(words[0]); i++) {
        PROBE("inner");
        cells += 100;
    }
}

static void *one_visit(void *unused) {
    visit();
    return unused;
}

/* Two threads, which stay until the test closes standard input. */
static void lingers(char **words) {
    visit();
    on_threads(1, one_visit);
    puts("ready");
    fflush(stdout);
    getchar();
}

int main(int count, char **words) {
#ifdef WITH_SDE
    papi_sde_register_counter(papi_sde_init("test"), "cells", PAPI_SDE_RO | PAPI_SDE_DELTA, PAPI_SDE_long_long, &cells);
#endif
    SCENARIO(faults);
    SCENARIO(adds);
    SCENARIO(lingers);
    return 2;
}

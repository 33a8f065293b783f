/* The POMP2 calls that stand for OpenMP routines. The runtime links to no OpenMP library, so it
 * looks each one up in the program's. */
#include "construct.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

typedef void Routine(void);

/* A program whose only OpenMP calls were renamed may have been linked without its library. */
static Routine *routine(void **cache, const char *name) {
    void *address = GET(*cache);
    if (!address) {
        int saved_errno = errno;
        address = dlsym(RTLD_DEFAULT, name);
        void *library = address ? NULL : dlopen("libgomp.so.1", RTLD_NOW);
        address = library ? dlsym(library, name) : address;
        PUT(*cache, address);
        errno = saved_errno;
    }
    Routine *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static int ask(void **cache, const char *name, int otherwise) {
    Routine *function = routine(cache, name);
    return function ? ((int (*)(void))function)() : otherwise;
}

bool pomp2_is_primary_thread(void) {
    static void *cache;
    return ask(&cache, "omp_get_thread_num", 0) == 0;
}

POMP2_FUNCTION(int, POMP2_Lib_get_max_threads, pomp2_lib_get_max_threads_, void) {
    static void *cache;
    return ask(&cache, "omp_get_max_threads", 1);
}

static void apply(void **cache, const char *name, void *lock) {
    /* POMP2 does not say where the call is, so all waits are one region. */
    static oss_region waiting =
        OSS_REGION("0000000000706f6d", "omp-lock-wait", "omp_set_lock", "", "", "", "", 0, 0);
    Routine *function = routine(cache, name);
    bool waits = strncmp(name, "omp_set", strlen("omp_set")) == 0;
    if (waits)
        pomp2_visit_begin(&waiting);
    if (function)
        ((void (*)(void *))function)(lock);
    if (waits)
        pomp2_visit_end(&waiting);
}

#define APPLIES(name, real_name)                                                                   \
    void name(void *lock);                                                                         \
    void name(void *lock) {                                                                        \
        static void *cache;                                                                        \
        apply(&cache, real_name, lock);                                                            \
    }

#define TESTS(name, real_name)                                                                     \
    int name(void *lock);                                                                          \
    int name(void *lock) {                                                                         \
        static void *cache;                                                                        \
        Routine *function = routine(&cache, real_name);                                            \
        return function ? ((int (*)(void *))function)(lock) : 1;                                   \
    }

/* Fortran's locks are laid out differently, so they go to Fortran's routines. */
#define LOCK_ROUTINES(DEFINE, Verb, verb)                                                          \
    DEFINE(POMP2_##Verb##_lock, "omp_" #verb "_lock")                                              \
    DEFINE(POMP2_##Verb##_nest_lock, "omp_" #verb "_nest_lock")                                    \
    DEFINE(pomp2_##verb##_lock_, "omp_" #verb "_lock_")                                            \
    DEFINE(pomp2_##verb##_nest_lock_, "omp_" #verb "_nest_lock_")

LOCK_ROUTINES(APPLIES, Init, init)
LOCK_ROUTINES(APPLIES, Destroy, destroy)
LOCK_ROUTINES(APPLIES, Set, set)
LOCK_ROUTINES(APPLIES, Unset, unset)
LOCK_ROUTINES(TESTS, Test, test)

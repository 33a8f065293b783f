/* The module's life. It starts at the first wrapped call that finds MPI running, since MPI may have
 * been initialised from another language. */
#include "check/check.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

typedef enum { WAITING, READY, CLOSED } State;

bool module_is_tracing, module_is_checking;
uint64_t module_call_count;

static State state;
static const oss_host *host;
static Context *world;
static bool has_threads;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, start_mutex = PTHREAD_MUTEX_INITIALIZER;

void module_lock(void) {
    if (has_threads)
        pthread_mutex_lock(&mutex);
}

void module_unlock(void) {
    if (has_threads)
        pthread_mutex_unlock(&mutex);
}

void module_out_of_memory(void) {
    static bool warned;
    if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        host->warn("out of memory, so some MPI messages are not counted");
}

/* Handles and constants mean nothing to another MPI library than the one that was linked. */
static bool has_own_library(void) {
    Dl_info self;
    void *module = dladdr(&state, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!module)
        return false;
    bool is_own = dlsym(module, "PMPI_Init") == dlsym(RTLD_DEFAULT, "PMPI_Init");
    dlclose(module);
    return is_own;
}

static bool is_running(void) {
    int initialized = 0, finalized = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    return initialized && !finalized;
}

static State start(void) {
    host = oss_mpi_open(&module_is_tracing);
    if (!host)
        return CLOSED;
    if (!has_own_library()) {
        if (host->rank <= 0)
            host->warn(
                "the program's MPI library is not the one that the MPI module was built with, so "
                "calls are timed and no more. Build Offload Scout with the program's mpicc");
        return CLOSED;
    }
    int level = MPI_THREAD_MULTIPLE;
    PMPI_Query_thread(&level);
    has_threads = level == MPI_THREAD_MULTIPLE;
    world = contexts_open() ? communicator_context(MPI_COMM_WORLD) : NULL;
    if (!world || !tally_open(world->size)) {
        module_out_of_memory();
        return CLOSED;
    }
    oss_mpi_set_rank(world->rank, world->size);
    const char *seed = secure_getenv("OSS_MPI_CHECK");
    if ((module_is_checking = seed && *seed))
        check_open(strtoull(seed, NULL, 10), world->rank);
    return READY;
}

bool module_is_ready(void) {
    State known = __atomic_load_n(&state, __ATOMIC_ACQUIRE);
    if (known != WAITING || !is_running())
        return known == READY;
    pthread_mutex_lock(&start_mutex);
    if (state == WAITING)
        __atomic_store_n(&state, start(), __ATOMIC_RELEASE);
    known = state;
    pthread_mutex_unlock(&start_mutex);
    return known == READY;
}

void module_finalized(void) {
    collective_meet(OSS_DESTROY, world);
    __atomic_store_n(&state, CLOSED, __ATOMIC_RELEASE);
}

void call_begin(Call *call, const char *kind, const char *name, const void *caller) {
    call->is_understood = module_is_ready();
    if (module_is_checking)
        __atomic_add_fetch(&module_call_count, 1, __ATOMIC_RELAXED);
    call->guard = oss_is_on() ? oss_mpi_enter(kind, name, caller, &call->guard) : 0;
}

/* The runtime's one lock, and its private memory.
 *
 * Memory comes from mmap and not from malloc, which may itself be instrumented, or be what a signal
 * has interrupted. Nothing is given back: tables double, so at most half of their room is waste. */
#include "runtime.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { BLOCK_BYTES = 256 * 1024, CACHE_LINE = 64 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Shield holder_shield;
static char *block;
static size_t block_left;

Shield shield_raise(void) {
    Shield shield;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &shield.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shield.cancel_state);
    return shield;
}

void shield_lower(const Shield *shield) {
    int state;
    pthread_setcancelstate(shield->cancel_state, &state);
    pthread_sigmask(SIG_SETMASK, &shield->signals, NULL);
}

/* Behind a shield the holder is sure to let go, and a signal handler may take the lock too. */
void runtime_lock(void) {
    Shield shield = shield_raise();
    pthread_mutex_lock(&mutex);
    holder_shield = shield;
}

void runtime_unlock(void) {
    Shield shield = holder_shield;
    pthread_mutex_unlock(&mutex);
    shield_lower(&shield);
}

void *memory_take(size_t bytes) {
    bytes = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    if (bytes > block_left) {
        size_t size = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        char *fresh = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (fresh == MAP_FAILED)
            return NULL;
        block = fresh;
        block_left = size;
    }
    block_left -= bytes;
    block += bytes;
    return block - bytes;
}

/* A larger copy. Takes the lock itself. */
void *memory_enlarge(const void *old, size_t old_bytes, size_t new_bytes) {
    runtime_lock();
    void *copy = memory_take(new_bytes);
    runtime_unlock();
    if (copy && old_bytes)
        memcpy(copy, old, old_bytes);
    return copy;
}

/* Another thread may have held the lock at the fork, halfway through an allocation. */
void memory_after_fork(void) {
    pthread_mutex_init(&mutex, NULL);
    block_left = 0;
}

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
static int holder_cancel_state;
static __thread volatile bool is_mine __attribute__((tls_model("initial-exec")));
static char *block;
static size_t block_left;

/* The holder opens files, and must not be cancelled while it does. */
void runtime_lock(void) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    is_mine = true;
    pthread_mutex_lock(&mutex);
    holder_cancel_state = state;
}

void runtime_unlock(void) {
    int state = holder_cancel_state;
    pthread_mutex_unlock(&mutex);
    is_mine = false;
    pthread_setcancelstate(state, &state);
}

bool runtime_lock_is_mine(void) {
    return is_mine;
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

/* Snapshot mode: a thread of the runtime's own writes the file anew at intervals.
 *
 * That thread ends when the last measured one does, so that it never keeps a process alive whose
 * main thread has called pthread_exit. */
#include "runtime.h"

#include <pthread.h>
#include <string.h>

static const uint64_t ns_per_second = 1000000000;

static pthread_mutex_t state_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_ended = PTHREAD_COND_INITIALIZER;
static unsigned live_threads;
static bool has_writer;

static pthread_mutex_t save_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool finished, warned;

static void save(bool is_last) {
    pthread_mutex_lock(&save_mutex);
    int error = finished ? 0 : store_save();
    if (error && !warned)
        warn("cannot write a snapshot to %s: %s; the one before is kept", settings.folder,
             strerror(error));
    warned |= error != 0;
    finished |= is_last;
    pthread_mutex_unlock(&save_mutex);
}

/* False once no thread is left to measure. */
static bool wait_for_next(void) {
    uint64_t due_ns = oss_clock_ns(CLOCK_REALTIME) + settings.snapshot_ns;
    struct timespec due = {(time_t)(due_ns / ns_per_second), (long)(due_ns % ns_per_second)};
    pthread_mutex_lock(&state_mutex);
    int error = 0;
    while (live_threads && !error)
        error = pthread_cond_timedwait(&all_ended, &state_mutex, &due);
    bool goes_on = has_writer = live_threads > 0;
    pthread_mutex_unlock(&state_mutex);
    return goes_on;
}

static void *write_snapshots(void *unused) {
    while (wait_for_next())
        save(false);
    save(false);
    return unused;
}

/* Called behind a shield, so the writer never takes one of the program's signals. */
static bool start_writer(void) {
    pthread_t writer;
    int error = pthread_create(&writer, NULL, write_snapshots, NULL);
    if (error)
        warn("cannot start a thread: %s; a snapshot is written at exit only", strerror(error));
    else
        pthread_detach(writer);
    return !error;
}

void snapshot_thread_begin(void) {
    if (!settings.snapshot_ns)
        return;
    pthread_mutex_lock(&state_mutex);
    live_threads++;
    has_writer = has_writer || start_writer();
    pthread_mutex_unlock(&state_mutex);
}

void snapshot_thread_end(void) {
    if (!settings.snapshot_ns)
        return;
    pthread_mutex_lock(&state_mutex);
    if (--live_threads == 0)
        pthread_cond_signal(&all_ended);
    pthread_mutex_unlock(&state_mutex);
}

void snapshot_finish(void) {
    if (settings.snapshot_ns)
        save(true);
}

void snapshot_after_fork(void) {
    pthread_mutex_init(&state_mutex, NULL);
    pthread_mutex_init(&save_mutex, NULL);
    pthread_cond_init(&all_ended, NULL);
    live_threads = 0;
    has_writer = finished = false;
}

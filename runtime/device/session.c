/* The life of the device library: start, the thread that flushes and publishes, fork and exit. */
#include "private.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FLUSH_PERIOD_NS = 250000000,
    PUBLISH_PAUSES = 50 /* after publishing, wait this many times as long as it took */
};

bool oss_device_traces_cuda;

static const oss_host *host;
static bool is_open;
static void (*flush_module)(void);
static pthread_mutex_t publishing = PTHREAD_MUTEX_INITIALIZER;

void oss_device_warn(const char *format, ...) {
    char text[900];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (host && host->rank <= 0)
        host->warn("%s", text);
    oss_record head = {0};
    oss_offload_record(OSS_RECORD_DEVICE_NOTE, &head, sizeof head, (const char *[]){text, NULL});
}

void oss_device_flush_with(void (*flush)(void)) {
    __atomic_store_n(&flush_module, flush, __ATOMIC_RELEASE);
}

void oss_device_publish(void) {
    if (!__atomic_load_n(&is_open, __ATOMIC_ACQUIRE))
        return;
    pthread_mutex_lock(&publishing);
    tally_publish();
    pthread_mutex_unlock(&publishing);
}

static void *keep_publishing(void *unused) {
    for (uint64_t due_ns = 0;;) {
        nanosleep(&(struct timespec){0, FLUSH_PERIOD_NS}, NULL);
        void (*flush)(void) = __atomic_load_n(&flush_module, __ATOMIC_ACQUIRE);
        if (flush)
            flush();
        if (device_now_ns() < due_ns)
            continue;
        uint64_t before_ns = oss_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        oss_device_publish();
        uint64_t cost_ns = oss_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
        due_ns = device_now_ns() + PUBLISH_PAUSES * cost_ns;
    }
    return unused;
}

/* The program's signals must go to its own threads. */
static void start_thread(void) {
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_t thread;
    if (pthread_create(&thread, NULL, keep_publishing, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

/* The child has neither the file nor the devices, and the locks may be held. */
static void after_fork(void) {
    is_open = false;
}

static void start(void) {
    const oss_file_header *header = NULL;
    host = oss_offload_open(&header);
    if (!host)
        return;
    char trace_name[sizeof header->host + 64] = "";
    const char *traces = secure_getenv("OSS_TRACE");
    if (traces && strcmp(traces, "1") == 0) {
        snprintf(trace_name, sizeof trace_name, "%s-%u-%llu" OSS_DEVICE_TRACE_SUFFIX, header->host,
                 header->pid, (unsigned long long)header->start.monotonic_ns);
        trace_open(host->folder, trace_name);
    }
    if (!tally_open(header->start.monotonic_ns, trace_name)) {
        host->warn("there is no room to measure devices; the host is still measured");
        return;
    }
    pthread_atfork(NULL, NULL, after_fork);
    __atomic_store_n(&is_open, true, __ATOMIC_RELEASE);
    start_thread();
}

bool oss_device_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return is_open;
}

/* This runs before libossrt's own destructor, which writes the last snapshot. */
__attribute__((destructor)) static void on_exit_of_process(void) {
    oss_device_publish();
}

/* Sampling: a signal stops a thread, and its instruction and call path are counted in a table.
 *
 * Each thread has a timer on its own CPU time, unless a source samples a counter. The signal is
 * SIGURG, which is ignored by default, so a program that resets its handlers is not killed. A
 * thread's table is written by its signal handler alone. */
#include "preload.h"
#include "runtime.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 128, LARGEST_CAPACITY = 1 << 20, FALLBACK_PERIOD_NS = 1000000 };

static bool is_sampling, event_is_accepted;

#if defined(__x86_64__)
#define INSTRUCTION_OF(context) ((context)->uc_mcontext.gregs[REG_RIP])
#elif defined(__aarch64__)
#define INSTRUCTION_OF(context) ((context)->uc_mcontext.pc)
#else
#define INSTRUCTION_OF(context) ((void)(context), 0) /* the sample still has its region */
#endif

/* A full table stays in the file, and one of twice its size takes the samples from then on. */
static void add_table(Thread *thread) {
    uint32_t capacity = thread->samples ? 2 * thread->samples->capacity : FIRST_CAPACITY;
    capacity = capacity < LARGEST_CAPACITY ? capacity : LARGEST_CAPACITY;
    runtime_lock();
    oss_samples_record *record = store_reserve(sizeof *record + capacity * sizeof(oss_sample));
    if (record) {
        record->thread = thread->record->thread;
        record->capacity = capacity;
        store_commit(OSS_RECORD_SAMPLES);
        thread->samples = record;
        thread->used_samples = 0;
    }
    runtime_unlock();
}

static bool count_in_table(Thread *thread, const oss_sample *sample) {
    if ((!thread->samples || thread->used_samples >= thread->samples->capacity / 4 * 3) &&
        !store_is_full())
        add_table(thread);
    oss_samples_record *table = thread->samples;
    uint64_t hash = (sample->offset + ((uint64_t)sample->path << 20)) * 0x9e3779b97f4a7c15U >> 32;
    for (uint32_t step = 0; table && step < table->capacity; step++) {
        oss_sample *entry = &table->samples[(hash + step) % table->capacity];
        if (!entry->count) {
            PUT(entry->offset, sample->offset);
            PUT(entry->mapping, sample->mapping);
            PUT(entry->path, sample->path);
            thread->used_samples++;
        }
        if (entry->offset == sample->offset && entry->mapping == sample->mapping &&
            entry->path == sample->path) {
            BUMP(entry->count, sample->count);
            return true;
        }
    }
    return false;
}

void sample_add(uintptr_t address, uint64_t count) {
    Thread *thread = thread_self;
    if (!thread || !thread->record || !count || GET(oss_off_reasons))
        return;
    int saved_errno = errno;
    oss_sample sample = {.path = GET(thread->top)->node->path, .count = count};
    mapping_find(address, &sample);
    if (!count_in_table(thread, &sample))
        BUMP_SHARED(store_header->lost_samples, count);
    errno = saved_errno;
}

/* The kernel looks at CPU timers once a tick, and says how many periods have passed. */
static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number;
    uintptr_t address = (uintptr_t)INSTRUCTION_OF((ucontext_t *)context);
    if (info->si_code == SI_TIMER)
        sample_add(address, 1 + (uint64_t)info->si_overrun);
    else if (info->si_code == POLL_IN)
        sample_add(address, 1);
}

/* No other handler may run inside ours, since it could leave by longjmp. */
static bool install_handler(void) {
    struct sigaction old, action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SAMPLE_SIGNAL, NULL, &old);
    if (old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN || old.sa_sigaction == on_signal)
        return sigaction(SAMPLE_SIGNAL, &action, NULL) == 0;
    warn("nothing is sampled, because the program handles SIGURG itself");
    return false;
}

void sample_accept_event(void) {
    event_is_accepted = true;
}

void sample_open(void) {
    if (!settings.sample_period || (event_is_accepted && store_header->forked))
        return;
    if (!event_is_accepted && settings.sample_event[0]) {
        settings.sample_event[0] = '\0';
        settings.sample_period = FALLBACK_PERIOD_NS;
    }
    if (!install_handler())
        return;
    is_sampling = true;
    const char *event = event_is_accepted ? settings.sample_event : "cpu-time";
    runtime_lock();
    oss_sampling_record *record = store_reserve(sizeof *record + strlen(event) + 1);
    if (record) {
        record->period = settings.sample_period;
        memcpy(record + 1, event, strlen(event) + 1);
        store_commit(OSS_RECORD_SAMPLING);
    }
    runtime_unlock();
}

/* Thread pools often start their threads with every signal blocked. */
void sample_thread_begin(Thread *thread) {
    thread->timer = -1;
    if (!is_sampling)
        return;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SAMPLE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    if (event_is_accepted)
        return;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) != 0) {
        warn("a thread is not sampled, since it gets no timer: %s", strerror(errno));
        return;
    }
    struct timespec period = {(time_t)(settings.sample_period / 1000000000U),
                              (long)(settings.sample_period % 1000000000U)};
    syscall(SYS_timer_settime, thread->timer, 0, &(struct itimerspec){period, period}, NULL);
}

void sample_thread_end(Thread *thread) {
    if (thread->timer >= 0)
        syscall(SYS_timer_delete, thread->timer);
    thread->timer = -1;
}

bool oss_samples_new_threads(void) {
    return settings.sample_period && !(thread_self && thread_self->busy);
}

void oss_sample_thread(void) {
    Call call = call_begin();
    call_end(&call);
}

void oss_library_unloaded(void) {
    mapping_forget_all();
}

/* The services of oss_host, which plugins call. */
#include "runtime.h"

_Static_assert((int)OSS_SOURCE_SHARED == OSS_COUNTER_SHARED &&
                   (int)OSS_SOURCE_MULTIPLEXED == OSS_COUNTER_MULTIPLEXED,
               "a source's flags go into the file as they are");

static double seconds_per_tick(void) {
    oss_moment start = store_header->start, now = oss_moment_now(settings.clock);
    return 1e-9 * (double)(now.monotonic_ns - start.monotonic_ns) /
           (double)(now.ticks - start.ticks);
}

/* Sources open before any thread has its state, so their counters are the first in the file. */
static bool add_counter(const char *name, const char *unit, unsigned flags) {
    if (plugins.counter_count == OSS_MAX_COUNTERS || GET(thread_list)) {
        warn("%s is not counted: a source may add counters only in `open`, and %d in all", name,
             OSS_MAX_COUNTERS);
        return false;
    }
    uint32_t number = 0;
    flags &= OSS_SOURCE_SHARED | OSS_SOURCE_MULTIPLEXED;
    runtime_lock();
    bool written = counter_write(name, unit ? unit : "", flags, &number);
    runtime_unlock();
    if (written && flags & OSS_SOURCE_SHARED)
        plugins.shared_counters |= UINT64_C(1) << number;
    plugins.counter_count += written;
    return written;
}

static uint64_t sum_of_visits(const Thread *thread, bool untimed_only) {
    uint64_t sum = 0;
    for (uint32_t i = 0; thread && i < thread->bucket_count; i++)
        for (const Node *node = thread->buckets[i]; node; node = node->next)
            if (node->record)
                sum += untimed_only ? node->record->untimed_visits : node->record->visits;
    return sum;
}

static uint64_t statistic(oss_statistic which) {
    const Thread *thread = thread_self;
    const oss_file_header *header = GET(store_header);
    switch (which) {
    case OSS_STATISTIC_VISITS:
    case OSS_STATISTIC_UNTIMED_VISITS:
        return sum_of_visits(thread, which == OSS_STATISTIC_UNTIMED_VISITS);
    case OSS_STATISTIC_CALL_PATHS:
        return thread ? thread->path_count : 0;
    case OSS_STATISTIC_LOST_VISITS:
        return header ? GET(header->lost_visits) : 0;
    case OSS_STATISTIC_FILE_BYTES:
        return header ? GET(header->used_bytes) : 0;
    }
    return 0;
}

static bool place(oss_place *found) {
    const Thread *thread = thread_self;
    if (!thread || !thread->record)
        return false;
    *found = (oss_place){thread->record->thread, thread->top->node->path};
    return true;
}

static void *add_record(uint32_t type, size_t bytes) {
    if (type <= OSS_RECORD_SAMPLES || bytes < sizeof(oss_record) || bytes > INT32_MAX ||
        !GET(store_header))
        return NULL;
    runtime_lock();
    void *record = store_reserve(bytes);
    if (record)
        store_commit(type);
    runtime_unlock();
    return record;
}

const oss_host *host_services(void) {
    static oss_host host = {.version = OSS_PLUGIN_VERSION,
                            .folder = settings.folder,
                            .warn = warn,
                            .ticks = clock_now,
                            .seconds_per_tick = seconds_per_tick,
                            .add_counter = add_counter,
                            .statistic = statistic,
                            .place = place,
                            .add_record = add_record,
                            .sample_signal = SAMPLE_SIGNAL,
                            .accept_sampling = sample_accept_event,
                            .add_sample = sample_add};
    host.rank = settings.rank;
    host.sample_event = settings.sample_event[0] ? settings.sample_event : NULL;
    host.sample_period = settings.sample_period;
    return &host;
}

/* Reads the sources around a visit, and passes events to the consumers. What that takes is added to
 * the thread's record, for the report's estimate of its overhead. */
#include "hot.h"

/* A consumer may cost less than reading the clock, so only one event in so many is timed. */
enum { TIMED_EVENT_PERIOD = 61 };

static void read_sources(Thread *thread, int64_t *values, unsigned count) {
    uint64_t start = clock_now();
    for (unsigned i = 0; i < count; i++)
        values[i] = OSS_NO_READING;
    for (unsigned i = 0; i < plugins.source_count && !GET(plugins.closed); i++) {
        const Source *source = &plugins.sources[i];
        source->calls->read(thread->source_states[i], values + source->first_counter);
    }
    BUMP(thread->record->plugin_ticks, clock_now() - start);
}

void stream_read_entry(Thread *thread, const Node *node) {
    read_sources(thread, node->entry_readings, plugins.counter_count);
}

void stream_read_exit(Thread *thread, const Node *node) {
    int64_t values[OSS_MAX_COUNTERS];
    unsigned count = plugins.counter_count;
    read_sources(thread, values, count);
    uint64_t ignored = thread->reads_shared ? 0 : plugins.shared_counters;
    for (unsigned i = 0; i < count; i++) {
        int64_t before = node->entry_readings[i];
        if (values[i] != OSS_NO_READING && before != OSS_NO_READING && !(ignored >> i & 1))
            value_add(&node->values->values[i],
                      (double)(int64_t)((uint64_t)values[i] - (uint64_t)before));
    }
}

void stream_event(Thread *thread, const Region *region, uint64_t ticks, bool is_entry) {
    bool is_timed = ++thread->events % TIMED_EVENT_PERIOD == 0;
    uint64_t start = is_timed ? clock_now() : 0;
    for (unsigned i = 0; i < plugins.consumer_count && !GET(plugins.closed); i++) {
        const oss_consumer_plugin *consumer = plugins.consumers[i];
        void (*call)(void *, const oss_region_info *, uint64_t) =
            is_entry ? consumer->enter : consumer->leave;
        if (call)
            call(thread->consumer_states[i], &region->info, ticks);
    }
    if (is_timed)
        BUMP(thread->record->plugin_ticks, (clock_now() - start) * TIMED_EVENT_PERIOD);
}

void stream_count(const Thread *thread, const Region *counter, double amount) {
    for (unsigned i = 0; i < plugins.consumer_count && !GET(plugins.closed); i++)
        if (plugins.consumers[i]->count)
            plugins.consumers[i]->count(thread->consumer_states[i], counter->info.name, amount);
}

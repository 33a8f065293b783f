/* The metric source: reads OSS_EVENTS, and keeps an event set for each component on each thread. */
#include "module.h"

#include <stdlib.h>
#include <string.h>

static const oss_host *host;
static Choice choice;

/* The ranks of a job would all say the same. */
static void complain(const char *name, const char *failure, const Message *problem) {
    if (host->rank <= 0)
        host->warn("%s %s: %s", name, failure, problem->text);
}

static void choose_list(const char *list) {
    static const char separators[] = ", \t\r\n";
    char *copy = strdup(list), *rest = NULL;
    for (char *name = copy ? strtok_r(copy, separators, &rest) : NULL; name;
         name = strtok_r(NULL, separators, &rest)) {
        Message problem;
        const NamedSet *set = named_set(name);
        if (set ? !choose_set(&choice, set, &problem) : !choose_event(&choice, name, 0, &problem))
            complain(name, set ? "is incomplete" : "is not counted", &problem);
    }
    free(copy);
}

static void choose_sampled_event(void) {
    Message problem;
    if (choose_event(&choice, host->sample_event, (int)host->sample_period, &problem))
        host->accept_sampling();
    else
        complain(host->sample_event, "cannot be sampled, so CPU time is", &problem);
}

static bool declare_counters(void) {
    for (const Group *group = choice.groups; group < choice.groups + choice.group_count; group++)
        for (const Event *event = group->events; event < group->events + group->count; event++) {
            unsigned flags = (event_is_shared(event) ? OSS_SOURCE_SHARED : 0) |
                             (group->multiplexed ? OSS_SOURCE_MULTIPLEXED : 0);
            if (!host->add_counter(event->name, event->unit, flags))
                return false;
        }
    return choice.event_count > 0;
}

static bool open_source(const oss_host *services) {
    host = services;
    if (export_statistics)
        export_statistics(host);
    const char *list = getenv("OSS_EVENTS");
    if (!host->sample_event && !(list && *list))
        return false;
    int error = library_start();
    if (error != PAPI_OK) {
        host->warn("nothing is counted, since PAPI cannot start: %s. Try `papi_component_avail`",
                   PAPI_strerror(error));
        return false;
    }
    if (host->sample_event)
        choose_sampled_event();
    if (list)
        choose_list(list);
    return declare_counters();
}

/* A thread's state is a Counting for each group. */
static void *begin_thread(bool reads_shared) {
    static bool warned;
    Counting *countings = calloc(choice.group_count, sizeof *countings);
    for (unsigned i = 0; countings && i < choice.group_count; i++) {
        const Event *first = choice.groups[i].events;
        countings[i].set = PAPI_NULL;
        if (event_is_shared(first) && !reads_shared)
            continue;
        int error = group_start(&choice.groups[i], host, &countings[i]);
        if (error != PAPI_OK && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
            host->warn("%s is not counted on every thread: %s", first->name,
                       event_explain(first->name, true, error).text);
    }
    return countings;
}

static int64_t whole_number(const Event *event, long long reading) {
    if (!event->is_real)
        return reading;
    double real;
    memcpy(&real, &reading, sizeof real);
    return real > -0x1p62 && real < 0x1p62 ? (int64_t)real : OSS_NO_READING;
}

static void read_counters(void *thread, int64_t *values) {
    const Counting *countings = thread;
    for (unsigned i = 0; countings && i < choice.group_count; i++) {
        const Group *group = &choice.groups[i];
        long long readings[OSS_MAX_COUNTERS];
        if (group_read(&countings[i], readings) == PAPI_OK)
            for (unsigned j = 0; j < group->count; j++)
                values[j] = whole_number(&group->events[j], readings[j]);
        values += group->count;
    }
}

static void end_thread(void *thread) {
    Counting *countings = thread;
    for (unsigned i = 0; countings && i < choice.group_count; i++)
        group_stop(&countings[i]);
    if (PAPI_is_initialized() != PAPI_NOT_INITED)
        PAPI_unregister_thread();
    free(countings);
}

const oss_source_plugin oss_source = {.version = OSS_PLUGIN_VERSION,
                                      .open = open_source,
                                      .thread_begin = begin_thread,
                                      .read = read_counters,
                                      .thread_end = end_thread};

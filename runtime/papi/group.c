/* Starts, reads and stops the events of one component on one thread. */
#include "module.h"

#include <errno.h>
#include <unistd.h>

static const oss_host *sample_taker; /* NULL while groups are only being tried */

static void on_overflow(int set, void *address, long long vector, void *context) {
    (void)set, (void)vector, (void)context;
    const oss_host *host = __atomic_load_n(&sample_taker, __ATOMIC_RELAXED);
    if (host)
        host->add_sample((uintptr_t)address, 1);
}

static int fill_set(const Group *group, int set) {
    int error = PAPI_assign_eventset_component(set, group->events[0].component);
    if (error == PAPI_OK && group->multiplexed)
        error = PAPI_set_multiplex(set);
    for (unsigned i = 0; error == PAPI_OK && i < group->count; i++)
        error = PAPI_add_event(set, group->events[i].code);
    for (unsigned i = 0; error == PAPI_OK && i < group->count; i++)
        if (group->events[i].overflow_period)
            error = PAPI_overflow(set, group->events[i].code, group->events[i].overflow_period, 0,
                                  on_overflow);
    return error;
}

static int start_set(const Group *group, int *set) {
    int error = PAPI_create_eventset(set);
    if (error == PAPI_OK)
        error = fill_set(group, *set);
    return error == PAPI_OK ? PAPI_start(*set) : error;
}

static int start_descriptors(const Group *group, int signal_number, Counting *counting) {
    int error = PAPI_OK;
    for (unsigned i = 0; error == PAPI_OK && i < group->count; i++) {
        error = kernel_start(&group->events[i], signal_number, &counting->descriptors[i]);
        counting->descriptor_count += counting->descriptors[i] >= 0;
    }
    return error;
}

int group_start(const Group *group, const oss_host *host, Counting *counting) {
    *counting = (Counting){.set = PAPI_NULL};
    __atomic_store_n(&sample_taker, host, __ATOMIC_RELAXED);
    int error = group->events[0].component == KERNEL_COMPONENT
                    ? start_descriptors(group, host ? host->sample_signal : 0, counting)
                    : start_set(group, &counting->set);
    int cause = errno;
    if (error != PAPI_OK)
        group_stop(counting);
    errno = cause;
    return error;
}

int group_read(const Counting *counting, long long *values) {
    if (counting->set != PAPI_NULL)
        return PAPI_read(counting->set, values);
    int error = counting->descriptor_count ? PAPI_OK : PAPI_ENOTRUN;
    for (unsigned i = 0; error == PAPI_OK && i < counting->descriptor_count; i++)
        error = kernel_read(counting->descriptors[i], &values[i]);
    return error;
}

void group_stop(Counting *counting) {
    while (counting->descriptor_count)
        close(counting->descriptors[--counting->descriptor_count]);
    if (counting->set != PAPI_NULL) {
        long long values[OSS_MAX_COUNTERS];
        PAPI_stop(counting->set, values);
        PAPI_cleanup_eventset(counting->set);
        PAPI_destroy_eventset(&counting->set);
    }
    counting->set = PAPI_NULL;
}

int group_try(const Group *group) {
    Counting counting;
    long long values[OSS_MAX_COUNTERS];
    int error = group_start(group, NULL, &counting);
    if (error == PAPI_OK)
        error = group_read(&counting, values);
    group_stop(&counting);
    return error;
}

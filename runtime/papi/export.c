/* Exports the runtime's own counters as the software-defined events sde:::ossrt::NAME. */
#include "module.h"

#include <sde_lib.h>

typedef struct {
    const char *name, *description;
    oss_statistic which;
} Export;

static Export exports[] = {
    {"visits", "Regions that this thread has entered", OSS_STATISTIC_VISITS},
    {"untimed_visits", "Visits that throttling only counted", OSS_STATISTIC_UNTIMED_VISITS},
    {"call_paths", "Distinct call paths of this thread", OSS_STATISTIC_CALL_PATHS},
    {"lost_visits", "Visits that the process could not record", OSS_STATISTIC_LOST_VISITS},
    {"file_bytes", "Bytes in use in the process's file", OSS_STATISTIC_FILE_BYTES}};

static const oss_host *runtime;

static long long read_statistic(void *export) {
    return runtime ? (long long)runtime->statistic(((const Export *)export)->which) : 0;
}

/* The readings are totals: a difference would be kept in one place for all threads. */
void export_statistics(const oss_host *host) {
    runtime = host;
    papi_handle_t library = papi_sde_init("ossrt");
    for (size_t i = 0; library && i < sizeof exports / sizeof *exports; i++) {
        papi_sde_register_counter_cb(library, exports[i].name, PAPI_SDE_RO | PAPI_SDE_INSTANT,
                                     PAPI_SDE_long_long, read_statistic, &exports[i]);
        papi_sde_describe_counter(library, exports[i].name, exports[i].description);
    }
}

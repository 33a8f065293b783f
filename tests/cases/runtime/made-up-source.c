/* Hardware counters in fixed proportions to the program's `cells`, and one for the whole node. */
#include <oss/plugin.h>

#ifndef VERSION
#define VERSION OSS_PLUGIN_VERSION
#endif

extern long long cells;

static bool open_source(const oss_host *host) {
    char *record = host->add_record(0x10000, 100);
    record[99] = 1;
    return host->add_counter("PAPI_DP_OPS", "", 0) && host->add_counter("PAPI_L3_TCM", "", 0) &&
           host->add_counter("PAPI_TOT_INS", "", 0) && host->add_counter("PAPI_TOT_CYC", "", 0) &&
           host->add_counter("rapl:::PACKAGE_ENERGY:PACKAGE0", "nJ", OSS_SOURCE_SHARED) &&
           host->add_counter("broken", "", 0);
}

static void read_counters(void *thread, int64_t *values) {
    values[0] = 16 * cells;
    values[1] = cells;
    values[2] = 30 * cells;
    values[3] = 20 * cells;
    values[4] = 5 * cells;
}

const oss_source_plugin oss_source = {.version = VERSION, .open = open_source, .read = read_counters};

/* A metric source: each thread's page faults and waits, from getrusage. It needs no PAPI.
 *
 *     cc -shared -fPIC -I build/include examples/plugins/rusage_source.c -o rusage.so
 *     ossprof run --plugin rusage.so -- ./program */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RUSAGE_THREAD */
#endif
#include <oss/plugin.h>
#include <sys/resource.h>

static bool open_source(const oss_host *host) {
    return host->add_counter("page-faults", "", 0) && host->add_counter("waits", "", 0);
}

static void read_counters(void *thread, int64_t *values) {
    (void)thread;
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0)
        return;
    values[0] = usage.ru_minflt + usage.ru_majflt;
    values[1] = usage.ru_nvcsw;
}

const oss_source_plugin oss_source = {
    .version = OSS_PLUGIN_VERSION, .open = open_source, .read = read_counters};

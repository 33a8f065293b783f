/* A consumer of the event stream: writes each thread's events to RUN/events-PID-THREAD.tsv.
 *
 *     cc -shared -fPIC -I build/include examples/plugins/log_consumer.c -o log.so
 *     ossprof run --plugin log.so -- ./program
 *
 * A line is "enter" or "leave" with the time in ticks, or "count" with the amount; then the name.
 * Lines are written one by one, so none is lost in a kill or repeated after a fork. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for PATH_MAX */
#endif
#include <inttypes.h>
#include <limits.h>
#include <oss/plugin.h>
#include <stdio.h>
#include <unistd.h>

static const oss_host *runtime;

static bool open_consumer(const oss_host *host) {
    runtime = host;
    return true;
}

static void *begin_thread(uint32_t number) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/events-%d-%" PRIu32 ".tsv", runtime->folder, getpid(), number);
    FILE *log = fopen(path, "ae");
    if (log)
        setlinebuf(log);
    else
        runtime->warn("cannot write %s", path);
    return log;
}

static void enter(void *log, const oss_region_info *region, uint64_t ticks) {
    if (log)
        fprintf(log, "enter\t%" PRIu64 "\t%s\n", ticks, region->name);
}

static void leave(void *log, const oss_region_info *region, uint64_t ticks) {
    if (log)
        fprintf(log, "leave\t%" PRIu64 "\t%s\n", ticks, region->name);
}

static void count(void *log, const char *counter, double amount) {
    if (log)
        fprintf(log, "count\t%g\t%s\n", amount, counter);
}

static void end_thread(void *log) {
    if (log)
        fclose(log);
}

const oss_consumer_plugin oss_consumer = {.version = OSS_PLUGIN_VERSION,
                                          .open = open_consumer,
                                          .thread_begin = begin_thread,
                                          .enter = enter,
                                          .leave = leave,
                                          .count = count,
                                          .thread_end = end_thread};

/* The plugin interfaces. A plugin is a shared library, named in OSS_PLUGINS, that defines
 * `oss_source`, `oss_consumer` or both. It needs no link to the runtime. examples/plugins has one
 * of each, and docs/runtime.md says how to build them.
 *
 * Any function may be null, except a source's `open` and `read`. Probes that a plugin reaches from
 * within a call are not measured. A plugin is not called in the child of a fork.
 *
 * Later versions add members at the end only. The runtime refuses a plugin that is newer than
 * itself. */
#ifndef OSS_PLUGIN_H
#define OSS_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OSS_PLUGIN_VERSION 1
#define OSS_MAX_COUNTERS 64 /* of all sources together */
#define OSS_NO_READING INT64_MIN

enum {
    OSS_SOURCE_SHARED = 2,     /* counts for the whole node, so one thread there reads it */
    OSS_SOURCE_MULTIPLEXED = 4 /* counted part of the time, and scaled up */
};

/* The runtime's own counters. The first three are the calling thread's. */
typedef enum {
    OSS_STATISTIC_VISITS,
    OSS_STATISTIC_UNTIMED_VISITS,
    OSS_STATISTIC_CALL_PATHS,
    OSS_STATISTIC_LOST_VISITS,
    OSS_STATISTIC_FILE_BYTES
} oss_statistic;

/* A call path, by the numbers that it has in the process file. Path 0 is outside any region. */
typedef struct {
    uint32_t thread, path;
} oss_place;

/* What the runtime offers. It stays valid for the life of the process. */
typedef struct {
    unsigned version;
    int rank;           /* -1 outside a parallel job */
    const char *folder; /* the run folder */
    void (*warn)(const char *format, ...) __attribute__((__format__(__printf__, 1, 2)));

    /* The clock of the profile and of the event stream. Its rate gets more exact with time. */
    uint64_t (*ticks)(void);
    double (*seconds_per_tick)(void);

    /* In a source's `open` only. False, after a message, if there is no room. */
    bool (*add_counter)(const char *name, const char *unit, unsigned flags);

    uint64_t (*statistic)(oss_statistic which);

    /* The calling thread's call path, to tie later events to. False if it has never had one. */
    bool (*place)(oss_place *place);

    /* Zeroed memory in the process file, which outlives a kill; null if there is no room. Its first
     * 8 bytes are the record's head. Use types from 0x10000 on. */
    void *(*add_record)(uint32_t type, size_t bytes);

    /* Unless null, the user asks for a sample at every `sample_period` of these events. A source
     * that can do it calls `accept_sampling` in its `open`, and then `add_sample` on the sampled
     * thread, which is safe in a signal handler. Or it has a descriptor send that thread
     * `sample_signal`, with F_SETSIG. */
    const char *sample_event;
    uint64_t sample_period;
    int sample_signal;
    void (*accept_sampling)(void);
    void (*add_sample)(uintptr_t address, uint64_t count);
} oss_host;

/* A source of counters, which the runtime reads when a timed visit begins and when it ends. */
typedef struct {
    unsigned version; /* OSS_PLUGIN_VERSION */
    /* Called once, at the process's first probe. False, after a warning, to take no part. */
    bool (*open)(const oss_host *host);
    /* On each thread before its first visit. The result is passed to the next two. */
    void *(*thread_begin)(bool reads_shared);
    /* Stores running totals, in the order of add_counter. Each starts as OSS_NO_READING. */
    void (*read)(void *thread, int64_t *values);
    /* Not called for other threads that are still alive at exit. */
    void (*thread_end)(void *thread);
    /* Called at exit. Other threads may still be inside a call, so flush but do not free. */
    void (*close)(void);
} oss_source_plugin;

/* It stays valid for the life of the process. `index` counts from 0, in the process. */
typedef struct {
    uint32_t index;
    unsigned line;
    const char *id, *kind, *name, *path, *function;
} oss_region_info;

/* A consumer of the event stream. Each thread's enters and leaves are properly nested and in the
 * order of time, whatever the program does. Nothing is throttled while a consumer is loaded. */
typedef struct {
    unsigned version; /* OSS_PLUGIN_VERSION */
    bool (*open)(const oss_host *host);
    void *(*thread_begin)(uint32_t number);
    void (*enter)(void *thread, const oss_region_info *region, uint64_t ticks);
    void (*leave)(void *thread, const oss_region_info *region, uint64_t ticks);
    void (*count)(void *thread, const char *counter, double amount); /* OSS_COUNTER_ADD */
    void (*thread_end)(void *thread);
    void (*close)(void);
} oss_consumer_plugin;

__attribute__((__visibility__("default"))) extern const oss_source_plugin oss_source;
__attribute__((__visibility__("default"))) extern const oss_consumer_plugin oss_consumer;

#ifdef __cplusplus
}
#endif

#endif

/* The PAPI module, libossrt-papi: a metric source like any other plugin. */
#ifndef OSS_PAPI_MODULE_H
#define OSS_PAPI_MODULE_H

#include <oss/plugin.h>
#include <papi.h>

enum { NAME_BYTES = 256, MESSAGE_BYTES = 512, MAX_GROUPS = 16, KERNEL_COMPONENT = -1 };

typedef struct {
    char name[NAME_BYTES]; /* as the user wrote it */
    char unit[PAPI_MIN_STR_LEN];
    int code, component; /* PAPI's, or an index in kernel_events and KERNEL_COMPONENT */
    bool is_real;        /* its readings are the bits of a double */
    int overflow_period; /* 0 unless it is sampled */
} Event;

/* The events of one component, which share one event set on each thread. */
typedef struct {
    Event events[OSS_MAX_COUNTERS];
    unsigned count;
    bool multiplexed;
} Group;

typedef struct {
    char text[MESSAGE_BYTES];
} Message;

/* event.c. Errors are PAPI's codes. */
int library_start(void);
int event_find(const char *name, Event *event);
bool library_counts_cpu_events(void);
bool event_is_shared(const Event *event);

/* The cause of the error, and its remedy. `found` is whether event_find had succeeded. */
Message event_explain(const char *name, bool found, int error);

/* group.c */

/* A group that is counting on one thread. */
typedef struct {
    int set;                           /* PAPI_NULL if it has none */
    int descriptors[OSS_MAX_COUNTERS]; /* instead of a set, for KERNEL_COMPONENT */
    unsigned descriptor_count;
} Counting;

/* Starts counting on the calling thread. Samples go to `host`, unless it is NULL. After a failure
 * the group cannot be read, and need not be stopped. */
int group_start(const Group *group, const oss_host *host, Counting *counting);
int group_read(const Counting *counting, long long *values);
void group_stop(Counting *counting);

/* Whether the group can be started and read. */
int group_try(const Group *group);

/* kernel.c */
typedef struct {
    const char *name, *alias, *description, *long_name;
    uint32_t type;
    uint64_t config;
} KernelEvent;

extern const KernelEvent kernel_events[]; /* ends with a null name */
const KernelEvent *kernel_event(const char *name);

/* Some happen in the kernel, so that the default of user mode would count a steady zero. */
bool kernel_event_needs_kernel_mode(const KernelEvent *event);
int kernel_start(const Event *event, int signal_number, int *descriptor);
int kernel_read(int descriptor, long long *value);

/* choose.c */
typedef struct {
    Group groups[MAX_GROUPS];
    unsigned group_count, event_count;
} Choice;

typedef struct {
    const char *name;
    const char *members[4]; /* each lists alternatives between bars; # stands for 0, 1, ... */
} NamedSet;

extern const NamedSet named_sets[]; /* ends with a null name */
const NamedSet *named_set(const char *name);

/* Each adds what really counts. False, with `problem` set, if anything does not. */
bool choose_event(Choice *choice, const char *name, int overflow_period, Message *problem);
bool choose_set(Choice *choice, const NamedSet *set, Message *problem);

/* export.c, which is left out where PAPI has no software-defined events. */
__attribute__((weak)) void export_statistics(const oss_host *host);

#endif

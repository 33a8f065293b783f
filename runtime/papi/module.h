/* The PAPI module, libossrt-papi: a metric source like any other plugin. */
#ifndef OSS_PAPI_MODULE_H
#define OSS_PAPI_MODULE_H

#include <oss/plugin.h>
#include <papi.h>

enum { NAME_BYTES = 256, MESSAGE_BYTES = 512, MAX_GROUPS = 16 };

typedef struct {
    char name[NAME_BYTES]; /* as the user wrote it */
    char unit[PAPI_MIN_STR_LEN];
    int code, component;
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
bool event_is_shared(const Event *event);

/* The cause of the error, and its remedy. `found` is whether event_find had succeeded. */
Message event_explain(const char *name, bool found, int error);

/* Starts a new event set on the calling thread, or leaves `set` as PAPI_NULL. */
int group_start(const Group *group, PAPI_overflow_handler_t handler, int *set);
void group_stop(int *set);

/* Whether the group can be started and read. */
int group_try(const Group *group);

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

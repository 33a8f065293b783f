/* libossrt-cupti: what its files call in one another.
 *
 * A callback around each CUDA call that matters pushes the call's site as an external correlation
 * id, and does nothing else. CUPTI hands back buffers of records on a thread of its own, where they
 * are joined to those ids and become device events. */
#ifndef OSS_RUNTIME_CUPTI_MODULE_H
#define OSS_RUNTIME_CUPTI_MODULE_H

#include "../device/device.h"

#include <cupti.h>

#pragma GCC visibility push(hidden)

#define LINK_KIND CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2

/* An external correlation id. */
typedef union {
    struct {
        uint64_t site : SITE_BITS;
        uint64_t is_replayed : 1;
        uint64_t is_runtimes : 1;          /* the call is the runtime's, and not the driver's */
        uint64_t source : 22, target : 22; /* fingerprints of a copy's addresses, or 0 */
    };
    uint64_t id;
} Link;

typedef enum { MODE_TRACE, MODE_COUNTERS, MODE_STALLS } Mode;

/* session.c */
extern Mode session_mode;

/* True if `result` is success. Else tells the user that `what` is lost, why, and what may help. */
bool session_check(CUptiResult result, const char *what);

void session_flush(void);

/* CUPTI has shut itself down, and must not be called again. */
void session_died(const CUpti_StateData *cause);

/* Tells the user, once, if CUPTI has refused to count its faults. */
void session_managed_memory_used(void);

/* A context that has been seen at work, and its end. */
void session_context_used(CUcontext context);
void session_context_ending(CUcontext context);

/* calls.c */

typedef enum {
    CALL_OTHER, /* it gets no callback */
    CALL_LAUNCH,
    CALL_QUEUES,
    CALL_BLOCKS,
    CALL_SYNCHRONISES, /* it has a record of its wait besides, which says what it waited for */
    CALL_ALLOCATES,
    CALL_MANAGES, /* it allocates managed memory */
    CALL_RESETS,
    CALL_BEGINS_CAPTURE,
    CALL_ENDS_CAPTURE
} CallClass;

typedef struct {
    char name[56]; /* without suffixes for its version and its default stream */
    uint8_t class;
    uint8_t source_word; /* of a copy's parameters, whose first is the target; 0 if there is none */
} CallType;

CUptiResult calls_subscribe(CUpti_SubscriberHandle *subscriber);
const CallType *calls_type(CUpti_CallbackDomain domain, CUpti_CallbackId id);

/* decode.c */
void decode_buffer(uint8_t *buffer, size_t bytes);

/* join.c. With the device lock held. */
void join_link(uint32_t correlation, Link link);
bool join_is_linked(uint32_t correlation);

/* Adds the event, now or once its link has come. */
void join_event(DeviceEvent *event);
void join_retry(bool is_last);

/* occupancy.c. With the device lock held. */
void occupancy_note_device(uint32_t index, const CUpti_ActivityDevice4 *device);
float occupancy_of(uint32_t index, const CUpti_ActivityKernel9 *kernel); /* 0 if unknown */

/* counters.c. Launches come here one at a time. */
bool counters_want(uint32_t site, const char *kernel);
bool counters_begin(CUcontext context);
void counters_end(uint32_t site, const char *kernel);

/* stalls.c */
void stalls_begin(CUcontext context);
void stalls_note_module(const CUpti_ModuleResourceData *loaded);
void stalls_collect(void);
void stalls_end(CUcontext context);

#pragma GCC visibility pop
#endif

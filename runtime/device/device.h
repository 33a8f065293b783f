/* libossrt-device: takes events from the CUDA and OpenMP modules, and sums them in the process
 * file.
 *
 * A tally is updated as soon as its event comes. What needs the whole timeline is published by a
 * thread of this library a few times a second, and at exit. Memory does not grow with the events.
 */
#ifndef OSS_RUNTIME_DEVICE_DEVICE_H
#define OSS_RUNTIME_DEVICE_DEVICE_H

#include "../offload.h"

#include <errno.h>
#include <oss/ticks.h>

#pragma GCC visibility push(default)

/* session.c */

/* Starts unless it has. False if nothing can be measured, as in the child of a fork. */
bool oss_device_open(void);

/* Has the library's thread call `flush` before each time that it publishes. */
void oss_device_flush_with(void (*flush)(void));

/* Tells the user now, and in every report of the run. */
__attribute__((format(printf, 1, 2))) void oss_device_warn(const char *format, ...);

void oss_device_publish(void);

/* True once CUPTI is tracing, which then sees the work of OpenMP on NVIDIA's devices too. */
extern bool oss_device_traces_cuda;

/* site.c. A site's number stands for a call path and a stack. These need no lock. */

enum {
    SITE_UNKNOWN = 0,
    SITE_OFF = 1, /* measurement is switched off: its events are ignored */
    SITE_BITS = 18
};

/* Of the work that one instruction asks for, on this call path. */
uint32_t oss_device_site_at(oss_site path, uintptr_t instruction);

/* Of the calling thread. Unless a CUDA probe or an OpenMP construct is open, it takes the stack. */
uint32_t oss_device_site_here(void);

/* Until it is called with SITE_UNKNOWN, the calling thread is in a construct with this site. */
void oss_device_enter_construct(uint32_t site);

oss_site oss_device_site(uint32_t site);

/* tally.c. All but the first need the lock. */

typedef struct {
    oss_tally_key key; /* but for its site */
    uint32_t site;
    const char *name;
    uint64_t start_ns, end_ns; /* both 0 if it was not timed */
    uint64_t bytes;
    uint32_t count;  /* of faults; other events count once */
    bool is_drivers; /* a call of CUDA's driver */
    uint32_t correlation, context, system_thread;
    uint64_t buffer; /* stands for the host's address in a copy; 0 if unknown */
    bool blocks;     /* a call that waits for a device, though it is not OSS_WORK_WAIT */
    float occupancy;
    oss_shape shape;
} DeviceEvent;

void oss_device_lock(void);
void oss_device_unlock(void);

/* The record of a device, which is added if it is new. NULL if there is no room. */
oss_device_record *oss_device_find(uint32_t api, uint32_t number);

void oss_device_add(const DeviceEvent *event);

oss_device_summary_record *oss_device_summary(void);

#pragma GCC visibility pop

static inline void restore_errno(const int *saved) {
    errno = *saved;
}
#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) const int saved_errno = errno

static inline uint64_t device_now_ns(void) {
    return oss_clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t device_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* Eight bytes at a time, since the names of templates are long. */
static inline uint64_t device_hash(uint64_t hash, const void *data, size_t bytes) {
    const unsigned char *at = data;
    uint64_t word = 0;
    for (; bytes >= sizeof word; bytes -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = device_mix(hash, word);
    }
    for (word = 1; bytes; bytes--)
        word = word << 8 | *at++;
    return device_mix(hash, word);
}

#endif

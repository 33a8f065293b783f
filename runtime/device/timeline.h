/* Attribution: what each moment of a process counts as, and who waited for what. */
#ifndef OSS_RUNTIME_DEVICE_TIMELINE_H
#define OSS_RUNTIME_DEVICE_TIMELINE_H

#include <oss/devicefile.h>

#pragma GCC visibility push(hidden)

enum {
    MAX_DEVICES = 64,
    MAX_TALLIES = 1 << 16,
    MAX_OPEN_SPANS = 1024,
    CLOCK_SLACK_NS = 20000 /* by which work may seem to outlast a wait for it */
};

typedef struct {
    uint64_t start_ns, end_ns;
    union {
        uint32_t correlation;
        uint32_t amount; /* of a fault, its count; of a migration, its bytes */
    };
    uint32_t stream;  /* OSS_NO_STREAM in a wait for no particular one */
    uint32_t context; /* 0 likewise */
    uint16_t tally;
    uint8_t work;
    uint8_t device; /* under MAX_DEVICES, in work on a device */
} Span;

typedef struct {
    uint64_t busy_ns, kernel_ns;
    uint64_t first_ns, last_ns; /* 0 until it has worked */
} DeviceTimes;

typedef struct {
    uint64_t now_ns; /* all before this is accounted for */
    uint64_t split_ns[OSS_SPLIT_COUNT];
    uint64_t kernel_ns, transfer_ns, late;
    DeviceTimes devices[MAX_DEVICES];
    uint32_t open_count, held_count, held_capacity, tally_count;
    Span open[MAX_OPEN_SPANS];
    oss_charges charges[MAX_TALLIES];
    Span held[]; /* a heap, earliest start first */
} Timeline;

/* The result is exact as long as no span comes after more than `window` that start later. NULL if
 * there is no memory; else free() it. */
Timeline *timeline_new(uint64_t start_ns, uint32_t window);

void timeline_add(Timeline *timeline, const Span *span);

/* The two must have the same window. Finishing the copy leaves the original open. */
void timeline_copy(Timeline *copy, const Timeline *original);

/* Accounts for every span, and for all time up to `end_ns` at least. */
void timeline_finish(Timeline *timeline, uint64_t end_ns);

#pragma GCC visibility pop
#endif

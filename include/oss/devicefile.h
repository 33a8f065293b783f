/* The records of a process file that tell of its devices, and the events of a device trace.
 * docs/gpu.md explains the figures. Times are nanoseconds on the monotonic clock. */
#ifndef OSS_DEVICEFILE_H
#define OSS_DEVICEFILE_H

#include "runfile.h"

#define OSS_DEVICE_TRACE_SUFFIX ".ossd"
#define OSS_NO_DEVICE UINT32_MAX
#define OSS_NO_THREAD UINT32_MAX
#define OSS_NO_STREAM UINT32_MAX /* also all of a device's streams after its first 32 */
#define OSS_SHORT_KERNEL_NS 10000

enum {
    OSS_RECORD_DEVICE_SUMMARY = 32,
    OSS_RECORD_DEVICE = 33,
    OSS_RECORD_DEVICE_STACK = 34,
    OSS_RECORD_DEVICE_TALLY = 35,
    OSS_RECORD_DEVICE_COUNTERS = 36,
    OSS_RECORD_DEVICE_STALL = 37,
    OSS_RECORD_DEVICE_NOTE = 38 /* the head, and a message that the user has been given */
};

/* What a moment of the process's life counts as. */
typedef enum {
    OSS_SPLIT_HOST_ONLY,
    OSS_SPLIT_OVERLAPPED,
    OSS_SPLIT_DEVICE_ONLY,
    OSS_SPLIT_HOST_WAITING,
    OSS_SPLIT_IDLE,
    OSS_SPLIT_COUNT
} oss_split;

/* One for each process. Followed by the name of its device trace in the run folder, or by "". */
typedef struct {
    oss_record head;
    uint64_t split_ns[OSS_SPLIT_COUNT];
    uint64_t kernel_ns;   /* in which some device ran a kernel or a memset */
    uint64_t transfer_ns; /* in which devices only copied */
    uint64_t dropped;     /* records that the driver or we had no room for */
    uint64_t late;        /* records that are in their tally, but not wholly in the split */
    uint64_t untimed;     /* records that came without times */
    uint64_t dropped_samples;
} oss_device_summary_record;

enum { OSS_API_CUDA = 0, OSS_API_OPENMP = 1 };

typedef struct {
    oss_record head;
    uint32_t device; /* counts from 0 in the file */
    uint32_t api;
    uint32_t number;       /* as that API numbers it */
    uint32_t queues_work;  /* 1 if it works apart from the host, but only its calls were timed */
    uint64_t memory_bytes; /* these two are 0 if unknown */
    uint64_t bytes_per_second;
    uint64_t busy_ns, kernel_ns;
    uint64_t span_ns; /* from the start of its first work to the end of its last */
    char name[128];
} oss_device_record;

typedef struct {
    uint64_t offset;  /* of an instruction in the mapped file */
    uint32_t mapping; /* of an oss_mapping_record; 0 if the address is in no file */
    uint32_t reserved;
} oss_frame;

/* The calls that led to some work, innermost first. */
typedef struct {
    oss_record head;
    uint32_t stack; /* counts from 1 */
    uint32_t count;
    oss_frame frames[];
} oss_device_stack_record;

/* Where the host asked for work. */
typedef struct {
    uint32_t thread; /* OSS_NO_THREAD if it has reached no probe, or is not known */
    uint32_t path;   /* 0 outside any region */
    uint32_t stack;  /* 0 if the path ends in the call's own probe, or nothing is known */
} oss_site;

typedef enum {
    OSS_WORK_KERNEL,
    OSS_WORK_MEMSET,
    OSS_WORK_COPY,
    OSS_WORK_MIGRATION,  /* of unified memory; the last kind that keeps a device busy */
    OSS_WORK_FAULT,      /* in unified memory, on a device or, with OSS_NO_DEVICE, on the host */
    OSS_WORK_ALLOCATION, /* these three are on the host */
    OSS_WORK_CALL,       /* of a function, or a whole construct */
    OSS_WORK_WAIT,       /* within a call, as the driver saw it */
    OSS_WORK_COUNT
} oss_work;

typedef enum {
    OSS_TO_NOWHERE,
    OSS_TO_DEVICE,
    OSS_TO_HOST,
    OSS_WITHIN_DEVICE,
    OSS_TO_PEER,
    OSS_WITHIN_HOST,
    OSS_DIRECTION_COUNT
} oss_direction;

typedef enum {
    OSS_MEMORY_UNKNOWN,
    OSS_MEMORY_PAGEABLE,
    OSS_MEMORY_PINNED,
    OSS_MEMORY_MANAGED,
    OSS_MEMORY_COUNT
} oss_memory;

enum {
    OSS_WORK_IN_GRAPH = 1,
    OSS_WORK_REPLAYED = 2 /* for counters, which distorts its time */
};

/* What tells one tally from another, apart from its name. */
typedef struct {
    oss_site site;
    uint32_t device; /* in the file, or OSS_NO_DEVICE */
    uint32_t peer;   /* the device that an OSS_TO_PEER copy goes to, or OSS_NO_DEVICE */
    uint32_t stream;
    uint8_t work, direction;
    uint8_t memory; /* on the host's side of a copy */
    uint8_t flags;
} oss_tally_key;

typedef struct {
    uint32_t grid[3], block[3]; /* 0 where unknown */
    uint32_t registers;         /* of a thread */
    uint32_t shared_bytes;      /* of a block */
} oss_shape;

/* What the timeline as a whole says of one tally. */
typedef struct {
    /* For work on a device, how long host threads waited for it. For a call or a wait, how much of
     * its time was charged in that way. */
    uint64_t waited_ns;
    uint64_t idle_before_ns;                       /* the gaps on its device that it ended */
    uint64_t faults, migrated_bytes, migration_ns; /* of unified memory, while this kernel ran */
} oss_charges;

/* All work of one kind and name, from one site, on one stream. Followed by the name: a kernel's
 * mangled one, or that of a function or construct. */
typedef struct {
    oss_record head;
    uint32_t tally; /* counts from 0 */
    oss_tally_key key;
    uint64_t count, bytes;
    uint64_t untimed_count; /* of `count`, those that are in none of the times */
    uint64_t ns, min_ns, max_ns;
    uint64_t short_count; /* kernels of under OSS_SHORT_KERNEL_NS */
    /* Copies of a host buffer that this tally had copied before. */
    uint64_t repeated_count, repeated_bytes, repeated_ns;
    oss_charges charges;
    oss_shape shape; /* of the longest launch */
    float occupancy; /* that launch's theoretical one, from 0 to 1; 0 if unknown */
    uint32_t shape_varies;
} oss_device_tally_record;

typedef enum {
    OSS_METRIC_NS,
    OSS_METRIC_FLOPS_DOUBLE,
    OSS_METRIC_FLOPS_SINGLE,
    OSS_METRIC_FLOPS_HALF,
    OSS_METRIC_DRAM_BYTES,
    OSS_METRIC_L2_BYTES,
    OSS_METRIC_OCCUPANCY,   /* achieved, from 0 to 1 */
    OSS_METRIC_PEAK_DOUBLE, /* these three are rates per second, at the launch's clock */
    OSS_METRIC_PEAK_SINGLE,
    OSS_METRIC_PEAK_DRAM,
    OSS_METRIC_COUNT
} oss_metric;

/* The hardware's counts for one launch; NAN where it has none. Followed by the kernel's name. */
typedef struct {
    oss_record head;
    oss_site site;
    uint32_t passes; /* how often the kernel was run to count it all */
    double values[OSS_METRIC_COUNT];
} oss_device_counters_record;

/* Samples of one source line. Followed by three strings: the kernel, the file and the reason. */
typedef struct {
    oss_record head;
    uint64_t samples;
    uint32_t line; /* 0, with an empty file, if the kernel was built without -lineinfo */
    uint32_t reserved;
} oss_device_stall_record;

/* A device trace is nothing but these, in no order. A kill may cut the last one short. */
typedef struct {
    uint64_t start_ns, end_ns;
    uint64_t bytes;
    uint32_t tally;
    uint32_t correlation;   /* shared by a call and the work that it caused; 0 if there is none */
    uint32_t stream;        /* the true one, where the tally's stands for several */
    uint32_t system_thread; /* of a call, an allocation or a wait; 0 if unknown */
} oss_device_event;

#endif

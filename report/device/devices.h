/* What a run's devices did, merged over threads and processes. The Run owns all of it. */
#ifndef OSS_REPORT_DEVICE_DEVICES_H
#define OSS_REPORT_DEVICE_DEVICES_H

#include "report/run.h"
#include "report/run_file.h"

#include <oss/devicefile.h>

/* The devices that have one number and name in their processes. */
typedef struct {
    const char *label; /* "CUDA 0" */
    oss_device_record sums;
    unsigned processes; /* that gave it work */
    uint64_t life_ns;   /* of those processes */
} RunDevice;

/* Where the host asked for work. */
typedef struct {
    const RunNode *node;  /* the root if no region was open */
    const GArray *frames; /* of RunSample, innermost first; NULL if the node tells the line */
} RunSite;

typedef struct {
    RunSite site;
    const char *name;
    const RunDevice *device, *peer; /* may be NULL */
    oss_device_tally_record sums;   /* of its key, the site and the devices mean nothing */
    unsigned issuers;               /* threads, in all processes */
} RunWork;

/* One kernel's counters, summed over the launches from one site that were counted. */
typedef struct RunKernelCounters {
    RunSite site;
    const char *name;
    unsigned launches, passes;
    double values[OSS_METRIC_COUNT];
} RunKernelCounters;

typedef struct {
    const char *kernel, *file, *reason;
    unsigned line;
    uint64_t samples;
} RunStall;

typedef struct RunDevices {
    oss_device_summary_record sums;
    uint64_t uncovered_ns; /* of the lives of killed or running processes, after their last split */
    GPtrArray *devices, *works, *counters, *stalls;
    GPtrArray *messages; /* of const char *, from the runtime */
    GHashTable *keys; /* storage: from a text that stands for each of the above, and for stacks */
} RunDevices;

/* Adds file->devices to run->devices, which is made if need be. `nodes` has a GPtrArray for each of
 * the file's threads, with the RunNode of each of its paths. */
void run_devices_add(Run *run, const ProcessFile *file, const GPtrArray *nodes);
void run_devices_free(RunDevices *devices);

/* Whether any device did anything. */
bool run_has_device_work(const Run *run);

/* Adds to `sum` all of `part` but its key. */
void tally_add(oss_device_tally_record *sum, const oss_device_tally_record *part);

#endif

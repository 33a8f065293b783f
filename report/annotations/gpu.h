/* The part of the annotation model that tells what a run's devices did. docs/gpu.md explains the
 * figures, which are summed over processes. The rules of model.h hold. */
#ifndef OSS_REPORT_ANNOTATIONS_GPU_H
#define OSS_REPORT_ANNOTATIONS_GPU_H

#include "report/annotations/model.h"
#include "report/run.h"

typedef struct {
    const char *name, *description;
    unsigned processes;
    double busy_seconds, kernel_seconds, span_seconds, share;
    double memory_bytes, bytes_per_second;
} AnnotationGpuDevice;

/* All work of one kind and name that a line asked of one stream. */
typedef struct {
    const char *kind, *name, *device, *peer, *direction, *memory;
    double stream;
    bool in_graph, is_replayed;
    double count, seconds, min_seconds, max_seconds, bytes, bytes_per_second;
    double waited_seconds, idle_before_seconds;
    double repeated_count, repeated_bytes, repeated_seconds;
    double short_count, faults, migrated_bytes, migration_seconds;
    const char *grid, *block;
    bool shape_varies;
    double registers, shared_bytes, occupancy;
} AnnotationGpuWork;

/* A kernel on the measured roofline. Counts and times are for one launch. */
typedef struct {
    const char *name, *bound;
    unsigned launches, passes;
    double seconds, flops_double, flops_single, flops_half, dram_bytes, l2_bytes, occupancy;
    double intensity, flops_per_second, bytes_per_second;
    double peak_flops_per_second, peak_bytes_per_second, share;
} AnnotationGpuCounters;

typedef struct {
    const char *file, *function, *name;
    unsigned line;
    double launches, kernel_seconds, copies, transfer_seconds;
    double bytes_to_device, bytes_to_host, bytes_between, bytes_per_second, allocated_bytes;
    double waited_seconds, call_seconds;
    GPtrArray *works, *counters;
} AnnotationGpuLine;

typedef struct {
    const char *kernel, *file, *reason;
    unsigned line;
    double samples, share;
} AnnotationGpuStall;

typedef struct {
    const char *code, *file, *text;
    unsigned line;
    double seconds; /* at stake */
} AnnotationGpuFinding;

/* The lists have the longest first. */
typedef struct AnnotationGpu {
    double seconds;
    double host_only_seconds, overlapped_seconds, device_only_seconds, host_waiting_seconds,
        idle_seconds;
    double kernel_seconds, transfer_seconds, dropped_records, late_records;
    GPtrArray *devices, *lines, *stalls, *findings;
    GPtrArray *notes; /* of AnnotationSite */
} AnnotationGpu;

/* gpu.c. NULL if no device did anything. */
AnnotationGpu *gpu_from_run(Annotations *model, const Run *run);

/* gpu_inside.c: adds a kernel's counters to its line, and every stall. */
struct RunKernelCounters;
void gpu_add_counters(Annotations *model, AnnotationGpuLine *line,
                      const struct RunKernelCounters *counters);
void gpu_add_stalls(Annotations *model, AnnotationGpu *gpu, const Run *run);

/* gpu_findings.c */
void gpu_add_findings(Annotations *model, AnnotationGpu *gpu);

/* What a finding of this code is, in a sentence; NULL if it is no GPU finding's. */
const char *gpu_finding_rule(const char *code);

/* Orders a list by a number that each element has at this offset, largest first. */
void gpu_sort(GPtrArray *list, size_t offset);

#endif

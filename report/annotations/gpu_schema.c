/* The names that the members of gpu.h are stored under. annotations.xsd must agree. */
#include "report/annotations/gpu.h"
#include "report/annotations/schema_table.h"

static const SchemaMember GPU_MEMBERS[] = {
    NUMBER("seconds", Gpu, seconds),
    NUMBER("host-only-seconds", Gpu, host_only_seconds),
    NUMBER("overlapped-seconds", Gpu, overlapped_seconds),
    NUMBER("device-only-seconds", Gpu, device_only_seconds),
    NUMBER("host-waiting-seconds", Gpu, host_waiting_seconds),
    NUMBER("idle-seconds", Gpu, idle_seconds),
    NUMBER("kernel-seconds", Gpu, kernel_seconds),
    NUMBER("transfer-seconds", Gpu, transfer_seconds),
    NUMBER("dropped-records", Gpu, dropped_records),
    NUMBER("late-records", Gpu, late_records),
    LIST("device", Gpu, devices, GPU_DEVICE),
    LIST("line", Gpu, lines, GPU_LINE),
    LIST("stall", Gpu, stalls, GPU_STALL),
    LIST("finding", Gpu, findings, GPU_FINDING),
    LIST("note", Gpu, notes, SITE),
};

static const SchemaMember GPU_DEVICE_MEMBERS[] = {
    TEXT("name", GpuDevice, name),
    TEXT("description", GpuDevice, description),
    COUNT("processes", GpuDevice, processes),
    NUMBER("busy-seconds", GpuDevice, busy_seconds),
    NUMBER("kernel-seconds", GpuDevice, kernel_seconds),
    NUMBER("span-seconds", GpuDevice, span_seconds),
    NUMBER("share", GpuDevice, share),
    NUMBER("memory-bytes", GpuDevice, memory_bytes),
    NUMBER("bytes-per-second", GpuDevice, bytes_per_second),
};

static const SchemaMember GPU_LINE_MEMBERS[] = {
    TEXT("file", GpuLine, file),
    COUNT("line", GpuLine, line),
    TEXT("function", GpuLine, function),
    TEXT("name", GpuLine, name),
    NUMBER("launches", GpuLine, launches),
    NUMBER("kernel-seconds", GpuLine, kernel_seconds),
    NUMBER("copies", GpuLine, copies),
    NUMBER("transfer-seconds", GpuLine, transfer_seconds),
    NUMBER("bytes-to-device", GpuLine, bytes_to_device),
    NUMBER("bytes-to-host", GpuLine, bytes_to_host),
    NUMBER("bytes-between", GpuLine, bytes_between),
    NUMBER("bytes-per-second", GpuLine, bytes_per_second),
    NUMBER("allocated-bytes", GpuLine, allocated_bytes),
    NUMBER("waited-seconds", GpuLine, waited_seconds),
    NUMBER("call-seconds", GpuLine, call_seconds),
    LIST("work", GpuLine, works, GPU_WORK),
    LIST("counters", GpuLine, counters, GPU_COUNTERS),
};

static const SchemaMember GPU_WORK_MEMBERS[] = {
    TEXT("kind", GpuWork, kind),
    TEXT("name", GpuWork, name),
    TEXT("device", GpuWork, device),
    TEXT("peer", GpuWork, peer),
    NUMBER("stream", GpuWork, stream),
    TEXT("direction", GpuWork, direction),
    TEXT("memory", GpuWork, memory),
    FLAG("graph", GpuWork, in_graph),
    FLAG("replayed", GpuWork, is_replayed),
    NUMBER("count", GpuWork, count),
    NUMBER("seconds", GpuWork, seconds),
    NUMBER("min-seconds", GpuWork, min_seconds),
    NUMBER("max-seconds", GpuWork, max_seconds),
    NUMBER("bytes", GpuWork, bytes),
    NUMBER("bytes-per-second", GpuWork, bytes_per_second),
    NUMBER("waited-seconds", GpuWork, waited_seconds),
    NUMBER("idle-before-seconds", GpuWork, idle_before_seconds),
    NUMBER("repeated-count", GpuWork, repeated_count),
    NUMBER("repeated-bytes", GpuWork, repeated_bytes),
    NUMBER("repeated-seconds", GpuWork, repeated_seconds),
    NUMBER("short-count", GpuWork, short_count),
    NUMBER("faults", GpuWork, faults),
    NUMBER("migrated-bytes", GpuWork, migrated_bytes),
    NUMBER("migration-seconds", GpuWork, migration_seconds),
    TEXT("grid", GpuWork, grid),
    TEXT("block", GpuWork, block),
    FLAG("shape-varies", GpuWork, shape_varies),
    NUMBER("registers", GpuWork, registers),
    NUMBER("shared-bytes", GpuWork, shared_bytes),
    NUMBER("occupancy", GpuWork, occupancy),
};

static const SchemaMember GPU_COUNTERS_MEMBERS[] = {
    TEXT("name", GpuCounters, name),
    COUNT("launches", GpuCounters, launches),
    COUNT("passes", GpuCounters, passes),
    NUMBER("seconds", GpuCounters, seconds),
    NUMBER("flops-double", GpuCounters, flops_double),
    NUMBER("flops-single", GpuCounters, flops_single),
    NUMBER("flops-half", GpuCounters, flops_half),
    NUMBER("dram-bytes", GpuCounters, dram_bytes),
    NUMBER("l2-bytes", GpuCounters, l2_bytes),
    NUMBER("occupancy", GpuCounters, occupancy),
    NUMBER("intensity", GpuCounters, intensity),
    NUMBER("flops-per-second", GpuCounters, flops_per_second),
    NUMBER("bytes-per-second", GpuCounters, bytes_per_second),
    NUMBER("peak-flops-per-second", GpuCounters, peak_flops_per_second),
    NUMBER("peak-bytes-per-second", GpuCounters, peak_bytes_per_second),
    TEXT("bound", GpuCounters, bound),
    NUMBER("share", GpuCounters, share),
};

static const SchemaMember GPU_STALL_MEMBERS[] = {
    TEXT("kernel", GpuStall, kernel),     TEXT("file", GpuStall, file),
    COUNT("line", GpuStall, line),        TEXT("reason", GpuStall, reason),
    NUMBER("samples", GpuStall, samples), NUMBER("share", GpuStall, share),
};

static const SchemaMember GPU_FINDING_MEMBERS[] = {
    TEXT("code", GpuFinding, code),
    TEXT("file", GpuFinding, file),
    COUNT("line", GpuFinding, line),
    NUMBER("seconds", GpuFinding, seconds),
    CONTENT(GpuFinding),
};

const SchemaElement *gpu_schema(AnnotationKind kind) {
    static const SchemaElement elements[] = {
        ELEMENT(GPU, Gpu),
        ELEMENT(GPU_DEVICE, GpuDevice),
        ELEMENT(GPU_LINE, GpuLine),
        ELEMENT(GPU_WORK, GpuWork),
        ELEMENT(GPU_COUNTERS, GpuCounters),
        ELEMENT(GPU_STALL, GpuStall),
        ELEMENT(GPU_FINDING, GpuFinding),
    };
    return &elements[kind];
}

/* Turns a buffer of activity records into device events.
 *
 * Each version of a record only adds to the one before, so CUDA 12.0's structures read those of any
 * later toolkit, and cuptiActivityGetNextRecord knows their true sizes. */
#include "module.h"

#include <stdio.h>

enum {
    LEAST_CALL_NS = 10000,   /* shorter calls that cause no work count as the host's own time */
    BLOCKED_CALL_NS = 100000 /* a call that only queues work, and takes this long, is waiting */
};

static uint32_t device_index(uint32_t id) {
    const oss_device_record *device = oss_device_find(OSS_API_CUDA, id);
    return device ? device->device : OSS_NO_DEVICE;
}

/* From any record of work on a stream. */
#define WORK_EVENT(record, kind)                                                                   \
    {.key = {.device = device_index((record)->deviceId),                                           \
             .peer = OSS_NO_DEVICE,                                                                \
             .stream = (record)->streamId,                                                         \
             .work = (kind),                                                                       \
             .flags = (record)->graphId ? OSS_WORK_IN_GRAPH : 0},                                  \
     .start_ns = (record)->start,                                                                  \
     .end_ns = (record)->end,                                                                      \
     .correlation = (record)->correlationId,                                                       \
     .context = (record)->contextId}

static DeviceEvent host_event(oss_work work, uint64_t start_ns, uint64_t end_ns,
                              uint32_t correlation) {
    return (DeviceEvent){.key = {.device = OSS_NO_DEVICE,
                                 .peer = OSS_NO_DEVICE,
                                 .stream = OSS_NO_STREAM,
                                 .work = work},
                         .start_ns = start_ns,
                         .end_ns = end_ns,
                         .correlation = correlation};
}

static void decode_kernel(const CUpti_ActivityKernel9 *kernel) {
    DeviceEvent event = WORK_EVENT(kernel, OSS_WORK_KERNEL);
    event.name = kernel->name;
    event.shape =
        (oss_shape){{(uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ},
                    {(uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ},
                    kernel->registersPerThread,
                    (uint32_t)kernel->staticSharedMemory + (uint32_t)kernel->dynamicSharedMemory};
    event.occupancy = occupancy_of(event.key.device, kernel);
    join_event(&event);
}

static oss_direction direction_of(CUpti_ActivityMemcpyKind kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return OSS_TO_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return OSS_TO_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return OSS_WITHIN_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return OSS_TO_PEER;
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
        return OSS_TO_NOWHERE;
    default:
        return OSS_WITHIN_DEVICE;
    }
}

static oss_memory memory_of(CUpti_ActivityMemoryKind kind) {
    if (kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED ||
        kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC)
        return OSS_MEMORY_MANAGED;
    if (kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED)
        return OSS_MEMORY_PINNED;
    return kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ? OSS_MEMORY_PAGEABLE : OSS_MEMORY_UNKNOWN;
}

static void decode_copy(const CUpti_ActivityMemcpy5 *copy) {
    DeviceEvent event = WORK_EVENT(copy, OSS_WORK_COPY);
    event.bytes = copy->bytes;
    event.key.direction = direction_of(copy->copyKind);
    event.key.memory =
        memory_of(event.key.direction == OSS_TO_HOST ? copy->dstKind : copy->srcKind);
    if (!join_is_linked(event.correlation) && join_is_linked(copy->runtimeCorrelationId))
        event.correlation = copy->runtimeCorrelationId;
    join_event(&event);
}

static void decode_peer_copy(const CUpti_ActivityMemcpyPtoP4 *copy) {
    DeviceEvent event = WORK_EVENT(copy, OSS_WORK_COPY);
    event.bytes = copy->bytes;
    event.key.direction = OSS_TO_PEER;
    event.key.device = device_index(copy->srcDeviceId);
    event.key.peer = device_index(copy->dstDeviceId);
    join_event(&event);
}

static void decode_memset(const CUpti_ActivityMemset4 *set) {
    DeviceEvent event = WORK_EVENT(set, OSS_WORK_MEMSET);
    event.bytes = set->bytes;
    join_event(&event);
}

/* Queries and the driver's own waits make such records too, but have no link. */
static void decode_wait(const CUpti_ActivitySynchronization *wait) {
    DeviceEvent event = host_event(OSS_WORK_WAIT, wait->start, wait->end, wait->correlationId);
    event.context = wait->contextId;
    if (wait->type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE)
        event.key.stream = wait->streamId;
    event.name = wait->type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE  ? "stream"
                 : wait->type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE ? "event"
                                                                                       : "device";
    if (wait->type != CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT &&
        (join_is_linked(wait->correlationId) || wait->end - wait->start >= LEAST_CALL_NS))
        join_event(&event);
}

static void decode_call(const CUpti_ActivityAPI *call) {
    const CallType *type =
        calls_type(call->kind == CUPTI_ACTIVITY_KIND_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API
                                                             : CUPTI_CB_DOMAIN_DRIVER_API,
                   call->cbid);
    uint64_t ns = call->end > call->start ? call->end - call->start : 0;
    if (type->class == CALL_OTHER && ns < LEAST_CALL_NS)
        return;
    DeviceEvent event = host_event(OSS_WORK_CALL, call->start, call->end,
                                   type->class == CALL_OTHER ? 0 : call->correlationId);
    event.name = type->name;
    event.system_thread = call->threadId;
    event.is_drivers = call->kind == CUPTI_ACTIVITY_KIND_DRIVER;
    event.blocks =
        type->class == CALL_BLOCKS ||
        ((type->class == CALL_LAUNCH || type->class == CALL_QUEUES) && ns >= BLOCKED_CALL_NS);
    join_event(&event);
}

/* These records have no correlation id. A fault on the host tells its instruction. */
static void decode_paging(const CUpti_ActivityUnifiedMemoryCounter2 *paging) {
    DeviceEvent event = host_event(OSS_WORK_MIGRATION, paging->start, paging->end, 0);
    switch (paging->counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
        event.key.direction = OSS_TO_DEVICE;
        event.key.device = device_index(paging->dstId);
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
        event.key.direction = OSS_TO_HOST;
        event.key.device = device_index(paging->srcId);
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
        event.key.direction = OSS_TO_PEER;
        event.key.device = device_index(paging->srcId);
        event.key.peer = device_index(paging->dstId);
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
        event.key.work = OSS_WORK_FAULT;
        event.key.device = device_index(paging->srcId);
        event.count = (uint32_t)paging->value;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
        event = host_event(OSS_WORK_FAULT, paging->start, paging->start, 0);
        event.site = oss_device_site_at(oss_device_site(SITE_UNKNOWN), paging->value);
        event.count = 1;
        break;
    default:
        return;
    }
    event.bytes = event.key.work == OSS_WORK_MIGRATION ? paging->value : 0;
    oss_device_add(&event);
}

static void decode_device(const CUpti_ActivityDevice4 *from) {
    oss_device_record *device = oss_device_find(OSS_API_CUDA, from->id);
    if (!device || (device->name[0] && !from->isCudaVisible))
        return;
    snprintf(device->name, sizeof device->name, "%s", from->name ? from->name : "");
    device->memory_bytes = from->globalMemorySize;
    device->bytes_per_second = from->globalMemoryBandwidth * 1000;
    occupancy_note_device(device->device, from);
}

/* The records that others depend on. */
static void decode_first(const CUpti_Activity *record) {
    const CUpti_ActivityExternalCorrelation *link = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION && link->externalKind == LINK_KIND)
        join_link(link->correlationId, (Link){.id = link->externalId});
    else if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE)
        decode_device((const void *)record);
}

static void decode_second(const CUpti_Activity *record) {
    const void *any = record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL:
        decode_kernel(any);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        decode_copy(any);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        decode_peer_copy(any);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        decode_memset(any);
        break;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        decode_wait(any);
        break;
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
        decode_call(any);
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        decode_paging(any);
        break;
    default:
        break;
    }
}

/* False if the buffer ends in a record that is incomplete or invalid. */
static bool walk(uint8_t *buffer, size_t bytes, void (*decode)(const CUpti_Activity *)) {
    CUpti_Activity *record = NULL;
    CUptiResult result;
    while ((result = cuptiActivityGetNextRecord(buffer, bytes, &record)) == CUPTI_SUCCESS)
        decode(record);
    return result == CUPTI_ERROR_MAX_LIMIT_REACHED;
}

void decode_buffer(uint8_t *buffer, size_t bytes) {
    if (!bytes)
        return;
    oss_device_lock();
    walk(buffer, bytes, decode_first);
    join_retry(false);
    oss_device_summary()->dropped += !walk(buffer, bytes, decode_second);
    oss_device_unlock();
}

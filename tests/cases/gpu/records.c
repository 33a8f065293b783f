/* Hands the CUPTI module records that are made by hand. The real CUPTI steps through them. */
#include "tests/gpu/double/double.h"

#include <cuda_runtime_api.h>
#include <stdint.h>

static uint64_t now;

static void kernel(const char *name, int threads, int registers, int shared_bytes, uint64_t ns) {
    CUpti_ActivityKernel9 *record = double_record(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    *record = (CUpti_ActivityKernel9){.kind = record->kind, .name = name, .registersPerThread = registers,
        .start = ns ? now : 0, .end = ns ? now + ns : 0, .deviceId = 1, .streamId = 9, .gridX = 5,
        .gridY = 1, .gridZ = 1, .blockX = threads, .blockY = 1, .blockZ = 1,
        .staticSharedMemory = shared_bytes / 4, .dynamicSharedMemory = shared_bytes - shared_bytes / 4,
        .correlationId = 900000};
    now += ns;
}

static void copy(int kind, int from, int to, uint64_t bytes) {
    CUpti_ActivityMemcpy5 *record = double_record(CUPTI_ACTIVITY_KIND_MEMCPY);
    *record = (CUpti_ActivityMemcpy5){.kind = record->kind, .copyKind = kind, .srcKind = from,
        .dstKind = to, .bytes = bytes, .start = now, .end = now + 1000};
    now += 1000;
}

static void paging(int kind, uint64_t value) {
    CUpti_ActivityUnifiedMemoryCounter2 *record = double_record(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    *record = (CUpti_ActivityUnifiedMemoryCounter2){.kind = record->kind, .counterKind = kind,
        .value = value, .start = now, .end = now + 1000, .srcId = 1};
    now += 1000;
}

__attribute__((noinline)) static uint64_t here(void) {
    return (uintptr_t)__builtin_return_address(0) - 1;
}

static void every_kind(void) {
    kernel("full", 256, 32, 0, 1000);
    kernel("registers", 256, 128, 0, 1000);
    kernel("shared", 256, 32, 100 << 10, 1000);
    kernel("small", 32, 16, 0, 1000);
    kernel("never_ended", 32, 16, 0, 0);
    kernel("=cmd|</script><b>&\"\033[2J\xff", 32, 16, 0, 1000);
    kernel(NULL, 32, 16, 0, 1000);
    copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOA, CUPTI_ACTIVITY_MEMORY_KIND_PINNED, CUPTI_ACTIVITY_MEMORY_KIND_ARRAY, UINT64_C(5) << 32);
    copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED, 11);
    copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PINNED, 13);
    CUpti_ActivityMemcpyPtoP4 *peer = double_record(CUPTI_ACTIVITY_KIND_MEMCPY2);
    *peer = (CUpti_ActivityMemcpyPtoP4){.kind = peer->kind, .bytes = 17, .start = now, .end = now + 500,
                                        .srcDeviceId = 1, .dstDeviceId = 0};
    paging(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 4096);
    paging(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD, 8192);
    paging(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THRASHING, 1);
    paging(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT, here()); /* @fault */
    CUpti_ActivityExternalCorrelation *foreign = double_record(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION);
    *foreign = (CUpti_ActivityExternalCorrelation){foreign->kind, CUPTI_EXTERNAL_CORRELATION_KIND_OPENACC, 1, 900000};
}

/* The kernels of one graph are handed over before the buffer that has their call's link. */
static void large_graph(void) {
    const int id = CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000;
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER, .correlationId = 900000};
    double_callback(CUPTI_CB_DOMAIN_RUNTIME_API, id, &data); /* @graph */
    for (int i = 0; i < 100000; i++)
        kernel("node", 32, 16, 0, 1);
    double_record_call(CUPTI_ACTIVITY_KIND_RUNTIME, id, data.correlationId, double_now());
    data.callbackSite = CUPTI_API_EXIT;
    double_callback(CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
}

int main(int argc, char **argv) {
    void *memory;
    cudaMalloc(&memory, 8);
    double_lock();
    now = double_now();
    if (argc == 1)
        every_kind();
    else if (argv[1][0] == 'g')
        large_graph();
    for (int i = 0; argc > 1 && i < 300; i++)
        kernel("counted", 32, 16, 0, 100);
    if (argc > 1 && argv[1][0] == 'i')
        ((CUpti_Activity *)double_record(CUPTI_ACTIVITY_KIND_MEMSET))->kind = CUPTI_ACTIVITY_KIND_INVALID;
    double_unlock();
    return 0;
}

/* Enough of the CUDA runtime for programs that nvcc has built, on two simulated devices. As in the
 * real one, a call holds the driver's call, and its work's records come before its own. */
#include "double.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <time.h>

enum { DEVICES = 2, MAX_ITEMS = 4096, MAX_CAPTURED = 16, PAGE_BYTES = 1 << 16 };

typedef struct {
    const char *name;
    dim3 grid, block;
    size_t shared_bytes;
} Launch;

struct CUstream_st {
    uint32_t id, device;
    uint64_t ready_ns;
    bool is_capturing;
    unsigned captured_count;
    Launch captured[MAX_CAPTURED];
};

typedef struct {
    const char *start;
    size_t bytes;
    CUpti_ActivityMemoryKind kind;
    const char *name; /* of a kernel */
    bool is_on_device;
} Item;

typedef struct {
    CUpti_CallbackId ids[2]; /* the runtime's, and the driver's within it */
    CUpti_CallbackData data;
    CUresult result;
    uint64_t start_ns;
} Call;

/* A context is the address of its device's number. */
static uint32_t contexts[DEVICES] = {0, 1};
static bool has_context[DEVICES];
static struct CUstream_st streams[MAX_ITEMS] = {{.id = 7}, {.id = 8, .device = 1}};
static Item items[MAX_ITEMS];
static unsigned stream_count = DEVICES, item_count;
static uint32_t last_correlation;
static __thread uint32_t current;
static __thread Launch configured;
static __thread cudaStream_t configured_stream;

static void notify(Call *call, CUpti_ApiCallbackSite site) {
    call->data.callbackSite = site;
    call->data.functionReturnValue = &call->result;
    for (int i = 0; i < 2; i++) {
        bool is_driver = i == (site == CUPTI_API_ENTER);
        if (site == CUPTI_API_EXIT)
            double_record_call(is_driver ? CUPTI_ACTIVITY_KIND_DRIVER : CUPTI_ACTIVITY_KIND_RUNTIME,
                               call->ids[is_driver], call->data.correlationId, call->start_ns);
        double_callback(is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API,
                        call->ids[is_driver], &call->data);
    }
}

static void sleep_until(uint64_t ns) {
    for (uint64_t now; (now = double_now()) < ns;)
        nanosleep(&(struct timespec){0, ns - now < 100000000 ? (long)(ns - now) : 100000000}, NULL);
}

static Call call_begin(CUpti_CallbackId runtime, CUpti_CallbackId driver, const void *parameters,
                       const char *kernel) {
    double_start();
    CUcontext context = (CUcontext)&contexts[current];
    if (!__atomic_exchange_n(&has_context[current], true, __ATOMIC_RELAXED)) {
        double_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                        &(CUpti_ResourceData){.context = context});
        double_load_module(context);
    }
    Call call = {{runtime, driver},
                 {.functionParams = parameters,
                  .symbolName = kernel,
                  .context = context,
                  .correlationId = __atomic_add_fetch(&last_correlation, 1, __ATOMIC_RELAXED)},
                 CUDA_SUCCESS,
                 0};
    notify(&call, CUPTI_API_ENTER);
    call.start_ns = double_now();
    return call;
}

static void call_end(Call *call) {
    notify(call, CUPTI_API_EXIT);
}

#define CALL(runtime, driver, parameters, kernel)                                                  \
    __attribute__((cleanup(call_end))) Call call = call_begin(                                     \
        CUPTI_RUNTIME_TRACE_CBID_##runtime, CUPTI_DRIVER_TRACE_CBID_##driver, parameters, kernel)

static cudaStream_t stream_of(cudaStream_t stream) {
    return stream ? stream : &streams[current];
}

static Item *item_at(const void *address) {
    for (Item *item = items; item < items + item_count; item++)
        if ((size_t)((const char *)address - item->start) < item->bytes)
            return item;
    return NULL;
}

static void add_item(Item item) {
    double_lock();
    double_require(item_count < MAX_ITEMS, "too many allocations for the double");
    items[item_count++] = item;
    double_unlock();
}

static void queue(cudaStream_t stream, uint64_t *times, uint64_t ns) {
    uint64_t now = double_now();
    times[0] = stream->ready_ns > now ? stream->ready_ns : now;
    times[1] = stream->ready_ns = times[0] + ns;
    double_complete_later(times);
}

#define QUEUE(record, stream, call, ns)                                                            \
    ((record)->deviceId = (stream)->device, (record)->contextId = (stream)->device + 1,            \
     (record)->streamId = (stream)->id, (record)->correlationId = (call)->data.correlationId,      \
     queue(stream, (uint64_t *)((char *)(record) + offsetof(__typeof__(*(record)), start)), ns))

static void add_paging(CUpti_ActivityUnifiedMemoryCounterKind kind, uint64_t value,
                       uint64_t start_ns, uint32_t device) {
    CUpti_ActivityUnifiedMemoryCounter2 *paging =
        double_record(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    *paging = (CUpti_ActivityUnifiedMemoryCounter2){.kind = paging->kind,
                                                    .counterKind = kind,
                                                    .value = value,
                                                    .start = start_ns,
                                                    .end = start_ns + 1000,
                                                    .srcId = device,
                                                    .dstId = device};
}

/* Managed memory moves in with the next kernel, a page to each fault. */
static void migrate(uint64_t start_ns, uint32_t device) {
    for (Item *item = items; item < items + item_count; item++) {
        if (item->kind != CUPTI_ACTIVITY_MEMORY_KIND_MANAGED || item->is_on_device)
            continue;
        item->is_on_device = true;
        add_paging(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                   item->bytes / PAGE_BYTES, start_ns + 1, device);
        add_paging(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, item->bytes,
                   start_ns + 2, device);
    }
}

/* A kernel takes 2 us, and 1 ns for every 8 threads. Each pass of a replay leaves a record. */
static void run_kernel(const Call *call, const Launch *launch, cudaStream_t stream,
                       uint32_t graph) {
    uint64_t threads = (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z *
                       launch->block.x * launch->block.y * launch->block.z,
             ns = 2000 + threads / 8;
    double_lock();
    for (unsigned passes = double_profile_kernel(launch->name, threads, ns); passes; passes--) {
        CUpti_ActivityKernel9 *kernel = double_record(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
        *kernel = (CUpti_ActivityKernel9){.kind = kernel->kind,
                                          .registersPerThread = 32,
                                          .gridX = (int)launch->grid.x,
                                          .gridY = (int)launch->grid.y,
                                          .gridZ = (int)launch->grid.z,
                                          .blockX = (int)launch->block.x,
                                          .blockY = (int)launch->block.y,
                                          .blockZ = (int)launch->block.z,
                                          .dynamicSharedMemory = (int)launch->shared_bytes,
                                          .name = launch->name,
                                          .graphId = graph};
        QUEUE(kernel, stream, call, ns);
    }
    migrate(stream->ready_ns - ns, stream->device);
    double_unlock();
}

static CUpti_ActivityMemoryKind kind_at(const void *address) {
    return item_at(address) ? item_at(address)->kind : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
}

/* Pinned memory moves at 25 GB/s. Pageable moves at 10, and the host waits for it. */
static void run_copy(const Call *call, void *target, const void *source, size_t bytes,
                     enum cudaMemcpyKind kind, cudaStream_t stream, bool blocks) {
    bool is_pageable = !item_at(target) || !item_at(source);
    double_lock();
    CUpti_ActivityMemcpy5 *copy = double_record(CUPTI_ACTIVITY_KIND_MEMCPY);
    copy->copyKind = kind == cudaMemcpyDeviceToDevice ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOD : kind;
    copy->srcKind = kind_at(source);
    copy->dstKind = kind_at(target);
    copy->bytes = bytes;
    QUEUE(copy, stream, call, 3000 + bytes / (is_pageable ? 10 : 25));
    uint64_t end_ns = stream->ready_ns;
    double_unlock();
    memmove(target, source, bytes <= 64 ? bytes : 0);
    sleep_until(blocks || is_pageable ? end_ns : 0);
}

static cudaError_t wait_for(const Call *call, CUpti_ActivitySynchronizationType type,
                            uint32_t stream, uint64_t ns) {
    sleep_until(ns);
    double_lock();
    CUpti_ActivitySynchronization *wait = double_record(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION);
    *wait = (CUpti_ActivitySynchronization){
        wait->kind,  type,   call->start_ns, double_now(), call->data.correlationId,
        current + 1, stream, UINT32_MAX};
    double_unlock();
    return cudaSuccess;
}

static uint64_t device_ready_ns(void) {
    uint64_t ns = 0;
    for (cudaStream_t stream = streams; stream < streams + stream_count; stream++)
        ns = stream->device == current && stream->ready_ns > ns ? stream->ready_ns : ns;
    return ns;
}

static cudaError_t allocate(void **address, size_t bytes, CUpti_ActivityMemoryKind kind) {
    *address = calloc(1, bytes);
    add_item((Item){*address, bytes, kind, NULL, false});
    return cudaSuccess;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier,
 * misc-unused-parameters): the names and parameters are NVIDIA's */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void **__cudaRegisterFatBinary(void *binary) {
    return (void **)items;
}
void __cudaRegisterVar(void **binary) {}
void __cudaRegisterFatBinaryEnd(void **binary) {}
void __cudaUnregisterFatBinary(void **binary) {}
char __cudaInitModule(void **binary) {
    return 1;
}

void __cudaRegisterFunction(void **binary, const char *stub, char *function, const char *name) {
    add_item((Item){stub, 1, CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN, name, false});
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
    configured = (Launch){NULL, grid, block, shared_bytes};
    configured_stream = stream;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream) {
    *grid = configured.grid;
    *block = configured.block;
    *shared_bytes = configured.shared_bytes;
    *stream = configured_stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void **kernel, const void *stub) {
    *kernel = stub;
    return cudaSuccess;
}

static cudaError_t launch(CUpti_CallbackId id, Launch kernel, cudaStream_t stream) {
    __attribute__((cleanup(call_end))) Call call =
        call_begin(id, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, NULL, kernel.name);
    if (stream->is_capturing)
        stream->captured[stream->captured_count++ % MAX_CAPTURED] = kernel;
    else
        run_kernel(&call, &kernel, stream, 0);
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    return launch(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                  (Launch){item_at(stub)->name, grid, block, shared_bytes}, stream_of(stream));
}

#if CUDART_VERSION >= 13000
#define CHEVRONS_ID CUPTI_RUNTIME_TRACE_CBID___cudaLaunchKernel_v13000
#else
#define CHEVRONS_ID CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000
#endif

cudaError_t __cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream) {
    return launch(CHEVRONS_ID, (Launch){item_at(stub)->name, grid, block, shared_bytes},
                  stream_of(stream));
}

cudaError_t cudaMalloc(void **address, size_t bytes) {
    CALL(cudaMalloc_v3020, cuMemAlloc_v2, NULL, NULL);
    return allocate(address, bytes, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
}

cudaError_t cudaHostAlloc(void **address, size_t bytes, unsigned flags) {
    CALL(cudaHostAlloc_v3020, cuMemHostAlloc, NULL, NULL);
    return allocate(address, bytes, CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
}

cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned flags) {
    CALL(cudaMallocManaged_v6000, cuMemAllocManaged, NULL, NULL);
    return allocate(address, bytes, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED);
}

cudaError_t cudaFree(void *address) {
    CALL(cudaFree_v3020, cuMemFree_v2, NULL, NULL);
    sleep_until(device_ready_ns());
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *address) {
    CALL(cudaFreeHost_v3020, cuMemFreeHost, NULL, NULL);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *target, const void *source, size_t bytes, enum cudaMemcpyKind kind) {
    cudaMemcpy_v3020_params parameters = {target, source, bytes, kind};
    CALL(cudaMemcpy_v3020, cuMemcpy, &parameters, NULL);
    run_copy(&call, target, source, bytes, kind, stream_of(NULL), true);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t bytes,
                            enum cudaMemcpyKind kind, cudaStream_t stream) {
    cudaMemcpyAsync_v3020_params parameters = {target, source, bytes, kind, stream};
    CALL(cudaMemcpyAsync_v3020, cuMemcpyAsync, &parameters, NULL);
    run_copy(&call, target, source, bytes, kind, stream_of(stream), false);
    return cudaSuccess;
}

cudaError_t cudaMemset(void *target, int value, size_t bytes) {
    CALL(cudaMemset_v3020, cuMemsetD8_v2, NULL, NULL);
    double_lock();
    CUpti_ActivityMemset4 *set = double_record(CUPTI_ACTIVITY_KIND_MEMSET);
    set->bytes = bytes;
    QUEUE(set, stream_of(NULL), &call, 2000 + bytes / 1000);
    double_unlock();
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
    CALL(cudaDeviceSynchronize_v3020, cuCtxSynchronize, NULL, NULL);
    return wait_for(&call, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE, UINT32_MAX,
                    device_ready_ns());
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    CALL(cudaStreamSynchronize_v3020, cuStreamSynchronize, NULL, NULL);
    return wait_for(&call, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE,
                    stream_of(stream)->id, stream_of(stream)->ready_ns);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    CALL(cudaStreamCreate_v3020, cuStreamCreate, NULL, NULL);
    unsigned index = __atomic_fetch_add(&stream_count, 1, __ATOMIC_RELAXED);
    *(*stream = &streams[index]) = (struct CUstream_st){.id = 11 + index, .device = current};
    return cudaSuccess;
}

/* An event is the time at which its stream reaches it. */
cudaError_t cudaEventCreate(cudaEvent_t *event) {
    *event = calloc(1, sizeof(uint64_t));
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    uint64_t now = double_now(), ready_ns = stream_of(stream)->ready_ns;
    *(uint64_t *)event = ready_ns > now ? ready_ns : now;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    CALL(cudaEventSynchronize_v3020, cuEventSynchronize, NULL, NULL);
    return wait_for(&call, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE, UINT32_MAX,
                    *(uint64_t *)event);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    *ms = 1e-6F * (float)(*(uint64_t *)end - *(uint64_t *)start);
    return cudaSuccess;
}

/* A graph is the stream that captured it. */
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    CALL(cudaStreamBeginCapture_v10000, cuStreamBeginCapture_v2, NULL, NULL);
    stream->is_capturing = true;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    CALL(cudaStreamEndCapture_v10000, cuStreamEndCapture, NULL, NULL);
    stream->is_capturing = false;
    *graph = (cudaGraph_t)stream;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *ready, cudaGraph_t graph,
                                 unsigned long long flags) {
    *ready = (cudaGraphExec_t)graph;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
    CALL(cudaGraphLaunch_v10000, cuGraphLaunch, NULL, NULL);
    for (unsigned i = 0; i < ((cudaStream_t)graph)->captured_count; i++)
        run_kernel(&call, &((cudaStream_t)graph)->captured[i], stream_of(stream), 1);
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
    CALL(cudaDeviceReset_v3020, cuDevicePrimaryCtxReset_v2, NULL, NULL);
    double_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                    &(CUpti_ResourceData){.context = call.data.context});
    has_context[current] = false;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    current = (uint32_t)device % DEVICES;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = (int)current;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = DEVICES;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    *properties = (struct cudaDeviceProp){.name = "Test double"};
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return cudaSuccess;
}
cudaError_t cudaGetLastError(void) {
    return cudaSuccess;
}
const char *cudaGetErrorString(cudaError_t error) {
    return "no error";
}

CUresult cuCtxSetCurrent(CUcontext context) {
    current = *(const uint32_t *)context;
    double_require(has_context[current], "a context is used after its end");
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    sleep_until(device_ready_ns());
    return CUDA_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier,
 * misc-unused-parameters) */

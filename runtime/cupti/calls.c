/* The callbacks around CUDA calls. Calls are picked by name, so that those of a newer toolkit are
 * found too. Libraries make the same calls, and the runtime's calls hold the driver's. */
#include "module.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>

enum { MAX_CALL_ID = 2048 };

/* The outermost call that a thread is in. */
typedef struct {
    unsigned depth;
    Link link;
    bool is_serialised, is_counting;
    CUcontext context; /* the last that it has been seen to use */
    unsigned epoch;    /* of that sighting */
} Call;

static CallType types[2][MAX_CALL_ID]; /* the driver's, then the runtime's */
static __thread Call call;
static pthread_mutex_t launching = PTHREAD_MUTEX_INITIALIZER;
static int open_captures;
static unsigned context_epoch; /* a new context may get an old one's address */

const CallType *calls_type(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return &types[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id < MAX_CALL_ID ? id : 0];
}

static CallType classify(const char *full_name) {
    static const struct {
        const char *pattern;
        CallClass class;
        uint8_t source_word;
    } rules[] = {
        {"@(cu|cuda)Launch@(|Kernel*|Cooperative*|Grid*)", CALL_LAUNCH, 0},
        {"cudaMemcpy2DAsync", CALL_QUEUES, 2},
        {"cudaMemcpy2D", CALL_BLOCKS, 2},
        {"@(cu|cuda)Memcpy@(|HtoD|DtoH|ToSymbol|FromSymbol)Async", CALL_QUEUES, 1},
        {"@(cu|cuda)Memcpy@(|HtoD|DtoH|ToSymbol|FromSymbol)", CALL_BLOCKS, 1},
        {"@(cu|cuda)@(GraphLaunch|Memcpy*Async|Memset*|MemPrefetch*)", CALL_QUEUES, 0},
        {"@(cu|cuda)@(Memcpy*|?(Mem)Free?(Host))", CALL_BLOCKS, 0},
        {"cu*Synchronize", CALL_SYNCHRONISES, 0},
        {"cu*@(Malloc|MemAlloc)Managed", CALL_MANAGES, 0},
        {"@(cudaMalloc*|cuMemAlloc*|cu*Host@(Alloc|Register))", CALL_ALLOCATES, 0},
        {"@(cudaDeviceReset|cuCtxDestroy|cuDevicePrimaryCtxRe@(set|lease))", CALL_RESETS, 0},
        {"cuStreamBeginCapture*", CALL_BEGINS_CAPTURE, 0},
        {"cuStreamEndCapture", CALL_ENDS_CAPTURE, 0}};
    CallType type = {.class = CALL_OTHER};
    full_name += strspn(full_name, "_"); /* since CUDA 13, <<<>>> calls __cudaLaunchKernel */
    snprintf(type.name, sizeof type.name, "%.*s", (int)strcspn(full_name, "_"), full_name);
    for (size_t i = 0; i < sizeof rules / sizeof *rules && !type.class; i++)
        if (fnmatch(rules[i].pattern, type.name, FNM_EXTMATCH) == 0) {
            type.class = rules[i].class;
            type.source_word = rules[i].source_word;
        }
    return type;
}

static uint32_t fingerprint(const void *parameters, unsigned word) {
    uint64_t address;
    memcpy(&address, (const char *)parameters + word * sizeof address, sizeof address);
    return (uint32_t)(device_mix(1, address) >> 42) | 1;
}

/* While kernels are counted, no other thread may launch one. A captured launch runs nothing. */
static void begin_outermost(bool is_driver, const CallType *type, const CUpti_CallbackData *data) {
    Link link = {.id = 0};
    link.is_runtimes = !is_driver;
    link.site = oss_device_site_here();
    if (type->source_word && data->functionParams) {
        link.target = fingerprint(data->functionParams, 0);
        link.source = fingerprint(data->functionParams, type->source_word);
    }
    call.is_serialised = session_mode == MODE_COUNTERS && type->class == CALL_LAUNCH;
    if (call.is_serialised) {
        pthread_mutex_lock(&launching);
        link.is_replayed = link.site != SITE_OFF && data->symbolName &&
                           __atomic_load_n(&open_captures, __ATOMIC_RELAXED) <= 0 &&
                           counters_want(link.site, data->symbolName);
    }
    if (type->class == CALL_RESETS)
        session_flush();
    call.link = link;
    cuptiActivityPushExternalCorrelationId(LINK_KIND, link.id);
}

static void end_outermost(const CallType *type, const CUpti_CallbackData *data) {
    uint64_t id = 0;
    cuptiActivityPopExternalCorrelationId(LINK_KIND, &id);
    if (call.is_serialised)
        pthread_mutex_unlock(&launching);
    unsigned epoch = __atomic_load_n(&context_epoch, __ATOMIC_RELAXED);
    if (type->class == CALL_RESETS || !data->context ||
        (data->context == call.context && epoch == call.epoch))
        return;
    call.context = data->context;
    call.epoch = epoch;
    session_context_used(data->context);
}

/* Kernels are counted around the driver's call, where their context is sure to exist. */
static void on_call(bool is_driver, const CallType *type, const CUpti_CallbackData *data) {
    bool is_drivers_launch = is_driver && type->class == CALL_LAUNCH;
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (call.depth++ == 0)
            begin_outermost(is_driver, type, data);
        if (is_drivers_launch && call.link.is_replayed && !call.is_counting)
            call.is_counting = counters_begin(data->context);
        return;
    }
    if (!call.depth)
        return; /* it began before we subscribed */
    if (is_drivers_launch && call.is_counting) {
        call.is_counting = false;
        counters_end(call.link.site, data->symbolName ? data->symbolName : "");
    }
    if (type->class == CALL_ENDS_CAPTURE)
        __atomic_sub_fetch(&open_captures, 1, __ATOMIC_RELAXED);
    if (type->class == CALL_BEGINS_CAPTURE &&
        *(CUresult *)data->functionReturnValue == CUDA_SUCCESS)
        __atomic_add_fetch(&open_captures, 1, __ATOMIC_RELAXED);
    if (--call.depth == 0)
        end_outermost(type, data);
    if (type->class == CALL_MANAGES)
        session_managed_memory_used();
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data) {
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        stalls_begin(data->context);
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        __atomic_add_fetch(&context_epoch, 1, __ATOMIC_RELAXED);
        session_context_ending(data->context);
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
        stalls_note_module(data->resourceDescriptor);
    }
}

static void CUPTIAPI on_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data) {
    (void)user;
    KEEP_ERRNO;
    if (!oss_device_open())
        return;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if (domain == CUPTI_CB_DOMAIN_STATE)
        session_died(data);
    else
        on_call(domain == CUPTI_CB_DOMAIN_DRIVER_API, calls_type(domain, id), data);
}

static void name_calls(CUpti_CallbackDomain domain, CallType *table) {
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++) {
        const char *name = NULL;
        if (cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name)
            table[id] = classify(name);
    }
}

CUptiResult calls_subscribe(CUpti_SubscriberHandle *subscriber) {
    static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_DRIVER_API,
                                                   CUPTI_CB_DOMAIN_RUNTIME_API};
    CUptiResult result = cuptiSubscribe(subscriber, on_callback, NULL);
    if (result != CUPTI_SUCCESS) {
        *subscriber = NULL;
        return result;
    }
    for (unsigned d = 0; d < 2; d++) {
        name_calls(domains[d], types[d]);
        for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++)
            if (types[d][id].class)
                cuptiEnableCallback(1, *subscriber, domains[d], id);
    }
    if (session_mode == MODE_STALLS) {
        cuptiEnableCallback(1, *subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                            CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
        cuptiEnableCallback(1, *subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                            CUPTI_CBID_RESOURCE_MODULE_LOADED);
    }
    cuptiEnableCallback(1, *subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
    cuptiGetLastError(); /* of the ids past the last, which the program must not find */
    return cuptiEnableCallback(1, *subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                               CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

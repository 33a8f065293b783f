/* CUPTI's activity and callback interfaces. */
#include "double.h"

#include <dlfcn.h>
#include <oss/ticks.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_BUFFERS = 1 << 14, MAX_KINDS = 128, MAX_IDS = 2048, MAX_PUSHED = 8 };

typedef struct {
    uint8_t *memory;
    size_t bytes, used_bytes, records;
    pid_t thread; /* 0 for the buffers of the devices' work */
    uint64_t complete_ns;
    uint64_t *last_times; /* of the record that is complete then */
} Buffer;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static CUpti_CallbackFunc subscriber;
static bool has_callback[CUPTI_CB_DOMAIN_SIZE][MAX_IDS], is_enabled[MAX_KINDS];
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc client_clock;
static bool has_started, has_ended, has_enabled, wants_zeroed, has_paging_settings, has_died;
static Buffer buffers[MAX_BUFFERS];
static size_t buffer_count, dropped, most_records = SIZE_MAX;
static pid_t owner;
static __thread uint64_t pushed[MAX_PUSHED];
static __thread unsigned pushed_count;
static __thread CUpti_ExternalCorrelationKind pushed_kind;

void double_require(bool is_met, const char *rule) {
    if (!is_met) {
        fprintf(stderr, "double: %s\n", rule);
        _exit(99);
    }
}

CUptiResult double_admit(const char *function) {
    static const char *failing;
    double_require(!has_ended, "CUPTI is called after the driver's exit handler");
    double_require(!has_died, "CUPTI is called after its fatal error");
    double_require(!owner || owner == getpid(), "CUPTI is called in the child of a fork");
    if (!failing && !(failing = getenv("DOUBLE_FAIL")))
        failing = "";
    size_t length = strlen(function);
    bool fails = strncmp(failing, function, length) == 0 && failing[length] == ':';
    return fails ? (CUptiResult)strtol(failing + length + 1, NULL, 10) : CUPTI_SUCCESS;
}

uint64_t double_now(void) {
    return client_clock ? client_clock() : oss_clock_ns(CLOCK_REALTIME);
}

/* The real library knows: it steps over one record in a buffer that has this kind in every word. */
size_t double_record_bytes(CUpti_ActivityKind kind) {
    static size_t sizes[MAX_KINDS];
    if (!sizes[kind]) {
        _Alignas(8) uint32_t words[512];
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            words[i] = kind;
        CUpti_Activity *record = NULL;
        for (int i = 0; i < 2; i++)
            double_require(!cuptiActivityGetNextRecord((uint8_t *)words, sizeof words, &record),
                           "the real CUPTI does not know a kind of record");
        sizes[kind] = (size_t)((char *)record - (char *)words);
    }
    return sizes[kind];
}

static void deliver(size_t index) {
    Buffer buffer = buffers[index];
    memmove(buffers + index, buffers + index + 1, (--buffer_count - index) * sizeof buffer);
    if (buffer.complete_ns > double_now())
        buffer.last_times[0] = buffer.last_times[1] = 0;
    complete(NULL, 0, buffer.memory, buffer.bytes, buffer.used_bytes);
}

static void deliver_all(bool is_forced) {
    for (size_t i = buffer_count; i-- > 0;)
        if (is_forced || buffers[i].complete_ns <= double_now())
            deliver(i);
}

static Buffer *last_of(pid_t thread) {
    for (size_t i = buffer_count; i-- > 0;)
        if (buffers[i].thread == thread)
            return &buffers[i];
    return NULL;
}

static Buffer *buffer_with_room(size_t bytes, pid_t thread) {
    Buffer *last = last_of(thread);
    if (last && last->used_bytes + bytes <= last->bytes && last->records < most_records)
        return last;
    if (last && most_records == SIZE_MAX && last->complete_ns <= double_now())
        deliver((size_t)(last - buffers));
    Buffer fresh = {.thread = thread};
    size_t limit = 0;
    request(&fresh.memory, &fresh.bytes, &limit);
    if (!fresh.memory)
        return NULL;
    double_require((uintptr_t)fresh.memory % 8 == 0, "a buffer is not aligned");
    double_require(buffer_count < MAX_BUFFERS, "the client lends buffers without limit");
    if (!wants_zeroed)
        memset(fresh.memory, 0, fresh.bytes);
    buffers[buffer_count] = fresh;
    return &buffers[buffer_count++];
}

void *double_record(CUpti_ActivityKind kind) {
    static __thread _Alignas(8) char nowhere[512];
    size_t bytes = double_record_bytes(kind);
    const bool is_threads = kind == CUPTI_ACTIVITY_KIND_RUNTIME ||
                            kind == CUPTI_ACTIVITY_KIND_DRIVER ||
                            kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION ||
                            kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION;
    Buffer *buffer = is_enabled[kind] ? buffer_with_room(bytes, is_threads ? gettid() : 0) : NULL;
    dropped += is_enabled[kind] && !buffer;
    if (!buffer)
        return nowhere;
    CUpti_Activity *record = (CUpti_Activity *)(buffer->memory + buffer->used_bytes);
    double_require(!record->kind, "a buffer that was promised to be zeroed is not");
    buffer->used_bytes += bytes;
    buffer->records++;
    record->kind = kind;
    return record;
}

void double_lock(void) {
    pthread_mutex_lock(&lock);
}

void double_unlock(void) {
    pthread_mutex_unlock(&lock);
}

void double_complete_later(uint64_t *times) {
    Buffer *last = last_of(0);
    if (last && (size_t)((uint8_t *)times - last->memory) < last->bytes &&
        times[1] > last->complete_ns) {
        last->complete_ns = times[1];
        last->last_times = times;
    }
}

/* CUPTI tells its client, and then finalises itself. */
static void die(void) {
    deliver_all(true);
    double_callback(
        CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
        &(CUpti_StateData){.notification = {CUPTI_ERROR_OUT_OF_MEMORY, "no room on the device"}});
    memset(is_enabled, 0, sizeof is_enabled);
    subscriber = NULL;
    pushed_count = 0;
    has_died = true;
}

void double_record_call(CUpti_ActivityKind kind, CUpti_CallbackId id, uint32_t correlation,
                        uint64_t start_ns) {
    static long calls;
    if (!is_enabled[kind])
        return;
    double_lock();
    if (pushed_count) {
        CUpti_ActivityExternalCorrelation *link =
            double_record(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION);
        *link = (CUpti_ActivityExternalCorrelation){link->kind, pushed_kind,
                                                    pushed[pushed_count - 1], correlation, 0};
    }
    CUpti_ActivityAPI *call = double_record(kind);
    *call = (CUpti_ActivityAPI){
        call->kind,         id,          start_ns, double_now(), (uint32_t)owner,
        (uint32_t)gettid(), correlation, 0};
    const char *fatal = getenv("DOUBLE_FATAL");
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME && fatal && ++calls == strtol(fatal, NULL, 10))
        die();
    double_unlock();
}

void double_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    if (subscriber && has_callback[domain][id])
        subscriber(NULL, domain, id, data);
}

static void describe_devices(void) {
    double_lock();
    for (uint32_t id = 0; id < 2; id++) {
        CUpti_ActivityDevice4 *device = double_record(CUPTI_ACTIVITY_KIND_DEVICE);
        *device = (CUpti_ActivityDevice4){.kind = device->kind,
                                          .globalMemoryBandwidth = 3352320000,
                                          .globalMemorySize = UINT64_C(80) << 30,
                                          .numThreadsPerWarp = 32,
                                          .numMultiprocessors = 132,
                                          .maxWarpsPerMultiprocessor = 64,
                                          .maxBlocksPerMultiprocessor = 32,
                                          .maxSharedMemoryPerMultiprocessor = 228 << 10,
                                          .maxRegistersPerMultiprocessor = 1 << 16,
                                          .maxRegistersPerBlock = 1 << 16,
                                          .maxSharedMemoryPerBlock = 48 << 10,
                                          .maxThreadsPerBlock = 1024,
                                          .computeCapabilityMajor = 9,
                                          .id = id,
                                          .name = "Test double (simulated)",
                                          .isCudaVisible = 1};
    }
    double_unlock();
}

static void end_driver(void) {
    if (owner != getpid())
        return;
    double_require(!buffer_count || !subscriber,
                   "records are left at exit: the last flush must be forced");
    double_require(!pushed_count, "an external correlation id is never popped");
    double_require_profilers_ended();
    has_ended = true;
}

static void start_driver(void) {
    owner = getpid();
    const char *records = getenv("DOUBLE_RECORDS");
    if (records)
        most_records = strtoul(records, NULL, 10);
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialise)(void);
    *(void **)&initialise = library ? dlsym(library, "InitializeInjection") : NULL;
    double_require(!path || (initialise && initialise() == 1),
                   "the injected library does not start");
    has_started = true;
    describe_devices();
    atexit(end_driver);
}

void double_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_driver);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are NVIDIA's */

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc function,
                           void *user) {
    ADMIT();
    double_require(!has_enabled && !user, "a client must subscribe before it does anything else");
    if (subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = function;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    ADMIT();
    double_require(handle == (CUpti_SubscriberHandle)&subscriber, "no such subscriber");
    subscriber = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    ADMIT();
    double_require(subscriber && handle == (CUpti_SubscriberHandle)&subscriber,
                   "no such subscriber");
    has_callback[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    ADMIT();
    double_require(!has_enabled && type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM,
                   "thread ids change late");
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *bytes,
                                      void *value) {
    ADMIT();
    if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER) {
        double_require(*bytes == sizeof(uint8_t), "that attribute is a uint8_t");
        wants_zeroed = *(uint8_t *)value;
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc function) {
    ADMIT();
    double_require(!has_enabled, "the clock must be registered before any kind is enabled");
    client_clock = function;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc take) {
    ADMIT();
    request = lend;
    complete = take;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *settings,
                                           uint32_t count) {
    ADMIT();
    double_require(has_started, "unified memory must be configured after the driver has started");
    has_paging_settings = count && settings->enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    ADMIT();
    double_require(request, "a kind is enabled before there are buffers for it");
    double_require(kind != CUPTI_ACTIVITY_KIND_KERNEL,
                   "KIND_KERNEL serialises the program's kernels");
    double_require(kind != CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER || has_paging_settings,
                   "unified memory must be configured before it is enabled");
    is_enabled[kind] = has_enabled = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
    CUptiResult result = cuptiActivityEnable(kind);
    if (!result && has_started && kind == CUPTI_ACTIVITY_KIND_DEVICE)
        describe_devices();
    return result;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    ADMIT();
    is_enabled[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    ADMIT();
    double_require(complete, "a flush comes before cuptiActivityRegisterCallbacks");
    double_lock();
    deliver_all(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    double_unlock();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    ADMIT();
    double_lock();
    *count = context || stream ? 0 : dropped;
    dropped -= *count;
    double_unlock();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                   uint64_t id) {
    double_require(pushed_count < MAX_PUSHED, "external correlation ids pile up");
    pushed_kind = kind;
    pushed[pushed_count++] = id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                  uint64_t *id) {
    double_require(pushed_count && kind == pushed_kind, "an id is popped that was never pushed");
    *id = pushed[--pushed_count];
    return CUPTI_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Starts CUPTI, lends it buffers, and has it hand everything over at intervals and at exit. */
#include "module.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    BUFFER_BYTES = 1 << 20,
    BACKLOG_BUFFERS =
        256, /* past these and one for each thread, CUPTI drops records and counts them */
    MAX_CONTEXTS = 64,
    EXIT_WAIT_SECONDS = 5
};

Mode session_mode;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of the buffers and the contexts */
static uint8_t *spare_buffer; /* each begins with the address of the next */
static unsigned buffer_count, thread_count;
static CUcontext contexts[MAX_CONTEXTS];
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static bool has_ended; /* under `flushing` */
static bool has_died;
static CUptiResult paging_refusal; /* which the user has not been told */

static const char *remedy(CUptiResult result) {
    switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return "this user may not profile the GPU. Run as root, or have the driver loaded with "
               "NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
        return "another tool is using CUPTI, such as Nsight, cuda-gdb or the program's own "
               "profiler. "
               "Run without it";
    case CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED:
    case CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED_ON_DEVICE:
        return "this system or GPU cannot count them";
    case CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED_ON_NON_P2P_DEVICES:
        return "some GPUs cannot reach each other. Choose one with CUDA_VISIBLE_DEVICES";
    case CUPTI_ERROR_HARDWARE_BUSY:
        return "another program is using the GPU's counters, such as DCGM or Nsight";
    default:
        return dlopen("libcuda.so.1", RTLD_LAZY) ? NULL
                                                 : "there is no NVIDIA driver (libcuda.so.1)";
    }
}

bool session_check(CUptiResult result, const char *what) {
    if (result == CUPTI_SUCCESS)
        return true;
    const char *cause = remedy(result), *code = "an error";
    dlerror(); /* the program must not find our error */
    cuptiGetResultString(result, &code);
    if (cause)
        oss_device_warn("%s: %s. The rest is still measured", what, cause);
    else
        oss_device_warn("%s: CUPTI %d gave %s. Check that nvidia-smi shows a GPU, with a driver at "
                        "least as new as this toolkit. The rest is still measured",
                        what, CUPTI_API_VERSION, code);
    return false;
}

/* Buffers are cleared where they come back, so that the launching thread need not do it. */
static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    static __thread bool has_asked;
    pthread_mutex_lock(&lock);
    thread_count += !has_asked;
    has_asked = true;
    if ((*buffer = spare_buffer)) {
        memcpy((void *)&spare_buffer, *buffer, sizeof spare_buffer);
        memset(*buffer, 0, sizeof(void *));
    } else if (buffer_count < BACKLOG_BUFFERS + thread_count) {
        void *fresh = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        *buffer = fresh == MAP_FAILED ? NULL : fresh;
        buffer_count += fresh != MAP_FAILED;
    }
    pthread_mutex_unlock(&lock);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static bool is_alive(void) {
    return !__atomic_load_n(&has_died, __ATOMIC_ACQUIRE);
}

void session_died(const CUpti_StateData *cause) {
    const char *code = "an error", *message = cause->notification.message;
    __atomic_store_n(&has_died, true, __ATOMIC_RELEASE);
    __atomic_store_n(&oss_device_traces_cuda, false, __ATOMIC_RELAXED);
    cuptiGetResultString(cause->notification.result, &code);
    oss_device_warn("CUPTI has stopped with %s%s%s. CUDA devices are not measured from here on, so "
                    "their counts and times are too low",
                    code, message ? ": " : "", message ? message : "");
}

static void count_dropped(void) {
    size_t dropped = 0;
    if (!is_alive() || cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) != CUPTI_SUCCESS ||
        !dropped)
        return;
    oss_device_lock();
    oss_device_summary()->dropped += dropped;
    oss_device_unlock();
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t used_bytes) {
    (void)context, (void)stream, (void)bytes;
    if (!buffer || !oss_device_open())
        return;
    decode_buffer(buffer, used_bytes);
    count_dropped();
    memset(buffer, 0, BUFFER_BYTES);
    pthread_mutex_lock(&lock);
    memcpy(buffer, (void *)&spare_buffer, sizeof spare_buffer);
    spare_buffer = buffer;
    pthread_mutex_unlock(&lock);
}

void session_flush(void) {
    pthread_mutex_lock(&flushing);
    if (!has_ended && is_alive())
        cuptiActivityFlushAll(0);
    if (!has_ended && is_alive())
        stalls_collect();
    pthread_mutex_unlock(&flushing);
}

static void *synchronise(void *unused) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    CUresult (*set_current)(CUcontext), (*wait)(void);
    *(void **)&set_current = driver ? dlsym(driver, "cuCtxSetCurrent") : NULL;
    *(void **)&wait = driver ? dlsym(driver, "cuCtxSynchronize") : NULL;
    oss_device_enter_construct(SITE_OFF);
    for (unsigned i = 0; set_current && wait && i < MAX_CONTEXTS; i++) {
        CUcontext context = __atomic_load_n(&contexts[i], __ATOMIC_RELAXED);
        if (context && set_current(context) == CUDA_SUCCESS)
            wait();
    }
    return unused;
}

/* A flush does not wait for the devices. Another thread does, since a kernel may never end. */
static void wait_for_devices(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += EXIT_WAIT_SECONDS;
    pthread_t thread;
    if (pthread_create(&thread, NULL, synchronise, NULL) == 0 &&
        pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}

static void end(void) {
    if (!oss_device_open())
        return;
    pthread_mutex_lock(&flushing);
    bool had_ended = has_ended;
    has_ended = true;
    pthread_mutex_unlock(&flushing);
    if (had_ended)
        return;
    if (is_alive())
        wait_for_devices();
    for (unsigned i = 0; i < MAX_CONTEXTS && is_alive(); i++)
        stalls_end(__atomic_load_n(&contexts[i], __ATOMIC_RELAXED));
    if (is_alive())
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    count_dropped();
    oss_device_lock();
    join_retry(true);
    oss_device_unlock();
    oss_device_publish();
}

/* This needs an initialised driver. */
static void trace_unified_memory(void) {
    static const CUpti_ActivityUnifiedMemoryCounterKind kinds[] = {
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT};
    enum { COUNT = sizeof kinds / sizeof *kinds };
    CUpti_ActivityUnifiedMemoryCounterConfig settings[COUNT];
    for (unsigned i = 0; i < COUNT; i++)
        settings[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kinds[i], 0, 1};
    CUptiResult result = cuptiActivityConfigureUnifiedMemoryCounter(settings, COUNT);
    if (result == CUPTI_SUCCESS)
        result = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    __atomic_store_n(&paging_refusal, result, __ATOMIC_RELAXED);
}

void session_managed_memory_used(void) {
    session_check(__atomic_exchange_n(&paging_refusal, CUPTI_SUCCESS, __ATOMIC_RELAXED),
                  "faults and migrations of unified memory are not measured");
}

/* The driver has its own exit handlers by now, and ours must run before them. */
static void on_first_context(void) {
    trace_unified_memory();
    atexit(end);
}

static void replace_context(CUcontext old, CUcontext new) {
    pthread_mutex_lock(&lock);
    unsigned at = MAX_CONTEXTS;
    bool is_known = false;
    for (unsigned i = 0; i < MAX_CONTEXTS; i++) {
        at = contexts[i] == old ? i : at;
        is_known |= new && contexts[i] == new;
    }
    if (at < MAX_CONTEXTS && !is_known)
        __atomic_store_n(&contexts[at], new, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
}

void session_context_used(CUcontext context) {
    static bool has_had_one;
    replace_context(NULL, context);
    if (!__atomic_exchange_n(&has_had_one, true, __ATOMIC_RELAXED))
        on_first_context();
    stalls_begin(context);
}

void session_context_ending(CUcontext context) {
    stalls_end(context);
    replace_context(context, NULL);
}

static uint64_t CUPTIAPI timestamp(void) {
    return device_now_ns();
}

/* Devices are described as the driver starts, and afterwards only on request. */
static CUptiResult enable_activities(bool driver_is_starting) {
    static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
                                               CUPTI_ACTIVITY_KIND_RUNTIME,
                                               CUPTI_ACTIVITY_KIND_DRIVER,
                                               CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               CUPTI_ACTIVITY_KIND_MEMCPY,
                                               CUPTI_ACTIVITY_KIND_MEMCPY2,
                                               CUPTI_ACTIVITY_KIND_MEMSET,
                                               CUPTI_ACTIVITY_KIND_SYNCHRONIZATION};
    uint8_t is_zeroed = 1;
    cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER,
                              &(size_t){sizeof is_zeroed}, &is_zeroed);
    cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    CUptiResult result = cuptiActivityRegisterTimestampCallback(timestamp);
    if (result == CUPTI_SUCCESS)
        result = cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    if (result == CUPTI_SUCCESS &&
        (driver_is_starting ||
         cuptiActivityEnableAndDump(CUPTI_ACTIVITY_KIND_DEVICE) != CUPTI_SUCCESS))
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE);
    size_t enabled = 0;
    while (result == CUPTI_SUCCESS && enabled < sizeof kinds / sizeof *kinds)
        result = cuptiActivityEnable(kinds[enabled++]);
    while (result != CUPTI_SUCCESS && enabled)
        cuptiActivityDisable(kinds[--enabled]);
    return result;
}

static void read_mode(const char *mode) {
    if (strcmp(mode, "counters") == 0)
        session_mode = MODE_COUNTERS;
    else if (strcmp(mode, "stalls") == 0)
        session_mode = MODE_STALLS;
    else if (*mode && strcmp(mode, "on") != 0)
        oss_device_warn("OSS_GPU=%s is ignored: it must be on, off, counters or stalls", mode);
}

/* Subscribing may start the driver, which then comes back here, so a second call must not wait. */
static void start(bool driver_is_starting) {
    static bool has_started;
    const char *mode = secure_getenv("OSS_GPU");
    if ((mode && strcmp(mode, "off") == 0) ||
        __atomic_exchange_n(&has_started, true, __ATOMIC_ACQ_REL) || !oss_device_open())
        return;
    read_mode(mode ? mode : "");
    CUpti_SubscriberHandle subscriber = NULL;
    CUptiResult result = calls_subscribe(&subscriber);
    if (result == CUPTI_SUCCESS)
        result = enable_activities(driver_is_starting);
    if (!session_check(result, "CUDA devices are not measured")) {
        if (subscriber)
            cuptiUnsubscribe(subscriber);
        return;
    }
    __atomic_store_n(&oss_device_traces_cuda, true, __ATOMIC_RELAXED);
    oss_device_flush_with(session_flush);
    atexit(end);
}

OSS_API int InitializeInjection(void);
OSS_API void oss_cupti_attach(void);

/* The driver calls this in the library that CUDA_INJECTION64_PATH names. */
int InitializeInjection(void) {
    KEEP_ERRNO;
    start(true);
    return 1;
}

/* libossrt calls this at the first CUDA probe. */
void oss_cupti_attach(void) {
    start(false);
}

/* libossrt-ompt: the OpenMP tool that turns target constructs into device events.
 *
 * The callbacks come on the host, around each operation. That times the work itself on a device
 * that does it there and then, as the host's own does. Where CUPTI sees the work, this tool only
 * tells it which construct is open. Nothing is opened until the first construct. */
#include "../device/device.h"

#include <dlfcn.h>
#include <omp-tools.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_TYPES = 64, NAME_BYTES = 32 };

/* A target task's data holds the call path that made it, since another thread may run it. */
enum { TASK_IS_TARGET = 1, TASK_IS_DEFERRED = 2, TASK_THREAD_SHIFT = 2, TASK_PATH_SHIFT = 32 };
#define TASK_THREAD_MASK 0x3fffffffU

/* What one thread is doing. A target region may hold no other, so nothing nests. */
typedef struct {
    const char *construct; /* NULL outside one */
    uint32_t site, correlation, system_thread;
    int device;
    bool is_deferred; /* the thread that asked for it has gone on */
    uint64_t construct_ns, operation_ns, wait_ns;
} Activity;

static __thread Activity activity;
static char types[MAX_TYPES][NAME_BYTES]; /* of the devices: "sm_90", "gfx90a", "generic-64bit" */
static uint32_t last_correlation, deferred_count;

static void on_device(int device, const char *type, ompt_device_t *handle,
                      ompt_function_lookup_t lookup, const char *documentation) {
    (void)handle, (void)lookup, (void)documentation;
    if (device >= 0 && device < MAX_TYPES && type)
        snprintf(types[device], NAME_BYTES, "%s", type);
}

/* The host has the number after the last device's, and is never initialised. */
static const char *type_of(int device) {
    return device >= 0 && device < MAX_TYPES && types[device][0] ? types[device] : NULL;
}

static bool is_left_to_cupti(int device) {
    return type_of(device) && strncmp(type_of(device), "sm_", strlen("sm_")) == 0 &&
           __atomic_load_n(&oss_device_traces_cuda, __ATOMIC_RELAXED);
}

static uint32_t index_of(int device) {
    const char *type = type_of(device);
    oss_device_record *record = type ? oss_device_find(OSS_API_OPENMP, (uint32_t)device) : NULL;
    if (record && !record->name[0]) {
        bool is_host = strncmp(type, "generic", strlen("generic")) == 0;
        snprintf(record->name, sizeof record->name, "%s%s", type, is_host ? " (the host)" : "");
        record->queues_work = !is_host;
    }
    return record ? record->device : OSS_NO_DEVICE;
}

/* Completes an event that ends now, and adds it. */
static void add(DeviceEvent *event, int device, int peer) {
    event->end_ns = device_now_ns();
    if (is_left_to_cupti(device))
        return;
    if (!activity.system_thread)
        activity.system_thread = (uint32_t)gettid();
    event->system_thread = event->key.work >= OSS_WORK_ALLOCATION ? activity.system_thread : 0;
    event->key.stream = OSS_NO_STREAM;
    oss_device_lock();
    event->key.device = index_of(device);
    event->key.peer = index_of(peer);
    event->context = event->key.device + 1;
    oss_device_add(event);
    oss_device_unlock();
}

static uint32_t site_of(const ompt_data_t *task, const void *return_address) {
    oss_site path;
    oss_offload_site(&path);
    if (task && task->value & TASK_IS_TARGET) {
        path.thread = (uint32_t)(task->value >> TASK_THREAD_SHIFT & TASK_THREAD_MASK) - 1;
        path.path = (uint32_t)(task->value >> TASK_PATH_SHIFT);
    }
    return oss_device_site_at(path, return_address ? (uintptr_t)return_address - 1 : 0);
}

static void begin_construct(const char *name, int device, const ompt_data_t *task,
                            const void *return_address) {
    activity.construct = name;
    activity.device = device;
    activity.site = site_of(task, return_address);
    activity.is_deferred = task && task->value & TASK_IS_DEFERRED;
    activity.correlation = __atomic_add_fetch(&last_correlation, 1, __ATOMIC_RELAXED);
    oss_device_enter_construct(activity.site);
    activity.construct_ns = device_now_ns();
}

static DeviceEvent event_in_construct(oss_work work, uint64_t start_ns) {
    return (DeviceEvent){.key.work = work,
                         .site = activity.site,
                         .name = activity.construct,
                         .start_ns = start_ns,
                         .correlation = activity.correlation};
}

static void end_construct(void) {
    DeviceEvent wait = event_in_construct(OSS_WORK_CALL, activity.construct_ns);
    wait.blocks = true;
    if (!activity.is_deferred)
        add(&wait, activity.device, -1);
    oss_device_enter_construct(SITE_UNKNOWN);
    activity.construct = NULL;
}

static const char *construct_name(ompt_target_t kind) {
    switch (kind) {
    case ompt_target_enter_data:
    case ompt_target_enter_data_nowait:
        return "omp target enter data";
    case ompt_target_exit_data:
    case ompt_target_exit_data_nowait:
        return "omp target exit data";
    case ompt_target_update:
    case ompt_target_update_nowait:
        return "omp target update";
    default:
        return "omp target";
    }
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
                      const void *return_address) {
    (void)target_task, (void)target;
    KEEP_ERRNO;
    if (!oss_device_open())
        return;
    if (endpoint != ompt_scope_end)
        begin_construct(construct_name(kind), device, task, return_address);
    if (endpoint != ompt_scope_begin && activity.construct)
        end_construct();
}

static void add_copy(int from, int to, const void *source, const void *target, size_t bytes) {
    DeviceEvent copy = event_in_construct(OSS_WORK_COPY, activity.operation_ns);
    copy.bytes = bytes;
    if (type_of(from) && type_of(to)) {
        copy.key.direction = from == to ? OSS_WITHIN_DEVICE : OSS_TO_PEER;
        add(&copy, from, from == to ? -1 : to);
    } else if (type_of(from) || type_of(to)) {
        copy.key.direction = type_of(to) ? OSS_TO_DEVICE : OSS_TO_HOST;
        copy.buffer = (uintptr_t)(type_of(to) ? source : target);
        add(&copy, type_of(to) ? to : from, -1);
    }
}

static void on_data(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *target,
                    ompt_id_t *id, ompt_target_data_op_t kind, void *source, int from,
                    void *destination, int to, size_t bytes, const void *return_address) {
    static const char routine_names[][NAME_BYTES] = {"omp_target_memcpy", "omp_target_alloc"};
    (void)target_task, (void)target, (void)id;
    KEEP_ERRNO;
    bool allocates = kind == ompt_target_data_alloc || kind == ompt_target_data_alloc_async;
    bool copies = kind == ompt_target_data_transfer_to_device ||
                  kind == ompt_target_data_transfer_from_device ||
                  kind == ompt_target_data_transfer_to_device_async ||
                  kind == ompt_target_data_transfer_from_device_async;
    if (!(allocates || copies) || !oss_device_open())
        return;
    if (endpoint != ompt_scope_end) {
        if (!activity.construct)
            begin_construct(routine_names[allocates], type_of(to) ? to : from, NULL,
                            return_address);
        activity.operation_ns = device_now_ns();
    }
    if (endpoint == ompt_scope_begin || !activity.construct)
        return;
    if (allocates) {
        DeviceEvent allocation = event_in_construct(OSS_WORK_ALLOCATION, activity.operation_ns);
        allocation.bytes = bytes;
        add(&allocation, to, -1);
    } else {
        add_copy(from, to, source, destination, bytes);
    }
    if (activity.construct == routine_names[allocates])
        end_construct();
}

static void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *id,
                      unsigned teams) {
    (void)target, (void)id;
    KEEP_ERRNO;
    if (endpoint != ompt_scope_end)
        activity.operation_ns = device_now_ns();
    if (endpoint == ompt_scope_begin || !activity.construct)
        return;
    DeviceEvent kernel = event_in_construct(OSS_WORK_KERNEL, activity.operation_ns);
    kernel.shape.grid[0] = teams <= INT32_MAX ? teams : 0;
    add(&kernel, activity.device, -1);
}

static void on_task(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                    int has_dependences, const void *return_address) {
    (void)parent, (void)frame, (void)has_dependences, (void)return_address;
    if (!(flags & ompt_task_target))
        return;
    oss_site path;
    oss_offload_site(&path);
    bool is_deferred = !(flags & ompt_task_undeferred);
    task->value = (uint64_t)path.path << TASK_PATH_SHIFT |
                  ((path.thread + 1) & TASK_THREAD_MASK) << TASK_THREAD_SHIFT |
                  (is_deferred ? TASK_IS_DEFERRED : 0) | TASK_IS_TARGET;
    __atomic_add_fetch(&deferred_count, is_deferred, __ATOMIC_RELAXED);
}

/* A task ends even if its construct never reaches a device, as with `if(0)`. */
static void on_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next) {
    (void)next;
    if (prior && prior->value & TASK_IS_DEFERRED &&
        (status == ompt_task_complete || status == ompt_task_cancel ||
         status == ompt_task_late_fulfill)) {
        prior->value &= ~(uint64_t)TASK_IS_DEFERRED;
        __atomic_sub_fetch(&deferred_count, 1, __ATOMIC_RELAXED);
    }
}

/* Waiting for tasks is waiting for a device while some `nowait` construct is unfinished. */
static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                    ompt_data_t *task, const void *return_address) {
    (void)parallel, (void)task;
    if ((kind != ompt_sync_region_taskwait && kind != ompt_sync_region_taskgroup) ||
        activity.construct)
        return;
    KEEP_ERRNO;
    if (endpoint == ompt_scope_begin) {
        bool is_pending = __atomic_load_n(&deferred_count, __ATOMIC_RELAXED);
        activity.wait_ns = is_pending && oss_device_open() ? device_now_ns() : 0;
    } else if (activity.wait_ns) {
        DeviceEvent wait = {.key.work = OSS_WORK_CALL,
                            .blocks = true,
                            .site = site_of(NULL, return_address),
                            .name = kind == ompt_sync_region_taskwait ? "omp taskwait"
                                                                      : "omp taskgroup",
                            .start_ns = activity.wait_ns};
        add(&wait, -1, -1);
        activity.wait_ns = 0;
    }
}

static int initialize(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *data) {
    (void)initial_device, (void)data;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (!set || set(ompt_callback_target_emi, (ompt_callback_t)on_target) <= ompt_set_never)
        return 0;
    set(ompt_callback_device_initialize, (ompt_callback_t)on_device);
    set(ompt_callback_target_data_op_emi, (ompt_callback_t)on_data);
    set(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit);
    set(ompt_callback_task_create, (ompt_callback_t)on_task);
    set(ompt_callback_task_schedule, (ompt_callback_t)on_schedule);
    set(ompt_callback_sync_region_wait, (ompt_callback_t)on_wait);
    return 1;
}

static void finalize(ompt_data_t *data) {
    (void)data;
}

/* Not every version of omp-tools.h declares it. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
OSS_API ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

/* There can be only one tool, and a program under ThreadSanitizer needs Archer to be it. */
ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    (void)version, (void)runtime;
    const char *mode = secure_getenv("OSS_GPU");
    bool steps_aside = (mode && strcmp(mode, "off") == 0) || dlsym(RTLD_DEFAULT, "__tsan_init");
    dlerror(); /* the program must not find our error */
    return steps_aside ? NULL : &tool;
}

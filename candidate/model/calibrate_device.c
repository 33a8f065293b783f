/* Measures an NVIDIA GPU through its driver, which is loaded on demand and compiles the kernels of
 * calibrate.ptx itself, so no toolkit is needed. */
#include "candidate/model/calibrate.h"
#include "candidate/model/machine_file.h"

#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

extern const char CALIBRATION_PTX[];

enum {
    TRIALS = 5,
    BLOCK_THREADS = 256,
    BUFFER_BYTES = 1 << 28,
    COPY_BYTES = 1 << 26,
    CHAINS = 4,
    VECTOR_BYTES = 16
};

/* The driver's CUdevice_attribute numbers. */
enum {
    WARP_SIZE = 10,
    CLOCK_KHZ = 13,
    UNITS = 16,
    INTEGRATED = 18,
    L2_BYTES = 38,
    THREADS_PER_UNIT = 39,
    SHARED_BYTES_PER_UNIT = 81
};

typedef struct {
    int (*init)(unsigned);
    int (*get_device)(int *, int);
    int (*get_name)(char *, int, int);
    int (*get_attribute)(int *, int, int);
    int (*total_memory)(size_t *, int);
    int (*retain_context)(void **, int);
    int (*release_context)(int);
    int (*set_context)(void *);
    int (*synchronise)(void);
    int (*load_module)(void **, const void *);
    int (*get_function)(void **, void *, const char *);
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
    int (*allocate)(uint64_t *, size_t);
    int (*copy_in)(uint64_t, const void *, size_t);
    int (*copy_out)(void *, uint64_t, size_t);
} Driver;

static const char *const DRIVER_NAMES[] = {"cuInit",
                                           "cuDeviceGet",
                                           "cuDeviceGetName",
                                           "cuDeviceGetAttribute",
                                           "cuDeviceTotalMem_v2",
                                           "cuDevicePrimaryCtxRetain",
                                           "cuDevicePrimaryCtxRelease_v2",
                                           "cuCtxSetCurrent",
                                           "cuCtxSynchronize",
                                           "cuModuleLoadData",
                                           "cuModuleGetFunction",
                                           "cuLaunchKernel",
                                           "cuMemAlloc_v2",
                                           "cuMemcpyHtoD_v2",
                                           "cuMemcpyDtoH_v2"};

typedef struct {
    Driver driver;
    int device;
    void *module;
    uint64_t buffer;
    int status; /* the first failure */
    const char *failed;
} Gpu;

static bool check(Gpu *gpu, int status, const char *what) {
    if (status && !gpu->status) {
        gpu->status = status;
        gpu->failed = what;
    }
    return gpu->status == 0;
}

static bool load_driver(Driver *driver) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *functions[G_N_ELEMENTS(DRIVER_NAMES)];
    G_STATIC_ASSERT(sizeof functions == sizeof *driver);
    for (size_t i = 0; i < G_N_ELEMENTS(DRIVER_NAMES); i++)
        if (!library || !(functions[i] = dlsym(library, DRIVER_NAMES[i])))
            return false;
    memcpy(driver, functions, sizeof functions);
    return true;
}

static double seconds_since(int64_t start) {
    return 1e-6 * (double)MAX(g_get_monotonic_time() - start, 1);
}

static double attribute(Gpu *gpu, int number) {
    int value = 0;
    check(gpu, gpu->driver.get_attribute(&value, number, gpu->device), "reading an attribute");
    return value;
}

/* The best time of one launch among `launches` in a row. Every kernel takes the buffer, a number
 * of rounds and a mask. */
static double kernel_seconds(Gpu *gpu, const char *name, double threads, uint32_t rounds,
                             uint32_t mask, int launches) {
    void *function = NULL, *arguments[] = {&gpu->buffer, &rounds, &mask};
    unsigned block = (unsigned)fmin(threads, BLOCK_THREADS);
    double best = INFINITY;
    check(gpu, gpu->driver.get_function(&function, gpu->module, name), "finding a kernel");
    for (int trial = 0; trial < TRIALS && !gpu->status; trial++) {
        int64_t start = g_get_monotonic_time();
        for (int i = 0; i < launches; i++)
            check(gpu,
                  gpu->driver.launch(function, (unsigned)threads / block, 1, 1, block, 1, 1, 0,
                                     NULL, arguments, NULL),
                  "launching a kernel");
        check(gpu, gpu->driver.synchronise(), "running a kernel");
        best = fmin(best, seconds_since(start) / launches);
    }
    return best;
}

/* From memory that is not pinned, as a program's own is not. */
static double copy_seconds(Gpu *gpu, size_t bytes, int copies, bool comes_back) {
    g_autofree char *memory = memset(g_malloc(bytes), 1, bytes);
    double best = INFINITY;
    for (int trial = 0; trial < TRIALS && !gpu->status; trial++) {
        int64_t start = g_get_monotonic_time();
        for (int i = 0; i < copies; i++) {
            check(gpu, gpu->driver.copy_in(gpu->buffer, memory, bytes), "copying");
            check(gpu,
                  comes_back ? gpu->driver.copy_out(memory, gpu->buffer, bytes)
                             : gpu->driver.synchronise(),
                  "copying");
        }
        best = fmin(best, seconds_since(start) / copies);
    }
    return best;
}

static void measure_speeds(Gpu *gpu, Device *device) {
    enum { ROUNDS = 4096, LOAD_ROUNDS = 512 };
    double threads =
        floor(device->units * device->threads_per_unit / BLOCK_THREADS) * BLOCK_THREADS;
    double flops = 2.0 * CHAINS * ROUNDS * threads,
           bytes = (double)VECTOR_BYTES * LOAD_ROUNDS * threads;
    uint32_t cached = UINT32_C(1) << (g_bit_storage((gulong)(device->l2_bytes / 2)) - 1);
    device->fp64_flops_per_second = flops / kernel_seconds(gpu, "fp64", threads, ROUNDS, 0, 4);
    device->fp32_flops_per_second = flops / kernel_seconds(gpu, "fp32", threads, ROUNDS, 0, 4);
    device->memory_bytes_per_second =
        bytes / kernel_seconds(gpu, "load", threads, LOAD_ROUNDS, BUFFER_BYTES - 1, 4);
    device->l2_bytes_per_second =
        bytes / kernel_seconds(gpu, "load", threads, LOAD_ROUNDS, cached - 1, 4);
    device->atomics_per_second = 16 * threads / kernel_seconds(gpu, "atomic", threads, 16, 0, 1);
    device->launch_seconds = kernel_seconds(gpu, "fp32", 1, 1, 0, 1000);
    device->link_bytes_per_second = COPY_BYTES / copy_seconds(gpu, COPY_BYTES, 1, false);
    device->link_latency_seconds = copy_seconds(gpu, sizeof(double), 200, false);
    device->reduction_seconds = copy_seconds(gpu, sizeof(double), 200, true);
}

static void measure(Gpu *gpu, Device *device) {
    char name[256] = "";
    size_t memory = 0;
    check(gpu, gpu->driver.get_name(name, sizeof name - 1, gpu->device), "reading the name");
    check(gpu, gpu->driver.total_memory(&memory, gpu->device), "reading the memory size");
    device->description = g_strdup(name);
    device->memory_bytes = (double)memory;
    device->units = attribute(gpu, UNITS);
    device->clock_hz = 1e3 * attribute(gpu, CLOCK_KHZ);
    device->threads_per_unit = attribute(gpu, THREADS_PER_UNIT);
    device->warp_threads = attribute(gpu, WARP_SIZE);
    device->l2_bytes = attribute(gpu, L2_BYTES);
    device->l1_bytes = attribute(gpu, SHARED_BYTES_PER_UNIT);
    device->shares_host_memory = attribute(gpu, INTEGRATED) != 0;
    if (check(gpu, gpu->driver.load_module(&gpu->module, CALIBRATION_PTX),
              "compiling the kernels") &&
        check(gpu, gpu->driver.allocate(&gpu->buffer, BUFFER_BYTES), "allocating memory"))
        measure_speeds(gpu, device);
}

static const char *source_of(const char *field) {
    static const char *const reported[] = {"units",        "clock",       "threads_per_unit",
                                           "warp_threads", "memory_size", "l2_size",
                                           "l1_size",      NULL};
    static const char *const estimated[] = {"memory_latency", "sector", "l1_bandwidth", NULL};
    return g_strv_contains(reported, field)    ? "the CUDA driver"
           : g_strv_contains(estimated, field) ? "estimate: as for other NVIDIA GPUs"
                                               : "measured by osscand calibrate";
}

char *calibrate_device(GError **error) {
    Gpu gpu = {0};
    int64_t start = g_get_monotonic_time();
    if (!load_driver(&gpu.driver) || gpu.driver.init(0) != 0 ||
        gpu.driver.get_device(&gpu.device, 0) != 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NODEV,
                    "there is no NVIDIA GPU with a working driver");
        return NULL;
    }
    g_autoptr(Device) device = g_new(Device, 1);
    *device = (Device){.name = g_strdup("local"),
                       .memory_latency_seconds = 450e-9,
                       .sector_bytes = 32,
                       .l1_bytes_per_cycle = 128};
    void *context = NULL;
    if (check(&gpu, gpu.driver.retain_context(&context, gpu.device), "making a context")) {
        device->startup_seconds = seconds_since(start);
        if (check(&gpu, gpu.driver.set_context(context), "making a context"))
            measure(&gpu, device);
        gpu.driver.release_context(gpu.device);
    }
    if (gpu.status)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "CUDA error %d while %s", gpu.status,
                    gpu.failed);
    return gpu.status ? NULL : device_to_json(device, source_of);
}

/* Measures an NVIDIA GPU through its driver, which is loaded on demand and compiles the kernels of
 * calibrate.ptx itself, so no toolkit is needed. It uses libc alone, since tests/gpu/check.sh
 * builds it too. */
#include "candidate/model/calibrate_device.h"

#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
    FILE *file;
} Gpu;

static bool check(Gpu *gpu, int status, const char *what) {
    if (status && !gpu->status) {
        gpu->status = status;
        gpu->failed = what;
    }
    return gpu->status == 0;
}

static bool load_driver(Driver *driver) {
    enum { COUNT = sizeof DRIVER_NAMES / sizeof *DRIVER_NAMES };
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *functions[COUNT];
    _Static_assert(sizeof functions == sizeof *driver, "a name for each function");
    for (size_t i = 0; i < COUNT; i++)
        if (!library || !(functions[i] = dlsym(library, DRIVER_NAMES[i])))
            return false;
    memcpy(driver, functions, sizeof functions);
    return true;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double seconds_since(double start) {
    return fmax(now() - start, 1e-6);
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
        double start = now();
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
    enum { OUT_OF_MEMORY = 2 }; /* the driver's code */
    char *memory = malloc(bytes);
    check(gpu, memory ? 0 : OUT_OF_MEMORY, "allocating the host's memory");
    if (!memory)
        return INFINITY;
    memset(memory, 1, bytes);
    double best = INFINITY;
    for (int trial = 0; trial < TRIALS && !gpu->status; trial++) {
        double start = now();
        for (int i = 0; i < copies; i++) {
            check(gpu, gpu->driver.copy_in(gpu->buffer, memory, bytes), "copying");
            check(gpu,
                  comes_back ? gpu->driver.copy_out(memory, gpu->buffer, bytes)
                             : gpu->driver.synchronise(),
                  "copying");
        }
        best = fmin(best, seconds_since(start) / copies);
    }
    free(memory);
    return best;
}

static const char MEASURED[] = "measured by osscand calibrate", REPORTED[] = "the CUDA driver",
                  ESTIMATED[] = "estimate: as for other NVIDIA GPUs";

static void write_figure(const Gpu *gpu, const char *field, double value, const char *unit,
                         const char *source) {
    fprintf(gpu->file, "  \"%s\": {\"value\": %.6g, ", field, value);
    if (*unit)
        fprintf(gpu->file, "\"unit\": \"%s\", ", unit);
    fprintf(gpu->file, "\"source\": \"%s\"},\n", source);
}

static void measure_speeds(Gpu *gpu) {
    enum { ROUNDS = 4096, LOAD_ROUNDS = 512 };
    const double threads = floor(attribute(gpu, UNITS) * attribute(gpu, THREADS_PER_UNIT) /
                                 BLOCK_THREADS) *
                           BLOCK_THREADS,
                 gigaflops = 2e-9 * CHAINS * ROUNDS * threads,
                 gigabytes = 1e-9 * VECTOR_BYTES * LOAD_ROUNDS * threads;
    const uint32_t cached = UINT32_C(1) << ilogb(fmax(attribute(gpu, L2_BYTES) / 2, VECTOR_BYTES));
    write_figure(gpu, "fp64", gigaflops / kernel_seconds(gpu, "fp64", threads, ROUNDS, 0, 4),
                 "GFLOP/s", MEASURED);
    write_figure(gpu, "fp32", gigaflops / kernel_seconds(gpu, "fp32", threads, ROUNDS, 0, 4),
                 "GFLOP/s", MEASURED);
    write_figure(gpu, "memory_bandwidth",
                 gigabytes / kernel_seconds(gpu, "load", threads, LOAD_ROUNDS, BUFFER_BYTES - 1, 4),
                 "GB/s", MEASURED);
    write_figure(gpu, "l2_bandwidth",
                 gigabytes / kernel_seconds(gpu, "load", threads, LOAD_ROUNDS, cached - 1, 4),
                 "GB/s", MEASURED);
    write_figure(gpu, "atomic_rate",
                 16e-9 * threads / kernel_seconds(gpu, "atomic", threads, 16, 0, 1), "G/s",
                 MEASURED);
    write_figure(gpu, "launch_time", 1e6 * kernel_seconds(gpu, "fp32", 1, 1, 0, 1000), "us",
                 MEASURED);
    write_figure(gpu, "link_bandwidth", 1e-9 * COPY_BYTES / copy_seconds(gpu, COPY_BYTES, 1, false),
                 "GB/s", MEASURED);
    write_figure(gpu, "link_latency", 1e6 * copy_seconds(gpu, sizeof(double), 200, false), "us",
                 MEASURED);
    write_figure(gpu, "reduction_time", 1e6 * copy_seconds(gpu, sizeof(double), 200, true), "us",
                 MEASURED);
}

static void describe(Gpu *gpu, double startup_seconds) {
    char name[256] = "";
    size_t memory = 0;
    check(gpu, gpu->driver.get_name(name, sizeof name - 1, gpu->device), "reading the name");
    check(gpu, gpu->driver.total_memory(&memory, gpu->device), "reading the memory size");
    for (char *letter = name; *letter; letter++)
        if (*letter < ' ' || *letter > '~' || strchr("\"\\", *letter))
            *letter = ' ';
    fprintf(gpu->file,
            "{\n  \"version\": 1,\n  \"kind\": \"device\",\n  \"name\": \"local\",\n  "
            "\"description\": \"%s\",\n",
            name);
    write_figure(gpu, "units", attribute(gpu, UNITS), "", REPORTED);
    write_figure(gpu, "clock", attribute(gpu, CLOCK_KHZ) / 1e6, "GHz", REPORTED);
    write_figure(gpu, "threads_per_unit", attribute(gpu, THREADS_PER_UNIT), "", REPORTED);
    write_figure(gpu, "warp_threads", attribute(gpu, WARP_SIZE), "", REPORTED);
    write_figure(gpu, "memory_size", (double)memory / 0x1p30, "GiB", REPORTED);
    write_figure(gpu, "l2_size", attribute(gpu, L2_BYTES) / 0x1p20, "MiB", REPORTED);
    write_figure(gpu, "l1_size", attribute(gpu, SHARED_BYTES_PER_UNIT) / 0x1p10, "KiB", REPORTED);
    write_figure(gpu, "memory_latency", 450, "ns", ESTIMATED);
    write_figure(gpu, "sector", 32, "B", ESTIMATED);
    write_figure(gpu, "l1_bandwidth", 128, "B/cycle", ESTIMATED);
    write_figure(gpu, "startup_time", 1e3 * startup_seconds, "ms", MEASURED);
    if (check(gpu, gpu->driver.load_module(&gpu->module, CALIBRATION_PTX),
              "compiling the kernels") &&
        check(gpu, gpu->driver.allocate(&gpu->buffer, BUFFER_BYTES), "allocating memory"))
        measure_speeds(gpu);
    fprintf(gpu->file, "  \"shares_host_memory\": %s\n}\n",
            attribute(gpu, INTEGRATED) != 0 ? "true" : "false");
}

DeviceFailure calibrate_device(FILE *file) {
    Gpu gpu = {.file = file};
    const double start = now();
    void *context = NULL;
    if (!load_driver(&gpu.driver) || gpu.driver.init(0) != 0 ||
        gpu.driver.get_device(&gpu.device, 0) != 0)
        return (DeviceFailure){"there is no NVIDIA GPU with a working driver", true};
    if (check(&gpu, gpu.driver.retain_context(&context, gpu.device), "making a context")) {
        const double startup_seconds = seconds_since(start);
        if (check(&gpu, gpu.driver.set_context(context), "making a context"))
            describe(&gpu, startup_seconds);
        gpu.driver.release_context(gpu.device);
    }
    DeviceFailure failure = {"", false};
    if (gpu.status)
        snprintf(failure.text, sizeof failure.text, "CUDA error %d while %s", gpu.status,
                 gpu.failed);
    return failure;
}

/* The program that check.sh measures.
 *
 *     workload          does work of each kind, and prints what a profile must say of it
 *     workload launch   prints the host's nanoseconds for one launch
 *
 * With -DPROBES, each call is inside a probe like those that ossinstr writes. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

/* Only while capture.c is preloaded. */
extern "C" __attribute__((weak)) void oss_capture_end();

#ifdef PROBES
#include <oss/probe.h>
#define TEXT(number) #number
#define NAME(line) TEXT(line)
#define PROBE(kind)                                                                                \
    static oss_region region =                                                                     \
        OSS_REGION(NAME(__LINE__), kind, "", __FILE__, "", "", "", __LINE__, __LINE__);            \
    OSS_PROBE(guard, region)
#else
#define PROBE(kind)
#endif

/* Does the call so many times. The bytes are those of one. */
#define EXPECT(work, times, bytes, ...)                                                            \
    do {                                                                                           \
        for (int i = 0; i < (times); i++) {                                                        \
            PROBE("cuda-launch");                                                                  \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        check(cudaGetLastError());                                                                 \
        printf("%d %s %d %zu\n", __LINE__, work, times, size_t(times) * (bytes));                  \
    } while (0)

enum { BLOCK = 256, LONG_GRID = 1 << 16, ITERATIONS = 500, BYTES = 1 << 22 };

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "workload: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

/* 2 * ITERATIONS flops for each thread, in double precision. */
__global__ void iterate(double *result, double factor) {
    double value = threadIdx.x;
#pragma unroll 4
    for (int k = 0; k < ITERATIONS; k++)
        value = fma(value, factor, 1.0);
    result[threadIdx.x] = value;
}

__global__ void touch(char *bytes) {
    bytes[size_t(blockIdx.x) * blockDim.x + threadIdx.x]++;
}

__global__ void nothing() {}

/* Each EXPECT stays on one line, so that __LINE__ and the line table agree. */
static void copy(char *device) {
    static char pageable[BYTES];
    char *pinned;
    check(cudaMallocHost(&pinned, BYTES));
    const auto in = cudaMemcpyHostToDevice, out = cudaMemcpyDeviceToHost;
    const auto within = cudaMemcpyDeviceToDevice;
    EXPECT("copy-to-device-pageable", 7, BYTES, cudaMemcpy(device, pageable, BYTES, in));
    EXPECT("copy-to-host-pinned", 5, 12345, cudaMemcpyAsync(pinned, device, 12345, out));
    EXPECT("copy-within-device", 3, 4096, cudaMemcpy(device, device + 4096, 4096, within));
    EXPECT("memset", 2, BYTES, cudaMemset(device, 0, BYTES));
}

/* The first launch loads the code, and keeps the device busy until the timed ones are queued. */
static void time_kernels(double *device) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    EXPECT("kernel", 4, 0, iterate<<<LONG_GRID, BLOCK>>>(device, 0.5));
    check(cudaEventRecord(start));
    EXPECT("kernel", 20, 0, iterate<<<LONG_GRID, BLOCK>>>(device, 0.5));
    const int line = __LINE__ - 1;
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start, end));
    printf("%d events %.0f\n", line, 1e6 * ms);
    printf("%d flops %.0f\n", line, 2.0 * ITERATIONS * LONG_GRID * BLOCK);
}

static void launch_otherwise(char *device) {
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreate(&stream));
    EXPECT("kernel", 1000, 0, nothing<<<1, 1, 0, streams[i % 2]>>>());
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    touch<<<4, BLOCK, 0, streams[0]>>>(device);
    check(cudaStreamEndCapture(streams[0], &graph));
    check(cudaGraphInstantiate(&ready, graph, 0));
    EXPECT("kernel-in-graph", 9, 0, cudaGraphLaunch(ready, streams[0]));
    char *managed;
    check(cudaMallocManaged(&managed, BYTES));
    std::fill(managed, managed + BYTES, 1);
    EXPECT("kernel", 1, 0, touch<<<BYTES / BLOCK, BLOCK>>>(managed));
}

/* The median of batches that are too short to fill the driver's queue. */
static double launch_ns() {
    enum { BATCHES = 101, BATCH = 200 };
    std::vector<double> times;
    for (int batch = 0; batch < BATCHES; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < BATCH; i++) {
            PROBE("cuda-launch");
            nothing<<<1, 1>>>();
        }
        std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
        times.push_back(taken.count() / BATCH);
        check(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    return times[BATCHES / 2];
}

int main(int argc, char **) {
    char *device;
    check(cudaMalloc(&device, BYTES));
    if (argc > 1)
        return printf("%.0f\n", launch_ns()) < 0;
    copy(device);
    time_kernels((double *)device);
    launch_otherwise(device);
    if (oss_capture_end) {
        check(cudaDeviceSynchronize());
        oss_capture_end();
    }
    return 0; /* with work still queued, which must not be lost */
}

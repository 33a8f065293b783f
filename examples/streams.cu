/* Solves Kepler's equation for many orbits, a batch at a time.
 *
 *     streams [BATCHES]
 *
 * The batches go through pinned memory and several streams, so one's copies overlap another's
 * kernel, and the host prepares the next meanwhile. */
#include <cmath>
#include <cstdio>
#include <cstdlib>

enum { STREAMS = 3, BATCH = 1 << 18, BLOCK = 256, ITERATIONS = 400 };
constexpr double ECCENTRICITY = 0.9;

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "streams: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

/* Turns mean anomalies into eccentric ones, by fixed-point iteration. */
__global__ void solve(double *anomalies) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double mean = anomalies[i], eccentric = mean;
    for (int k = 0; k < ITERATIONS; k++)
        eccentric = mean + ECCENTRICITY * sin(eccentric);
    anomalies[i] = eccentric;
}

int main(int argc, char **argv) {
    int batches = argc > 1 ? atoi(argv[1]) : 64;
    if (batches < 1 || batches > 1024) {
        fprintf(stderr, "usage: streams [BATCHES from 1 to 1024]\n");
        return 2;
    }
    size_t count = size_t(batches) * BATCH, bytes = sizeof(double) * BATCH;
    double *anomalies, *buffers[STREAMS];
    cudaStream_t streams[STREAMS];
    check(cudaMallocHost(&anomalies, bytes * batches));
    for (int s = 0; s < STREAMS; s++) {
        check(cudaMalloc(&buffers[s], bytes));
        check(cudaStreamCreate(&streams[s]));
    }

    for (int b = 0; b < batches; b++) {
        double *batch = anomalies + size_t(b) * BATCH, *buffer = buffers[b % STREAMS];
        cudaStream_t stream = streams[b % STREAMS];
        for (int i = 0; i < BATCH; i++)
            batch[i] = M_PI * (double(b) * BATCH + i) / double(count);
        check(cudaMemcpyAsync(buffer, batch, bytes, cudaMemcpyHostToDevice, stream));
        solve<<<BATCH / BLOCK, BLOCK, 0, stream>>>(buffer);
        check(cudaMemcpyAsync(batch, buffer, bytes, cudaMemcpyDeviceToHost, stream));
    }
    check(cudaDeviceSynchronize());

    printf("eccentric anomaly a quarter of the way round: %.6f\n", anomalies[count / 2]);
    for (int s = 0; s < STREAMS; s++) {
        check(cudaStreamDestroy(streams[s]));
        check(cudaFree(buffers[s]));
    }
    check(cudaFreeHost(anomalies));
    return 0;
}

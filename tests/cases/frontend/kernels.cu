// Each access of a kernel is on a line that ends with its expected pattern.
#include <cuda_runtime.h>

struct Particle { float x, y, z, mass; };

template <class T> __global__ void axpy(int n, T a, const T *x, T *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i]; // coalesced
}

__global__ void transpose(int n, const float *in, float *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float value = in[y * n + x]; // coalesced
    out[x * n + y] = value;      // strided
}

__global__ void multiply(int n, const double *a, const double *b, double *c) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || column >= n)
        return;
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k]       // uniform
               * b[k * n + column]; // coalesced
    c[row * n + column] = sum;      // coalesced
}

__device__ float weight(const Particle *p, int i) {
    return p[i].mass; // strided
}

__global__ void deposit(int n, const Particle *p, const int *cell, float *grid) {
    __shared__ float tile[128];
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
        tile[threadIdx.x] = weight(p, i);
        __syncthreads();
        int at = cell[i];                        // coalesced
        atomicAdd(&grid[at], tile[threadIdx.x]); // indirect
    }
}

void run(int n, float *f, double *d, Particle *p, int *cell, double *host) {
    axpy<<<(n + 255) / 256, 256>>>(n, 2.0f, f, f + n);
    axpy<<<(n + 255) / 256, 256>>>(n, 2.0, d, d + n);
    dim3 block(16, 16), grid(n / 16, n / 16);
    transpose<<<grid, block>>>(n, f, f + n * n);
    const int side = 32;
    multiply<<<grid, dim3(side, 4)>>>(n, d, d, d + n * n);
    for (int step = 0; step < 10; step++) // launches
        deposit<<<64, 128>>>(n, p, cell, f);
    for (int i = 0; i < n; i++) // host
        host[i] = i;
}

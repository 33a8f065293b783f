// Launches, copies and synchronisations in the places where people write them.
#include <cstdio>
#define CHECK(call) do { cudaError_t status = (call); failures += status != cudaSuccess; } while (0)
#define NOTE(call) note((call), __LINE__)
static int failures;
static cudaError_t note(cudaError_t status, int line) { failures += status != cudaSuccess && line; return status; }

__host__ __device__ float both(const float *a, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[i]; // expect: device
    return sum;
}
__global__ void scale(float *a, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) a[i] *= both(a, 2); // expect: device
}
template <class T> __global__ void fill(T *a, T value) { a[threadIdx.x] = value; }
template <class T> void fill_all(T *a) {
    fill<T><<<1, 32>>>(a, T(1)); // expect: cuda-launch
}

int main() {
    float host[64] = {0}, *device = nullptr;
    cudaMalloc(&device, sizeof host);
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice); // expect: cuda-copy
    for (int step = 0; step < 3; step++) // expect: loop
        if (step) scale<<<1, 64>>>(device, 64); // expect: cuda-launch
        else fill_all(device);
    CHECK(cudaDeviceSynchronize()); // expect: cuda-sync
    cudaError_t copied = cudaMemcpyAsync(host, device, sizeof host, cudaMemcpyDeviceToHost); // expect: cuda-copy
    if (cudaStreamSynchronize(0) != copied) failures++; // expect: cuda-sync
    NOTE(cudaMemset(device, 0, sizeof host)); // expect: cuda-memset
    copied = NOTE(cudaDeviceSynchronize()); // expect: cuda-sync
    std::printf("%d\n", failures);
    return 0;
}

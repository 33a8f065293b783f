/* Adds up on the device or, if that fails, on the host. */
#include <cstdio>

__global__ void count(int *sum) {
    atomicAdd(sum, threadIdx.x);
}

int main() {
    int sum = 0, *device = nullptr;
    cudaMalloc(&device, sizeof sum);
    count<<<1, 100>>>(device);
    if (cudaMemcpy(&sum, device, sizeof sum, cudaMemcpyDeviceToHost) == cudaSuccess)
        return printf("on the device: %d\n", sum) < 0;
    for (int i = 0; i < 100; i++)
        sum += i;
    printf("on the host: %d\n", sum);
}

#include <cuda_runtime.h>
#ifdef OSS_REDUCES
#include <cub/warp/warp_reduce.cuh>
#endif
#ifdef __NVCC__
/* Code is copied as it is, with unused variables, needless qualifiers and C's narrowing. */
#pragma nv_diag_suppress 177, 191, 550, 2361
#endif

#define OSS_API(name) cuda##name
#define OSS_SYNC_WARP() __syncwarp()
#define OSS_FROM_FIRST_LANE(value) __shfl_sync(~0U, value, 0)
typedef cudaDeviceProp oss_properties;

template <class... Parameters>
static void oss_start(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                      Parameters... values) {
    void *arguments[] = {(void *)&values..., NULL};
    cudaLaunchKernel(kernel, blocks, threads, arguments);
}

#ifdef OSS_REDUCES
/* The warp's first thread gets the result. */
template <class T, class Fold> __device__ T oss_warp_reduce(T value, Fold fold, unsigned warp) {
    __shared__ typename cub::WarpReduce<T>::TempStorage storage[8];
    return cub::WarpReduce<T>(storage[warp]).Reduce(value, fold);
}
#endif

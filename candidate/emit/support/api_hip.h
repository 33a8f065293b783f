#include <hip/hip_runtime.h>
#ifdef OSS_REDUCES
#include <rocprim/warp/warp_reduce.hpp>
#endif
#pragma clang diagnostic ignored "-Wc++11-narrowing" /* C allows it */

/* A warp here is 32 threads, so half a wavefront on some devices. */
#define OSS_API(name) hip##name
#define OSS_SYNC_WARP() (__threadfence_block(), __builtin_amdgcn_wave_barrier())
#define OSS_FROM_FIRST_LANE(value) __shfl(value, 0, 32)
typedef hipDeviceProp_t oss_properties;

template <class... Parameters>
static void oss_start(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                      Parameters... values) {
    hipLaunchKernelGGL(kernel, blocks, threads, 0, 0, values...);
}

#ifdef OSS_REDUCES
/* The warp's first thread gets the result. */
template <class T, class Fold> __device__ T oss_warp_reduce(T value, Fold fold, unsigned warp) {
    __shared__ typename rocprim::warp_reduce<T, 32>::storage_type storage[8];
    rocprim::warp_reduce<T, 32>().reduce(value, value, storage[warp], fold);
    return value;
}
#endif

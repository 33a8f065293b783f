/* Theoretical occupancy, from the toolkit's own calculator, which needs no driver. */
#include "module.h"

#include <cuda_occupancy.h>

enum { KNOWN_DEVICES = 64, RESERVED_SHARED_BYTES = 1024 /* for each block, from Ampere on */ };

static cudaOccDeviceProp devices[KNOWN_DEVICES];

void occupancy_note_device(uint32_t index, const CUpti_ActivityDevice4 *device) {
    size_t reserved = device->computeCapabilityMajor >= 8 ? RESERVED_SHARED_BYTES : 0;
    if (index >= KNOWN_DEVICES)
        return;
    devices[index] = (cudaOccDeviceProp){
        .computeMajor = (int)device->computeCapabilityMajor,
        .computeMinor = (int)device->computeCapabilityMinor,
        .maxThreadsPerBlock = (int)device->maxThreadsPerBlock,
        .maxThreadsPerMultiprocessor =
            (int)(device->maxWarpsPerMultiprocessor * device->numThreadsPerWarp),
        .regsPerBlock = (int)device->maxRegistersPerBlock,
        .regsPerMultiprocessor = (int)device->maxRegistersPerMultiprocessor,
        .warpSize = (int)device->numThreadsPerWarp,
        .sharedMemPerBlock = device->maxSharedMemoryPerBlock,
        .sharedMemPerMultiprocessor = device->maxSharedMemoryPerMultiprocessor,
        .numSms = (int)device->numMultiprocessors,
        .sharedMemPerBlockOptin = device->maxSharedMemoryPerMultiprocessor - reserved,
        .reservedSharedMemPerBlock = reserved};
}

/* The kernel has run, so it had whatever leave it needed for its shared memory. */
float occupancy_of(uint32_t index, const CUpti_ActivityKernel9 *kernel) {
    const cudaOccDeviceProp *device = &devices[index < KNOWN_DEVICES ? index : 0];
    int64_t threads = (int64_t)kernel->blockX * kernel->blockY * kernel->blockZ;
    if (index >= KNOWN_DEVICES || threads < 1 || threads > device->maxThreadsPerBlock)
        return 0;
    const cudaOccFuncAttributes function = {.maxThreadsPerBlock = device->maxThreadsPerBlock,
                                            .numRegs = kernel->registersPerThread,
                                            .sharedSizeBytes = (size_t)kernel->staticSharedMemory,
                                            .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                            .maxDynamicSharedSizeBytes =
                                                (size_t)kernel->dynamicSharedMemory};
    const cudaOccDeviceState state = {.carveoutConfig = kernel->isSharedMemoryCarveoutRequested
                                                            ? kernel->sharedMemoryCarveoutRequested
                                                            : SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, device, &function, &state, (int)threads,
                                                (size_t)kernel->dynamicSharedMemory) !=
        CUDA_OCC_SUCCESS)
        return 0;
    int warps = ((int)threads + device->warpSize - 1) / device->warpSize;
    return (float)(result.activeBlocksPerMultiprocessor * warps * device->warpSize) /
           (float)device->maxThreadsPerMultiprocessor;
}

/* Feeds activity records to whatever tool is injected into the test double.
 *
 *     devices launches|kernels RECORDS
 *
 * Kernels of 64 sites run on 8 devices with 4 streams each, and overlap. With `launches`, each has
 * the records of its call and its link too, and every 16th launch is followed by a wait. With
 * `kernels`, every record is a kernel. Each device lags behind the host by its own amount, so the
 * records are thousands of places out of order. */
#include "runtime/device/device.h"
#include "tests/gpu/double/double.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { SITES = 64, DEVICES = 8, STREAMS = 4, LAUNCH_NS = 4000, LAG_NS = 3000000 };

static uint32_t sites[SITES];
static char names[SITES][96];

static void add_call(CUpti_CallbackId id, uint32_t correlation, uint32_t site, uint64_t start_ns) {
    CUpti_ActivityExternalCorrelation *link =
        double_record(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION);
    *link = (CUpti_ActivityExternalCorrelation){link->kind, CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2,
                                                site, correlation, 0};
    CUpti_ActivityAPI *call = double_record(CUPTI_ACTIVITY_KIND_RUNTIME);
    *call = (CUpti_ActivityAPI){call->kind, id, start_ns,    start_ns + LAUNCH_NS / 2,
                                1,          1,  correlation, 0};
}

static void add_kernel(uint32_t random, uint32_t correlation, uint64_t now_ns) {
    uint32_t device = (random >> 8) % DEVICES;
    uint64_t start_ns = now_ns + (uint64_t)device * LAG_NS + (random >> 16) % LAUNCH_NS;
    CUpti_ActivityKernel9 *kernel = double_record(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    *kernel = (CUpti_ActivityKernel9){.kind = kernel->kind,
                                      .name = names[random % SITES],
                                      .start = start_ns,
                                      .end = start_ns + 2000 + (random >> 12) % 60000,
                                      .deviceId = device,
                                      .contextId = device + 1,
                                      .streamId = device * STREAMS + (random >> 6) % STREAMS,
                                      .registersPerThread = 40,
                                      .gridX = 4096,
                                      .gridY = 1,
                                      .gridZ = 1,
                                      .blockX = 256,
                                      .blockY = 1,
                                      .blockZ = 1,
                                      .correlationId = correlation};
}

int main(int count, char **words) {
    if (count != 3)
        return 2;
    bool has_calls = strcmp(words[1], "launches") == 0;
    void *memory = NULL;
    cudaMalloc(&memory, 1);
    for (unsigned i = 0; i < SITES; i++) {
        snprintf(names[i], sizeof *names,
                 "_ZN7physics6detail9integrateIdLi%uEEEvPKT_PS2_RKNS_8SettingsE", i);
        if (oss_device_traces_cuda)
            sites[i] = oss_device_site_at(oss_device_site(SITE_UNKNOWN), (uintptr_t)main + i);
    }
    uint64_t now_ns = double_now();
    uint32_t correlation = 0;
    for (long left = strtol(words[2], NULL, 10), launch = 1; left > 0;
         launch++, now_ns += LAUNCH_NS) {
        uint32_t random = (uint32_t)device_mix(1, (uint64_t)launch), site = sites[random % SITES];
        double_lock();
        add_kernel(random, has_calls ? ++correlation : 0, now_ns);
        if (has_calls)
            add_call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, correlation, site, now_ns);
        left -= has_calls ? 3 : 1;
        if (has_calls && launch % 16 == 0) {
            now_ns += LAUNCH_NS;
            CUpti_ActivitySynchronization *wait =
                double_record(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION);
            *wait = (CUpti_ActivitySynchronization){
                wait->kind,
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE,
                now_ns,
                now_ns + LAUNCH_NS / 2,
                ++correlation,
                1 + random % DEVICES,
                0,
                0};
            add_call(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, correlation, site,
                     now_ns);
            left -= 3;
        }
        double_unlock();
    }
    return 0;
}

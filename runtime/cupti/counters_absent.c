/* In place of counters.c, with a toolkit that has no range profiler. */
#include "module.h"

bool counters_want(uint32_t site, const char *kernel) {
    static bool has_warned;
    (void)site, (void)kernel;
    if (!has_warned)
        oss_device_warn("kernels' counters are not measured: they need Offload Scout to be built "
                        "with CUDA 12.6 Update 2 or later. The rest is still measured");
    has_warned = true;
    return false;
}

bool counters_begin(CUcontext context) {
    (void)context;
    return false;
}

void counters_end(uint32_t site, const char *kernel) {
    (void)site, (void)kernel;
}

/* Stands in for libcuda.so.1: a GPU on which a copy runs at once and nothing else happens. It fails
 * where the real driver would, and in the call that FAIL names. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int is_ready, has_context;
static const char *module;

static int status(const char *call, int is_allowed) {
    return getenv("FAIL") && strcmp(getenv("FAIL"), call) == 0 ? 100 : is_allowed ? 0 : 201;
}

int cuInit(unsigned flags) { is_ready = 1; return status("init", flags == 0); }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return status("get", is_ready); }
int cuDeviceGetName(char *name, int size, int device) { strncpy(name, "Test GPU", size); return device; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)16 << 30; return device; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &has_context; return device; }
int cuDevicePrimaryCtxRelease_v2(int device) { has_context = 0; return device; }
int cuCtxSetCurrent(void *context) { has_context = context == &has_context; return 0; }
int cuCtxSynchronize(void) { return status("synchronise", has_context); }
int cuModuleLoadData(void **handle, const void *text) { *handle = &module; module = text; return status("load", has_context); }
int cuModuleGetFunction(void **function, void *handle, const char *name) { *function = strstr(module, name); return status("find", handle == &module && *function); }
int cuMemAlloc_v2(uint64_t *address, size_t bytes) { *address = 4096; return status("allocate", has_context && bytes); }
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes) { return status("copy", to == 4096 && from && bytes); }
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) { return status("copy", to && from == 4096 && bytes); }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    static const int values[100] = {[10] = 32, [13] = 1530000, [16] = 80, [38] = 6 << 20, [39] = 2048, [81] = 98304};
    *value = values[attribute];
    return device;
}

int cuLaunchKernel(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *stream, void **arguments, void **extra) {
    return status("launch", function && gx * gy * gz && bx * by * bz && bx <= 1024 && !shared && !stream && !extra &&
                                *(uint64_t *)arguments[0] == 4096 && *(uint32_t *)arguments[1]);
}

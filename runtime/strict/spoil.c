/* Preloaded into a run of an OpenCL port: spoils what comes back from the device, to see whether
 * that shows. */
#include <dlfcn.h>
#include <stddef.h>

typedef int Read(void *queue, void *buffer, unsigned blocks, size_t offset, size_t bytes, char *to,
                 unsigned count, const void *awaited, void *event);

__attribute__((visibility("default"))) Read clEnqueueReadBuffer;

int clEnqueueReadBuffer(void *queue, void *buffer, unsigned blocks, size_t offset, size_t bytes,
                        char *to, unsigned count, const void *awaited, void *event) {
    Read *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "clEnqueueReadBuffer");
    const int status = real(queue, buffer, blocks, offset, bytes, to, count, awaited, event);
    /* The port asks for an event only where it reads a buffer's address, which is no result. */
    for (size_t b = 0; !event && b < bytes; b++)
        to[b] += 3;
    return status;
}

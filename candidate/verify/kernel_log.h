/* What a port with kernel files writes to the file that OSS_KERNEL_LOG names, over all its
 * processes. */
#ifndef OSS_CANDIDATE_VERIFY_KERNEL_LOG_H
#define OSS_CANDIDATE_VERIFY_KERNEL_LOG_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t launches;
    double seconds;
} KernelTotal;

typedef struct {
    char *device; /* NULL if nothing was logged */
    bool is_gpu;
    unsigned processes;
    uint64_t launches, bytes_to_device, bytes_to_host;
    GHashTable *kernels; /* of KernelTotal, by name */
} KernelLog;

/* An empty one if there is no such file. */
KernelLog *kernel_log_read(const char *path);
void kernel_log_free(KernelLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelLog, kernel_log_free)

#endif

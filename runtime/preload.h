/* What libossrt exports for libossrt-preload alone. */
#ifndef OSS_RUNTIME_PRELOAD_H
#define OSS_RUNTIME_PRELOAD_H

#include <oss/probe.h>
#include <stdbool.h>

/* False if nothing is sampled, or if it is the runtime or a plugin that starts the thread. */
OSS_API bool oss_samples_new_threads(void);

/* Samples the calling thread from now on, whether or not it reaches a probe. */
OSS_API void oss_sample_thread(void);

/* Another library may now be loaded at the same addresses. */
OSS_API void oss_library_unloaded(void);

#endif

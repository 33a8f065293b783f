/* What libossrt exports for libossrt-device and its modules alone. */
#ifndef OSS_RUNTIME_OFFLOAD_H
#define OSS_RUNTIME_OFFLOAD_H

#include <oss/devicefile.h>
#include <oss/plugin.h>
#include <oss/probe.h>

/* Opens the process file unless it is open. NULL if nothing can be measured. */
OSS_API const oss_host *oss_offload_open(const oss_file_header **header);

/* The calling thread's call path, with no stack. Returns the kind of its last region, or "". */
OSS_API const char *oss_offload_site(oss_site *site);

OSS_API oss_frame oss_offload_frame(uintptr_t address);

/* Adds a record, which is `fixed` and then the strings up to a null one, and returns where it is in
 * the process file; NULL if there is no room. A reader sees all of it or none. */
OSS_API void *oss_offload_record(uint32_t type, const void *fixed, size_t bytes,
                                 const char *const *strings);

#endif

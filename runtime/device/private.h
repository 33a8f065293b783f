/* What the files of libossrt-device call in one another. */
#ifndef OSS_RUNTIME_DEVICE_PRIVATE_H
#define OSS_RUNTIME_DEVICE_PRIVATE_H

#include "device.h"

#pragma GCC visibility push(hidden)

enum { MAX_FRAMES = 32 };

/* tally.c */
bool tally_open(uint64_t start_ns, const char *trace_name);
void tally_publish(void); /* one thread at a time, without the lock */

/* trace.c. With the lock held. Nothing is written until it is opened. */
void trace_open(const char *folder, const char *name);
void trace_add(const oss_device_event *event);
void trace_flush(void);

/* site.c. The number in the file of a stack of instructions, or 0 if there is no room. */
uint32_t site_stack(const uintptr_t *instructions, unsigned count);

/* unwind.c. The same of the calling thread's stack. */
uint32_t unwind_stack(void);

#pragma GCC visibility pop
#endif

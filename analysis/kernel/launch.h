/* Finds kernel launches, and the sizes of their blocks. */
#ifndef OSS_ANALYSIS_KERNEL_LAUNCH_H
#define OSS_ANALYSIS_KERNEL_LAUNCH_H

#include "analysis/kernel/kernel.h"

/* A table from a kernel's key to its GArray of Launch, in the order of the program's functions. */
GHashTable *launches_find(const Program *program);

#endif

/* One warp of a kernel, in plain numbers. */
#ifndef OSS_ANALYSIS_KERNEL_WARP_H
#define OSS_ANALYSIS_KERNEL_WARP_H

#include "analysis/kernel/kernel.h"

typedef enum { INDEX_NONE, INDEX_THREAD, INDEX_BLOCK, INDEX_BLOCK_SIZE, INDEX_GRID_SIZE } IndexKind;

/* Which of threadIdx and its kin the atom is; `*axis` is then 0, 1 or 2. */
IndexKind warp_index_of(const Atom *atom, unsigned *axis);

/* Fills the pattern, stride and sectors of an access, for blocks of this size (0 where unknown). */
void warp_classify(const Counts *counts, const int64_t block_size[3], const TraceAccess *traced,
                   KernelAccess *access);

#endif

/* CUDA kernels: what one thread does, how a warp's accesses fall, and where it is launched. */
#ifndef OSS_ANALYSIS_KERNEL_H
#define OSS_ANALYSIS_KERNEL_H

#include "analysis/count/count.h"

typedef enum {
    PATTERN_COALESCED, /* a warp touches runs of neighbouring bytes */
    PATTERN_UNIFORM,   /* all its threads touch one element */
    PATTERN_STRIDED,
    PATTERN_INDIRECT, /* each thread takes its address from memory */
    PATTERN_UNKNOWN
} Pattern;

const char *pattern_name(Pattern pattern);

/* A place in the source that reads or writes device memory. */
typedef struct {
    IrSpan span;
    char *text; /* "a[i * n + k]" */
    bool is_write, is_atomic;
    Pattern pattern;
    double stride_bytes; /* between neighbouring threads; NAN unless coalesced or strided */
    double sectors;      /* of 32 bytes, that one warp asks for; NAN if that depends on data */
} KernelAccess;

typedef struct {
    const IrFunction *caller;
    IrSpan span;
    IrSpan grid, block;    /* as written between <<< and >>> */
    int64_t block_size[3]; /* 0 where it is not a constant */
} Launch;

/* The quantities are for the first thread of the grid, taken to pass the kernel's guards. The bytes
 * are those that it asks of device memory; shared memory is left out. */
typedef struct {
    const IrFunction *function;
    const Counts *counts;
    Quantity flops, bytes_read, bytes_written;
    GArray *accesses; /* of KernelAccess */
    GArray *launches; /* of Launch */
} Kernel;

/* An array that owns one Kernel for each __global__ function of the user's, or for each of its
 * instantiations. The counter must outlive it. */
GPtrArray *kernels_find(const Program *program, Counter *counter);

#endif

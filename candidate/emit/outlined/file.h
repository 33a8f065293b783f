/* The files of kernels: one beside each source file that has some. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_FILE_H
#define OSS_CANDIDATE_EMIT_OUTLINED_FILE_H

#include "candidate/emit/outlined/function.h"

typedef struct {
    const IrUnit *unit;
    GPtrArray *kernels, *stems;
    GArray *pieces;
    const char *path; /* once it is written */
} KernelFile;

/* For Emitter.kernel_files. */
GPtrArray *kernel_files_new(void);

void kernel_files_add(Emitter *emitter, const Kernel *kernel, const Outlined *outlined);

/* Whether some kernel has this stem. */
bool kernel_files_have(const Emitter *emitter, const char *stem);

/* Adds them, and their header, to a list of NewFile. */
void kernel_files_write(Emitter *emitter, GArray *files);

#endif

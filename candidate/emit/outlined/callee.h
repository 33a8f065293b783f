/* The device's copies of the functions that kernels call. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_CALLEE_H
#define OSS_CANDIDATE_EMIT_OUTLINED_CALLEE_H

#include "candidate/emit/emitter.h"

/* `kernels` are all of one file. Returns the text of the copy, and sets that of its prototype.
 * `instance` is NULL where pointers have no address spaces. */
const char *callee_copy(Emitter *emitter, const GPtrArray *kernels, const IrFunction *callee,
                        const Instance *instance, const char **prototype);

/* Adds the edits by which a callee that is not copied serves both the host and the device. */
void callee_mark(Emitter *emitter, const Kernel *kernel, const IrFunction *callee,
                 GPtrArray *edits);

#endif

/* The changes by which the program's own statements become a device's. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_CODE_H
#define OSS_CANDIDATE_EMIT_OUTLINED_CODE_H

#include "candidate/emit/emitter.h"

/* Adds to `edits` those of a callee, or with NULL of the kernel's loop. `instance` is NULL where
 * pointers have no address spaces. */
void code_adapt(Emitter *emitter, const Kernel *kernel, const IrFunction *callee,
                const Instance *instance, GPtrArray *edits);

/* Those by which a team runs an iteration together. */
void code_share_lanes(Emitter *emitter, const Kernel *kernel, GPtrArray *inside);

/* Gives the pointers in a type's declaration the device's address space. */
void code_adapt_type(Emitter *emitter, const IrSpan *span, GPtrArray *edits);

/* Of IrVar, in order of name: the globals that a callee's copy takes. The caller frees it. */
GPtrArray *code_globals_taken(const Kernel *kernel, const IrFunction *callee);

/* "OSS_SUM" for "+"; and what a thread's part of such a reduction starts from, or NULL if it may
 * start from the value that the variable has. */
const char *code_fold(const char *operation);
const char *code_identity(const char *operation);

#endif

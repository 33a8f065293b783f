/* What a kernel adds around its loop, and around each iteration of it. */
#ifndef OSS_CANDIDATE_EMIT_ITERATION_H
#define OSS_CANDIDATE_EMIT_ITERATION_H

#include "candidate/emit/names.h"

/* A variable that the patch declares on the host for the kernel's own use. */
typedef struct {
    CaptureKind kind;
    const char *name;
    const char *type;      /* of it, or of an element */
    const char *operation; /* of a reduction */
    bool is_pool;          /* an array that is on the device already */
    const IrVar *like; /* an array whose elements it has, and whose spelling then counts; or NULL */
} Passed;

/* Each GString is whole lines. */
typedef struct {
    GString *before;              /* the directive, after the preamble */
    GString *prologue, *epilogue; /* of an iteration */
    GString *recalls, *after;     /* the kernel: ahead of OSS_FINISH, and then after it */
    GArray *passed;
    GPtrArray *pools;           /* their names */
    const char *number, *count; /* of the iteration, from 0; and of all. NULL unless needed */
    const char *label;          /* at the end of an iteration, or NULL */
} Iteration;

/* Also adds to `inside` the edits of the loop. `names` is from body_write_lifts. */
Iteration iteration_write(Preamble *preamble, const Kernel *kernel, GHashTable *names,
                          GPtrArray *inside);
void iteration_clear(Iteration *iteration);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Iteration, iteration_clear)

/* What the kernel's own directive gets of Emitter.lanes. */
const char *iteration_lanes(const Emitter *emitter, const Kernel *kernel);

/* Whether each iteration declares a private variable for itself. gcc fails on one in a clause of
 * `simd` whose address is taken. */
bool iteration_declares(const Emitter *emitter, const Kernel *kernel, const IrVar *var);

/* Declares a pool of `count` elements of the type of `like`, and returns its name. */
const char *iteration_add_pool(Iteration *iteration, Preamble *preamble, const char *stem,
                               const char *like, const IrType *element, const char *count);

/* Returns its name. */
const char *iteration_pass(Iteration *iteration, Passed passed);

#endif

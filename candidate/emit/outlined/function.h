/* The text of a kernel, and of the function by which the host launches it. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_FUNCTION_H
#define OSS_CANDIDATE_EMIT_OUTLINED_FUNCTION_H

#include "candidate/emit/outlined/typed.h"

typedef struct {
    CaptureKind kind;
    const char *name;
    Typed type;            /* of the pointer, for an array or an object */
    const char *argument;  /* that the host gives; the value of a constant */
    const char *operation; /* of a reduction */
    bool is_const, is_restrict, is_bool;
    Space space; /* that a private pointer leads into */
} Parameter;

typedef struct {
    const char *stem; /* of both names */
    const char *comment;
    const char *loop, *step; /* its text with no indentation; and one level of that */
    const GArray *parameters;
    Variant variant;
} Outlined;

const char *function_kernel(Emitter *emitter, const Outlined *outlined);

/* The launcher takes the iterations along each axis, outermost first, and then the parameters. */
const char *function_launcher_head(Emitter *emitter, const Outlined *outlined, const char *lead);
const char *function_launcher(Emitter *emitter, const Outlined *outlined);

/* `head(texts)`, with lines that break between the texts and go on under the first. */
const char *function_list(Emitter *emitter, const char *head, const GPtrArray *texts,
                          const char *indent);

#endif

/* Changes to the finished text of a kernel or of a callee's copy, by its tokens. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_TEXT_H
#define OSS_CANDIDATE_EMIT_OUTLINED_TEXT_H

#include "candidate/emit/emitter.h"

/* OSS_FOR for a canonical `for (...)`. Sets `count`, unless that is NULL, to C for about the number
 * of its iterations. */
const char *text_share_header(Emitter *emitter, const Kernel *kernel, const char *header,
                              const char *axis, const char **count);

/* The same for the first `depth` loops of a text. `counts` gets theirs, innermost first. */
const char *text_share_loops(Emitter *emitter, const Kernel *kernel, const char *text,
                             unsigned depth, bool has_teams, const char **counts);

/* With `name[i][j]` as `name[(i) * lengths[0] + (j)]`, for that many more subscripts. */
const char *text_flattened(Emitter *emitter, const char *text, const char *name,
                           const char *const *lengths, unsigned count);

/* With `(*name)` for each use of a variable. */
const char *text_dereferenced(Emitter *emitter, const char *text, const char *name);

/* With plain line ends, less `indent` on each line, and no directives for the host's threads. */
const char *text_copied(Emitter *emitter, const char *text, const char *indent);

const char *text_unqualified(Emitter *emitter, const char *specifiers);

#endif

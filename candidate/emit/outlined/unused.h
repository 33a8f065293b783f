/* Removes the locals that only outlined loops have used, of which a compiler would warn. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_UNUSED_H
#define OSS_CANDIDATE_EMIT_OUTLINED_UNUSED_H

#include "candidate/emit/emitter.h"

/* Goes through the emitter's `moved_locals`, once all other edits of their functions are made. */
void unused_locals_remove(Emitter *emitter);

#endif

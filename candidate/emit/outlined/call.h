/* Makes a loop a kernel in a file of its own, and writes the host's call of it. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_CALL_H
#define OSS_CANDIDATE_EMIT_OUTLINED_CALL_H

#include "candidate/emit/launch.h"

/* `loop` is the finished text of the kernel's statements. Returns whole lines. */
const char *call_of_kernel(const Launch *launch, const char *loop, const char *indent);

/* The same for one loop of the patch's own, which uses only these variables. */
const char *call_of_text(Emitter *emitter, const Kernel *kernel, const char *loop,
                         const Passed *passed, size_t count);

/* The loop for a bulk copy. `items` are what it writes, and what it reads. */
const char *call_bulk_copy_loop(Launch *launch, const Item items[2]);

#endif

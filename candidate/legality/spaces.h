/* OpenCL C 1.2 has no generic pointers: each declaration says whether it leads into a thread's own
 * memory or the device's. This works that out, and a callee gets a copy for each way it is called.
 */
#ifndef OSS_CANDIDATE_LEGALITY_SPACES_H
#define OSS_CANDIDATE_LEGALITY_SPACES_H

#include "candidate/legality/kernel.h"

/* Sets the kernel's instances: first the loop's, and then each callee's after those that it calls.
 */
const Refusal *spaces_check(Legality *legality, Kernel *kernel);

/* Of a variable or a cast; SPACE_GLOBAL if nothing tells. */
Space instance_space(const Instance *instance, const void *pointer);

#endif

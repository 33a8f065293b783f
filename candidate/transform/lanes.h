/* In an outlined kernel all threads of a team run the code around its `threaded` loops, each with
 * its own copy of the private variables. One of them makes the stores to shared memory. */
#ifndef OSS_CANDIDATE_TRANSFORM_LANES_H
#define OSS_CANDIDATE_TRANSFORM_LANES_H

#include "candidate/legality/kernel.h"

/* Whether that gives the loop's result. Adds those stores to `guarded`, a list of IrNode. */
bool lanes_can_share(Legality *legality, const Kernel *kernel, const GPtrArray *threaded,
                     GPtrArray *guarded);

/* Whether a threaded loop stores to shared memory, so that its team must wait around it. */
bool lanes_store_in(const Kernel *kernel, const IrLoop *loop);

#endif

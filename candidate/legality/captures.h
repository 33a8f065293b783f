/* What an outlined kernel takes from the function that its loop was in. */
#ifndef OSS_CANDIDATE_LEGALITY_CAPTURES_H
#define OSS_CANDIDATE_LEGALITY_CAPTURES_H

#include "candidate/legality/kernel.h"

/* Sets the kernel's captures. */
const Refusal *captures_check(Legality *legality, Kernel *kernel);

const Capture *kernel_capture(const Kernel *kernel, const IrVar *var);

/* Whether a node's text gives way to a lift's variable, or to a new header. */
bool captures_replace(const Kernel *kernel, const IrNode *node);

#endif

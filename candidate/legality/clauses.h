/* A verdict's clauses, as far as a kernel can have them. */
#ifndef OSS_CANDIDATE_LEGALITY_CLAUSES_H
#define OSS_CANDIDATE_LEGALITY_CLAUSES_H

#include "candidate/legality/kernel.h"

/* Sets the kernel's private variables, reductions and atomics. */
const Refusal *clauses_check(Legality *legality, Kernel *kernel);

/* The `e` of an update `x op= e`, `x = x op e` or, where the order does not matter, `x = e op x`.
 * That of `x++` is the constant 1. NULL for any other form. */
const IrNode *atomic_operand(Legality *legality, const IrNode *update);

#endif

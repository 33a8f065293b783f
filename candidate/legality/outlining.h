/* Whether a kernel can be a function in a file of its own, in the language of that file. */
#ifndef OSS_CANDIDATE_LEGALITY_OUTLINING_H
#define OSS_CANDIDATE_LEGALITY_OUTLINING_H

#include "candidate/legality/kernel.h"

/* Does nothing for a dialect of directives. Otherwise it sets the captures and the instances. */
const Refusal *outlining_check(Legality *legality, Kernel *kernel);

/* Whether the kernel's file gets a copy of a callee. A method, or a function in a C++ header, is
 * marked for the device where it stands. */
bool callee_is_copied(const IrFunction *callee);

/* Calls `act` on each node of the loop's own text that runs on the device, dead arms included. */
void kernel_each(const Kernel *kernel, void (*act)(const IrNode *node, void *data), void *data);

/* The std::vector or std::array whose elements or size a node gives, or NULL. */
const IrNode *node_viewed(const IrNode *node);

/* The arrays of variable length among a type and its elements. */
unsigned type_varying_rank(const IrType *type);

/* Whether a word is the name of a type or a constant that only the kernel's own function, template
 * or class has. */
bool name_is_inner(Legality *legality, const Kernel *kernel, const char *word);

#endif

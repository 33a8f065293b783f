/* The changes inside a kernel's loop. Each function adds to `inside`, a list of edits of its own.
 */
#ifndef OSS_CANDIDATE_EMIT_BODY_H
#define OSS_CANDIDATE_EMIT_BODY_H

#include "candidate/emit/names.h"

/* Declares the variables of the lifts, and makes the loop use them. Returns their names, by Lift,
 * and the new counter of each range-for, by IrLoop.
 * The caller frees the table. */
GHashTable *body_write_lifts(Preamble *preamble, const Kernel *kernel, GPtrArray *inside);

/* The statements that store the lifted sums back. */
const char *body_stores(Emitter *emitter, const Kernel *kernel, GHashTable *names);

/* Those in callees go straight into the patch. */
void body_write_atomics(Emitter *emitter, const Kernel *kernel, GPtrArray *inside);

/* The directives of the loops that the threads of a team share out. */
void body_write_threads(Emitter *emitter, const Kernel *kernel, GPtrArray *inside);

/* Interchanges and fuses. This comes last, since it moves text. */
void body_write_shape(Emitter *emitter, const Kernel *kernel, GPtrArray *inside);

/* The loops that take the place of a bulk copy. Sets `depth` to their number. */
const char *body_of_bulk_copy(Preamble *preamble, const Kernel *kernel, const Item *to,
                              const Item *from, unsigned *depth);

/* The IR has an enumeration as an integer, so that of a C++ member is found in the declarations.
 * NULL if it has none. */
const char *body_enumeration(Emitter *emitter, const IrUnit *unit, const Lift *lift);

#endif

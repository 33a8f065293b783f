/* A variable's type as text, in the program's own spelling where that is valid at file scope. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_TYPED_H
#define OSS_CANDIDATE_EMIT_OUTLINED_TYPED_H

#include "candidate/emit/emitter.h"

/* `const real *(*name)[N]` has these before and after its name: `*(*` and `)[N]`. */
typedef struct {
    const char *specifiers, *before, *after;
} Typed;

/* From the name of an IrType. */
Typed typed_named(Emitter *emitter, const char *type_name);

Typed typed_of(Emitter *emitter, const IrType *type);

/* `kernel` may be NULL for a callee's parameter. A reference gives a pointer. */
Typed typed_variable(Emitter *emitter, const Kernel *kernel, const IrUnit *unit, const IrVar *var);

Typed typed_pointer_to(Emitter *emitter, Typed type);

/* A pointer to an array's first element; the same for a pointer. `flattened` more dimensions go. */
Typed typed_decayed(Emitter *emitter, Typed type, unsigned flattened);

Typed typed_const(Emitter *emitter, Typed type);

/* The same pointer, where it leads into this address space. */
Typed typed_in_space(Emitter *emitter, Typed type, Space space);

const char *space_word(Space space);

const char *typed_text(Emitter *emitter, Typed type, const char *name);

#endif

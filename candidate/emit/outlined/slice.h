/* The part of a source file, and of its headers, that some device code needs: the #include lines,
 * macros, types and constants, in their own order and under their own conditionals. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_SLICE_H
#define OSS_CANDIDATE_EMIT_OUTLINED_SLICE_H

#include "candidate/emit/emitter.h"

/* Code for the device, which takes the place of what is at an offset of the program. */
typedef struct {
    const IrUnit *unit;
    const IrFile *file;
    uint32_t offset;
    const char *device, *host;    /* the second is a kernel's launcher, or NULL */
    const char *name, *prototype; /* of a callee */
    GPtrArray *own;               /* the names that it declares for itself, as parameters */
    bool is_static;               /* a callee that only its own source file knows */
} Piece;

typedef struct {
    Emitter *emitter;
    const char *folder; /* that the text is for */
    GArray *pieces;
    GPtrArray *edits;  /* of the declarations that are copied */
    GHashTable *words; /* gets all that the text uses */
    GHashTable *done;  /* what is in the text */
    GString *text;
} Slice;

/* Appends the pieces of one unit, with all that they need of it. Unless it is the last, its macros
 * and its static names end with it. */
void slice_write(Slice *slice, const IrUnit *unit, bool is_last);

/* Whether the kernel's file can #include one of the user's files as it is. */
bool slice_includes(Emitter *emitter, const IrUnit *unit, const IrFile *file);

#endif

/* What all checks of legality share: facts about the whole program, and a way to refuse.
 *
 * A check returns NULL if its condition is proved, and otherwise a Refusal. It records in the
 * Kernel what the patch must do, as data. It never writes the patch's text. */
#ifndef OSS_CANDIDATE_LEGALITY_H
#define OSS_CANDIDATE_LEGALITY_H

#include "analysis/sections/sections.h"
#include "candidate/legality/abilities.h"
#include "candidate/study/study.h"
#include "rewrite/scope.h"
#include "rewrite/statement.h"

typedef struct {
    const char *code; /* stable; docs/patch.md lists them */
    const char *text; /* the cause in the user's own names, and what to change */
} Refusal;

typedef struct {
    Study *study;
    const Abilities *abilities;
    Sources *sources;
    Extents *extents;
    struct Existing *existing; /* see existing.h */
    struct Threads *threads;   /* see threads.h */
    GArray *allocations;       /* see notes.c */
    GHashTable *linked;        /* the keys of globals that are declared for the device */
    GHashTable *scopes;        /* of FileScope, by IrUnit */
    GPtrArray *refusals;       /* owns them */
} Legality;

/* The study must outlive it. */
Legality *legality_new(Study *study, const Abilities *abilities);
void legality_free(Legality *legality);

const Refusal *refuse(Legality *legality, const char *code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

const FileScope *legality_scope(Legality *legality, const IrUnit *unit);

/* "file:line". */
const char *node_location(Legality *legality, const IrNode *node);

/* An array's name for messages, which it has even where C could not name it. */
const char *root_label(Legality *legality, const Path *root);

/* The line of the user's that an event comes from. */
unsigned event_line(const TraceEvent *at);

/* Whether lines can be added to a function. A template can take them only if it has one
 * instantiation, since they may name what another would not have. */
bool function_is_editable(const Legality *legality, const IrFunction *function);

/* C that must be true for a storage's pointer to be read before the stretch; "" if nothing. See
 * stretch_precondition. */
const char *storage_precondition(Stretch *stretch, const Storage *storage);

bool type_is_mappable(const IrType *type);

/* Whether it is a number whose type is spelled alike everywhere. */
bool type_has_plain_name(const IrType *type);

/* What an array is made of, or the type itself. */
const IrType *type_of_elements(const IrType *type);

/* For node_find: a use of the IrVar. */
const void *node_names(const IrNode *node, void *var);

static inline StatementRange stretch_range(const Stretch *stretch) {
    return (StatementRange){stretch->function, stretch->first, stretch->last};
}

#endif

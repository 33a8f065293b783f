/* Directives as lines of text, each ending in a newline. */
#ifndef OSS_CANDIDATE_EMIT_DIRECTIVE_H
#define OSS_CANDIDATE_EMIT_DIRECTIVE_H

#include "candidate/emit/emitter.h"

/* Breaks lines between clauses, and then between a clause's items, which a tab stands for. */
const char *directive_lines(Emitter *emitter, const GPtrArray *clauses, const char *indent);

typedef enum { DATA_REGION, DATA_ENTER, DATA_EXIT, DATA_TO_HOST, DATA_TO_DEVICE } DataKind;

/* Adds the clauses for some Items. */
void directive_add_maps(Emitter *emitter, GPtrArray *clauses, DataKind kind, const GArray *items);

/* "" if there are no items. `condition` may be NULL. */
const char *directive_data(Emitter *emitter, DataKind kind, const GArray *items,
                           const char *condition, const char *indent);

/* For the macros of an outlining dialect: "TOFROM", and "grid, 0, n". */
const char *directive_way(const Item *item, bool may_go_in, bool may_come_out);
const char *directive_section(Emitter *emitter, const Item *item);

#endif

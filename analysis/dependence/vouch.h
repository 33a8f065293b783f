/* What the user vouches for in a comment above a statement:
 *
 *     // oss: assume no-overlap(a, b), no-repeats(index), extent(a[0:n])
 *
 * It holds for the statement and all that is written inside it. */
#ifndef OSS_ANALYSIS_VOUCH_H
#define OSS_ANALYSIS_VOUCH_H

#include "analysis/dependence/verdict.h"

typedef struct {
    char *kind;      /* as written, so perhaps none that is known */
    GStrv arguments; /* may be empty */
    const IrNode *statement;
} Vouch;

/* Of Vouch, from the innermost statement outwards. The caller frees it. */
GPtrArray *vouches_around(const IrNode *statement);

/* Whether one of this kind names both arrays, or has this text, or names nothing at all. `second`
 * and `text` may be NULL. */
bool vouches_cover(const GPtrArray *vouches, const char *kind, const Path *first,
                   const Path *second, const char *text);

bool assumption_is_vouched(const IrLoop *loop, const Assumption *assumption);

#endif

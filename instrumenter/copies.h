/* The copies that are compiled in place of a unit's files, and the #include lines that join them.
 *
 * A copy includes other copies by name, so no search path has to change. A header that is also
 * reached in a way that cannot be redirected is *pinned*: it and all that it includes stay as they
 * are, since the compiler must not meet a header both as a copy and as itself. */
#ifndef OSS_INSTRUMENTER_COPIES_H
#define OSS_INSTRUMENTER_COPIES_H

#include "instrumenter/instrument.h"
#include "instrumenter/job.h"

typedef struct Copies Copies;

Copies *copies_new(Job *job, const Command *command);
void copies_free(Copies *copies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copies, copies_free)

/* Skips the sites of pinned headers. */
void copies_limit_sites(const Copies *copies);

Instrumented *copies_make(Copies *copies, const char *output, bool all_headers);

#endif

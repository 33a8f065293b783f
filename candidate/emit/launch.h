/* The lines that launch one kernel: its directive, its run-time tests and its word to the table. */
#ifndef OSS_CANDIDATE_EMIT_LAUNCH_H
#define OSS_CANDIDATE_EMIT_LAUNCH_H

#include "candidate/emit/iteration.h"

typedef struct {
    Emitter *emitter;
    const Kernel *kernel;
    Preamble *preamble;
    GHashTable *lifts; /* their names */
    GArray *items;     /* one for each map */
    GArray *clauses;   /* the same, as its clauses name them */
    unsigned depth;
    const Iteration *iteration;
    Item copied[2]; /* what an outlined bulk copy writes, and reads */
} Launch;

/* Names the sections in the preamble. */
Launch launch_new(Preamble *preamble, const Kernel *kernel, GHashTable *lifts,
                  const Iteration *iteration);
void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* The line that must come before the lifts are read; or "". */
const char *launch_before_lifts(Emitter *emitter, const Kernel *kernel);

/* C that is true if the kernel can run, after `head`; NULL if it always can. */
const char *launch_condition(const Launch *launch, const char *head, const char *indent);

/* The lines that tell the table of a launch, where the condition does not; and of the loop's
 * running on the host instead. Either may be "". */
const char *launch_on_device(const Launch *launch, const char *indent);
const char *launch_on_host(const Launch *launch, const char *indent);

/* `condition` is a variable, or NULL. */
const char *launch_directive(const Launch *launch, const char *condition, const char *indent);

#endif

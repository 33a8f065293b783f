/* Pairs the regions of several runs, whose sources may have been edited or moved in between. */
#ifndef OSS_OSSPROF_MATCH_H
#define OSS_OSSPROF_MATCH_H

#include "report/run.h"

/* One region through all the runs. */
typedef struct {
    const RunRegion *latest;   /* from the last run that has it */
    bool edited;               /* its tokens differ between runs */
    const RunRegion *in_run[]; /* NULL where a run did not enter it */
} Match;

/* Of Match, for `runs`, which is of Run. */
GPtrArray *match_runs(const GPtrArray *runs);

#endif

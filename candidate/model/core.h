/* What one iteration of a loop costs inside a host core, with its data in the first cache. */
#ifndef OSS_CANDIDATE_CORE_H
#define OSS_CANDIDATE_CORE_H

#include "analysis/count/nest.h"
#include "candidate/model/machine.h"

/* In cycles, and without the loops inside it. */
typedef struct {
    double arithmetic; /* all that overlaps with transfers between caches */
    double loads;
    double latency; /* of the longest chain that runs from one iteration to the next */
} CoreCost;

CoreCost core_cost(const Host *host, const Counts *counts, const NestLoop *loop);

/* The index of the first of the trace's accesses at or after a time. */
unsigned first_access_at(const Trace *trace, unsigned time);

#endif

/* Cuts a trace's messages into rounds, in each of which a line sends from one rank to another about
 * once. */
#ifndef OSS_REPORT_PATTERNS_ROUNDS_H
#define OSS_REPORT_PATTERNS_ROUNDS_H

#include "report/timeline/timeline.h"

/* A sender, a receiver, and the call that sends. */
typedef struct {
    int from, to;
    uint32_t site; /* the call's number */
    unsigned job;
    uint64_t hash;
    uint32_t next_round, latest_step;
    uint64_t stamp; /* free for whoever needs to see each route once */
} Route;

typedef struct {
    const MpiStep *send, *receive; /* the second is NULL if nothing took it */
    Route *route;
    uint32_t phase; /* messages of one phase wait for each other */
    uint32_t round;
} Message;

typedef struct {
    GArray *messages; /* round by round, and phase by phase */
    GArray *starts;   /* of guint: where each round begins, and where the last ends */
    GPtrArray *sites; /* the RunRegion of each, or NULL */
    GHashTable *routes;
} Rounds;

Rounds rounds_make(const Timeline *timeline);
void rounds_clear(Rounds *rounds);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rounds, rounds_clear)

#endif

/* The patterns that a trace's messages follow. docs/mpi-patterns.md has the method. */
#ifndef OSS_REPORT_PATTERNS_MATCHES_H
#define OSS_REPORT_PATTERNS_MATCHES_H

#include "report/patterns/language.h"
#include "report/timeline/timeline.h"

/* A message, by its ranks. One that is missing has no times. */
typedef struct {
    int from, to;
    double sent, received;
    const RunRegion *call; /* that sends it; may be NULL */
    enum { MESSAGE_FITS, MESSAGE_MISSING, MESSAGE_EXTRA } fit;
} MatchMessage;

/* Messages between the same ranks from the same lines, however often they are repeated. */
typedef struct {
    const Pattern *pattern; /* NULL for a line's messages that follow none */
    char *description;
    GString *others;     /* the names of other patterns that fit as well */
    GArray *differences; /* of MatchMessage; empty unless it is a near match */
    GPtrArray *calls;    /* the RunRegions that send and receive them, by line */
    unsigned ranks;
    uint64_t repeats, messages, bytes;
    uint32_t last_round;
    double seconds; /* in those calls, on the mean rank */
    double start;
    GArray *sample; /* of MatchMessage: the first repeat */
} Match;

typedef struct Matches {
    GPtrArray *list;          /* of Match, by their start */
    const Pattern *costliest; /* NULL unless the work ran out before all messages were examined */
} Matches;

/* The timeline and the patterns must outlive them. */
Matches *matches_find(const Timeline *timeline, const GPtrArray *patterns);
void matches_free(Matches *matches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matches, matches_free)

/* What is missing or extra, what replaces it, and what else fits. Empty if there is nothing to say.
 * The caller frees it. */
char *match_remark(const Match *match);

#endif

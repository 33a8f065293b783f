/* Finds the pattern of one set of messages. */
#ifndef OSS_REPORT_PATTERNS_EXAMINE_H
#define OSS_REPORT_PATTERNS_EXAMINE_H

#include "report/patterns/matches.h"
#include "report/patterns/rounds.h"

typedef struct {
    const GPtrArray *patterns;
    int rank_count;     /* of the job */
    GArray *precedents; /* private: exact matches, for rarer rounds to be compared with */
    int64_t work;       /* that is left */
    int64_t *costs;     /* the work that each pattern has taken */
} Examiner;

Examiner examiner_make(const GPtrArray *patterns, int rank_count, int64_t work);
void examiner_clear(Examiner *examiner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Examiner, examiner_clear)

const Pattern *examiner_costliest(const Examiner *examiner);

/* With no counts yet. It takes the description. */
Match *match_new(const Pattern *pattern, char *description);
void match_free(gpointer data);

/* Of Messages that the trace has `repeats` times; the most frequent must come first. NULL if they
 * follow no pattern. A match must outlive the examiner. */
Match *examine(Examiner *examiner, const GPtrArray *messages, uint64_t repeats);

/* The same for messages that fall into no equal rounds, and for the patterns that allow that. */
Match *examine_uneven(Examiner *examiner, const GPtrArray *messages);

#endif

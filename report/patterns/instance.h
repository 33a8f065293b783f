/* Tries a pattern on one graph of a trace, with each grid and each choice that its file allows. */
#ifndef OSS_REPORT_PATTERNS_INSTANCE_H
#define OSS_REPORT_PATTERNS_INSTANCE_H

#include "report/patterns/graph.h"
#include "report/patterns/language.h"

/* Matching takes time that grows with the square of the ranks for some patterns. */
enum { MOST_PATTERN_RANKS = 16384, MOST_DIFFERENCES = 2 };

/* An edge that only one of the two graphs has, between vertices of the real one. */
typedef struct {
    uint32_t from, to;
    bool is_missing;
} Difference;

typedef struct {
    const Graph *real;
    const int64_t *traits; /* TRAIT_COUNT of them */
    unsigned slack;        /* 0 for an exact fit; otherwise it must differ by up to so many edges */
    bool ignores_steps;
    int64_t *work; /* as for graph_fit */
} Question;

typedef struct {
    int64_t variables[MOST_VARIABLES];
    Difference differences[MOST_DIFFERENCES];
    unsigned difference_count;
} Instance;

bool instance_find(const Pattern *pattern, const Question *question, Instance *instance);

#endif

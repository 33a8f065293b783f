/* Linear constraints on integers, in machine arithmetic. Nearly every question of the dependence
 * test is small, and is answered here a hundred times sooner than isl reads it. What cannot be
 * decided exactly is said to be so, and is then left to isl. */
#ifndef OSS_ANALYSIS_LINEAR_H
#define OSS_ANALYSIS_LINEAR_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { LINEAR_COLUMNS = 64 };

/* at[0] + at[1] x1 + at[2] x2 + ..., which is at least 0, or else exactly 0. */
typedef struct {
    int64_t at[LINEAR_COLUMNS];
    bool is_equality;
} Row;

typedef enum { LINEAR_EMPTY, LINEAR_HAS_POINTS, LINEAR_UNDECIDED } LinearAnswer;

/* linear.c: conjunctions. `rows` is of Row pointers, and columns from `width` on are zero. Each
 * adds the rows that it has handled to `*work`. */
LinearAnswer linear_decide(const GPtrArray *rows, unsigned width, uint64_t *work);

/* Inequalities on the first `kept` columns that hold at every point, as arrays of `kept` int64_t.
 * NULL if there is no point, or they cannot be found. */
GArray *linear_project(const GPtrArray *rows, unsigned width, unsigned kept, uint64_t *work);

/* query_read.c: a set in isl's notation, as a tree of conjunctions and disjunctions. */
typedef struct Claim {
    enum { CLAIM_ROW, CLAIM_ALL, CLAIM_ANY } kind;
    Row *row;
    struct Claim *first, *next; /* its first part, and the next part of what it is in */
} Claim;

typedef struct {
    const Claim *claim;
    unsigned width; /* the constant, the parameters, and then the other variables */
    bool is_exact;  /* both readings give the set itself */
    GPtrArray *memory;
} Query;

/* A set that mentions 2^63 or 2^64 is read as one that holds it, or as a part of it. */
typedef enum { READ_WIDE, READ_NARROW } Reading;

/* NULL if it has a quantifier, a negation, or more or larger numbers than a Row holds. */
Query *query_read(const char *text, Reading reading);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* query.c: calls `visit` with the rows of each convex piece that has points, until it returns false
 * or `*work` passes `most_work`. With no `visit` it stops at the first. The answer is undecided if
 * no piece was found and some could not be ruled out. */
typedef bool PieceVisitor(const GPtrArray *rows, void *data);
LinearAnswer query_search(const Query *query, PieceVisitor *visit, void *data, uint64_t *work,
                          uint64_t most_work);

/* Whether the set in `text` has points. */
LinearAnswer query_decide(const char *text, uint64_t *work, uint64_t most_work);

#endif

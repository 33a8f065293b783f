/* Searches a query's choices depth first, and gives up a branch as soon as it has no point. */
#include "analysis/dependence/linear.h"

typedef struct {
    unsigned width;
    PieceVisitor *visit;
    void *data;
    uint64_t *work, most_work;
    GPtrArray *rows;      /* all that is assumed on this branch */
    GPtrArray *choices;   /* of Claim: those that are made, and then those that are open */
    const Claim *culprit; /* the last choice that had no way out, which is worth making sooner */
    bool has_found, has_doubts, is_done;
} Search;

static void assume(Search *s, const Claim *claim) {
    if (claim->kind == CLAIM_ROW)
        g_ptr_array_add(s->rows, claim->row);
    else if (claim->kind == CLAIM_ANY)
        g_ptr_array_add(s->choices, (gpointer)claim);
    else
        for (const Claim *part = claim->first; part; part = part->next)
            assume(s, part);
}

static void swap_choices(Search *s, unsigned a, unsigned b) {
    gpointer kept = s->choices->pdata[a];
    s->choices->pdata[a] = s->choices->pdata[b];
    s->choices->pdata[b] = kept;
}

static bool follow(Search *s, const Claim *claim, unsigned made);

static void choose(Search *s, unsigned made) {
    unsigned next = made;
    for (unsigned i = made; i < s->choices->len; i++)
        next = s->choices->pdata[i] == s->culprit ? i : next;
    swap_choices(s, made, next);
    const Claim *choice = s->choices->pdata[made];
    g_assert(choice);
    bool has_way = false;
    for (const Claim *way = choice->first; way && !s->is_done; way = way->next)
        has_way |= follow(s, way, made + 1);
    s->culprit = has_way ? s->culprit : choice;
    swap_choices(s, made, next);
}

/* Returns false if the claim is ruled out before any further choice. */
static bool follow(Search *s, const Claim *claim, unsigned made) {
    const unsigned rows = s->rows->len, choices = s->choices->len;
    assume(s, claim);
    const LinearAnswer answer = linear_decide(s->rows, s->width, s->work);
    if (++*s->work > s->most_work) {
        s->has_doubts = s->is_done = true;
    } else if (answer != LINEAR_EMPTY && made < s->choices->len) {
        choose(s, made);
    } else if (answer != LINEAR_EMPTY) {
        s->has_found |= answer == LINEAR_HAS_POINTS;
        s->has_doubts |= answer == LINEAR_UNDECIDED;
        s->is_done = s->visit ? !s->visit(s->rows, s->data) : s->has_found;
    }
    g_ptr_array_set_size(s->rows, (int)rows);
    g_ptr_array_set_size(s->choices, (int)choices);
    return answer != LINEAR_EMPTY;
}

LinearAnswer query_search(const Query *query, PieceVisitor *visit, void *data, uint64_t *work,
                          uint64_t most_work) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new(), choices = g_ptr_array_new();
    Search s = {.width = query->width,
                .visit = visit,
                .data = data,
                .work = work,
                .most_work = most_work,
                .rows = rows,
                .choices = choices};
    follow(&s, query->claim, 0);
    return s.has_found ? LINEAR_HAS_POINTS : s.has_doubts ? LINEAR_UNDECIDED : LINEAR_EMPTY;
}

/* A point of a part is one of the set, and a set has none if one that holds it has none. */
LinearAnswer query_decide(const char *text, uint64_t *work, uint64_t most_work) {
    g_autoptr(Query) narrow = query_read(text, READ_NARROW);
    if (!narrow)
        return LINEAR_UNDECIDED;
    const LinearAnswer answer = query_search(narrow, NULL, NULL, work, most_work);
    if (narrow->is_exact || answer == LINEAR_HAS_POINTS)
        return answer;
    g_autoptr(Query) wide = query_read(text, READ_WIDE);
    return wide && query_search(wide, NULL, NULL, work, most_work) == LINEAR_EMPTY
               ? LINEAR_EMPTY
               : LINEAR_UNDECIDED;
}

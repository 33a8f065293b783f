#include "report/patterns/instance.h"

typedef struct {
    const Pattern *pattern;
    const Question *question;
    Instance *instance;
    int64_t *values;
    GArray *edges;
    uint32_t *last_senders;  /* to each vertex */
    uint32_t *degree_counts; /* how many real vertices have each number of edges out */
} Search;

/* Calls `act` for each combination of values, until it returns true. */
static bool each_value(Search *s, const Range *ranges, unsigned count,
                       bool (*act)(Search *, const void *), const void *data) {
    if (!count)
        return act(s, data);
    s->values[ranges->slot] = 0;
    const int64_t first = formula_value(ranges->first, s->values),
                  last = formula_value(ranges->last, s->values);
    for (int64_t value = first; first != NO_VALUE && value <= last && --*s->question->work > 0;
         value++) {
        s->values[ranges->slot] = value;
        if (each_value(s, ranges + 1, count - 1, act, data))
            return true;
    }
    return false;
}

typedef struct {
    const SendRule *rule;
    uint32_t from;
} Sender;

/* A message to a place outside the grid, or to the sender itself, is none. */
static bool add_edge(Search *s, const void *data) {
    const Sender *sender = data;
    const SendRule *rule = sender->rule;
    int64_t to = 0;
    if (!formula_holds(rule->condition, s->values))
        return false;
    for (unsigned d = 0; d < s->pattern->dimensions; d++) {
        const int64_t place = formula_value(rule->to[d], s->values),
                      side = s->values[s->pattern->sides[d]];
        if (place < 0 || place >= side)
            return false;
        to = to * side + place;
    }
    if (to == sender->from || s->last_senders[to] == sender->from)
        return false;
    s->last_senders[to] = sender->from;
    const Edge edge = {sender->from, (uint32_t)to,
                       .step = rule->step && !s->question->ignores_steps
                                   ? formula_value(rule->step, s->values)
                                   : NO_STEP};
    g_array_append_val(s->edges, edge);
    return false;
}

/* NULL as soon as the numbers of messages that ranks send rule it out. */
static Graph *build(Search *s) {
    const Pattern *pattern = s->pattern;
    const Graph *real = s->question->real;
    g_autoptr(GArray) edges = s->edges = g_array_new(false, false, sizeof(Edge));
    g_autofree uint32_t *left = g_memdup2(s->degree_counts, real->count * sizeof *left);
    unsigned misses = 0;
    memset(s->last_senders, 0xff, real->count * sizeof *s->last_senders);
    *s->question->work -= 1 + real->count / 64;
    for (uint32_t from = 0; from < real->count; from++) {
        const guint before = edges->len;
        for (int64_t d = (int64_t)pattern->dimensions - 1, rest = from; d >= 0;
             rest /= s->values[pattern->sides[d--]])
            s->values[pattern->coordinates[d]] = rest % s->values[pattern->sides[d]];
        for (guint r = 0; r < pattern->sends->len; r++) {
            const SendRule *rule = &g_array_index(pattern->sends, SendRule, r);
            each_value(s, rule->loops, rule->loop_count, add_edge, &(Sender){rule, from});
        }
        if (left[edges->len - before])
            left[edges->len - before]--;
        else if (misses++ == s->question->slack)
            return NULL;
        if (--*s->question->work <= 0)
            return NULL;
    }
    const guint apart = MAX(edges->len, real->edges->len) - MIN(edges->len, real->edges->len);
    return apart <= s->question->slack && !apart == !s->question->slack
               ? graph_new(real->count, g_steal_pointer(&edges))
               : NULL;
}

static void find_differences(Instance *instance, const Graph *ideal, const Graph *real,
                             const uint32_t *images) {
    g_autofree bool *is_met = g_new0(bool, real->edges->len + 1);
    instance->difference_count = 0;
    for (guint e = 0; e < ideal->edges->len; e++) {
        const uint32_t from = images[GRAPH_EDGE(ideal, e)->from],
                       to = images[GRAPH_EDGE(ideal, e)->to];
        const Neighbour *neighbour = graph_neighbour(real, from, to);
        if (neighbour && neighbour->out != NO_INDEX)
            is_met[neighbour->out] = true;
        else
            instance->differences[instance->difference_count++] = (Difference){from, to, true};
    }
    for (guint e = 0; e < real->edges->len; e++)
        if (!is_met[e])
            instance->differences[instance->difference_count++] =
                (Difference){GRAPH_EDGE(real, e)->from, GRAPH_EDGE(real, e)->to, false};
}

static bool try_choices(Search *s, G_GNUC_UNUSED const void *unused) {
    const Graph *real = s->question->real;
    for (guint c = 0; c < s->pattern->conditions->len; c++)
        if (!formula_holds(s->pattern->conditions->pdata[c], s->values))
            return false;
    g_autoptr(Graph) ideal = build(s);
    g_autofree uint32_t *images = ideal ? g_new(uint32_t, real->count) : NULL;
    if (!ideal || !graph_fit(ideal, real, images, s->question->work))
        return false;
    find_differences(s->instance, ideal, real, images);
    return true;
}

/* The sides from this dimension on have the product `rest`. */
static bool try_sides(Search *s, unsigned dimension, uint32_t rest) {
    const Pattern *pattern = s->pattern;
    if (dimension + 1 == pattern->dimensions) {
        s->values[pattern->sides[dimension]] = rest;
        return each_value(s, pattern->choices, pattern->choice_count, try_choices, NULL);
    }
    *s->question->work -= 1 + rest / 16;
    for (uint32_t side = 1; side <= rest && *s->question->work > 0; side++) {
        s->values[pattern->sides[dimension]] = side;
        if (rest % side == 0 && try_sides(s, dimension + 1, rest / side))
            return true;
    }
    return false;
}

bool instance_find(const Pattern *pattern, const Question *question, Instance *instance) {
    const Graph *real = question->real;
    if (real->count > MOST_PATTERN_RANKS || *question->work <= 0)
        return false;
    g_autofree uint32_t *last_senders = g_new(uint32_t, real->count),
                        *degree_counts = g_new0(uint32_t, real->count);
    for (uint32_t v = 0; v < real->count; v++)
        degree_counts[real->out_degrees[v]]++;
    *instance = (Instance){0};
    memcpy(instance->variables, question->traits, TRAIT_COUNT * sizeof *question->traits);
    return try_sides(&(Search){pattern, question, instance, instance->variables, NULL, last_senders,
                               degree_counts},
                     0, real->count);
}

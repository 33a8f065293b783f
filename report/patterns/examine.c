#include "report/patterns/examine.h"

#include "report/patterns/instance.h"
#include "report/patterns/traits.h"

#include <math.h>

/* A near match has at least so many edges for each that differs. Fewer could be near to anything.
 */
enum {
    EDGES_FOR_PRECEDENT = 2,
    EDGES_FOR_PATTERN = 5,
    EDGES_FOR_RARE_EXTRA = 6,
    EDGES_FOR_EXTRA = 8,
    MOST_PRECEDENTS = 64
};

/* Messages as a graph, whose vertices are their ranks in rising order. */
typedef struct {
    const GPtrArray *messages;
    GArray *ranks;
    Graph *graph;
    int64_t traits[TRAIT_COUNT];
} Traffic;

typedef struct {
    const Match *match;
    GArray *pairs;  /* of uint64_t, sorted: sender and receiver */
    uint64_t sites; /* a bit for each, or for several */
    uint64_t repeats;
} Precedent;

#define MESSAGE(messages, index) ((const Message *)(messages)->pdata[index])
#define RANK(traffic, vertex) g_array_index((traffic)->ranks, int, vertex)

static void precedent_clear(gpointer precedent) {
    g_array_unref(((Precedent *)precedent)->pairs);
}

Examiner examiner_make(const GPtrArray *patterns, int rank_count, int64_t work) {
    const Examiner examiner = {patterns, rank_count, g_array_new(false, false, sizeof(Precedent)),
                               work, g_new0(int64_t, patterns->len)};
    g_array_set_clear_func(examiner.precedents, precedent_clear);
    return examiner;
}

void examiner_clear(Examiner *examiner) {
    g_array_unref(examiner->precedents);
    g_free(examiner->costs);
}

const Pattern *examiner_costliest(const Examiner *examiner) {
    guint most = 0;
    for (guint p = 0; p < examiner->patterns->len; p++)
        most = examiner->costs[p] > examiner->costs[most] ? p : most;
    return examiner->patterns->pdata[most];
}

Match *match_new(const Pattern *pattern, char *description) {
    Match *match = g_new(Match, 1);
    *match = (Match){pattern,
                     description,
                     g_string_new(NULL),
                     g_array_new(false, false, sizeof(MatchMessage)),
                     g_ptr_array_new(),
                     .last_round = NO_INDEX,
                     .start = INFINITY,
                     .sample = g_array_new(false, false, sizeof(MatchMessage))};
    return match;
}

void match_free(gpointer data) {
    Match *match = data;
    if (!match)
        return;
    g_free(match->description);
    g_string_free(match->others, true);
    g_array_unref(match->differences);
    g_ptr_array_unref(match->calls);
    g_array_unref(match->sample);
    g_free(match);
}

static int by_value(gconstpointer a, gconstpointer b) {
    return COMPARE(*(const int *)a, *(const int *)b);
}

static uint32_t vertex_of(const Traffic *traffic, int rank) {
    guint index = 0;
    g_array_binary_search(traffic->ranks, &rank, by_value, &index);
    return index;
}

/* `idle_rank` is a vertex too, unless it is negative. */
static Traffic traffic_of(const GPtrArray *messages, int idle_rank) {
    Traffic traffic = {messages, .ranks = g_array_new(false, false, sizeof(int))};
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    GArray *edges = g_array_new(false, false, sizeof(Edge));
    g_array_append_vals(traffic.ranks, &idle_rank, idle_rank >= 0);
    for (guint m = 0; m < messages->len; m++) {
        const Message *message = MESSAGE(messages, m);
        const Route *route = message->route;
        g_array_append_vals(traffic.ranks, &route->from,
                            g_hash_table_add(ranks, GINT_TO_POINTER(route->from)));
        g_array_append_vals(traffic.ranks, &route->to,
                            g_hash_table_add(ranks, GINT_TO_POINTER(route->to)));
    }
    traits_find(messages, traffic.traits);
    g_array_sort(traffic.ranks, by_value);
    for (guint m = 0; m < messages->len; m++) {
        const Message *message = MESSAGE(messages, m);
        const Edge edge = {vertex_of(&traffic, message->route->from),
                           vertex_of(&traffic, message->route->to), NO_STEP, message->send->enter,
                           message->receive ? message->receive->leave : INFINITY};
        g_array_append_val(edges, edge);
    }
    traffic.graph = graph_new(traffic.ranks->len, edges);
    return traffic;
}

static void traffic_clear(Traffic *traffic) {
    g_array_unref(traffic->ranks);
    graph_free(traffic->graph);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Traffic, traffic_clear)

static void add_difference(Match *match, const Traffic *traffic, int from, int to,
                           bool is_missing) {
    MatchMessage difference = {from, to,   NAN,
                               NAN,  NULL, is_missing ? MESSAGE_MISSING : MESSAGE_EXTRA};
    for (guint m = 0; m < traffic->messages->len; m++) {
        const Message *message = MESSAGE(traffic->messages, m);
        if (message->route->from == from && message->route->to == to)
            difference.call = message->send->call;
    }
    g_array_append_val(match->differences, difference);
}

/* An extra message needs so many edges beside it. Two from lines of their own are more likely a
 * small pattern beside this one. */
static bool is_credible(const Match *match, const Traffic *traffic, unsigned edges_for_extra) {
    unsigned extras = 0, strangers = 0;
    for (guint d = 0; d < match->differences->len; d++) {
        const MatchMessage *difference = &g_array_index(match->differences, MatchMessage, d);
        unsigned from_there = 0;
        for (guint m = 0; m < traffic->messages->len; m++)
            from_there += MESSAGE(traffic->messages, m)->send->call == difference->call;
        extras += difference->fit == MESSAGE_EXTRA;
        strangers += difference->fit == MESSAGE_EXTRA && from_there <= match->differences->len;
    }
    return strangers < 2 && traffic->graph->edges->len >= extras * edges_for_extra;
}

static Match *match_of(const Pattern *pattern, const Instance *instance, const Traffic *traffic) {
    Match *match = match_new(pattern, pattern_describe(pattern, instance->variables));
    match->ranks = traffic->ranks->len;
    for (unsigned d = 0; d < instance->difference_count; d++) {
        const Difference *difference = &instance->differences[d];
        add_difference(match, traffic, RANK(traffic, difference->from),
                       RANK(traffic, difference->to), difference->is_missing);
    }
    return match;
}

/* The first pattern that fits. An exact match also names the later ones that do. */
static Match *first_fit(Examiner *examiner, const Traffic *traffic, unsigned slack,
                        bool is_uneven) {
    const Question question = {traffic->graph, traffic->traits, slack, is_uneven, &examiner->work};
    Match *match = NULL;
    for (guint p = 0; p < examiner->patterns->len && !(match && slack); p++) {
        const Pattern *pattern = examiner->patterns->pdata[p];
        Instance instance;
        if ((is_uneven && !pattern->is_uneven) ||
            (match && g_str_equal(pattern->name, match->pattern->name)))
            continue;
        const int64_t before = examiner->work;
        const bool fits = instance_find(pattern, &question, &instance);
        examiner->costs[p] += before - examiner->work;
        if (!fits)
            continue;
        if (!match)
            match = match_of(pattern, &instance, traffic);
        else if (!g_str_has_suffix(match->others->str, pattern->name))
            g_string_append_printf(match->others, "%s%s", match->others->len ? ", " : "",
                                   pattern->name);
    }
    return match;
}

/* Groups of ranks that each follow the same pattern, as the rows of a grid may. */
static Match *fit_groups(Examiner *examiner, const Traffic *traffic, const uint32_t *parts,
                         uint32_t count) {
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    while (groups->len < count)
        g_ptr_array_add(groups, g_ptr_array_new());
    for (guint m = 0; m < traffic->messages->len; m++)
        g_ptr_array_add(
            groups->pdata[parts[vertex_of(traffic, MESSAGE(traffic->messages, m)->route->from)]],
            traffic->messages->pdata[m]);
    Match *match = NULL;
    bool are_alike = true;
    for (uint32_t g = 0; g < count; g++) {
        g_auto(Traffic) own = traffic_of(groups->pdata[g], -1);
        const Question question = {own.graph, own.traits, 0, false, &examiner->work};
        if (!(g ? instance_find(match->pattern, &question, &(Instance){0})
                : !!(match = first_fit(examiner, &own, 0, false)))) {
            match_free(match);
            return NULL;
        }
        are_alike &= own.ranks->len == match->ranks;
    }
    g_autofree char *one = match->description;
    match->description =
        g_strdup_printf(are_alike ? "%s, in each of %u groups"
                                  : "%s, and likewise in groups of other sizes, %u in all",
                        one, count);
    match->ranks = traffic->ranks->len;
    return match;
}

static Precedent precedent_of(const Traffic *traffic, uint64_t repeats) {
    Precedent own = {NULL, g_array_new(false, false, sizeof(uint64_t)), 0, repeats};
    for (guint e = 0; e < traffic->graph->edges->len; e++) {
        const Edge *edge = GRAPH_EDGE(traffic->graph, e);
        const uint64_t pair =
            (uint64_t)RANK(traffic, edge->from) << 32 | (uint32_t)RANK(traffic, edge->to);
        g_array_append_val(own.pairs, pair);
    }
    for (guint m = 0; m < traffic->messages->len; m++)
        own.sites |= UINT64_C(1) << MESSAGE(traffic->messages, m)->route->site % 64;
    return own;
}

/* A rare round that is nearly what the same lines usually send. */
static Match *near_precedent(const Precedent *usual, const Precedent *own, const Traffic *traffic) {
    const uint64_t *theirs = (const uint64_t *)usual->pairs->data,
                   *ours = (const uint64_t *)own->pairs->data;
    const guint most = MIN(MOST_DIFFERENCES, usual->pairs->len / EDGES_FOR_PRECEDENT);
    if (!(usual->sites & own->sites) || (own->repeats > 1 && 2 * own->repeats > usual->repeats))
        return NULL;
    Match *match = match_new(usual->match->pattern, g_strdup(usual->match->description));
    match->ranks = usual->match->ranks;
    for (guint t = 0, o = 0;
         (t < usual->pairs->len || o < own->pairs->len) && match->differences->len <= most;) {
        const uint64_t their = t < usual->pairs->len ? theirs[t] : UINT64_MAX,
                       our = o < own->pairs->len ? ours[o] : UINT64_MAX, pair = MIN(their, our);
        if (their != our)
            add_difference(match, traffic, (int)(pair >> 32), (int)(uint32_t)pair, their < our);
        t += their == pair;
        o += our == pair;
    }
    if (match->differences->len && match->differences->len <= most &&
        is_credible(match, traffic, EDGES_FOR_RARE_EXTRA))
        return match;
    match_free(match);
    return NULL;
}

/* The one rank of the job that takes no part, or -1. */
static int idle_rank_of(const Examiner *examiner, const Traffic *traffic) {
    guint rank = 0;
    while (rank < traffic->ranks->len && RANK(traffic, rank) == (int)rank)
        rank++;
    return (int)traffic->ranks->len + 1 == examiner->rank_count ? (int)rank : -1;
}

static Match *near_pattern(Examiner *examiner, const Traffic *traffic) {
    const int idle_rank = idle_rank_of(examiner, traffic);
    Match *match = NULL;
    for (unsigned slack = 1;
         !match && slack <= MIN(MOST_DIFFERENCES, traffic->graph->edges->len / EDGES_FOR_PATTERN);
         slack++) {
        match = first_fit(examiner, traffic, slack, false);
        if (!match && idle_rank >= 0) {
            g_auto(Traffic) wider = traffic_of(traffic->messages, idle_rank);
            match = first_fit(examiner, &wider, slack, false);
        }
    }
    if (match && !is_credible(match, traffic, EDGES_FOR_EXTRA))
        g_clear_pointer(&match, match_free);
    return match;
}

Match *examine(Examiner *examiner, const GPtrArray *messages, uint64_t repeats) {
    g_auto(Traffic) traffic = traffic_of(messages, -1);
    g_autofree uint32_t *parts = g_new(uint32_t, traffic.graph->count + 1);
    const uint32_t part_count = graph_parts(traffic.graph, parts);
    Precedent own = precedent_of(&traffic, repeats);
    Match *match = NULL;
    examiner->work -= 100 + 4 * (int64_t)messages->len;
    for (guint p = 0; !match && p < examiner->precedents->len; p++)
        match = near_precedent(&g_array_index(examiner->precedents, Precedent, p), &own, &traffic);
    if (!match)
        own.match = match = first_fit(examiner, &traffic, 0, false);
    if (!match && part_count > 1)
        own.match = match = fit_groups(examiner, &traffic, parts, part_count);
    if (own.match && examiner->precedents->len < MOST_PRECEDENTS)
        g_array_append_val(examiner->precedents, own);
    else
        precedent_clear(&own);
    return match ? match : near_pattern(examiner, &traffic);
}

Match *examine_uneven(Examiner *examiner, const GPtrArray *messages) {
    g_auto(Traffic) traffic = traffic_of(messages, -1);
    return first_fit(examiner, &traffic, 0, true);
}

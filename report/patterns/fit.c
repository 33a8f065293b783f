/* Fits one graph into another by backtracking. The next vertex is always the one with the most
 * neighbours placed, so a wrong choice shows early. Where the graphs must be equal, colour
 * refinement (Weisfeiler and Leman) narrows the choices first. */
#include "report/patterns/graph.h"

enum { REFINEMENTS = 16, MOST_WORK = 5000000 };

typedef struct {
    const Graph *small, *large, *pattern, *real;
    uint32_t spare; /* the edges that only the large graph has */
    uint64_t *small_colours, *large_colours;
    uint32_t *order,
        *anchors; /* the small graph's vertices; for each an earlier neighbour, or NO_INDEX */
    uint32_t *images, *sources; /* from small to large, and back */
    int64_t *steps;             /* of the real edges that are placed */
    int64_t work;
} Fit;

/* What is left of the spare edges, counted in three ways. */
typedef struct {
    int64_t edges, out, in;
} Slack;

static uint64_t *colours_of(const Graph *graph, int refinements) {
    uint64_t *colours = g_new0(uint64_t, graph->count + 1);
    g_autofree uint64_t *next = g_new0(uint64_t, graph->count + 1);
    for (int round = 0; round < refinements; round++) {
        for (uint32_t v = 0; v < graph->count; v++)
            next[v] = hash_mix(colours[v]);
        for (guint e = 0; e < graph->edges->len; e++) {
            const Edge *edge = GRAPH_EDGE(graph, e);
            next[edge->from] += hash_mix(colours[edge->to] + 1);
            next[edge->to] += hash_mix(colours[edge->from] + 2);
        }
        memcpy(colours, next, graph->count * sizeof *next);
    }
    return colours;
}

static uint32_t rarest(const uint64_t *colours, uint32_t count) {
    g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint32_t best = 0;
    for (uint32_t v = 0; v < count; v++)
        g_hash_table_insert(
            counts, (gpointer)&colours[v],
            GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, &colours[v])) + 1));
    for (uint32_t v = 0; v < count; v++)
        if (GPOINTER_TO_UINT(g_hash_table_lookup(counts, &colours[v])) <
            GPOINTER_TO_UINT(g_hash_table_lookup(counts, &colours[best])))
            best = v;
    return best;
}

/* A queue of vertices for each number of placed neighbours. Stale entries are skipped. */
static void choose_order(Fit *fit) {
    const Graph *graph = fit->small;
    g_autofree uint32_t *placed = g_new0(uint32_t, graph->count + 1);
    g_autofree GQueue *queues = g_new0(GQueue, graph->count + 1);
    g_queue_push_tail(queues, GUINT_TO_POINTER(rarest(fit->small_colours, graph->count)));
    for (uint32_t v = 0; v < graph->count; v++) {
        g_queue_push_tail(queues, GUINT_TO_POINTER(v));
        fit->anchors[v] = NO_INDEX;
    }
    for (uint32_t done = 0, top = 0; top || queues->length;) {
        if (!queues[top].length) {
            top--;
            continue;
        }
        const uint32_t vertex = GPOINTER_TO_UINT(g_queue_pop_head(&queues[top]));
        if (placed[vertex] == NO_INDEX)
            continue;
        placed[fit->order[done++] = vertex] = NO_INDEX;
        for (uint32_t n = graph->starts[vertex]; n < graph->starts[vertex + 1]; n++) {
            const uint32_t other = graph->neighbours[n].vertex;
            if (placed[other] == NO_INDEX)
                continue;
            fit->anchors[other] = placed[other]++ ? fit->anchors[other] : vertex;
            g_queue_push_tail(&queues[placed[other]], GUINT_TO_POINTER(other));
            top = MAX(top, placed[other]);
        }
    }
}

/* A rank must have received the messages of earlier steps before it sends one. */
static bool is_in_order(Fit *fit, uint32_t index) {
    const Graph *real = fit->real;
    const Edge *edge = GRAPH_EDGE(real, index);
    for (int is_later = 0; is_later < 2; is_later++) {
        const uint32_t vertex = is_later ? edge->to : edge->from;
        for (uint32_t n = real->starts[vertex]; n < real->starts[vertex + 1]; n++) {
            const uint32_t other = is_later ? real->neighbours[n].out : real->neighbours[n].in,
                           in = is_later ? index : other, out = is_later ? other : index;
            if (other != NO_INDEX && fit->steps[other] != NO_STEP &&
                fit->steps[in] < fit->steps[out] &&
                GRAPH_EDGE(real, in)->received > GRAPH_EDGE(real, out)->sent)
                return false;
        }
        fit->work -= (real->starts[vertex + 1] - real->starts[vertex]) / 16;
    }
    return true;
}

static bool place_edge(Fit *fit, uint32_t small, uint32_t large) {
    if (small == NO_INDEX || large == NO_INDEX)
        return small == NO_INDEX;
    const bool is_patterns = fit->small == fit->pattern;
    const uint32_t real = is_patterns ? large : small;
    fit->steps[real] = GRAPH_EDGE(fit->pattern, is_patterns ? small : large)->step;
    return fit->steps[real] == NO_STEP || is_in_order(fit, real);
}

static unsigned edges_with(const Neighbour *neighbour) {
    return (neighbour->out != NO_INDEX) + (neighbour->in != NO_INDEX);
}

static bool place_edges(Fit *fit, uint32_t vertex, uint32_t image, Slack *slack) {
    const Graph *small = fit->small, *large = fit->large;
    fit->work -= large->starts[image + 1] - large->starts[image];
    for (uint32_t n = small->starts[vertex]; n < small->starts[vertex + 1]; n++) {
        const Neighbour *own = &small->neighbours[n];
        if (fit->images[own->vertex] == NO_INDEX)
            continue;
        const Neighbour *other = graph_neighbour(large, image, fit->images[own->vertex]);
        if (!other || !place_edge(fit, own->out, other->out) ||
            !place_edge(fit, own->in, other->in))
            return false;
        slack->edges += edges_with(own);
    }
    for (uint32_t n = large->starts[image]; n < large->starts[image + 1]; n++)
        slack->edges -= fit->sources[large->neighbours[n].vertex] == NO_INDEX
                            ? 0
                            : edges_with(&large->neighbours[n]);
    return slack->edges >= 0;
}

static void forget_steps(Fit *fit, uint32_t vertex) {
    for (uint32_t n = fit->real->starts[vertex]; n < fit->real->starts[vertex + 1]; n++) {
        const Neighbour *neighbour = &fit->real->neighbours[n];
        if (neighbour->out != NO_INDEX)
            fit->steps[neighbour->out] = NO_STEP;
        if (neighbour->in != NO_INDEX)
            fit->steps[neighbour->in] = NO_STEP;
    }
}

static bool extend(Fit *fit, uint32_t done, Slack slack) {
    const Graph *small = fit->small, *large = fit->large;
    if (done == small->count)
        return true;
    const uint32_t vertex = fit->order[done], anchor = fit->anchors[vertex],
                   first = anchor == NO_INDEX ? 0 : large->starts[fit->images[anchor]],
                   end = anchor == NO_INDEX ? large->count : large->starts[fit->images[anchor] + 1];
    for (uint32_t n = first; n < end && fit->work > 0; n++) {
        const uint32_t image = anchor == NO_INDEX ? n : large->neighbours[n].vertex;
        fit->work -= n % 16 == 0;
        if (fit->sources[image] != NO_INDEX ||
            (!fit->spare && fit->small_colours[vertex] != fit->large_colours[image]))
            continue;
        const int64_t out = (int64_t)large->out_degrees[image] - small->out_degrees[vertex],
                      in = (int64_t)large->in_degrees[image] - small->in_degrees[vertex];
        Slack left = {slack.edges, slack.out - out, slack.in - in};
        if (out < 0 || in < 0 || left.out < 0 || left.in < 0)
            continue;
        if (place_edges(fit, vertex, image, &left)) {
            fit->images[vertex] = image;
            fit->sources[image] = vertex;
            if (extend(fit, done + 1, left))
                return true;
            fit->images[vertex] = fit->sources[image] = NO_INDEX;
        }
        forget_steps(fit, small == fit->real ? vertex : image);
    }
    return false;
}

bool graph_fit(const Graph *pattern, const Graph *real, uint32_t *images, int64_t *work) {
    const bool is_larger = pattern->edges->len > real->edges->len;
    const Graph *small = is_larger ? real : pattern, *large = is_larger ? pattern : real;
    const uint32_t count = real->count, spare = large->edges->len - small->edges->len;
    g_autofree uint64_t *small_colours = colours_of(small, spare ? 1 : REFINEMENTS),
                        *large_colours = colours_of(large, spare ? 1 : REFINEMENTS);
    g_autofree uint32_t *tables = g_new(uint32_t, 4 * (size_t)count);
    g_autofree int64_t *steps = g_new(int64_t, real->edges->len + 1);
    const int64_t allowed = MIN(*work, MOST_WORK);
    Fit fit = {small,
               large,
               pattern,
               real,
               spare,
               small_colours,
               large_colours,
               tables,
               tables + count,
               tables + 2 * (size_t)count,
               tables + 3 * (size_t)count,
               steps,
               allowed - 4 * (int64_t)large->edges->len};
    uint64_t difference = 0;
    for (uint32_t v = 0; v < count; v++) {
        difference += hash_mix(small_colours[v]) - hash_mix(large_colours[v]);
        fit.images[v] = fit.sources[v] = NO_INDEX;
    }
    for (guint e = 0; e < real->edges->len; e++)
        steps[e] = NO_STEP;
    choose_order(&fit);
    const bool fits = (spare || !difference) && extend(&fit, 0, (Slack){spare, spare, spare});
    memcpy(images, is_larger ? fit.sources : fit.images, count * sizeof *images);
    *work -= allowed - fit.work;
    return fits;
}

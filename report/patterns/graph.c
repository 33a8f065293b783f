#include "report/patterns/graph.h"

#include "report/run.h"

#include <math.h>
#include <stdlib.h>

static int by_ends(gconstpointer a, gconstpointer b) {
    const Edge *left = a, *right = b;
    return left->from != right->from ? COMPARE(left->from, right->from)
                                     : COMPARE(left->to, right->to);
}

static int by_vertex(const void *a, const void *b) {
    return COMPARE(((const Neighbour *)a)->vertex, ((const Neighbour *)b)->vertex);
}

static void merge_equal(GArray *list) {
    Edge *edges = (Edge *)list->data;
    guint count = 0;
    g_array_sort(list, by_ends);
    for (guint e = 0; e < list->len; e++) {
        if (!count || by_ends(&edges[count - 1], &edges[e]) != 0)
            edges[count++] = edges[e];
        Edge *kept = &edges[count - 1];
        kept->step = MIN(kept->step, edges[e].step);
        kept->sent = fmin(kept->sent, edges[e].sent);
        kept->received = fmin(kept->received, edges[e].received);
    }
    g_array_set_size(list, count);
}

/* Each edge is listed at both ends, and then a vertex's two entries for one neighbour become one.
 */
static void list_neighbours(Graph *graph) {
    g_autofree uint32_t *ends = g_new0(uint32_t, graph->count + 1);
    Neighbour *all = graph->neighbours;
    for (uint32_t v = 1; v < graph->count; v++)
        ends[v] = ends[v - 1] + graph->out_degrees[v - 1] + graph->in_degrees[v - 1];
    for (uint32_t e = 0; e < graph->edges->len; e++) {
        const Edge *edge = GRAPH_EDGE(graph, e);
        all[ends[edge->from]++] = (Neighbour){edge->to, e, NO_INDEX};
        all[ends[edge->to]++] = (Neighbour){edge->from, NO_INDEX, e};
    }
    for (uint32_t v = 0, at = 0, kept = 0; v < graph->count; graph->starts[++v] = kept) {
        qsort(all + at, ends[v] - at, sizeof *all, by_vertex);
        for (; at < ends[v]; at++) {
            if (kept == graph->starts[v] || all[kept - 1].vertex != all[at].vertex)
                all[kept++] = all[at];
            all[kept - 1].out = MIN(all[kept - 1].out, all[at].out);
            all[kept - 1].in = MIN(all[kept - 1].in, all[at].in);
        }
    }
}

Graph *graph_new(uint32_t count, GArray *edges) {
    Graph *graph = g_new(Graph, 1);
    merge_equal(edges);
    *graph = (Graph){count,
                     edges,
                     g_new0(Neighbour, 2 * (size_t)edges->len + 1),
                     g_new0(uint32_t, count + 1),
                     g_new0(uint32_t, count + 1),
                     g_new0(uint32_t, count + 1)};
    for (guint e = 0; e < edges->len; e++) {
        graph->out_degrees[GRAPH_EDGE(graph, e)->from]++;
        graph->in_degrees[GRAPH_EDGE(graph, e)->to]++;
    }
    list_neighbours(graph);
    return graph;
}

void graph_free(Graph *graph) {
    if (!graph)
        return;
    g_array_unref(graph->edges);
    g_free(graph->neighbours);
    g_free(graph->starts);
    g_free(graph->out_degrees);
    g_free(graph->in_degrees);
    g_free(graph);
}

const Neighbour *graph_neighbour(const Graph *graph, uint32_t vertex, uint32_t other) {
    return bsearch(&(Neighbour){.vertex = other}, graph->neighbours + graph->starts[vertex],
                   graph->starts[vertex + 1] - graph->starts[vertex], sizeof(Neighbour), by_vertex);
}

uint32_t graph_parts(const Graph *graph, uint32_t *parts) {
    g_autofree uint32_t *stack = g_new(uint32_t, graph->count + 1);
    uint32_t count = 0;
    memset(parts, 0xff, graph->count * sizeof *parts);
    for (uint32_t root = 0; root < graph->count; root++) {
        if (parts[root] != NO_INDEX)
            continue;
        parts[stack[0] = root] = count;
        for (uint32_t depth = 1; depth;) {
            const uint32_t vertex = stack[--depth];
            for (uint32_t n = graph->starts[vertex]; n < graph->starts[vertex + 1]; n++)
                if (parts[graph->neighbours[n].vertex] == NO_INDEX)
                    parts[stack[depth++] = graph->neighbours[n].vertex] = count;
        }
        count++;
    }
    return count;
}

/* Who sends to whom, in a trace or in a pattern, and whether two such graphs are the same but for
 * their numbering. */
#ifndef OSS_REPORT_PATTERNS_GRAPH_H
#define OSS_REPORT_PATTERNS_GRAPH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* All messages from one vertex to another. */
typedef struct {
    uint32_t from, to;
    int64_t step;          /* in a pattern; NO_STEP if it has none */
    double sent, received; /* in a trace: when the first was */
} Edge;

#define NO_STEP INT64_MIN
#define NO_INDEX UINT32_MAX

/* A vertex that another has an edge with. */
typedef struct {
    uint32_t vertex, out, in; /* the edges to it and from it, or NO_INDEX */
} Neighbour;

typedef struct {
    uint32_t count;        /* of vertices */
    GArray *edges;         /* sorted */
    Neighbour *neighbours; /* vertex by vertex, sorted */
    uint32_t *starts;      /* in those */
    uint32_t *out_degrees, *in_degrees;
} Graph;

/* Takes the edges, and makes one of those with the same ends. */
Graph *graph_new(uint32_t count, GArray *edges);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

#define GRAPH_EDGE(graph, index) (&g_array_index((graph)->edges, Edge, index))

/* NULL if they have no edge. */
const Neighbour *graph_neighbour(const Graph *graph, uint32_t vertex, uint32_t other);

/* Numbers the connected part of each vertex, from 0. Returns how many there are. */
uint32_t graph_parts(const Graph *graph, uint32_t *parts);

/* fit.c. Looks for a vertex of `real` for each of `pattern`, such that the graph with fewer edges
 * lies within the other, and the steps are in order. The graphs have equally many vertices. What it
 * does is taken off `work`, and it gives up when that is spent. */
bool graph_fit(const Graph *pattern, const Graph *real, uint32_t *images, int64_t *work);

static inline uint64_t hash_mix(uint64_t value) {
    value = (value + 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 31) * 0x94d049bb133111ebU;
    return value ^ value >> 29;
}

#endif

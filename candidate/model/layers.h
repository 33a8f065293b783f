/* Layer conditions: which reuse in a nest a cache of some size keeps, and what it must then load.
 *
 * A cache keeps the reuse between the iterations of a loop if it holds all that one of them
 * touches. Accesses that differ by a few steps of a loop are one stream in it, and edges are
 * ignored, as in Kerncraft. */
#ifndef OSS_CANDIDATE_LAYERS_H
#define OSS_CANDIDATE_LAYERS_H

#include "analysis/count/nest.h"

/* A loop of the nest. The figures are for one entry of the whole nest. */
typedef struct {
    const NestLoop *loop;
    unsigned parent; /* its index; the outermost, at 0, has none */
    unsigned end;    /* the loops inside it are those that follow, up to here */
    double entries, iterations;
} Stage;

typedef struct Layers Layers;

/* `line_bytes` is the unit that caches move. */
Layers *layers_new(const Counts *counts, double line_bytes);
void layers_free(Layers *layers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layers, layers_free)

/* Outer loops come before those inside them. */
const Stage *layers_stages(const Layers *layers, unsigned *count);

typedef struct {
    double capacity_bytes;
    double threads;      /* each with such a cache, that divide every sweep over the data */
    bool is_warm;        /* it still holds the last entry, if that fitted */
    bool allocates;      /* a line is loaded before it is written */
    double side_by_side; /* iterations of the outermost loop that run together and share loads */
    bool keeps_no_data;  /* so that nothing is written back, as from a TLB */
} LayerCache;

/* What one stage moves between a cache and the level behind it. */
typedef struct {
    double bytes;
    double strided_lines; /* of those, the loads that jump too far for a prefetcher */
} Flow;

typedef struct {
    const IrLoop *loop; /* NULL if blocking would not help */
    double iterations;
} Blocking;

/* Fills one Flow for each stage, and returns the sum of their bytes. `blocking` may be NULL. */
double layers_flows(Layers *layers, LayerCache cache, Flow *flows, Blocking *blocking);

/* The bytes in the lines that an access of `size_bytes` touches as some loops move it. */
typedef struct {
    double stride, trips;
} Motion;
double lines_touched(Motion *motions, unsigned count, double size_bytes, double line_bytes);

/* How far one iteration of a loop around it moves an access, in bytes. */
double access_stride(const NestAccess *access, const NestLoop *loop);

/* Whether the loop moves it by steps that depend on data. */
bool access_jumps(const NestAccess *access, const NestLoop *loop);

#endif

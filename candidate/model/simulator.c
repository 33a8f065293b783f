/* Runs a nest's addresses through model caches. Counting for a cache starts once it has been
 * filled, so that a part of a long nest stands for the whole. */
#include "candidate/model/simulator.h"

#include <math.h>
#include <string.h>

enum { MAX_SIMULATED_LOOPS = 12, PAGE_BYTES = 4096 };

/* A line is kept as twice its number plus two, with the low bit set if it is dirty. */
typedef struct {
    uint64_t *lines; /* in each set, the most recently used first */
    uint64_t sets;
    unsigned ways;
    double misses, evictions;
    double warm_transfers, warm_iterations; /* when it was first full twice over; 0 until then */
} Cache;

typedef struct {
    const Counts *counts;
    Cache caches[HOST_MAX_CACHES];
    unsigned cache_count;
    double line_bytes, budget, innermost_iterations;
    double iterations[NEST_MAX_DEPTH + 1];
    GPtrArray *arrays;
    bool has_failed;
} Simulation;

/* `is_eviction` is for a dirty line from the cache nearer the core, which needs no load. */
static void touch(Simulation *run, unsigned level, uint64_t line, bool is_write, bool is_eviction) {
    if (level == run->cache_count)
        return;
    Cache *cache = &run->caches[level];
    uint64_t *set = &cache->lines[line % cache->sets * cache->ways], tag = 2 * line + 2;
    unsigned way = 0;
    while (way + 1 < cache->ways && (set[way] & ~UINT64_C(1)) != tag)
        way++;
    uint64_t old = set[way];
    bool is_hit = (old & ~UINT64_C(1)) == tag;
    if (is_hit && is_eviction) {
        set[way] |= 1;
        return;
    }
    for (; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = (is_hit ? old : tag) | is_write;
    if (!is_hit && (old & 1)) {
        cache->evictions++;
        touch(run, level + 1, old / 2 - 1, true, true);
    }
    if (!is_hit && !is_eviction) {
        cache->misses++;
        touch(run, level + 1, line, false, false);
    }
}

static bool is_linear(const NestAccess *access) {
    return !access->indirect && !access->is_rough;
}

/* Arrays lie far apart, and start in different sets. */
static double array_base(Simulation *run, const Path *array) {
    guint index = 0;
    if (!g_ptr_array_find(run->arrays, array, &index)) {
        index = run->arrays->len;
        g_ptr_array_add(run->arrays, (gpointer)array);
    }
    return (index + 1) * (0x1p42 + 1013 * run->line_bytes);
}

static void run_accesses(Simulation *run, const NestLoop *loop, const double *starts,
                         double iteration) {
    for (guint i = 0; i < loop->accesses->len; i++) {
        const NestAccess *access = &g_array_index(loop->accesses, NestAccess, i);
        double address =
            starts[i] + (is_linear(access) ? iteration * access_stride(access, loop)
                                           : nest_address(run->counts, access, run->iterations));
        run->has_failed |= !(address >= 0 && address < 0x1p62);
        if (!run->has_failed && !access->is_local)
            touch(run, 0, (uint64_t)(address / run->line_bytes), access->access->is_write, false);
    }
    run->budget -= loop->accesses->len + 0.25;
}

static void note_warm_caches(Simulation *run) {
    for (Cache *cache = run->caches; cache < run->caches + run->cache_count; cache++)
        if (cache->warm_iterations == 0 &&
            cache->misses > 1.5 * (double)(cache->sets * cache->ways)) {
            cache->warm_iterations = run->innermost_iterations;
            cache->warm_transfers = cache->misses + cache->evictions;
        }
}

static void run_loop(Simulation *run, const NestLoop *loop) {
    g_autofree double *starts = g_new(double, loop->accesses->len + 1);
    for (guint i = 0; i < loop->accesses->len; i++) {
        const NestAccess *access = &g_array_index(loop->accesses, NestAccess, i);
        starts[i] = array_base(run, access->array) + (is_linear(access) ? access->offset_bytes : 0);
        for (unsigned depth = 1; is_linear(access) && depth < loop->depth; depth++)
            starts[i] += access->strides[depth] * run->iterations[depth];
    }
    double trips = nest_trips(run->counts, loop, run->iterations);
    for (int64_t i = 0; (double)i < trips && run->budget > 0 && !run->has_failed; i++) {
        run->iterations[loop->depth] = (double)i;
        run_accesses(run, loop, starts, (double)i);
        for (guint inner = 0; inner < loop->inner->len; inner++)
            if (loop->depth < NEST_MAX_DEPTH)
                run_loop(run, loop->inner->pdata[inner]);
        run->innermost_iterations += loop->inner->len == 0;
        if (loop->inner->len || i % 64 == 63)
            note_warm_caches(run);
    }
}

static double dirty_lines(const Cache *cache) {
    uint64_t count = 0;
    for (uint64_t i = 0; i < cache->sets * cache->ways; i++)
        count += cache->lines[i] & 1;
    return (double)count;
}

static double traffic_of(const Simulation *run, const Cache *cache) {
    double transfers = cache->misses + cache->evictions, iterations = run->innermost_iterations;
    if (run->has_failed || iterations == 0)
        return NAN;
    if (cache->warm_iterations > 0 && iterations >= 1.3 * cache->warm_iterations)
        return (transfers - cache->warm_transfers) * run->line_bytes /
               (iterations - cache->warm_iterations);
    return run->budget > 0 ? (transfers + dirty_lines(cache)) * run->line_bytes / iterations : NAN;
}

void simulator_run(const Host *host, const Counts *counts, const double *capacities, double budget,
                   double *bytes) {
    g_autoptr(GPtrArray) arrays = g_ptr_array_new();
    Simulation run = {
        .counts = counts, .line_bytes = host->line_bytes, .budget = budget, .arrays = arrays};
    /* A cache with more lines than there are accesses would only be filling up. */
    for (; run.cache_count < host->cache_count &&
           capacities[run.cache_count] / host->line_bytes < budget;
         run.cache_count++) {
        Cache *cache = &run.caches[run.cache_count];
        cache->ways = (unsigned)host->caches[run.cache_count].ways;
        cache->sets =
            (uint64_t)fmax(capacities[run.cache_count] / host->line_bytes / cache->ways, 1);
        cache->lines = g_new0(uint64_t, cache->sets * cache->ways);
    }
    if (nest_of(counts)->depth <= NEST_MAX_DEPTH)
        run_loop(&run, nest_of(counts));
    for (unsigned level = 0; level < host->cache_count; level++) {
        bytes[level] = level < run.cache_count ? traffic_of(&run, &run.caches[level]) : NAN;
        g_free(run.caches[level].lines);
    }
}

bool simulator_is_needed(const Host *host, const Counts *counts, const Layers *layers) {
    static const double first[NEST_MAX_DEPTH + 1];
    unsigned count = 0;
    const Stage *stages = layers_stages(layers, &count);
    bool is_needed = false;
    for (unsigned s = 0; s < count && count <= MAX_SIMULATED_LOOPS; s++) {
        const NestLoop *loop = stages[s].loop;
        for (guint i = 0; i < loop->accesses->len; i++) {
            const NestAccess *access = &g_array_index(loop->accesses, NestAccess, i);
            double stride = fabs(access_stride(access, loop));
            if (access->indirect && isnan(nest_address(counts, access, first)))
                return false;
            is_needed |= access->indirect || (loop->inner->len == 0 && s > 0 && stride > 0 &&
                                              fmod(stride, PAGE_BYTES / 4.0) == 0 &&
                                              loop->trips > host->caches[0].ways);
        }
    }
    return is_needed;
}

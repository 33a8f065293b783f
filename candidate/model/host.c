/* The host model: execution-cache-memory (ECM) and roofline times, loop by loop. */
#include "candidate/model/core.h"
#include "candidate/model/model.h"
#include "candidate/model/simulator.h"

#include <math.h>

/* In accesses. The first keeps the usual analysis quick, and so reaches the nearer caches only. */
#define AUTOMATIC_BUDGET 1e5
#define REQUESTED_BUDGET 1e8

/* Of each level of the tree along which a team is woken and joined. */
#define FORK_LEVEL_SECONDS 5e-7

typedef struct {
    const Host *host;
    const Counts *counts;
    Layers *layers;
    const Stage *stages;
    unsigned stage_count;
    double threads;
    Flow *flows[HOST_MAX_CACHES]; /* for each stage, out of each cache */
    double *page_walks;           /* for each stage */
} Model;

static const char *level_name(const Host *host, unsigned behind_cache) {
    static const char *const names[] = {"L2", "L3", "L4"};
    g_assert(behind_cache < host->cache_count && host->cache_count <= HOST_MAX_CACHES);
    return behind_cache + 1 == host->cache_count ? "memory" : names[behind_cache];
}

static double capacity_of(const Model *model, unsigned level) {
    const HostCache *cache = &model->host->caches[level];
    return cache->size_bytes / fmin(model->threads, cache->shared_by);
}

/* Scales each level's flows to what the simulator saw. */
static void simulate(Model *model, double budget, HostEstimate *estimate) {
    double capacities[HOST_MAX_CACHES], bytes[HOST_MAX_CACHES];
    for (unsigned level = 0; level < model->host->cache_count; level++)
        capacities[level] = capacity_of(model, level);
    simulator_run(model->host, model->counts, capacities, budget, bytes);
    for (unsigned level = 0; level < model->host->cache_count; level++) {
        Traffic *traffic = &estimate->traffic[level];
        if (isnan(bytes[level]) || traffic->bytes == 0)
            continue;
        double scale = bytes[level] * estimate->iterations / traffic->bytes;
        for (unsigned s = 0; s < model->stage_count; s++) {
            model->flows[level][s].bytes *= scale;
            model->flows[level][s].strided_lines *= scale;
        }
        traffic->bytes *= scale;
        estimate->is_simulated = true;
    }
}

static void find_traffic(Model *model, TrafficMethod method, HostEstimate *estimate) {
    const Host *host = model->host;
    LayerCache cache = {
        .threads = model->threads, .is_warm = nest_is_repeated(model->counts), .allocates = true};
    estimate->traffic_count = host->cache_count;
    for (unsigned level = 0; level < host->cache_count; level++) {
        Blocking blocking = {0};
        cache.capacity_bytes = capacity_of(model, level);
        estimate->traffic[level] =
            (Traffic){.level = level_name(host, level),
                      .bytes = layers_flows(model->layers, cache, model->flows[level], &blocking)};
        estimate->traffic[level].block_loop = blocking.loop;
        estimate->traffic[level].block_iterations = blocking.iterations;
    }
    if (method == TRAFFIC_SIMULATED)
        simulate(model, REQUESTED_BUDGET, estimate);
    else if (method == TRAFFIC_AUTOMATIC && model->counts->footprint.origin < ORIGIN_ASSUMED &&
             simulator_is_needed(host, model->counts, model->layers))
        simulate(model, AUTOMATIC_BUDGET, estimate);
    double cold_bytes = estimate->traffic[host->cache_count - 1].bytes;
    if (cold_bytes == 0) {
        g_autofree Flow *flows = g_new(Flow, model->stage_count);
        cache.is_warm = false;
        cold_bytes = layers_flows(model->layers, cache, flows, NULL);
    }
    estimate->intensity = cold_bytes > 0 ? model->counts->flops.value / cold_bytes : NAN;
}

/* The TLB is a cache whose lines are pages. Its sets fill unevenly, so it begins to miss before it
 * is full; in a triangular nest far sooner, since the longest entries are several times the mean.
 */
static void find_page_walks(Model *model) {
    static const double shares[2][3] = {{0.7, 0.85, 1}, {0.33, 0.5, 0.75}};
    const size_t share_count = G_N_ELEMENTS(shares[0]);
    bool is_uneven = false;
    const Host *host = model->host;
    double strided_lines = 0;
    for (unsigned s = 0; s < model->stage_count; s++) {
        const TraceLoop *loop = model->stages[s].loop->loop;
        strided_lines += model->flows[0][s].strided_lines;
        is_uneven |=
            model->flows[0][s].strided_lines > 0 && loop && loop->trips && loop->trips->scope;
    }
    if (strided_lines == 0)
        return;
    g_autoptr(Layers) pages = layers_new(model->counts, host->page_bytes);
    g_autofree Flow *flows = g_new(Flow, model->stage_count);
    LayerCache tlb = {.threads = model->threads,
                      .is_warm = nest_is_repeated(model->counts),
                      .allocates = true,
                      .keeps_no_data = true};
    for (size_t i = 0; i < share_count; i++) {
        tlb.capacity_bytes = shares[is_uneven][i] * host->tlb_entries * host->page_bytes;
        layers_flows(pages, tlb, flows, NULL);
        for (unsigned s = 0; s < model->stage_count; s++)
            model->page_walks[s] += flows[s].bytes / host->page_bytes / (double)share_count;
    }
}

/* The ECM term of a level. Memory's is at the bandwidth of all the cores, as the model defines it.
 */
static double transfer_cycles(const Host *host, unsigned level, double bytes) {
    return level + 1 < host->cache_count ? bytes / host->caches[level + 1].bytes_per_cycle
                                         : bytes * host->clock_hz / host->memory_bytes_per_second;
}

/* The least that one core needs, being limited in how many lines it can wait for at once. */
static double waiting_cycles(const Host *host, unsigned level, Flow flow) {
    if (level + 1 < host->cache_count)
        return flow.strided_lines * host->caches[level + 1].strided_line_cycles;
    return host->clock_hz * fmax(flow.bytes / host->core_memory_bytes_per_second,
                                 flow.strided_lines * host->strided_line_seconds);
}

/* Cycles on one core, by what bounds them: the core's throughput, its latency, then each level. */
typedef struct {
    double cycles[2 + HOST_MAX_CACHES];
    double roofline_cycles, walk_cycles;
} Bounds;

static void add_stage(const Model *model, unsigned s, Mca *mca, Bounds *bounds,
                      HostEstimate *estimate) {
    const Host *host = model->host;
    const Stage *stage = &model->stages[s];
    CoreCost core = core_cost(host, model->counts, stage->loop);
    double given_cycles = mca && stage->loop->inner->len == 0 ? mca_cycles(mca, stage->loop) : 0;
    if (given_cycles > 0)
        core = (CoreCost){.arithmetic = given_cycles, .loads = fmin(core.loads, given_cycles)};
    double loads = core.loads * stage->iterations, sum = loads, longest = loads, waiting = 0;
    double in_core = fmax(core.arithmetic, core.latency) * stage->iterations, heaviest = 0;
    unsigned bound = core.latency > core.arithmetic, farthest = 0;
    for (unsigned level = 0; level < host->cache_count; level++) {
        double cycles = transfer_cycles(host, level, model->flows[level][s].bytes);
        double wait = waiting_cycles(host, level, model->flows[level][s]);
        sum += cycles;
        longest = fmax(longest, cycles);
        waiting = fmax(waiting, wait);
        farthest = fmax(cycles, wait) > fmax(heaviest, loads) ? 2 + level : farthest;
        heaviest = fmax(heaviest, fmax(cycles, wait));
    }
    double data = fmax(sum + host->transfer_overlap * (longest - sum), waiting);
    bounds->cycles[data > in_core ? farthest : bound] += fmax(data, in_core);
    double walks = model->page_walks[s] * host->page_walk_seconds * host->clock_hz;
    bounds->walk_cycles += fmax(data + walks, in_core) - fmax(data, in_core);
    bounds->roofline_cycles +=
        fmax(fmax(core.arithmetic * stage->iterations, longest),
             waiting_cycles(host, host->cache_count - 1,
                            (Flow){model->flows[host->cache_count - 1][s].bytes, 0}));
    estimate->overlapping_cycles += in_core;
    estimate->load_cycles += loads;
}

double model_fork_seconds(double threads) {
    return threads > 1 ? FORK_LEVEL_SECONDS * (1 + log2(threads)) : 0;
}

static void find_times(const Model *model, Mca *mca, HostEstimate *estimate) {
    const Host *host = model->host;
    Bounds bounds = {0};
    for (unsigned s = 0; s < model->stage_count; s++)
        add_stage(model, s, mca, &bounds, estimate);
    double cycles = bounds.walk_cycles;
    unsigned worst = 0;
    for (unsigned i = 0; i < 2 + host->cache_count; i++) {
        cycles += bounds.cycles[i];
        worst = bounds.cycles[i] > bounds.cycles[worst] ? i : worst;
    }
    double saturated =
        estimate->traffic[host->cache_count - 1].bytes / host->memory_bytes_per_second;
    double shared = cycles / host->clock_hz / model->threads;
    estimate->seconds = fmax(shared, saturated);
    estimate->roofline_seconds =
        fmax(bounds.roofline_cycles / host->clock_hz / model->threads, saturated);
    estimate->bound = saturated > shared                          ? "memory"
                      : bounds.walk_cycles > bounds.cycles[worst] ? "TLB"
                      : worst == 0                                ? "compute"
                      : worst == 1                                ? "latency"
                                                                  : level_name(host, worst - 2);
    double cores = saturated > 0 ? ceil(cycles / host->clock_hz / saturated - 1e-9) : INFINITY;
    estimate->saturation_cores = cores <= host->cores ? (unsigned)cores : 0;
}

HostEstimate model_host(const Host *host, const Counts *counts, HostOptions options) {
    g_autoptr(Layers) layers = layers_new(counts, host->line_bytes);
    Model model = {.host = host,
                   .counts = counts,
                   .layers = layers,
                   .threads = fmax(fmin(options.threads, host->cores), 1)};
    model.stages = layers_stages(layers, &model.stage_count);
    g_autofree Flow *flows = g_new(Flow, (size_t)model.stage_count * HOST_MAX_CACHES);
    for (unsigned level = 0; level < HOST_MAX_CACHES; level++)
        model.flows[level] = flows + level * model.stage_count;
    HostEstimate estimate = {0};
    for (unsigned s = 0; s < model.stage_count; s++)
        estimate.iterations += model.stages[s].loop->inner->len ? 0 : model.stages[s].iterations;
    const double fork = model_fork_seconds(model.threads);
    if (options.collapsed && options.collapsed <= model.stage_count)
        model.threads = CLAMP(model.stages[options.collapsed - 1].iterations, 1, model.threads);
    find_traffic(&model, options.method, &estimate);
    g_autofree double *page_walks = model.page_walks = g_new0(double, model.stage_count);
    find_page_walks(&model);
    find_times(&model, options.mca, &estimate);
    estimate.bound = fork > estimate.seconds ? "threading" : estimate.bound;
    estimate.seconds += fork;
    double each = estimate.iterations > 0 ? 1 / estimate.iterations : 0;
    estimate.overlapping_cycles *= each;
    estimate.load_cycles *= each;
    for (unsigned level = 0; level < host->cache_count; level++) {
        Traffic *traffic = &estimate.traffic[level];
        traffic->bytes_per_iteration = traffic->bytes * each;
        traffic->cycles = transfer_cycles(host, level, traffic->bytes_per_iteration);
    }
    return estimate;
}

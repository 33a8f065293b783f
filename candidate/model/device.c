/* The device model: one kernel, with a thread for each iteration of its mapped loops.
 *
 * Memory, caches, arithmetic, latency and atomics work at the same time, so the slowest of them
 * sets the kernel's time. A reduction and the launch come on top. */
#include "candidate/model/core.h"
#include "candidate/model/instructions.h"
#include "candidate/model/layers.h"
#include "candidate/model/model.h"

#include <math.h>
#include <string.h>

enum {
    LOADS_IN_FLIGHT = 4,    /* iterations of a thread's loop that the compiler unrolls together */
    DEPENDENT_CYCLES = 4,   /* between two instructions of a thread that runs alone */
    SHUFFLES_PER_STEP = 2,  /* of a reduction's tree */
    LEAST_SHARED_TRIPS = 8, /* of a loop that the threads of a team share out */
    FORK_CYCLES = 1000,     /* for those threads to start on it, and to wait for each other */
    WARP_FORK_CYCLES = 100, /* the same where the team is one warp */
    DIRECTIVE_BLOCK_THREADS = 128, /* nvc's default */
    /* In instructions: a load with its address, a loop's test and step, and what a thread does to
       find its iteration. */
    ACCESS_LENGTH = 2,
    LOOP_LENGTH = 2,
    THREAD_LENGTH = 8,
    DIRECTIVE_THREAD_LENGTH = 16
};

/* Two levels of threads must be this much faster than one, since compilers differ more on them. */
static const double TEAMS_ADVANTAGE = 2;

/* Pages that move on demand get this share of the link's bandwidth. */
static const double MIGRATION_SHARE = 0.5;

typedef struct {
    const Device *device;
    const Counts *counts;
    const Verdict *verdict;
    Layers *layers;
    const Stage *stages; /* the first `mapped` of them are mapped to threads */
    unsigned stage_count, mapped;
    unsigned fastest; /* the mapped stage whose iterations go to neighbouring threads */
    double threads;
    unsigned *
        sharers; /* for each stage, the one at or around it that a team shares out, or 0; or NULL */
    double width; /* how many of a team's threads are at work, on average; otherwise 1 */
    double busy;  /* the share of the device's units that have a block */
} Kernel;

static unsigned count_clauses(const Verdict *verdict, const char *kind, const char *variable) {
    unsigned count = 0;
    for (guint i = 0; verdict && i < verdict->clauses->len; i++) {
        const Clause *clause = &g_array_index(verdict->clauses, Clause, i);
        count += strcmp(clause->kind, kind) == 0 &&
                 (!variable || strcmp(clause->variable, variable) == 0);
    }
    return count;
}

const IrLoop *loop_nested(const IrLoop *loop) {
    const IrNode *body = loop->node->kids[IR_LOOP_BODY];
    for (unsigned k = 0; body->kind == IR_BLOCK && k + 1 < body->kid_count; k++)
        if (!body->kids[k] || body->kids[k]->kind != IR_DECLARE ||
            !type_is_scalar(body->kids[k]->var->type))
            return NULL;
    if (body->kind == IR_BLOCK && body->kid_count)
        body = body->kids[body->kid_count - 1];
    return body && body->kind == IR_LOOP && loop->form == IR_FOR ? body->loop : NULL;
}

static bool can_collapse(const Kernel *kernel, unsigned s, VerdictOf verdict_of, void *data) {
    const TraceLoop *inner = kernel->stages[s].loop->loop,
                    *outer = kernel->stages[s - 1].loop->loop;
    if (!outer || inner->at.loop != outer || !inner->source || !outer->source || !inner->trips ||
        scope_varies_in(inner->trips->scope, kernel->counts->loop) ||
        loop_nested(outer->source) != inner->source || inner->source->form != IR_FOR)
        return false;
    const Verdict *verdict = verdict_of(inner->source, data);
    if (!verdict || verdict->kind > VERDICT_CONDITIONAL)
        return false;
    for (guint i = 0; i < verdict->clauses->len; i++) {
        const Clause *clause = &g_array_index(verdict->clauses, Clause, i);
        bool is_shared =
            strcmp(clause->kind, "reduction") == 0 || strcmp(clause->kind, "atomic") == 0;
        if (is_shared && !count_clauses(kernel->verdict, clause->kind, clause->variable))
            return false;
    }
    return true;
}

/* The cache lines that one warp's access touches, where `fastest` numbers neighbouring threads. An
 * index that is read from memory is taken to keep half of its neighbours together. */
static double warp_lines(const Kernel *kernel, const NestAccess *access, unsigned fastest) {
    const Device *device = kernel->device;
    Motion motions[DEVICE_MAX_MAPPED];
    unsigned count = 0;
    double lanes = device->warp_threads;
    if (kernel->sharers && !fastest)
        return lanes;
    for (unsigned i = 0; i <= (kernel->sharers ? 0 : kernel->mapped) && lanes > 1; i++) {
        unsigned s = i ? kernel->mapped - i : fastest;
        if (i && s == fastest)
            continue;
        const NestLoop *loop = kernel->stages[s].loop;
        double stride =
            access_jumps(access, loop) ? 2 * access->size_bytes : fabs(access_stride(access, loop));
        motions[count++] = (Motion){stride, fmin(fmax(loop->trips, 1), lanes)};
        lanes /= motions[count - 1].trips;
    }
    return lines_touched(motions, count, access->size_bytes, device->l1_bytes_per_cycle) /
           device->l1_bytes_per_cycle;
}

/* How often threads make an access. What a thread's own loop does not move stays in a register, and
 * so does its own array, unless data gives the subscript. */
static double executions(const Kernel *kernel, unsigned s, const NestAccess *access) {
    const Stage *stage = &kernel->stages[s];
    bool is_kept = s >= kernel->mapped && access_stride(access, stage->loop) == 0 &&
                   !access_jumps(access, stage->loop);
    return access->is_local && !access->indirect
               ? 0
               : access->share * (is_kept ? stage->entries : stage->iterations);
}

typedef struct {
    double cycles;         /* of all the first-level caches together */
    double strided_cycles; /* of those, what coalescing would save */
    double waits;          /* round trips to memory, one after another, of all threads */
} Requests;

static Requests count_requests(const Kernel *kernel, unsigned fastest) {
    const Device *device = kernel->device;
    Requests requests = {0};
    for (unsigned s = 0; s < kernel->stage_count; s++) {
        const NestLoop *loop = kernel->stages[s].loop;
        double loads = 0;
        for (guint i = 0; i < loop->accesses->len; i++) {
            const NestAccess *access = &g_array_index(loop->accesses, NestAccess, i);
            double count = executions(kernel, s, access),
                   lines =
                       warp_lines(kernel, access, kernel->sharers ? kernel->sharers[s] : fastest);
            double fewest =
                fmax(access->size_bytes * device->warp_threads / device->l1_bytes_per_cycle, 1);
            requests.cycles += count / device->warp_threads * lines;
            requests.strided_cycles += count / device->warp_threads * fmax(lines - fewest, 0);
            loads =
                access->access->is_write ? loads : fmax(loads, count * (access->indirect ? 2 : 1));
        }
        requests.waits +=
            s < kernel->mapped || loop->has_branches ? loads : loads / LOADS_IN_FLIGHT;
    }
    return requests;
}

/* What passes through a cache in which `threads` run at once. A block of a collapsed nest is a
 * tile, one warp wide. */
static double bytes_behind(const Kernel *kernel, double capacity, double threads, bool is_warm) {
    double rows = kernel->stages[0].loop->trips, width = fmax(kernel->threads / fmax(rows, 1), 1);
    double together = fmax(threads / width, BLOCK_THREADS / kernel->device->warp_threads);
    g_autofree Flow *flows = g_new(Flow, kernel->stage_count);
    LayerCache cache = {capacity, 1, is_warm, false, fmin(together, rows), false};
    return layers_flows(kernel->layers, cache, flows, NULL);
}

/* Atomics on one address take turns. Each also reads and writes the second-level cache. */
static double atomic_seconds(const Kernel *kernel) {
    const Counts *counts = kernel->counts;
    const Device *device = kernel->device;
    bool has_clauses = count_clauses(kernel->verdict, "atomic", NULL) > 0;
    double bytes = 0, turns = 0;
    unsigned end = counts->loop ? first_access_at(counts->trace, counts->loop->end_time) : 0;
    for (guint i = end ? first_access_at(counts->trace, counts->loop->at.time) : 0; i < end; i++) {
        const TraceAccess *access = &g_array_index(counts->trace->accesses, TraceAccess, i);
        if (!access->is_write || !access->path->type ||
            !(access->is_atomic ||
              (has_clauses && (access->update || access->constant) &&
               count_clauses(kernel->verdict, "atomic", path_bare_name(access->path)))))
            continue;
        double count = count_reached(counts, &access->at).value,
               size = (double)access->path->type->size_bytes, addresses = 1;
        const Path *array = count_array_of(counts, access->path);
        for (guint a = 0; array && a < counts->arrays->len; a++) {
            const ArrayCounts *own = &g_array_index(counts->arrays, ArrayCounts, a);
            if (own->path == array)
                addresses =
                    fmax(own->bytes_out.value, own->is_indirect ? own->allocated_bytes : 0) / size;
        }
        for (const Path *part = access->path; part->depth; part = part->parent)
            if (!scope_varies_in(part->scope, counts->loop) && part->type &&
                part->type->size_bytes > 0)
                addresses = fmin(addresses, (double)part->type->size_bytes / size);
        bytes += 2 * size * count;
        turns += count / fmax(addresses, 1);
    }
    return fmax(bytes / device->l2_bytes_per_second, turns / device->atomics_per_second);
}

/* Each block folds its values in a tree, and adds its result with one atomic. OpenMP has a thread
 * for each iteration even then, where the others let a thread take many. */
static double reduction_seconds(const Kernel *kernel) {
    const Device *device = kernel->device;
    double variables = count_clauses(kernel->verdict, "reduction", NULL);
    double cycles = variables * SHUFFLES_PER_STEP * log2(BLOCK_THREADS) * kernel->threads /
                    device->warp_threads;
    double tree = cycles / (device->units * kernel->busy * device->clock_hz);
    double blocks =
        device->reduces_by_atomics
            ? kernel->threads / DIRECTIVE_BLOCK_THREADS
            : fmin(kernel->threads, device->units * device->threads_per_unit * LOADS_IN_FLIGHT) /
                  BLOCK_THREADS;
    return variables ? device->reduction_seconds + tree + blocks / device->atomics_per_second : 0;
}

/* A directive finds the counters of collapsed loops by dividing. */
static Arithmetic find_arithmetic(const Kernel *kernel) {
    const bool has_directives = kernel->device->has_directives;
    Operations work = {.integer_divides =
                           has_directives ? kernel->threads * (kernel->mapped - 1) : 0};
    double others = kernel->threads * (has_directives ? DIRECTIVE_THREAD_LENGTH : THREAD_LENGTH);
    for (unsigned s = 0; s < kernel->stage_count; s++) {
        const Stage *stage = &kernel->stages[s];
        operations_add(&work, &stage->loop->operations,
                       s + 1 < kernel->mapped ? kernel->threads : stage->iterations);
        others += s < kernel->mapped ? 0 : stage->iterations * LOOP_LENGTH / LOADS_IN_FLIGHT;
        for (guint a = 0; a < stage->loop->accesses->len; a++)
            others += ACCESS_LENGTH *
                      executions(kernel, s, &g_array_index(stage->loop->accesses, NestAccess, a));
    }
    const TraceLoop *loop = kernel->counts->loop;
    return instructions_time(kernel->device, &work, others,
                             loop && loop->at.call->function->unit->has_fast_math);
}

static void consider(DeviceEstimate *estimate, double seconds, const char *bound) {
    if (seconds > estimate->seconds) {
        estimate->seconds = seconds;
        estimate->bound = bound;
    }
}

static void find_time(const Kernel *kernel, DeviceEstimate *estimate) {
    const Device *device = kernel->device;
    double resident = device->units * device->threads_per_unit,
           threads = fmax(kernel->threads * kernel->width, 1);
    double memory =
        bytes_behind(kernel, device->l2_bytes, resident, nest_is_repeated(kernel->counts));
    double second_level = bytes_behind(kernel, device->l1_bytes, BLOCK_THREADS, false);
    Requests requests = count_requests(kernel, kernel->fastest);
    estimate->strided_share = requests.strided_cycles / fmax(requests.cycles, 1);
    Arithmetic arithmetic = find_arithmetic(kernel);
    double cache = requests.cycles / (device->units * device->clock_hz) +
                   second_level / device->l2_bytes_per_second;
    bool is_strided = requests.strided_cycles > requests.cycles / 2,
         is_starved = kernel->busy < 0.5;
    double moved = kernel->counts->bytes_in.value + kernel->counts->bytes_out.value;
    consider(estimate, memory / device->memory_bytes_per_second,
             is_strided && memory > 2 * moved ? "strided" : "device-memory");
    consider(estimate, cache / kernel->busy,
             is_starved   ? "parallelism"
             : is_strided ? "strided"
                          : "cache");
    consider(estimate, arithmetic.seconds / kernel->busy,
             is_starved           ? "parallelism"
             : arithmetic.is_math ? "math"
                                  : "compute");
    double alone = requests.waits * device->memory_latency_seconds *
                       fmin(memory / fmax(second_level, 1) + 0.5, 1) +
                   arithmetic.instructions * DEPENDENT_CYCLES / device->clock_hz;
    consider(estimate, alone / fmin(threads, resident),
             threads < resident ? "parallelism" : "cache");
    double atomics = atomic_seconds(kernel);
    consider(estimate, atomics, "atomics");
    estimate->busy_seconds = fmax(fmax(memory / device->memory_bytes_per_second, cache),
                                  fmax(arithmetic.seconds, atomics));
    double body = estimate->seconds, reduction = reduction_seconds(kernel);
    consider(estimate, reduction, "reduction");
    consider(estimate, device->launch_seconds, "launch");
    estimate->seconds = body + reduction + device->launch_seconds;
    estimate->roofline_seconds =
        device->launch_seconds + fmax(moved / device->memory_bytes_per_second,
                                      kernel->counts->flops.value / arithmetic.peak_flops);
    for (unsigned s = 0; s + 1 < kernel->mapped && is_strided && !kernel->sharers; s++)
        if (count_requests(kernel, s).cycles < requests.cycles / 2)
            estimate->interchange = kernel->stages[s].loop->loop->source;
}

static bool can_be_threaded(const Kernel *kernel, unsigned s, VerdictOf verdict_of, void *data) {
    const NestLoop *nest = kernel->stages[s].loop;
    const TraceLoop *loop = nest->loop;
    const Verdict *verdict = loop->source && loop->at.call == kernel->counts->loop->at.call &&
                                     nest->trips >= LEAST_SHARED_TRIPS
                                 ? verdict_of(loop->source, data)
                                 : NULL;
    return verdict && verdict->kind <= VERDICT_CONDITIONAL && !verdict->blockers->len &&
           !count_clauses(verdict, "lastprivate", NULL) &&
           count_clauses(verdict, "atomic", NULL) <= count_clauses(kernel->verdict, "atomic", NULL);
}

/* Teams take the mapped loops, and their threads the outermost parallel loops inside. The rest of
 * an iteration runs on one thread, while the others wait. */
static DeviceEstimate estimate_teams(Kernel kernel, DeviceEstimate estimate, unsigned lanes,
                                     VerdictOf verdict_of, void *data) {
    const Device *device = kernel.device;
    g_autofree unsigned *sharers = g_new0(unsigned, kernel.stage_count);
    double work = 0, steps = 0, forks = 0;
    for (unsigned s = 0; s < kernel.stage_count; s++) {
        const Stage *stage = &kernel.stages[s];
        sharers[s] = s < kernel.mapped ? 0 : sharers[stage->parent];
        if (s >= kernel.mapped && !sharers[s] && estimate.threaded_count < DEVICE_MAX_THREADED &&
            can_be_threaded(&kernel, s, verdict_of, data)) {
            estimate.threaded[estimate.threaded_count++] = stage->loop->loop->source;
            sharers[s] = s;
            forks += stage->entries;
        }
        const double own = stage->iterations * (1 + stage->loop->accesses->len);
        work += own;
        steps += own / (sharers[s] ? fmin(kernel.stages[sharers[s]].loop->trips, lanes) : 1);
    }
    if (!estimate.threaded_count || !(steps > 0))
        return (DeviceEstimate){.seconds = INFINITY};
    const double teams = fmin(kernel.threads, device->units * device->threads_per_unit / lanes);
    kernel.sharers = sharers;
    kernel.width = work / steps * teams / kernel.threads;
    kernel.busy =
        fmin(kernel.threads / device->units, 1) * fmin(work / steps / device->warp_threads, 1);
    estimate.threads = kernel.threads * work / steps;
    find_time(&kernel, &estimate);
    estimate.seconds +=
        forks / teams * (lanes > WARP_THREADS ? FORK_CYCLES : WARP_FORK_CYCLES) / device->clock_hz;
    return estimate;
}

/* Maps up to `depth` loops to threads, and starts the estimate. */
static Kernel map_loops(const Device *device, const Counts *counts, Layers *layers,
                        VerdictOf verdict_of, void *data, unsigned depth, DeviceEstimate *blank) {
    const IrLoop *source = counts->loop ? counts->loop->source : NULL;
    Kernel kernel = {.device = device,
                     .counts = counts,
                     .layers = layers,
                     .mapped = 1,
                     .width = 1,
                     .verdict = source ? verdict_of(source, data) : NULL};
    kernel.stages = layers_stages(layers, &kernel.stage_count);
    while (kernel.mapped < MIN(kernel.stage_count, depth) &&
           can_collapse(&kernel, kernel.mapped, verdict_of, data))
        kernel.mapped++;
    kernel.fastest = kernel.mapped - 1;
    kernel.threads = kernel.stages[kernel.mapped - 1].iterations;
    double block = fmin(BLOCK_THREADS, device->threads_per_unit);
    kernel.busy = fmin(fmax(ceil(kernel.threads / block), 1) / device->units, 1);
    *blank = (DeviceEstimate){.launch_seconds = device->launch_seconds,
                              .launches = 1,
                              .bound = "launch",
                              .threads = kernel.threads,
                              .mapped_count = source ? kernel.mapped : 0};
    for (unsigned s = 0; s < blank->mapped_count; s++)
        blank->mapped[s] = kernel.stages[s].loop->loop->source;
    return kernel;
}

DeviceEstimate model_kernel_to_depth(const Device *device, const Counts *counts,
                                     VerdictOf verdict_of, void *data, unsigned depth) {
    g_autoptr(Layers) layers = layers_new(counts, device->sector_bytes);
    DeviceEstimate blank;
    const Kernel kernel = map_loops(device, counts, layers, verdict_of, data, depth, &blank);
    DeviceEstimate flat = blank;
    find_time(&kernel, &flat);
    blank.flat_seconds = flat.flat_seconds = flat.seconds;
    if (!blank.mapped_count || (kernel.busy == 1 && strcmp(flat.bound, "strided") != 0) ||
        !(kernel.threads >= 1))
        return flat;
    const DeviceEstimate teams = estimate_teams(kernel, blank, BLOCK_THREADS, verdict_of, data);
    return TEAMS_ADVANTAGE * teams.seconds < flat.seconds ? teams : flat;
}

DeviceEstimate model_kernel_in_form(const Device *device, const Counts *counts,
                                    VerdictOf verdict_of, void *data, unsigned depth,
                                    unsigned innermost, unsigned lanes) {
    g_autoptr(Layers) layers = layers_new(counts, device->sector_bytes);
    DeviceEstimate blank;
    Kernel kernel = map_loops(device, counts, layers, verdict_of, data, depth, &blank);
    DeviceEstimate flat = blank;
    kernel.fastest = MIN(innermost, kernel.fastest);
    find_time(&kernel, &flat);
    blank.flat_seconds = flat.flat_seconds = flat.seconds;
    return lanes && blank.mapped_count && kernel.threads >= 1
               ? estimate_teams(kernel, blank, lanes, verdict_of, data)
               : flat;
}

DeviceEstimate model_kernel(const Device *device, const Counts *counts, VerdictOf verdict_of,
                            void *data) {
    return model_kernel_to_depth(device, counts, verdict_of, data, DEVICE_MAX_MAPPED);
}

double model_transfer_seconds(const Device *device, double bytes, double copies) {
    return device->shares_host_memory ? 0
                                      : bytes / (device->link_bytes_per_second *
                                                 (device->is_unified ? MIGRATION_SHARE : 1)) +
                                            copies * device->link_latency_seconds;
}

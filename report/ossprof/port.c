/* A launch returns before its kernel has run, so a region's own time says little. What a region
 * costs is its time, less what it waited for any work, plus what any place waited for its work; and
 * no less than the time of its busiest stream. */
#include "report/ossprof/port.h"

#include "report/device/place.h"

#include <math.h>

/* A region, or else all regions of a function. */
typedef struct {
    const RunRegion *region;
    const char *function; /* interned, without parameters */
} Scope;

typedef struct {
    GPtrArray *matches;
    const GPtrArray *runs;
    const Run *first, *last;
    const Annotations *annotations;
    GPtrArray *callers;         /* for each work of the last run, the function that asked for it */
    GHashTable *launchers;      /* a set of the functions that launch kernels themselves */
    GHashTable *survivors;      /* from the first run's regions to the same ones in the last */
    GHashTable *around_kernels; /* a set of the last run's regions */
} Porter;

/* A Port, with room for the regions of a match that stands for a function. */
typedef struct {
    Port port;
    RunRegion regions[];
} Entry;

/* It has the same tokens and, where that leaves several, the same id. */
const AnnotationLoop *port_loop_of(const Annotations *annotations, const RunRegion *region) {
    const AnnotationLoop *found[2] = {NULL, NULL};
    unsigned counts[2] = {0, 0};
    g_autofree char *base = g_path_get_basename(region->path);
    for (guint i = 0; i < annotations->files->len; i++) {
        const AnnotationFile *file = annotations->files->pdata[i];
        g_autofree char *own = g_path_get_basename(file->path ? file->path : "");
        for (guint j = 0; strcmp(own, base) == 0 && j < file->loops->len; j++) {
            const AnnotationLoop *loop = file->loops->pdata[j];
            if (g_strcmp0(loop->fingerprint, region->fingerprint) != 0)
                continue;
            for (int by_id = 0; by_id <= (g_strcmp0(loop->id, region->id) == 0); by_id++) {
                counts[by_id]++;
                found[by_id] = loop;
            }
        }
    }
    return counts[0] == 1 ? found[0] : counts[1] == 1 ? found[1] : NULL;
}

static bool is_in_scope(const RunRegion *region, Scope scope) {
    return region && (scope.region ? region == scope.region
                                   : bare_function(region->function) == scope.function);
}

static bool is_under(const RunNode *node, Scope scope) {
    while (node && !is_in_scope(node->region, scope))
        node = node->parent;
    return node;
}

/* Of the scope's outermost nodes; NAN if it has none. `outermost` gets the region of the first. */
static double wall_seconds(const Run *run, Scope scope, const RunRegion **outermost) {
    double seconds = NAN;
    for (guint i = 0; i < run->nodes->len; i++) {
        const RunNode *node = run->nodes->pdata[i];
        if (!is_in_scope(node->region, scope) || is_under(node->parent, scope) ||
            !node->times.time_known)
            continue;
        seconds = fmax(seconds, 0) + node->times.wall_seconds;
        *outermost =
            *outermost && (*outermost)->line <= node->region->line ? *outermost : node->region;
    }
    return seconds;
}

static bool moves_data(const char *call) {
    return strstr(call, "emcpy") || strstr(call, "Prefetch") ||
           g_str_has_prefix(call, "omp target");
}

typedef struct {
    double kernel_seconds, all_seconds;
} Stream;

/* What the scope's work and calls add up to, for one of the threads or ranks that made them. */
typedef struct {
    double calls, waits; /* the host's time in its calls, and the part that was charged to work */
    double waited, copies_cost;
    Stream busiest;
} Costs;

static void add_to_stream(GHashTable *streams, const RunWork *work, double seconds,
                          Stream *busiest) {
    g_autofree char *key =
        g_strdup_printf("%p %u", (const void *)work->device, work->sums.key.stream);
    if (!g_hash_table_contains(streams, key))
        g_hash_table_insert(streams, g_strdup(key), g_new0(Stream, 1));
    Stream *stream = g_hash_table_lookup(streams, key);
    stream->all_seconds += seconds;
    stream->kernel_seconds += work->sums.key.work <= OSS_WORK_MEMSET ? seconds : 0;
    busiest->all_seconds = fmax(busiest->all_seconds, stream->all_seconds);
    busiest->kernel_seconds = fmax(busiest->kernel_seconds, stream->kernel_seconds);
}

static Costs sum_costs(const Porter *porter, Scope scope, Port *port) {
    const GPtrArray *works = porter->last->devices->works;
    g_autoptr(GHashTable) streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Costs costs = {0};
    for (guint i = 0; i < works->len; i++) {
        const RunWork *work = works->pdata[i];
        if (!is_under(work->site.node, scope) &&
            (scope.region || porter->callers->pdata[i] != scope.function))
            continue;
        oss_work kind = work->sums.key.work;
        double seconds = 1e-9 * (double)work->sums.ns / work->issuers;
        double waited = 1e-9 * (double)work->sums.charges.waited_ns / work->issuers;
        if (kind <= OSS_WORK_COPY) {
            *(kind == OSS_WORK_COPY ? &port->transfer_seconds : &port->kernel_seconds) += seconds;
            costs.waited += waited;
            costs.copies_cost += kind == OSS_WORK_COPY ? waited : 0;
            add_to_stream(streams, work, seconds, &costs.busiest);
        } else if (kind >= OSS_WORK_CALL) {
            costs.waits += waited;
            costs.calls += kind == OSS_WORK_CALL ? seconds : 0;
            costs.copies_cost +=
                kind == OSS_WORK_CALL && moves_data(work->name) ? seconds - waited : 0;
        }
    }
    return costs;
}

/* False if the scope launches no kernel. */
static bool measure(const Porter *porter, Scope scope, double wall, Port *port) {
    Costs costs = sum_costs(porter, scope, port);
    port->is_calls_only = isnan(wall);
    double paid = (isnan(wall) ? costs.calls : wall) - costs.waits + costs.waited;
    port->with_seconds = fmax(paid, costs.busiest.all_seconds);
    port->without_seconds = fmax(paid - costs.copies_cost, costs.busiest.kernel_seconds);
    return port->kernel_seconds > 0;
}

/* The loops that moved are the outermost with a projection that are now gone or hold a kernel, in
 * functions that launch kernels. With `needs_rank`, only those that osscand recommended are taken.
 */
static void project_under(const Porter *porter, const RunNode *node, Scope scope, bool needs_rank,
                          Port *port) {
    const RunRegion *region = node->region;
    const RunRegion *after = g_hash_table_lookup(porter->survivors, region);
    bool has_moved = region && (!after || g_hash_table_contains(porter->around_kernels, after)) &&
                     g_hash_table_contains(porter->launchers, bare_function(region->function)) &&
                     is_under(node, scope);
    const AnnotationLoop *loop = has_moved ? port_loop_of(porter->annotations, region) : NULL;
    if (!loop || !loop->projection || !(loop->projection->speedup > 0) ||
        (needs_rank && !loop->rank)) {
        for (guint i = 0; i < node->children->len; i++)
            project_under(porter, node->children->pdata[i], scope, needs_rank, port);
        return;
    }
    double seconds = node->times.wall_seconds;
    if (isnan(port->projected_without_seconds))
        port->projected_without_seconds = port->projected_with_seconds = port->host_seconds;
    port->projected_without_seconds -= seconds - seconds / loop->projection->speedup;
    port->projected_with_seconds -= seconds - seconds / loop->projection->speedup_alone;
}

static Entry *entry_new(const Porter *porter, Scope before, double host_seconds, guint regions) {
    Entry *entry = g_malloc0(sizeof *entry + regions * sizeof *entry->regions);
    Port *port = &entry->port;
    port->host_seconds = host_seconds;
    port->projected_with_seconds = port->projected_without_seconds = NAN;
    for (int needs_rank = 1; porter->annotations && needs_rank >= 0; needs_rank--)
        if (isnan(port->projected_without_seconds))
            project_under(porter, porter->first->root, before, needs_rank, port);
    return entry;
}

static void add_regions(const Porter *porter, GHashTable *ports) {
    for (guint i = 0; i < porter->matches->len; i++) {
        Match *match = porter->matches->pdata[i];
        const RunRegion *before = match->in_run[0], *after = match->in_run[porter->runs->len - 1];
        if (!before || !g_hash_table_contains(porter->around_kernels, after) ||
            !before->times.time_known)
            continue;
        g_autofree Entry *entry =
            entry_new(porter, (Scope){before, NULL}, before->times.wall_seconds, 0);
        if (measure(porter, (Scope){after, NULL}, after->times.wall_seconds, &entry->port))
            g_hash_table_insert(ports, match, g_steal_pointer(&entry));
    }
}

/* A function's time is that of its outermost regions. Where that is one, it may have a match. */
static void add_function(const Porter *porter, GHashTable *ports, const char *function) {
    const Scope scope = {NULL, function};
    const RunRegion *before = NULL, *after = NULL;
    double host_seconds = wall_seconds(porter->first, scope, &before);
    double wall = wall_seconds(porter->last, scope, &after);
    if (!before || (before->times.wall_seconds == host_seconds &&
                    g_hash_table_contains(porter->around_kernels,
                                          g_hash_table_lookup(porter->survivors, before))))
        return;
    g_autofree Entry *entry = entry_new(porter, scope, host_seconds, porter->runs->len);
    if (!measure(porter, scope, wall, &entry->port))
        return;
    Match *match = g_malloc0(sizeof *match + porter->runs->len * sizeof *match->in_run);
    for (guint run = 0; run < porter->runs->len; run++) {
        const RunRegion *own = NULL;
        double seconds = wall_seconds(porter->runs->pdata[run], scope, &own);
        entry->regions[run] =
            (RunRegion){"",
                        "function",
                        function,
                        before->path,
                        before->function,
                        "",
                        "",
                        before->line,
                        before->end_line,
                        .times = {.wall_seconds = seconds, .self_seconds = NAN, .time_known = own}};
        match->in_run[run] = &entry->regions[run];
    }
    match->latest = match->in_run[0];
    g_ptr_array_add(porter->matches, match);
    g_hash_table_insert(ports, match, g_steal_pointer(&entry));
}

/* Fills the callers and the launchers, and finds the regions and functions around each kernel. */
static void find_kernels(const Porter *porter, GPtrArray *functions) {
    g_autoptr(Places) places = places_new(porter->last);
    const GPtrArray *works = porter->last->devices->works;
    for (guint i = 0; i < works->len; i++) {
        const RunWork *work = works->pdata[i];
        const char *function = places_find(places, work->site, work->name).function;
        g_ptr_array_add(porter->callers, (gpointer)function);
        if (work->sums.key.work != OSS_WORK_KERNEL)
            continue;
        g_hash_table_add(porter->launchers, (gpointer)function);
        for (const RunNode *node = work->site.node; node; node = node->parent) {
            if (*function && !g_ptr_array_find(functions, function, NULL))
                g_ptr_array_add(functions, (gpointer)function);
            if (node->region && g_hash_table_add(porter->around_kernels, node->region))
                function = bare_function(node->region->function);
        }
    }
}

GHashTable *port_matches(GPtrArray *matches, const GPtrArray *runs,
                         const Annotations *annotations) {
    GHashTable *ports = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const Run *last = runs->pdata[runs->len - 1];
    if (!run_has_device_work(last))
        return ports;
    g_autoptr(GPtrArray) callers = g_ptr_array_new(), functions = g_ptr_array_new();
    g_autoptr(GHashTable) launchers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) survivors = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) around_work = g_hash_table_new(NULL, NULL);
    Porter porter = {matches, runs,      runs->pdata[0], last,       annotations,
                     callers, launchers, survivors,      around_work};
    find_kernels(&porter, functions);
    for (guint i = 0; i < matches->len; i++) {
        const Match *match = matches->pdata[i];
        if (match->in_run[0] && match->in_run[runs->len - 1])
            g_hash_table_insert(survivors, (gpointer)match->in_run[0],
                                (gpointer)match->in_run[runs->len - 1]);
    }
    add_regions(&porter, ports);
    for (guint i = 0; i < functions->len; i++)
        add_function(&porter, ports, functions->pdata[i]);
    return ports;
}

/* The flat, tree and per-thread views. */
#include "report/ossprof/view.h"

#include <math.h>
#include <oss/tracefile.h>
#include <string.h>

enum { MAX_INDENT = 40 };

static const struct {
    const char *key, *heading;
} metric_names[RUN_METRIC_COUNT] = {[RUN_METRIC_GFLOPS] = {"gflops", "GFLOP/s"},
                                    [RUN_METRIC_BANDWIDTH] = {"gbytes_per_second", "GB/s"},
                                    [RUN_METRIC_INTENSITY] = {"intensity", "flop/byte"},
                                    [RUN_METRIC_IPC] = {"ipc", "IPC"},
                                    [RUN_METRIC_WATTS] = {"watts", "watts"}};

/* A sheet being filled from one run. */
typedef struct {
    const Run *run;
    Sheet *sheet;
    bool has_metric[RUN_METRIC_COUNT];
} View;

static View view_of(const Run *run) {
    View view = {.run = run, .sheet = sheet_new()};
    double value = 0;
    for (RunMetric metric = 0; metric < RUN_METRIC_COUNT; metric++)
        for (guint i = 0; i < run->regions->len && !view.has_metric[metric]; i++)
            view.has_metric[metric] =
                run_metric(run, &((RunRegion *)run->regions->pdata[i])->times, metric, &value);
    return view;
}

/* The length of a function's name, without its parameters. */
static int name_length(const char *signature) {
    const char *end = strrchr(signature, ')');
    for (int depth = 0; end && end > signature; end--) {
        depth += (*end == ')') - (*end == '(');
        if (depth == 0)
            return (int)(end - signature);
    }
    return (int)strlen(signature);
}

char *region_label(const RunRegion *region) {
    if (!*region->function || strcmp(region->kind, "function") == 0 ||
        strcmp(region->kind, "user") == 0)
        return g_strdup(region->name);
    return g_strdup_printf("%.*s: %s", name_length(region->function), region->function,
                           region->name);
}

char *place_label(const char *path, unsigned line) {
    static char *here;
    if (!here) {
        g_autofree char *folder = g_get_current_dir();
        here = g_strconcat(folder, "/", NULL);
    }
    if (g_str_has_prefix(path, here))
        path += strlen(here);
    else if (g_path_is_absolute(path))
        path = strrchr(path, '/') + 1;
    return *path && line ? g_strdup_printf("%s:%u", path, line) : g_strdup(path);
}

char *region_trace_name(const RunRegion *region) {
    if (oss_kind_is_mpi(region->kind) || strcmp(region->kind, "user") == 0 ||
        strcmp(region->kind, "function") == 0)
        return g_strdup(region->name);
    g_autofree char *label = region_label(region), *file = g_path_get_basename(region->path);
    return g_strdup_printf("%s @%s:%u", label, file, region->line);
}

void view_add_identity(Sheet *sheet, const RunRegion *region) {
    sheet_text(sheet, "id", NULL, region->id);
    sheet_text(sheet, "kind", NULL, region->kind);
    sheet_text(sheet, "name", NULL, region->name);
    sheet_text(sheet, "file", NULL, region->path);
    sheet_number(sheet, "line", NULL, CELL_INTEGER, region->line);
}

void view_add_labels(Sheet *sheet, const RunRegion *region, unsigned depth) {
    g_autofree char *label = region_label(region);
    g_autofree char *indented =
        g_strdup_printf("%*s%s", 2 * (int)MIN(depth, MAX_INDENT), "", label);
    g_autofree char *place = place_label(region->path, region->line);
    sheet_label(sheet, "Region", indented);
    sheet_text(sheet, NULL, "Where", place);
    sheet_text(sheet, "function", NULL, region->function);
}

static double known(bool is_known, double value) {
    return is_known ? value : NAN;
}

/* The share of the busiest thread's time that an even spread of the work would save. */
static double imbalance_percent(const RunTimes *times) {
    double mean = (times->total_seconds - times->wait_seconds) / times->threads;
    return known(times->threads > 1 && times->max_busy_seconds > 0,
                 fmax(0, 100 * (1 - mean / times->max_busy_seconds)));
}

static void add_times(const View *view, const RunTimes *times, bool by_total) {
    Sheet *sheet = view->sheet;
    double all = view->run->root->times.total_seconds;
    double total = known(times->time_known, times->total_seconds);
    double self = known(times->time_known, times->self_seconds);
    double mean = total / (double)(times->visits - times->recursions);
    sheet_number(sheet, NULL, by_total ? "Total %" : "Self %", CELL_PERCENT,
                 100 * (by_total ? total : self) / all);
    sheet_number(sheet, "visits", NULL, CELL_INTEGER, (double)times->visits);
    sheet_number(sheet, "total_seconds", "Total", CELL_SECONDS, total);
    sheet_number(sheet, "self_seconds", "Self", CELL_SECONDS, self);
    sheet_number(sheet, "total_percent", NULL, CELL_PERCENT, 100 * total / all);
    sheet_number(sheet, "self_percent", NULL, CELL_PERCENT, 100 * self / all);
    sheet_number(sheet, NULL, "Visits", CELL_INTEGER, (double)times->visits);
    sheet_number(sheet, "min_seconds", "Min", CELL_SECONDS,
                 known(times->extremes_known, times->min_seconds));
    sheet_number(sheet, "mean_seconds", "Mean", CELL_SECONDS, mean);
    sheet_number(sheet, "max_seconds", "Max", CELL_SECONDS,
                 known(times->extremes_known, times->max_seconds));
    sheet_number(sheet, "wait_seconds", NULL, CELL_SECONDS,
                 known(times->time_known, times->wait_seconds));
    sheet_number(sheet, NULL, "Waiting", CELL_SECONDS,
                 known(times->wait_seconds > 0, times->wait_seconds));
}

static void add_spread(Sheet *sheet, const RunTimes *times) {
    bool timed = times->time_known;
    sheet_number(sheet, "threads", NULL, CELL_INTEGER, times->threads);
    sheet_number(sheet, NULL, "Threads", CELL_INTEGER, known(times->threads > 1, times->threads));
    sheet_number(sheet, "wall_seconds", NULL, CELL_SECONDS, known(timed, times->wall_seconds));
    sheet_number(sheet, "min_busy_seconds", NULL, CELL_SECONDS,
                 known(timed, times->min_busy_seconds));
    sheet_number(sheet, "mean_busy_seconds", NULL, CELL_SECONDS,
                 known(timed, (times->total_seconds - times->wait_seconds) / times->threads));
    sheet_number(sheet, "max_busy_seconds", NULL, CELL_SECONDS,
                 known(timed, times->max_busy_seconds));
    sheet_number(sheet, "imbalance_percent", "Imbalance", CELL_PERCENT, imbalance_percent(times));
}

static void add_counters(const View *view, const RunTimes *times) {
    double value = 0;
    for (RunMetric metric = 0; metric < RUN_METRIC_COUNT; metric++) {
        bool is_known = run_metric(view->run, times, metric, &value);
        if (view->has_metric[metric])
            sheet_counter(view->sheet, metric_names[metric].key, metric_names[metric].heading,
                          known(is_known, value));
    }
    for (guint i = 0; i < view->run->counters->len; i++) {
        const RunCounter *counter = &g_array_index(view->run->counters, RunCounter, i);
        g_autofree char *heading =
            g_strconcat(counter->name, counter->shared ? " (node)" : "", NULL);
        if (!run_counter(times, i, &value))
            value = counter->user ? 0 : NAN;
        sheet_counter(view->sheet, counter->name, heading, value);
    }
}

static void add_flags(Sheet *sheet, const RunTimes *times) {
    g_autofree char *flags = g_strconcat(times->untimed_visits ? "throttled " : "",
                                         times->unfinished ? "unfinished" : "", NULL);
    sheet_number(sheet, "untimed_visits", NULL, CELL_INTEGER, (double)times->untimed_visits);
    sheet_number(sheet, "unfinished_visits", NULL, CELL_INTEGER, (double)times->unfinished);
    sheet_text(sheet, "flags", "Flags", g_strchomp(flags));
}

static void add_ending(const View *view, const RunRegion *region, const RunTimes *times,
                       unsigned depth) {
    add_counters(view, times);
    view_add_labels(view->sheet, region, depth);
    add_flags(view->sheet, times);
}

static void add_flat_row(const View *view, const RunRegion *region) {
    sheet_begin_row(view->sheet);
    view_add_identity(view->sheet, region);
    add_times(view, &region->times, false);
    add_spread(view->sheet, &region->times);
    add_ending(view, region, &region->times, 0);
}

Sheet *view_flat(const Run *run) {
    View view = view_of(run);
    for (guint i = 0; i < run->regions->len; i++) {
        const RunRegion *region = run->regions->pdata[i];
        if (region->times.threads)
            add_flat_row(&view, region);
    }
    if (!view.sheet->rows) { /* a script still needs the CSV's heading */
        add_flat_row(&view, &(RunRegion){.kind = "", .name = "", .path = "", .function = ""});
        sheet_clear(view.sheet);
    }
    return view.sheet;
}

/* Every node but the root, each before its children and after its longer siblings' subtrees. */
static GPtrArray *nodes_in_order(const Run *run) {
    GPtrArray *nodes = g_ptr_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, run->root);
    while (stack->len) {
        RunNode *node = g_ptr_array_steal_index(stack, stack->len - 1);
        if (node->region)
            g_ptr_array_add(nodes, node);
        for (guint i = node->children->len; i > 0; i--)
            g_ptr_array_add(stack, node->children->pdata[i - 1]);
    }
    return nodes;
}

Sheet *view_tree(const Run *run) {
    View view = view_of(run);
    g_autoptr(GPtrArray) nodes = nodes_in_order(run);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(guint)); /* the ancestors' indices */
    for (guint i = 0; i < nodes->len; i++) {
        const RunNode *node = nodes->pdata[i];
        while (open->len && nodes->pdata[g_array_index(open, guint, open->len - 1)] != node->parent)
            g_array_set_size(open, open->len - 1);
        sheet_begin_row(view.sheet);
        sheet_number(view.sheet, "node", NULL, CELL_INTEGER, i + 1);
        sheet_number(view.sheet, "parent", NULL, CELL_INTEGER,
                     open->len ? g_array_index(open, guint, open->len - 1) + 1 : 0);
        sheet_number(view.sheet, "depth", NULL, CELL_INTEGER, open->len);
        view_add_identity(view.sheet, node->region);
        add_times(&view, &node->times, true);
        add_spread(view.sheet, &node->times);
        add_ending(&view, node->region, &node->times, open->len);
        g_array_append_val(open, i);
    }
    return view.sheet;
}

static void add_thread(const View *view, const RunThread *thread) {
    Sheet *sheet = view->sheet;
    g_autofree char *label = view->run->processes > 1
                                 ? g_strdup_printf("%u.%u", thread->process, thread->thread)
                                 : g_strdup_printf("%u", thread->thread);
    sheet_text(sheet, NULL, "Thread", label);
    sheet_number(sheet, "process", NULL, CELL_INTEGER, thread->process);
    sheet_number(sheet, "thread", NULL, CELL_INTEGER, thread->thread);
    sheet_text(sheet, "host", NULL, thread->host);
    sheet_number(sheet, "pid", NULL, CELL_INTEGER, thread->pid);
    sheet_number(sheet, "rank", NULL, CELL_INTEGER, known(thread->rank >= 0, thread->rank));
}

Sheet *view_threads(const Run *run) {
    View view = view_of(run);
    for (guint i = 0; i < run->regions->len; i++) {
        const RunRegion *region = run->regions->pdata[i];
        for (guint j = 0; region->shares && j < region->shares->len; j++) {
            const RunShare *share = &g_array_index(region->shares, RunShare, j);
            sheet_begin_row(view.sheet);
            add_thread(&view, share->thread);
            view_add_identity(view.sheet, region);
            add_times(&view, &share->times, false);
            add_ending(&view, region, &share->times, 0);
        }
    }
    return view.sheet;
}

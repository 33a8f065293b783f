/* Folded stacks: a line for each call path, with its frames between semicolons and its weight.
 *
 * A sampled run is weighed by its samples alone, with the sampled function as the last frame. */
#include "report/ossprof/export.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/view.h"
#include "report/symbols.h"
#include "report/words.h"

#include <math.h>

static void append_frame(GString *stack, const char *frame) {
    g_autofree char *visible = words_visible(frame, false);
    g_string_append_printf(stack, "%s%s", stack->len ? ";" : "", g_strdelimit(visible, ";", ':'));
}

static char *stack_of(const RunNode *node, const char *function) {
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    for (; node->region; node = node->parent)
        g_ptr_array_add(regions, node->region);
    GString *stack = g_string_new(NULL);
    for (guint i = regions->len; i > 0; i--) {
        const RunRegion *region = regions->pdata[i - 1];
        g_autofree char *label = region_label(region);
        g_autofree char *place = place_label(region->path, region->line);
        bool needs_place = strcmp(label, region->name) != 0;
        g_autofree char *frame = needs_place ? g_strdup_printf("%s (%s)", label, place) : NULL;
        append_frame(stack, frame ? frame : label);
    }
    if (function)
        append_frame(stack, function);
    return g_string_free(stack, false);
}

static void add_weight(GTree *weights, char *stack, double weight) {
    const double *old = g_tree_lookup(weights, stack);
    weight += old ? *old : 0;
    g_tree_insert(weights, stack, g_memdup2(&weight, sizeof weight));
}

static gboolean print_line(gpointer stack, gpointer weight, gpointer out) {
    g_string_append_printf(out, "%s %.0f\n", (const char *)stack, fmax(1, *(double *)weight));
    return false;
}

static int compare_stacks(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
    return strcmp(a, b);
}

int export_folded(const Run *run, const char *path) {
    g_autoptr(GTree) weights = g_tree_new_full(compare_stacks, NULL, g_free, g_free);
    g_autoptr(Symbols) symbols = symbols_open();
    double unit = (double)run->sample_period / (strcmp(run->sample_event, "cpu-time") ? 1 : 1e3);
    for (guint i = 0; i < run->samples->len; i++) {
        const RunSample *sample = run->samples->pdata[i];
        add_weight(weights, stack_of(sample->node, symbols_find(symbols, sample).function),
                   (double)sample->count * unit);
    }
    for (guint i = 1; !run->samples->len && i < run->nodes->len; i++) {
        const RunNode *node = run->nodes->pdata[i];
        if (node->times.self_seconds > 0)
            add_weight(weights, stack_of(node, NULL), 1e6 * node->times.self_seconds);
    }
    g_autoptr(GString) out = g_string_new(NULL);
    g_tree_foreach(weights, print_line, out);
    return write_output(path, out);
}

/* The views of samples: by function and by source line, each within the region that was open. */
#include "report/ossprof/view.h"
#include "report/symbols.h"

#include <math.h>

typedef struct {
    const RunRegion *region; /* NULL outside any */
    const char *object;
    Symbol symbol; /* for a whole function, with its busiest line */
    uint64_t count, busiest_count;
} Spot;

static guint spot_hash(gconstpointer key) {
    const Spot *spot = key;
    return g_direct_hash(spot->region) * 31 + g_direct_hash(spot->symbol.function);
}

static guint line_hash(gconstpointer key) {
    return spot_hash(key) * 31 + ((const Spot *)key)->symbol.line;
}

static gboolean same_function(gconstpointer a, gconstpointer b) {
    const Spot *left = a, *right = b;
    return left->region == right->region && left->object == right->object &&
           left->symbol.function == right->symbol.function;
}

static gboolean same_line(gconstpointer a, gconstpointer b) {
    const Symbol *left = &((const Spot *)a)->symbol, *right = &((const Spot *)b)->symbol;
    return same_function(a, b) && left->source == right->source && left->line == right->line;
}

static int by_count(gconstpointer a, gconstpointer b) {
    const Spot *left = *(Spot *const *)a, *right = *(Spot *const *)b;
    return (left->count < right->count) - (left->count > right->count);
}

static void gather(GHashTable *table, GPtrArray *spots, const Spot *part) {
    Spot *spot = g_hash_table_lookup(table, part);
    if (!spot) {
        spot = g_new(Spot, 1);
        *spot = (Spot){part->region, part->object, part->symbol, 0, 0};
        g_hash_table_add(table, spot);
        g_ptr_array_add(spots, spot);
    }
    spot->count += part->count;
    if (part->symbol.line && part->count > spot->busiest_count) {
        spot->busiest_count = part->count;
        spot->symbol = part->symbol;
    }
}

static GPtrArray *spots_by_line(const Run *run) {
    g_autoptr(Symbols) symbols = symbols_open();
    g_autoptr(GHashTable) table = g_hash_table_new(line_hash, same_line);
    GPtrArray *spots = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < run->samples->len; i++) {
        const RunSample *sample = run->samples->pdata[i];
        gather(table, spots,
               &(Spot){sample->node->region, sample->file, symbols_find(symbols, sample),
                       sample->count, 0});
    }
    return spots;
}

static void add_row(Sheet *sheet, const Run *run, const Spot *spot, double all,
                    const char *place_heading) {
    double events = (double)spot->count * (double)run->sample_period;
    g_autofree char *place = place_label(spot->symbol.source, spot->symbol.line);
    g_autofree char *region = spot->region ? region_label(spot->region) : NULL;
    sheet_begin_row(sheet);
    sheet_number(sheet, "percent", "Share", CELL_PERCENT, 100 * (double)spot->count / all);
    if (strcmp(run->sample_event, "cpu-time") == 0)
        sheet_number(sheet, "seconds", "CPU time", CELL_SECONDS, 1e-9 * events);
    else
        sheet_number(sheet, "events", run->sample_event, CELL_COUNT, events);
    sheet_number(sheet, "samples", "Samples", CELL_INTEGER, (double)spot->count);
    sheet_label(sheet, "Function", spot->symbol.function);
    sheet_text(sheet, NULL, place_heading, place);
    sheet_label(sheet, "In region", region);
    sheet_text(sheet, "function", NULL, spot->symbol.function);
    sheet_text(sheet, "file", NULL, spot->symbol.source);
    sheet_number(sheet, "line", NULL, CELL_INTEGER,
                 spot->symbol.line ? (double)spot->symbol.line : NAN);
    sheet_text(sheet, "object", NULL, spot->object);
    sheet_text(sheet, "region_id", NULL, spot->region ? spot->region->id : NULL);
    sheet_text(sheet, "region", NULL, region);
}

static Sheet *sheet_of(const Run *run, GPtrArray *spots, const char *place_heading) {
    g_ptr_array_sort(spots, by_count);
    double all = 0;
    for (guint i = 0; i < spots->len; i++)
        all += (double)((Spot *)spots->pdata[i])->count;
    Sheet *sheet = sheet_new();
    for (guint i = 0; i < spots->len; i++)
        add_row(sheet, run, spots->pdata[i], all, place_heading);
    return sheet;
}

Sheet *view_lines(const Run *run) {
    g_autoptr(GPtrArray) lines = spots_by_line(run);
    return sheet_of(run, lines, "Line");
}

Sheet *view_functions(const Run *run) {
    g_autoptr(GPtrArray) lines = spots_by_line(run);
    g_autoptr(GHashTable) table = g_hash_table_new(spot_hash, same_function);
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < lines->len; i++)
        gather(table, functions, lines->pdata[i]);
    return sheet_of(run, functions, "Busiest line");
}

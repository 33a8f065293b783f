/* Fills the sheets of the MPI views. Each has its columns even if it has no rows. */
#include "report/ossprof/view_mpi.h"

#include "report/job.h"
#include "report/ossprof/view.h"
#include "report/table.h"
#include "report/words.h"

#include <math.h>

typedef struct {
    const RunRegion *region;
    RunSpread spread;
} SpreadRow;

static const RunRegion no_region = {.kind = "", .name = "", .path = "", .function = ""};

/* People see an amount only where there is one. */
static void add_traffic(Sheet *sheet, const Run *run, const RunTimes *times, bool is_shown) {
    static const char *const columns[][2] = {{OSS_MESSAGES_SENT, "Sends"},
                                             {OSS_BYTES_SENT, "Sent"},
                                             {OSS_MESSAGES_RECEIVED, "Receives"},
                                             {OSS_BYTES_RECEIVED, "Received"}};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        double amount = run_mpi_count(run, times, columns[i][0]);
        sheet_number(sheet, columns[i][0], NULL, CELL_INTEGER, amount);
        sheet_number(sheet, NULL, columns[i][1], i % 2 ? CELL_BYTES : CELL_INTEGER,
                     is_shown && amount > 0 ? amount : NAN);
    }
}

static void add_spread_row(Sheet *sheet, const Run *run, const SpreadRow *row) {
    const RunRegion *region = row->region;
    const RunSpread *spread = &row->spread;
    bool is_call = oss_kind_is_mpi(region->kind);
    double lost = fmax(0, spread->max_seconds - spread->mean_seconds);
    sheet_begin_row(sheet);
    view_add_identity(sheet, region);
    sheet_number(sheet, "ranks", NULL, CELL_INTEGER, region->ranks ? region->ranks->entered : 0);
    sheet_number(sheet, "visits", NULL, CELL_INTEGER, (double)region->times.visits);
    sheet_number(sheet, NULL, "Calls", CELL_INTEGER, is_call ? (double)region->times.visits : NAN);
    sheet_number(sheet, "min_seconds", "Min", CELL_SECONDS, spread->min_seconds);
    sheet_number(sheet, "mean_seconds", "Mean", CELL_SECONDS, spread->mean_seconds);
    sheet_number(sheet, "max_seconds", "Max", CELL_SECONDS, spread->max_seconds);
    sheet_number(sheet, "imbalance_seconds", NULL, CELL_SECONDS, lost);
    sheet_number(sheet, "imbalance_percent", NULL, CELL_PERCENT, 100 * lost / spread->max_seconds);
    sheet_number(sheet, NULL, "Imbalance", CELL_PERCENT,
                 is_call ? NAN : 100 * lost / spread->max_seconds);
    sheet_number(sheet, "slowest_rank", "On rank", CELL_INTEGER, spread->slowest->rank);
    sheet_number(sheet, "mpi_seconds", NULL, CELL_SECONDS, region->times.mpi_seconds);
    add_traffic(sheet, run, &region->times, is_call);
    view_add_labels(sheet, region, 0);
}

static double weight_of(const SpreadRow *row) {
    return oss_kind_is_mpi(row->region->kind) ? row->spread.mean_seconds
                                              : row->spread.max_seconds - row->spread.mean_seconds;
}

static int by_sort_and_weight(gconstpointer a, gconstpointer b) {
    const SpreadRow *left = a, *right = b;
    int order = oss_kind_is_mpi(left->region->kind) - oss_kind_is_mpi(right->region->kind);
    return order ? order : COMPARE(weight_of(right), weight_of(left));
}

Sheet *view_spreads(const Run *run, unsigned sorts) {
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(SpreadRow));
    for (guint i = 0; i < run->regions->len; i++) {
        const RunRegion *region = run->regions->pdata[i];
        if (region->ranks && region->times.time_known &&
            sorts & (oss_kind_is_mpi(region->kind) ? SPREADS_OF_CALLS : SPREADS_OF_CODE))
            g_array_append_val(rows, ((SpreadRow){region, run_spread(run->job, region)}));
    }
    g_array_sort(rows, by_sort_and_weight);
    Sheet *sheet = sheet_new();
    for (guint i = 0; i < rows->len; i++)
        add_spread_row(sheet, run, &g_array_index(rows, SpreadRow, i));
    if (!rows->len) {
        add_spread_row(sheet, run, &(SpreadRow){&no_region, run_spread(run->job, NULL)});
        sheet_clear(sheet);
    }
    return sheet;
}

static int by_falling_work(gconstpointer a, gconstpointer b) {
    return COMPARE(run_rank_seconds(NULL, *(RunRank *const *)b),
                   run_rank_seconds(NULL, *(RunRank *const *)a));
}

Sheet *view_ranks(const Run *run, bool slowest_first) {
    g_autoptr(GPtrArray) ranks = g_ptr_array_new();
    g_ptr_array_extend(ranks, run->job->ranks, NULL, NULL);
    if (slowest_first)
        g_ptr_array_sort(ranks, by_falling_work);
    Sheet *sheet = sheet_new();
    for (guint i = 0; i < ranks->len; i++) {
        const RunRank *rank = ranks->pdata[i];
        sheet_begin_row(sheet);
        sheet_number(sheet, "rank", "Rank", CELL_INTEGER, rank->rank);
        sheet_number(sheet, "seconds", "Time", CELL_SECONDS, rank->seconds);
        sheet_number(sheet, "compute_seconds", "Outside MPI", CELL_SECONDS,
                     run_rank_seconds(NULL, rank));
        sheet_number(sheet, "mpi_seconds", "In MPI", CELL_SECONDS, rank->mpi_seconds);
        add_traffic(sheet, run, &rank->times, true);
        sheet_text(sheet, "host", "Host", rank->host);
        sheet_text(sheet, "flags", "Flags", rank->has_exited ? "" : "unfinished");
    }
    return sheet;
}

static uint64_t link_bytes(const RunLink *link) {
    return link->message_bytes + link->access_bytes;
}

static int by_falling_bytes(gconstpointer a, gconstpointer b) {
    return COMPARE(link_bytes(b), link_bytes(a));
}

static void add_link_row(Sheet *sheet, const RunLink *link) {
    sheet_begin_row(sheet);
    sheet_number(sheet, "from", "From", CELL_INTEGER, link->from);
    sheet_number(sheet, "to", "To", CELL_INTEGER, link->to);
    sheet_number(sheet, "messages", "Messages", CELL_INTEGER, (double)link->messages);
    sheet_number(sheet, "bytes", "Bytes", CELL_BYTES, (double)link->message_bytes);
    sheet_number(sheet, "one_sided_accesses", "One-sided", CELL_INTEGER, (double)link->accesses);
    sheet_number(sheet, "one_sided_bytes", "Bytes", CELL_BYTES, (double)link->access_bytes);
}

Sheet *view_links(const Run *run, bool busiest_first) {
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(RunLink));
    g_array_append_vals(links, run->job->links->data, run->job->links->len);
    if (busiest_first)
        g_array_sort(links, by_falling_bytes);
    Sheet *sheet = sheet_new();
    for (guint i = 0; i < links->len; i++)
        add_link_row(sheet, &g_array_index(links, RunLink, i));
    if (!links->len) {
        add_link_row(sheet, &(RunLink){0});
        sheet_clear(sheet);
    }
    return sheet;
}

void view_matrix_text(const Run *run, GString *out) {
    const GArray *links = run->job->links;
    int count = (int)run_rank_count(run->job);
    g_autofree char *layout = g_strnfill((gsize)count + 1, 'r');
    g_autoptr(Table) table = table_new(layout);
    guint next = 0;
    for (int from = -1; from < count; from++) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(cells, from < 0 ? g_strdup("From") : g_strdup_printf("%d", from));
        for (int to = 0; to < count; to++) {
            const RunLink *link = next < links->len ? &g_array_index(links, RunLink, next) : NULL;
            bool has_link = link && link->from == from && link->to == to;
            next += has_link;
            g_ptr_array_add(
                cells, from < 0
                           ? g_strdup_printf("to %d", to)
                           : g_strdup(has_link ? words_bytes((double)link_bytes(link)).text : "."));
        }
        table_row(table, (const char *const *)cells->pdata, NULL);
    }
    g_string_append_c(out, '\n');
    table_print(table, out, sheet_width(), false);
}

static void add_wait_row(Sheet *sheet, const WaitState *wait) {
    const RunRegion *cause = wait->cause_call ? wait->cause_call : &no_region;
    g_autofree char *place = place_label(cause->path, cause->line);
    g_autofree char *whom =
        g_strdup_printf("rank %d%s%s%s%s", wait->cause_rank, *cause->name ? " in " : "",
                        cause->name, *place ? " at " : "", place);
    sheet_begin_row(sheet);
    sheet_text(sheet, "wait", "Kind", wait_kind_name(wait->kind));
    sheet_number(sheet, "rank", "Rank", CELL_INTEGER, wait->rank);
    sheet_number(sheet, "seconds", "Waited", CELL_SECONDS, wait->seconds);
    sheet_number(sheet, "count", "Times", CELL_INTEGER, (double)wait->count);
    sheet_number(sheet, "max_seconds", NULL, CELL_SECONDS, wait->max_seconds);
    view_add_identity(sheet, wait->call);
    view_add_labels(sheet, wait->call, 0);
    sheet_label(sheet, "Mostly for", whom);
    sheet_number(sheet, "cause_rank", NULL, CELL_INTEGER, wait->cause_rank);
    sheet_text(sheet, "cause_name", NULL, cause->name);
    sheet_text(sheet, "cause_file", NULL, cause->path);
    sheet_number(sheet, "cause_line", NULL, CELL_INTEGER, cause->line);
    sheet_number(sheet, "cause_seconds", NULL, CELL_SECONDS, wait->cause_seconds);
}

Sheet *view_waits(const Timeline *timeline) {
    Sheet *sheet = sheet_new();
    for (guint i = 0; i < timeline->waits->len; i++)
        add_wait_row(sheet, &g_array_index(timeline->waits, WaitState, i));
    if (!timeline->waits->len) {
        add_wait_row(sheet, &(WaitState){.call = &no_region});
        sheet_clear(sheet);
    }
    return sheet;
}

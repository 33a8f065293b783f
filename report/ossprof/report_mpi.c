/* ossprof report for the views of ranks. `mpi` has the first rows of all the others. */
#include "report/annotations/mpi.h"
#include "report/annotations/profile.h"
#include "report/job.h"
#include "report/ossprof/mpi_check.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/view.h"
#include "report/ossprof/view_mpi.h"
#include "report/words.h"

#include <jansson.h>

enum { MPI_ALL, MPI_RANKS, MPI_MATRIX, MPI_WAITS, MPI_PATTERNS }; /* as MPI_VIEW_NAMES */

enum { USUAL_ROWS = 12, WIDEST_MATRIX = 12, TEXT_WIDTH = 100 };

typedef struct {
    const Run *run;
    const Timeline *timeline; /* NULL unless the run is traced, and the view needs it */
    const Matches *matches;   /* the same */
    int view;
} Report;

static Sheet *sheet_of(const Report *report) {
    switch (report->view) {
    case MPI_RANKS:
        return view_ranks(report->run, false);
    case MPI_MATRIX:
        return view_links(report->run, false);
    case MPI_WAITS:
        return view_waits(report->timeline);
    case MPI_PATTERNS:
        return view_patterns(report->matches);
    default:
        return view_spreads(report->run, SPREADS_OF_CODE | SPREADS_OF_CALLS);
    }
}

/* Takes the sheet. */
static void add_table(GString *out, const char *heading, Sheet *sheet, unsigned rows) {
    if (sheet->rows) {
        g_string_append_printf(out, "\n%s", heading);
        sheet_to_text(sheet, out, rows);
    }
    sheet_free(sheet);
}

static void add_overview(const Report *report, unsigned rows, GString *out) {
    const Run *run = report->run;
    add_table(out, "Ranks, slowest first", view_ranks(run, true), rows);
    add_table(out, "Imbalance across ranks, without the time in MPI",
              view_spreads(run, SPREADS_OF_CODE), rows);
    add_table(out, "MPI calls: time on one rank, and traffic of all",
              view_spreads(run, SPREADS_OF_CALLS), rows);
    if (run_rank_count(run->job) > WIDEST_MATRIX) {
        add_table(out, "Communication matrix, busiest pairs first", view_links(run, true), rows);
    } else if (run->job->links->len) {
        g_string_append(out, "\nCommunication matrix, without collectives");
        view_matrix_text(run, out);
    }
    if (report->timeline)
        add_table(out, "Wait states", view_waits(report->timeline), rows);
    else if (run->job->size)
        g_string_append(out, "\n`ossprof run --trace` also finds who waits for whom.\n");
}

static void render_text(const Report *report, const GPtrArray *notes, unsigned rows, GString *out) {
    unsigned width = MIN(sheet_width(), TEXT_WIDTH);
    g_autofree char *summary = mpi_summary(report->run);
    summary_heading(report->run, out);
    words_paragraph(out, width, "", "%s", summary);
    if (report->view == MPI_ALL) {
        add_overview(report, rows == G_MAXINT ? USUAL_ROWS : rows, out);
    } else if (report->view == MPI_PATTERNS) {
        view_patterns_text(report->matches, rows, width, out);
    } else {
        g_autoptr(Sheet) sheet = sheet_of(report);
        sheet_to_text(sheet, out, rows);
    }
    summary_footing(report->run, out);
    for (guint i = 0; i < notes->len; i++)
        words_paragraph(out, width, "", "%s", (const char *)notes->pdata[i]);
}

/* Takes the sheet. */
static void add_rows(json_t *head, const char *key, Sheet *sheet) {
    json_object_set_new(head, key, sheet_rows_json(sheet));
    sheet_free(sheet);
}

static void render_json(const Report *report, const GPtrArray *notes, GString *out) {
    const Run *run = report->run;
    json_t *head = summary_json(run);
    for (guint i = 0; i < notes->len; i++)
        json_array_append_new(json_object_get(head, "notes"), json_visible_string(notes->pdata[i]));
    json_object_set_new(head, "slowest_rank",
                        json_integer(run_spread(run->job, NULL).slowest->rank));
    if (report->view == MPI_ALL) {
        add_rows(head, "ranks", view_ranks(run, false));
        add_rows(head, "matrix", view_links(run, false));
        if (report->timeline)
            add_rows(head, "waits", view_waits(report->timeline));
    }
    g_autoptr(Sheet) sheet = sheet_of(report);
    sheet_to_json(sheet, out, head);
}

static void render(const Report *report, const char *format, const ViewOptions *options,
                   GString *out) {
    bool is_html = strcmp(format, "html") == 0;
    g_autoptr(GPtrArray) notes =
        is_html ? summary_notes(report->run) : g_ptr_array_new_with_free_func(g_free);
    mpi_check_faults(report->run, -1, notes);
    if (report->timeline)
        timeline_notes(report->timeline, notes);
    if (report->matches && report->matches->costliest)
        g_ptr_array_add(
            notes,
            g_strdup_printf(
                "Matching reached its limit of work, and the pattern `%s` took the most. The "
                "rarest rounds of messages were not examined, and count as having no pattern.",
                report->matches->costliest->name));
    if (is_html) {
        g_autoptr(GString) page =
            run_to_html(report->run, report->timeline, report->matches, notes, options);
        g_string_append(out, page->str);
    } else if (strcmp(format, "text") == 0) {
        render_text(report, notes, options->top, out);
    } else if (strcmp(format, "json") == 0) {
        render_json(report, notes, out);
    } else {
        g_autoptr(Sheet) sheet = sheet_of(report);
        sheet_to_csv(sheet, out);
        for (guint i = 0; i < notes->len; i++)
            complain(STATUS_DONE, "%s", (const char *)notes->pdata[i]);
    }
}

int report_mpi(const Run *run, const char *folder, int view, const char *format,
               const GPtrArray *patterns, const ViewOptions *options, GString *out) {
    if (!run->job)
        return complain(STATUS_FAILED,
                        "%s has no ranks. Build the program with `ossinstr mpicc`, or measure it "
                        "with `ossprof run --mpi`",
                        folder);
    if (view >= MPI_WAITS && !run->traces->len)
        return complain(STATUS_FAILED, "%s has no trace; measure with `ossprof run --trace`",
                        folder);
    bool shows_waits = view >= MPI_WAITS || strcmp(format, "html") == 0 ||
                       (view == MPI_ALL && strcmp(format, "csv") != 0);
    g_autoptr(Timeline) timeline = shows_waits && run->traces->len ? timeline_new(run) : NULL;
    g_autoptr(Matches) matches = timeline && (view == MPI_PATTERNS || strcmp(format, "html") == 0)
                                     ? matches_find(timeline, patterns)
                                     : NULL;
    render(&(Report){run, timeline, matches, view}, format, options, out);
    return timeline ? complain_of(timeline->problems) : STATUS_DONE;
}

/* ossprof report: one view of one run, in one format. */
#include "common/write.h"
#include "report/annotations/profile.h"
#include "report/annotations/redact.h"
#include "report/device/devices.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/view.h"
#include "report/patterns/language.h"

enum {
    VIEW_FLAT,
    VIEW_TREE,
    VIEW_THREADS,
    VIEW_SIZES,
    VIEW_SAMPLES,
    VIEW_LINES,
    VIEW_MPI,
    VIEW_GPU = VIEW_MPI + 5
};
static const char *const view_names[] = {
    "flat", "tree", "threads", "sizes", "samples", "lines", MPI_VIEW_NAMES, GPU_VIEW_NAMES, NULL};
static Sheet *(*const views[])(const Run *) = {view_flat,     view_tree,      view_threads,
                                               view_products, view_functions, view_lines};

enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_HTML };
static const char *const format_names[] = {"text", "csv", "json", "html", NULL};

static void render(const Run *run, int view, int format, const ViewOptions *options, GString *out) {
    if (view == VIEW_FLAT && format == FORMAT_TEXT) {
        summary_text(run, out, options->top);
        return;
    }
    g_autoptr(Sheet) sheet = views[view](run);
    if (format == FORMAT_TEXT) {
        summary_heading(run, out);
        sheet_to_text(sheet, out, options->top);
        summary_footing(run, out);
    } else if (format == FORMAT_CSV) {
        sheet_to_csv(sheet, out);
    } else if (format == FORMAT_JSON) {
        sheet_to_json(sheet, out, summary_json(run));
    } else if (view == VIEW_FLAT) {
        g_autoptr(GPtrArray) notes = summary_notes(run);
        g_autoptr(GString) page = run_to_html(run, NULL, NULL, notes, options);
        g_string_append(out, page->str);
    } else {
        g_autoptr(GString) preface = g_string_new(NULL);
        summary_heading(run, preface);
        summary_footing(run, preface);
        sheet_to_html(sheet, out, preface->str);
    }
}

/* CSV has no place for the notes, so they go to standard error. */
static void print_notes(const Run *run) {
    g_autoptr(GPtrArray) notes = summary_notes(run);
    for (guint i = 0; i < notes->len; i++)
        complain(STATUS_DONE, "%s", (const char *)notes->pdata[i]);
}

static int report(const char *folder, int view, bool view_is_chosen, int format,
                  const ViewOptions *options, unsigned read_flags, const char *path,
                  const GPtrArray *patterns) {
    int status = STATUS_DONE;
    g_autoptr(Run) run =
        read_run(folder, read_flags | (view == VIEW_THREADS ? READ_THREADS : 0), &status);
    if (!run)
        return status;
    if ((view == VIEW_SAMPLES || view == VIEW_LINES) && !*run->sample_event)
        return complain(STATUS_FAILED, "%s has no samples; measure with `ossprof run --sample`",
                        folder);
    if (!view_is_chosen && !run->regions->len && run->samples->len)
        view = VIEW_SAMPLES;
    else if (!view_is_chosen && !run->regions->len && run_has_device_work(run))
        view = VIEW_GPU;
    if (format == FORMAT_CSV)
        print_notes(run);
    g_autoptr(GString) out = g_string_new(NULL);
    if (view < VIEW_MPI)
        render(run, view, format, options, out);
    else if (view < VIEW_GPU)
        status |=
            report_mpi(run, folder, view - VIEW_MPI, format_names[format], patterns, options, out);
    else if (report_gpu(run, folder, view - VIEW_GPU, format_names[format], options, out))
        return STATUS_FAILED;
    return status && !out->len ? status : status_worse(write_output(path, out), status);
}

int command_report(char **words) {
    g_autofree char *view_name = NULL, *format_name = NULL, *path = NULL;
    g_auto(GStrv) pattern_files = NULL;
    int top = G_MAXINT;
    gboolean is_full = FALSE, omits_source = FALSE;
    const GOptionEntry entries[] = {
        {"view", 0, 0, G_OPTION_ARG_FILENAME, &view_name,
         "flat, tree, threads, sizes, samples, lines, mpi, mpi-ranks, mpi-matrix, mpi-waits, "
         "mpi-patterns, "
         "gpu, gpu-work, gpu-counters or gpu-stalls",
         "VIEW"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "text, csv, json or html", "FORMAT"},
        {"top", 0, 0, G_OPTION_ARG_INT, &top, "Show only the first N rows of text", "N"},
        {"patterns", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &pattern_files,
         "For mpi-patterns, try those of this file first; may be repeated", "FILE"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &omits_source,
         "Leave the source files out of an html page", NULL},
        FULL_COMMAND_OPTION(&is_full),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write to FILE", "FILE"},
        {0}};
    g_auto(GStrv) folders =
        parse_options(words, "RUN", "Shows a run, which may still be going on.", entries, false);
    if (!folders)
        return STATUS_USAGE;
    if (g_strv_length(folders) != 1)
        return complain(STATUS_USAGE, "report takes one run folder; see `ossprof report --help`");
    if (top < 1)
        return complain(STATUS_USAGE, "--top must be at least 1");
    int view = parse_choice("--view", view_name, view_names);
    int format = parse_choice("--format", format_name, format_names);
    if (view < 0 || format < 0)
        return STATUS_USAGE;
    g_autoptr(GError) error = NULL;
    for (char **file = pattern_files; file && *file; file++)
        write_protect(*file);
    const bool needs_patterns = pattern_files || (view >= VIEW_MPI && view < VIEW_GPU);
    g_autoptr(GPtrArray) patterns = needs_patterns ? patterns_load(pattern_files, &error) : NULL;
    if (error)
        return complain(STATUS_USAGE, "%s", error->message);
    const ViewOptions options = {.top = (unsigned)top, .omits_source = omits_source};
    return report(folders[0], view, view_name, format, &options, is_full ? READ_FULL_COMMAND : 0,
                  path, patterns);
}

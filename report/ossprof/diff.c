/* ossprof diff: each region's wall time in several runs, largest change first. */
#include "report/annotations/views.h"
#include "report/ossprof/match.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/view.h"
#include "report/words.h"

#include <jansson.h>
#include <math.h>

enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON };
static const char *const format_names[] = {"text", "csv", "json", NULL};

enum { MAX_RUNS_IN_TEXT = 8 };

static double seconds(const RunRegion *region) {
    return region && region->times.time_known ? region->times.wall_seconds : NAN;
}

/* The part of the wall time that is not spent in child regions. */
static double own_seconds(const RunRegion *region) {
    return region ? seconds(region) * region->times.self_seconds / region->times.total_seconds
                  : NAN;
}

/* From the first run to the last. A run that never entered the region spent no time in it. */
static double change(const Match *match, guint runs, double (*measure)(const RunRegion *)) {
    const RunRegion *first = match->in_run[0], *last = match->in_run[runs - 1];
    return (last ? measure(last) : 0) - (first ? measure(first) : 0);
}

static int by_change(gconstpointer a, gconstpointer b, gpointer runs) {
    double left = fmax(0, fabs(change(*(Match *const *)a, GPOINTER_TO_UINT(runs), seconds)));
    double right = fmax(0, fabs(change(*(Match *const *)b, GPOINTER_TO_UINT(runs), seconds)));
    return (left < right) - (left > right);
}

static const char *status_of(const Match *match, guint runs) {
    if (!match->in_run[runs - 1])
        return "gone";
    if (!match->in_run[0])
        return "new";
    for (guint i = 0; i < runs; i++)
        if (match->in_run[i] && match->in_run[i]->times.unfinished)
            return "unfinished";
    return match->edited ? "edited" : "";
}

/* What osscand projected for the loop as it was in the first run. NAN unless one loop is that one:
 * it has the same tokens and, where that leaves several, the same id. */
static double projected_speedup(const Annotations *annotations, const RunRegion *region) {
    double speedups[2] = {NAN, NAN};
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
                speedups[by_id] = loop->projection ? loop->projection->speedup : NAN;
            }
        }
    }
    return counts[0] == 1 ? speedups[0] : counts[1] == 1 ? speedups[1] : NAN;
}

static void add_row(Sheet *sheet, const Match *match, char **folders, guint runs,
                    const Annotations *annotations) {
    sheet_begin_row(sheet);
    view_add_identity(sheet, match->latest);
    sheet_number(sheet, "change_seconds", "Change", CELL_CHANGE, change(match, runs, seconds));
    sheet_number(sheet, "self_change_seconds", "In itself", CELL_CHANGE,
                 change(match, runs, own_seconds));
    sheet_number(sheet, "speedup", "Speed-up", CELL_RATIO,
                 seconds(match->in_run[0]) / seconds(match->in_run[runs - 1]));
    if (annotations)
        sheet_number(sheet, "projected_speedup", "Projected", CELL_RATIO,
                     match->in_run[0] ? projected_speedup(annotations, match->in_run[0]) : NAN);
    for (guint i = 0; i < runs; i++) {
        const RunRegion *region = match->in_run[i];
        g_autofree char *time_key = g_strdup_printf("seconds_%u", i + 1);
        g_autofree char *visits_key = g_strdup_printf("visits_%u", i + 1);
        bool is_shown = i + 1 < MAX_RUNS_IN_TEXT || i + 1 == runs;
        sheet_number(sheet, time_key, is_shown ? folders[i] : NULL, CELL_SECONDS, seconds(region));
        sheet_number(sheet, visits_key, NULL, CELL_INTEGER,
                     region ? (double)region->times.visits : 0);
    }
    view_add_labels(sheet, match->latest, 0);
    sheet_text(sheet, "status", "Status", status_of(match, runs));
}

static void print_heading(GString *out, const GPtrArray *runs, char **folders) {
    const Run *first = runs->pdata[0];
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%s: %s", folders[i], words_seconds(run->wall_seconds).text);
        if (i > 0)
            g_string_append_printf(line, ", speed-up %.2fx",
                                   first->wall_seconds / run->wall_seconds);
        if (run->running || run->cut_short || run->stale)
            g_string_append(line, ", not finished");
        words_paragraph(out, sheet_width(), "", "%s (%s)", line->str, run->command);
    }
}

static json_t *json_heading(const GPtrArray *runs, char **folders) {
    json_t *summaries = json_array();
    for (guint i = 0; i < runs->len; i++) {
        json_t *summary = summary_json(runs->pdata[i]);
        json_object_set_new(summary, "folder", json_visible_string(folders[i]));
        json_array_append_new(summaries, summary);
    }
    return json_pack("{so}", "runs", summaries);
}

static void render(const GPtrArray *runs, char **folders, const Annotations *annotations,
                   int format, unsigned rows, GString *out) {
    g_autoptr(GPtrArray) matches = match_runs(runs);
    g_ptr_array_sort_with_data(matches, by_change, GUINT_TO_POINTER(runs->len));
    g_autoptr(Sheet) sheet = sheet_new();
    for (guint i = 0; i < matches->len; i++)
        add_row(sheet, matches->pdata[i], folders, runs->len, annotations);
    if (format == FORMAT_TEXT) {
        print_heading(out, runs, folders);
        sheet_to_text(sheet, out, rows);
    } else if (format == FORMAT_CSV) {
        sheet_to_csv(sheet, out);
    } else {
        sheet_to_json(sheet, out, json_heading(runs, folders));
    }
}

static int compare(char **folders, const char *annotation_path, int format, unsigned rows,
                   const char *path) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Annotations) annotations =
        annotation_path ? annotations_read(annotation_path, &error) : NULL;
    if (error)
        return complain(STATUS_FAILED, "%s", error->message);
    int status = STATUS_DONE;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **folder = folders; *folder; folder++) {
        Run *run = read_run(*folder, false, &status);
        if (run) {
            g_ptr_array_add(runs, run);
            g_ptr_array_add(names, *folder);
        }
    }
    if (runs->len < 2)
        return STATUS_FAILED;
    g_autoptr(GString) out = g_string_new(NULL);
    render(runs, (char **)names->pdata, annotations, format, rows, out);
    return write_output(path, out) | status;
}

int command_diff(char **words) {
    g_autofree char *format_name = NULL, *path = NULL, *annotation_path = NULL;
    int top = G_MAXINT;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "text, csv or json", "FORMAT"},
        {"annotations", 0, 0, G_OPTION_ARG_FILENAME, &annotation_path,
         "Show the speed-ups that osscand projected in FILE", "FILE.xml"},
        {"top", 0, 0, G_OPTION_ARG_INT, &top, "Show only the N largest changes in text", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write to FILE", "FILE"},
        {0}};
    g_auto(GStrv) folders = parse_options(
        words, "RUN RUN...", "Compares the last run with the first, largest change first.", entries,
        false);
    int format = parse_choice("--format", format_name, format_names);
    if (!folders || format < 0)
        return STATUS_USAGE;
    if (g_strv_length(folders) < 2 || top < 1)
        return complain(STATUS_USAGE, "%s",
                        top < 1 ? "--top must be at least 1"
                                : "diff takes two or more run folders");
    return compare(folders, annotation_path, format, (unsigned)top, path);
}

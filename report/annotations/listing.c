/* The source, with each loop's time, verdict and speed-up in the margin. */
#include "report/annotations/remark.h"
#include "report/annotations/source.h"
#include "report/annotations/views.h"
#include "report/words.h"

#include <math.h>
#include <string.h>

enum { STATE_COLUMNS = 11, MARGIN_COLUMNS = 39 };

static void print_margin(GString *out, const AnnotationLoop *loop, const ViewOptions *options) {
    if (!loop) {
        g_string_append_printf(out, "%*s", MARGIN_COLUMNS, "");
        return;
    }
    const AnnotationAdvice *advice = loop->advice;
    g_autofree char *rank = loop->rank ? g_strdup_printf("#%u", loop->rank) : g_strdup("");
    const double speedup = advice->host_seconds / advice->device_seconds;
    const char *state = loop_state(loop);
    g_string_append_printf(out, "%-4s %7s %5s  ", rank, words_seconds(advice->host_seconds).text,
                           words_share(advice->share).text);
    words_append_coloured(out, state, options->has_colour);
    g_string_append_printf(out, "%*s %7s", STATE_COLUMNS - (int)strlen(state), "",
                           isnan(speedup) ? "" : words_ratio(speedup).text);
}

static void print_remarks(GString *out, const GPtrArray *remarks, guint *next, unsigned line,
                          const ViewOptions *options) {
    g_autofree char *lead = g_strdup_printf("%*s ", MARGIN_COLUMNS + 8, "^");
    for (; remarks && *next < remarks->len; ++*next) {
        const Remark *remark = remarks->pdata[*next];
        if (remark->line > line)
            return;
        const bool is_advice = remark->loop && remark->level == LEVEL_NOTE;
        words_paragraph(out, MAX(options->width, 2 * MARGIN_COLUMNS), lead, "%s [%s]",
                        is_advice ? remark->loop->advice->text : remark->text, remark->code);
    }
}

static void print_file(GString *out, const Annotations *model, const AnnotationFile *file,
                       const GPtrArray *remarks, const ViewOptions *options) {
    g_autoptr(SourceText) source = source_read(model, file->path);
    const bool is_current = source_is_current(source, file);
    words_heading(out, options->has_colour, "%s%s", file->path,
                  is_current ? ""
                             : " (changed or gone since it was analysed: its text is not shown)");
    g_string_append_printf(out, "%-4s %7s %5s  %-*s %7s\n", "Rank", "Time", "Share", STATE_COLUMNS,
                           "Verdict", "Kernel");
    guint next_loop = 0, next_remark = 0;
    for (unsigned line = 1; line <= source->count && is_current; line++) {
        const AnnotationLoop *loop = NULL;
        for (; next_loop < file->loops->len; next_loop++) {
            const AnnotationLoop *other = file->loops->pdata[next_loop];
            if (other->line > line)
                break;
            loop = !loop || (other->rank && !loop->rank) ? other : loop;
        }
        print_margin(out, loop, options);
        g_string_append_printf(out, " %5u |", line);
        source_append_line(out, source->lines[line - 1]);
        print_remarks(out, remarks, &next_remark, line, options);
    }
    for (; next_loop < file->loops->len; next_loop++) {
        const AnnotationLoop *loop = file->loops->pdata[next_loop];
        print_margin(out, loop, options);
        g_string_append_printf(out, " %5u |", loop->line);
        source_append_line(out, loop->name);
        print_remarks(out, remarks, &next_remark, loop->line, options);
    }
    print_remarks(out, remarks, &next_remark, G_MAXUINT, options);
}

static int by_line(const void *a, const void *b) {
    const unsigned left = ((const Remark *)a)->line, right = ((const Remark *)b)->line;
    return (left > right) - (left < right);
}

GString *annotations_to_listing(const Annotations *model, const ViewOptions *options) {
    g_autoptr(GArray) remarks = remarks_collect(model, options->top);
    g_autoptr(GHashTable) by_file =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_array_sort(remarks, by_line);
    for (guint r = 0; r < remarks->len; r++) {
        Remark *remark = &g_array_index(remarks, Remark, r);
        if (!g_hash_table_contains(by_file, remark->file))
            g_hash_table_insert(by_file, (gpointer)remark->file, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_file, remark->file), remark);
    }
    GString *out = g_string_new(NULL);
    view_headline(out, model, options);
    for (guint f = 0; f < model->files->len; f++) {
        const AnnotationFile *file = model->files->pdata[f];
        const GPtrArray *own = g_hash_table_lookup(by_file, file->path);
        if (file->loops->len || own)
            print_file(out, model, file, own, options);
    }
    return out;
}

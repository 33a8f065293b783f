/* The view mpi-patterns. */
#include "report/ossprof/view.h"
#include "report/ossprof/view_mpi.h"
#include "report/words.h"

#include <math.h>

/* "halo.c:18, 19, 20". Calls with no line are named instead. */
static char *lines_text(const Match *match, guint most) {
    GString *text = g_string_new(NULL);
    const RunRegion *last = NULL;
    guint places = 0;
    for (guint c = 0; c < match->calls->len; last = match->calls->pdata[c++]) {
        const RunRegion *call = match->calls->pdata[c];
        const bool is_same_file = last && last->line && last->path == call->path;
        g_autofree char *place = !call->line    ? g_strdup(call->name)
                                 : is_same_file ? g_strdup_printf("%u", call->line)
                                                : place_label(call->path, call->line);
        if (is_same_file && last->line == call->line)
            continue;
        if (places++ < most)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", place);
    }
    if (places > most)
        g_string_append_printf(text, " and %u more", places - most);
    return g_string_free(text, false);
}

/* "3>4 5>4". */
static char *differences_text(const Match *match, unsigned fit) {
    GString *text = g_string_new(NULL);
    for (guint d = 0; d < match->differences->len; d++) {
        const MatchMessage *difference = &g_array_index(match->differences, MatchMessage, d);
        if (difference->fit == fit)
            g_string_append_printf(text, "%s%d>%d", text->len ? " " : "", difference->from,
                                   difference->to);
    }
    return g_string_free(text, false);
}

static void add_row(Sheet *sheet, const Match *match) {
    const Pattern *pattern = match->pattern;
    g_autofree char *lines = lines_text(match, G_MAXUINT),
                    *missing = differences_text(match, MESSAGE_MISSING),
                    *extra = differences_text(match, MESSAGE_EXTRA);
    sheet_begin_row(sheet);
    sheet_text(sheet, "pattern", NULL, pattern ? pattern->name : "");
    sheet_text(sheet, "description", NULL, match->description);
    sheet_number(sheet, "ranks", NULL, CELL_INTEGER, match->ranks);
    sheet_number(sheet, "repeats", NULL, CELL_INTEGER, (double)match->repeats);
    sheet_number(sheet, "messages", NULL, CELL_INTEGER, (double)match->messages);
    sheet_number(sheet, "bytes", NULL, CELL_BYTES, (double)match->bytes);
    sheet_number(sheet, "seconds", NULL, CELL_SECONDS, match->seconds);
    sheet_number(sheet, "start_seconds", NULL, CELL_SECONDS, match->start);
    sheet_text(sheet, "lines", NULL, lines);
    sheet_text(sheet, "missing", NULL, missing);
    sheet_text(sheet, "extra", NULL, extra);
    sheet_text(sheet, "replacement", NULL,
               pattern && pattern->replacement ? pattern->replacement : "");
    sheet_text(sheet, "also_fits", NULL, match->others->str);
}

Sheet *view_patterns(const Matches *matches) {
    Sheet *sheet = sheet_new();
    for (guint i = 0; i < matches->list->len; i++)
        add_row(sheet, matches->list->pdata[i]);
    if (!matches->list->len) {
        g_autoptr(GArray) none = g_array_new(false, false, 1);
        g_autoptr(GPtrArray) calls = g_ptr_array_new();
        add_row(sheet, &(Match){.description = "", .others = &(GString){.str = ""}, none, calls});
        sheet_clear(sheet);
    }
    return sheet;
}

static void add_paragraph(GString *out, unsigned width, const char *lead, const char *text) {
    g_autofree char *visible = words_visible(text, false);
    if (*visible)
        words_paragraph(out, width, lead, "%s", visible);
}

void view_patterns_text(const Matches *matches, unsigned rows, unsigned width, GString *out) {
    enum { MOST_LINES = 8 };
    for (guint i = 0; i < matches->list->len && i < rows; i++) {
        const Match *match = matches->list->pdata[i];
        g_autofree char *lines = lines_text(match, MOST_LINES), *remark = match_remark(match),
                        *heading =
                            match->pattern
                                ? g_strdup_printf("%s: %s%s", match->pattern->name,
                                                  match->differences->len ? "nearly " : "",
                                                  match->description)
                                : g_strdup_printf("no pattern, among %u ranks", match->ranks),
                        *figures = g_strdup_printf(
                            "%s repeat%s from %s on: %s message%s, %s, and %s on each rank. At %s.",
                            words_count((double)match->repeats).text,
                            match->repeats == 1 ? "" : "s", words_seconds(match->start).text,
                            words_count((double)match->messages).text,
                            match->messages == 1 ? "" : "s", words_bytes((double)match->bytes).text,
                            words_seconds(match->seconds).text, *lines ? lines : "no known line");
        g_string_append_c(out, '\n');
        add_paragraph(out, width, "", heading);
        add_paragraph(out, width, "    ", figures);
        add_paragraph(out, width, "    ", remark);
    }
    if (rows < matches->list->len)
        g_string_append_printf(out, "\n%u more are left out.\n", matches->list->len - rows);
    if (!matches->list->len)
        g_string_append(
            out,
            "\nNo rank sent another a message. Collectives and one-sided calls are not matched.\n");
}

/* The language server's answers: annotations, moved to where their lines are in the editor now. */
#include "report/annotations/lsp.h"
#include "report/annotations/remark.h"
#include "report/annotations/views.h"
#include "report/words.h"

#include <math.h>
#include <string.h>

enum { HOVER_COLUMNS = 88 };

static const char EDITED[] = " (edited since the analysis)";

static MappedLine line_now(const Document *document, unsigned line) {
    if (document->map && line >= 1 && line <= document->analysed->count)
        return document->map[line];
    return (MappedLine){CLAMP(line, 1, MAX(document->text->count, 1)), false};
}

static bool is_edited(const Document *document, const AnnotationLoop *loop) {
    const unsigned first = line_now(document, loop->line).line;
    for (unsigned line = loop->line; line <= loop->end_line; line++) {
        const MappedLine now = line_now(document, line);
        if (!now.is_kept || now.line - first != line - loop->line)
            return true;
    }
    return false;
}

static json_t *position_of(const SourceText *text, unsigned line, unsigned column) {
    return json_pack("{si si}", "line", (int)CLAMP(line, 1, G_MAXINT) - 1, "character",
                     (int)source_utf16_offset(text, line, column));
}

static unsigned end_column(const SourceText *text, unsigned line) {
    if (line < 1 || line > text->count)
        return 1;
    return (unsigned)strlen(text->lines[line - 1]) + 1 + (line == 1 ? text->mark_bytes : 0);
}

/* From a column to the end of its line, which may have been indented anew. */
static json_t *range_of(const Document *document, unsigned line, unsigned column) {
    const MappedLine now = line_now(document, line);
    const unsigned end = end_column(document->text, now.line);
    const unsigned old_end = now.is_kept ? end_column(document->analysed, line) : 0;
    const unsigned start =
        column <= old_end && old_end - column < end ? end - (old_end - column) : 1;
    return json_pack("{so so}", "start", position_of(document->text, now.line, start), "end",
                     position_of(document->text, now.line, end));
}

static json_t *location_of(const Annotations *model, const Document *document,
                           const AnnotationSite *site) {
    if (annotation_is(site->file, document->file->path))
        return json_pack("{ss so}", "uri", document->uri, "range",
                         range_of(document, site->line, site->column));
    g_autofree char *path = source_path(model, site->file);
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
    json_t *start = position_of(document->text, site->line, 1);
    return json_pack("{ss s{sO so}}", "uri", uri, "range", "start", start, "end", start);
}

static json_t *diagnostic(const Annotations *model, const Document *document,
                          const Remark *remark) {
    json_t *related = json_array();
    for (guint s = 0; remark->sites && s < remark->sites->len; s++) {
        const AnnotationSite *site = remark->sites->pdata[s];
        if (site->file)
            json_array_append_new(related, json_pack("{so so}", "location",
                                                     location_of(model, document, site), "message",
                                                     json_visible(site->text)));
    }
    const bool has_changed = remark->loop ? is_edited(document, remark->loop)
                                          : !line_now(document, remark->line).is_kept;
    g_autofree char *text = g_strconcat(remark->text, has_changed ? EDITED : "", NULL);
    return json_pack("{so si so ss so so}", "range",
                     range_of(document, remark->line, remark->column), "severity",
                     (int)remark->level + 1, "code", json_visible(remark->code), "source",
                     "osscand", "message", json_visible(text), "relatedInformation", related);
}

json_t *lsp_diagnostics(const Annotations *model, const GArray *remarks, const Document *document) {
    json_t *list = json_array();
    for (guint r = 0; r < remarks->len; r++) {
        const Remark *remark = &g_array_index(remarks, Remark, r);
        if (annotation_is(remark->file, document->file->path))
            json_array_append_new(list, diagnostic(model, document, remark));
    }
    return list;
}

json_t *lsp_code_lenses(const Document *document) {
    json_t *list = json_array();
    for (guint l = 0; l < document->file->loops->len; l++) {
        const AnnotationLoop *loop = document->file->loops->pdata[l];
        g_autofree char *headline = loop_headline(loop);
        g_autofree char *title =
            g_strconcat(headline, is_edited(document, loop) ? EDITED : "", NULL);
        json_array_append_new(
            list, json_pack("{so s{so ss}}", "range", range_of(document, loop->line, loop->column),
                            "command", "title", json_visible(title), "command", ""));
    }
    return list;
}

static json_int_t line_of(const json_t *position) {
    return MIN(json_integer_value(json_object_get(position, "line")), G_MAXINT) + 1;
}

json_t *lsp_inlay_hints(const Document *document, const json_t *range) {
    json_t *list = json_array();
    for (guint l = 0; l < document->file->loops->len; l++) {
        const AnnotationLoop *loop = document->file->loops->pdata[l];
        const unsigned line = line_now(document, loop->line).line;
        if (line < line_of(json_object_get(range, "start")) ||
            line > line_of(json_object_get(range, "end")) || is_edited(document, loop))
            continue;
        g_autoptr(GString) label = g_string_new(loop_state(loop));
        if (!isnan(loop->advice->host_seconds))
            g_string_append_printf(label, ", %s", words_seconds(loop->advice->host_seconds).text);
        json_array_append_new(
            list, json_pack("{so so sb}", "position",
                            position_of(document->text, line, end_column(document->text, line)),
                            "label", json_visible(label->str), "paddingLeft", true));
    }
    return list;
}

/* Only a loop's own line has a hover, which leaves the others to a compiler's language server. */
json_t *lsp_hover(const Annotations *model, const Document *document, const json_t *position) {
    const AnnotationLoop *found = NULL;
    const json_int_t character = json_integer_value(json_object_get(position, "character"));
    for (guint l = 0; l < document->file->loops->len; l++) {
        const AnnotationLoop *loop = document->file->loops->pdata[l];
        const unsigned line = line_now(document, loop->line).line;
        if (line == line_of(position) &&
            (!found || source_utf16_offset(document->text, line, loop->column) <= character))
            found = loop;
    }
    if (!found)
        return json_null();
    g_autoptr(GString) story =
        annotations_describe(model, document->file, found, &(ViewOptions){.width = HOVER_COLUMNS});
    if (is_edited(document, found))
        g_string_prepend(story, "This loop has been edited since the analysis.\n\n");
    return json_pack("{s{ss so} so}", "contents", "kind", "plaintext", "value",
                     json_visible(story->str), "range",
                     range_of(document, found->line, found->column));
}

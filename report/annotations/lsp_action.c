/* The patch as a code action. Its edits depend on each other, so it is offered whole, and only for
 * the text that was analysed. */
#include "report/annotations/diff.h"
#include "report/annotations/lsp.h"

#include <string.h>

static bool is_unchanged(const Document *document) {
    return document->analysed && g_strv_equal((const char *const *)document->analysed->lines,
                                              (const char *const *)document->text->lines);
}

static const Document *document_of(GHashTable *documents, const char *path) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, documents);
    for (gpointer value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const Document *document = value;
        if (document->file && annotation_is(document->file->path, path))
            return document;
    }
    return NULL;
}

/* NULL if the text is not UTF-8, which the protocol cannot carry. */
static json_t *text_edit(const Change *change) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint l = 0; l < change->added->len; l++)
        g_string_append(text, change->added->pdata[l]);
    return json_pack("{s{s{si si} s{si si}} ss}", "range", "start", "line", (int)change->line,
                     "character", 0, "end", "line", (int)(change->line + change->removed->len),
                     "character", 0, "newText", text->str);
}

static json_t *workspace_edit(const Annotations *model, GHashTable *documents) {
    g_autoptr(GPtrArray) changes = patch_changes(model, NULL);
    g_autoptr(json_t) files = json_object();
    for (guint c = 0; changes && c < changes->len; c++) {
        const Change *change = changes->pdata[c];
        const Document *open = document_of(documents, change->path);
        g_autofree char *path = source_path(model, change->path);
        g_autofree char *uri = open ? g_strdup(open->uri) : g_filename_to_uri(path, NULL, NULL);
        if (!json_object_get(files, uri))
            json_object_set_new(files, uri, json_array());
        if ((open && !is_unchanged(open)) ||
            json_array_append_new(json_object_get(files, uri), text_edit(change)) != 0)
            return NULL;
    }
    return changes ? json_pack("{sO}", "changes", files) : NULL;
}

static unsigned line_at(const json_t *range, const char *end) {
    const json_int_t line =
        json_integer_value(json_object_get(json_object_get(range, end), "line"));
    return (unsigned)CLAMP(line, 0, G_MAXINT) + 1;
}

static bool is_patched(const Annotations *model, const Document *document, const json_t *range) {
    for (guint l = 0; l < document->file->loops->len; l++) {
        const AnnotationLoop *loop = document->file->loops->pdata[l];
        if (loop->end_line < line_at(range, "start") || loop->line > line_at(range, "end"))
            continue;
        for (guint r = 0; r < model->patch->rules->len; r++) {
            const AnnotationRule *rule = model->patch->rules->pdata[r];
            if (annotation_is(rule->status, "applied") &&
                rule_concerns(rule, document->file->path, loop->line, loop->line))
                return true;
        }
    }
    return false;
}

json_t *lsp_code_actions(const Annotations *model, GHashTable *documents, const Document *document,
                         const json_t *range) {
    json_t *edit = model->patch && is_patched(model, document, range)
                       ? workspace_edit(model, documents)
                       : NULL;
    if (!edit)
        return json_array();
    g_autofree char *summary = patch_summary(model->patch);
    return json_pack("[{ss+ ss so}]", "title", "Apply the patch: ", summary, "kind",
                     "refactor.rewrite", "edit", edit);
}

/* One self-contained page: the model and the sources as data, and a script that shows them. */
#include "report/annotations/diff.h"
#include "report/annotations/json.h"
#include "report/annotations/resources.h"
#include "report/annotations/source.h"
#include "report/annotations/views.h"

#include <string.h>

/* The lines of each file that is still as it was analysed, in the order of the files. */
static json_t *sources_of(const Annotations *model) {
    json_t *sources = json_array();
    for (guint f = 0; f < model->files->len; f++) {
        const AnnotationFile *file = model->files->pdata[f];
        g_autoptr(SourceText) source = source_read(model, file->path);
        json_t *lines = source_is_current(source, file) ? json_array() : json_null();
        for (unsigned l = 0; json_is_array(lines) && l < source->count; l++)
            json_array_append_new(lines, json_visible(source->lines[l]));
        json_array_append_new(sources, lines);
    }
    return sources;
}

/* The diff's `text` to show and its `bytes` in Base64, or the `error` that says why the patch no
 * longer fits the files. */
static json_t *diff_of(const Annotations *model) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) diff = annotations_to_diff(model, &error);
    if (!diff)
        return json_pack("{so}", "error", json_visible(error->message));
    g_autofree char *bytes = g_base64_encode((const guchar *)diff->str, diff->len);
    g_string_replace(diff, "\r\n", "\n", 0);
    return json_pack("{so ss}", "text", json_visible(diff->str), "bytes", bytes);
}

/* With no `<` in it, the data cannot end its element or open a comment. */
static void append_data(GString *out, const Annotations *model, bool has_source) {
    g_autoptr(json_t) data = json_pack("{so so? so?}", "model", json_from_annotations(model),
                                       "sources", has_source ? sources_of(model) : NULL, "diff",
                                       has_source ? diff_of(model) : NULL);
    g_autoptr(GString) text = json_to_text(data, JSON_COMPACT);
    for (const char *c = text->str; *c; c++) {
        if (*c == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, *c);
    }
}

static const char *notice_of(const Annotations *model, bool has_source) {
    if (!has_source)
        return "This page holds no source text: only the names of files, functions and variables.";
    return model->files->len ? "This page contains the source code of the files that it lists. To "
                               "pass it on without, make it with <code>--no-source</code>."
                             : "";
}

GString *annotations_to_html(const Annotations *model, const ViewOptions *options) {
    const bool has_source = !options->omits_source;
    g_auto(GStrv) parts = g_strsplit(RESOURCE_PAGE_HTML, "/* included */", -1);
    GString *out = g_string_new(parts[0]);
    g_string_append_printf(out, "%s%s%s%s", RESOURCE_PAGE_CSS, parts[1],
                           notice_of(model, has_source), parts[2]);
    append_data(out, model, has_source);
    g_string_append(out, parts[3]);
    const char *const scripts[] = {RESOURCE_CHARTS_JS, RESOURCE_MODEL_JS,    RESOURCE_TABLE_JS,
                                   RESOURCE_FLAME_JS,  RESOURCE_SOURCE_JS,   RESOURCE_GPU_JS,
                                   RESOURCE_MPI_JS,    RESOURCE_PATTERNS_JS, RESOURCE_PAGE_JS};
    for (size_t s = 0; s < G_N_ELEMENTS(scripts); s++)
        g_string_append(out, scripts[s]);
    g_string_append(out, parts[4]);
    return out;
}

/* Keeps a result as an annotation file, named after all that it rests on. */
#include "candidate/result.h"

#include "analysis/frontend/frontend.h"
#include "common/write.h"

#include <glib/gstdio.h>
#include <inttypes.h>

#define PREFIX "result-"

static void describe_options(GString *text, const Options *options) {
    g_autofree char *current = g_get_current_dir();
    g_string_append_printf(text, "%s\n%u %d %d %s\n", current, options->threads, options->traffic,
                           options_need_patch(options), options->patch ? options->patch : "");
    for (char **parameter = options->parameters; parameter && *parameter; parameter++)
        g_string_append_printf(text, "param %s\n", *parameter);
    for (char **file = options->files; file && *file; file++)
        g_string_append_printf(text, "file %s\n", *file);
    for (guint l = 0; options->loops && l < options->loops->len; l++) {
        const Place *place = &g_array_index(options->loops, Place, l);
        g_string_append_printf(text, "loop %s:%u\n", place->file, place->line);
    }
    if (options->explained.file)
        g_string_append_printf(text, "%s:%u\n", options->explained.file, options->explained.line);
}

/* Neither a run's files nor the compiler that --mca calls are among what is compared. */
char *result_path(const Project *project, const Options *options, const Host *host,
                  const Device *device) {
    if (!project->cache || options->profile || options->uses_mca)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    describe_options(text, options);
    g_string_append_printf(text, "%s %s %d", host->source, device->source,
                           project->program->is_closed);
    for (guint p = 0; p < project->parsed->len; p++)
        g_string_append_printf(text, " %" PRIx64,
                               ((Parsed *)project->parsed->pdata[p])->fingerprint);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return g_strdup_printf("%s/" PREFIX "%s.xml", project->cache, sum);
}

Annotations *result_load(const char *path) {
    return path ? annotations_read(path, NULL) : NULL;
}

void result_store(const char *path, const Annotations *model) {
    if (!path)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *other = g_build_filename(folder, name, NULL);
        if (g_regex_match_simple("^" PREFIX "[0-9a-f]{64}[.]xml$", name, G_REGEX_RAW, 0))
            g_unlink(other);
    }
    g_autoptr(GString) text = annotations_to_xml(model, &(ViewOptions){0});
    write_result(text, path, NULL);
}

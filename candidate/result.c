#include "candidate/result.h"

#include "analysis/frontend/frontend.h"
#include "candidate/emit/dialect.h"
#include "common/cache_file.h"
#include "common/digest.h"
#include "report/annotations/pack.h"

#include <inttypes.h>

static void describe_places(GString *text, const char *option, const GArray *places) {
    for (guint p = 0; places && p < places->len; p++) {
        const Place *place = &g_array_index(places, Place, p);
        g_string_append_printf(text, "%s %s:%u:%u\n", option, place->file, place->line,
                               place->column);
    }
}

static void describe_options(GString *text, const Options *options) {
    g_autofree char *current = g_get_current_dir();
    g_string_append_printf(text, "%s\n%u %d %d %s\n", current, options->threads, options->traffic,
                           options_need_patch(options), options->patch ? options->patch : "");
    g_string_append_printf(text, "%s\n%u %a %s\n", options->memory ? options->memory : "",
                           options->steps, options->scale, options->phase ? options->phase : "");
    for (char **parameter = options->parameters; parameter && *parameter; parameter++)
        g_string_append_printf(text, "param %s\n", *parameter);
    for (char **file = options->files; file && *file; file++)
        g_string_append_printf(text, "file %s\n", *file);
    describe_places(text, "loop", options->loops);
    describe_places(text, "without", options->left_out);
    if (options->explained.file)
        g_string_append_printf(text, "%s:%u:%u\n", options->explained.file, options->explained.line,
                               options->explained.column);
}

/* A run's files, the user's models, the compiler that --mca calls, and the build files that a patch
 * with kernel files changes are not compared. */
uint64_t result_key(const Project *project, const Options *options, const Host *host,
                    const Device *device) {
    if (!project->cache || options->profile || options->uses_mca || options->models ||
        dialect_named(options->patch)->abilities.outlines)
        return 0;
    g_autoptr(GString) text = g_string_new(NULL);
    describe_options(text, options);
    g_string_append_printf(text, "%s %s %s %d", host->source, device->source,
                           project->compiler->word, project->program->is_closed);
    for (guint p = 0; p < project->parsed->len; p++)
        g_string_append_printf(text, " %" PRIx64,
                               ((Parsed *)project->parsed->pdata[p])->fingerprint);
    return digest_of(text->str, text->len);
}

Annotations *result_load(const Project *project, uint64_t key) {
    g_autofree char *path = key ? g_build_filename(project->cache, RESULT_NAME, NULL) : NULL;
    g_autoptr(GBytes) bytes = key ? cache_file_load(path, key) : NULL;
    if (!bytes)
        return NULL;
    Annotations *model = annotations_new();
    Unpacker from = unpacker_of(bytes);
    annotation_unpack(model, &from, model, ANNOTATION_ROOT);
    return model;
}

void result_store(const Project *project, uint64_t key, const Annotations *model) {
    if (!key)
        return;
    g_autofree char *path = g_build_filename(project->cache, RESULT_NAME, NULL);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    annotation_pack(bytes, model, ANNOTATION_ROOT);
    cache_file_store(path, key, bytes);
}

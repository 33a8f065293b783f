/* From the command line's files, or a build's compile commands, to a linked program. */
#include "candidate/sources.h"

#include "analysis/frontend/frontend.h"

static void add_named_files(Sources *sources, const Options *options) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **file = options->files; *file; file++) {
        Command *command =
            command_new(NULL, *file, NULL, (const char *const *)options->compiler_flags);
        if (g_hash_table_contains(seen, command->path)) {
            command_free(command);
            continue;
        }
        g_hash_table_add(seen, command->path);
        g_ptr_array_add(sources->commands, command);
    }
}

static bool add_build(Sources *sources, const Options *options, bool *is_whole, GError **error) {
    unsigned skipped = 0;
    g_autoptr(GPtrArray) all = commands_load(
        options->build, (const char *const *)options->compiler_flags, &skipped, error);
    if (!all)
        return false;
    if (skipped)
        fprintf(stderr, "osscand: skipped %u of the build's files, which are in other languages\n",
                skipped);
    for (char **file = options->files; file && *file; file++) {
        if (commands_find(all, *file))
            continue;
        fprintf(stderr, "osscand: %s is not among the compile commands of %s\n", *file,
                options->build);
        sources->has_failed = true;
    }
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (char **file = options->files; file && *file; file++)
        g_hash_table_add(named, commands_find(all, *file));
    gsize count = 0;
    g_autofree Command **commands = (Command **)g_ptr_array_steal(all, &count);
    for (gsize c = 0; c < count; c++) {
        if (!options->files || g_hash_table_contains(named, commands[c]))
            g_ptr_array_add(sources->commands, commands[c]);
        else
            command_free(commands[c]);
    }
    *is_whole = skipped == 0 && sources->commands->len == count;
    if (count == 0)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "%s compiles no C, C++ or CUDA file",
                    options->build);
    return count > 0;
}

Sources *sources_load(const Options *options, GError **error) {
    g_autoptr(Sources) sources = g_new0(Sources, 1);
    sources->commands = g_ptr_array_new_with_free_func((GDestroyNotify)command_free);
    bool is_whole = false;
    if (!options->build)
        add_named_files(sources, options);
    else if (!add_build(sources, options, &is_whole, error))
        return NULL;

    sources->parsed = frontend_parse(sources->commands, &(ParseOptions){.jobs = options->jobs});
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (guint p = 0; p < sources->parsed->len; p++) {
        const Parsed *parsed = sources->parsed->pdata[p];
        sources->has_failed |= parsed_print_problems(parsed, "osscand", stderr);
        if (parsed->unit)
            g_ptr_array_add(units, (gpointer)parsed->unit);
    }
    sources->program = program_new((const IrUnit *const *)units->pdata, units->len,
                                   is_whole && !sources->has_failed);
    return g_steal_pointer(&sources);
}

void sources_free(Sources *sources) {
    if (!sources)
        return;
    program_free(sources->program);
    g_clear_pointer(&sources->parsed, g_ptr_array_unref);
    g_ptr_array_unref(sources->commands);
    g_free(sources);
}

static AnnotationError *add_error(Study *study, const char *path, const char *text) {
    GPtrArray *errors = study_file(study, path)->annotation->errors;
    AnnotationError *error = annotation_add(study->model, errors, ANNOTATION_ERROR);
    error->text = annotation_text(study->model, text);
    return error;
}

void sources_annotate_errors(const Sources *sources, Study *study) {
    for (guint p = 0; p < sources->parsed->len; p++) {
        const Parsed *parsed = sources->parsed->pdata[p];
        const Command *command = sources->commands->pdata[p];
        if (!parsed->unit)
            add_error(study, command->path, parsed->failure);
        for (unsigned e = 0; parsed->unit && e < parsed->unit->error_count; e++) {
            const IrError *from = &parsed->unit->errors[e];
            const bool is_placed = from->span.file && !from->span.file->is_system;
            AnnotationError *to =
                add_error(study, is_placed ? from->span.file->path : command->path, from->message);
            to->line = is_placed ? from->span.line : 0;
            to->column = is_placed ? from->span.column : 0;
            if (from->function)
                to->function = annotation_text(study->model, from->function->qualified);
        }
    }
}

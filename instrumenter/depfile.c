/* Repairs depfiles and diagnostics. */
#include "instrumenter/depfile.h"

#include "common/write.h"
#include "instrumenter/instrument.h"

#include <string.h>

/* A path as make reads it, and as compilers write it: without a leading "./". */
static char *escape(const char *path) {
    while (g_str_has_prefix(path, "./"))
        path += 2;
    GString *text = g_string_new(path);
    g_string_replace(text, " ", "\\ ", 0);
    g_string_replace(text, "#", "\\#", 0);
    g_string_replace(text, "$", "$$", 0);
    return g_string_free(text, false);
}

static void replace_path(GString *text, const char *path, const char *other) {
    g_autofree char *from = escape(path), *to = escape(other);
    g_string_replace(text, from, to, 0);
}

static bool repair(const char *path, const GPtrArray *copies, const char *include_folder,
                   GError **error) {
    g_autofree char *before = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &before, NULL, NULL))
        return true;
    g_autoptr(GString) text = g_string_new(before);
    /* Headers first, since the main file's path starts theirs. */
    for (unsigned i = copies->len; i-- > 0;)
        replace_path(text, ((Copy *)copies->pdata[i])->path, ((Copy *)copies->pdata[i])->name);
    if (strcmp(text->str, before) == 0)
        return true;
    g_autofree char *folder = escape(include_folder), *quoted = g_regex_escape_string(folder, -1);
    g_autofree char *pattern =
        g_strdup_printf("^%s/oss/\\w+\\.h:\\n|( *\\\\\\n)? +%s/oss/\\w+\\.h", quoted, quoted);
    g_autoptr(GRegex) ours = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, error);
    g_autofree char *after =
        ours ? g_regex_replace_literal(ours, text->str, -1, 0, "", 0, error) : NULL;
    return after && write_bytes(path, after, strlen(after), error);
}

static char *without_suffix(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? g_strndup(path, (size_t)(dot - path)) : g_strdup(path);
}

/* Every name that gcc, clang or nvcc may give a depfile. Only one that names a copy is changed. */
static GPtrArray *possible_names(const CompileLine *line) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *output = without_suffix(line->output ? line->output : "a");
    if (line->depfile) {
        g_ptr_array_add(names, g_strdup(line->depfile));
        g_ptr_array_add(names, g_strndup(line->depfile, strcspn(line->depfile, ",")));
    }
    g_ptr_array_add(names, g_strconcat(output, ".d", NULL));
    for (unsigned i = 0; i < line->sources->len; i++) {
        g_autofree char *base = g_path_get_basename(
            line->words->pdata[g_array_index(line->sources, LineSource, i).index]);
        g_autofree char *stem = without_suffix(base);
        g_ptr_array_add(names, g_strconcat(stem, ".d", NULL));
        g_ptr_array_add(names, g_strconcat(output, "-", stem, ".d", NULL));
    }
    return names;
}

bool depfiles_repair(const CompileLine *line, const GPtrArray *copies, const char *include_folder,
                     GError **error) {
    g_autoptr(GPtrArray) names = possible_names(line);
    for (unsigned i = 0; line->writes_depfile && i < names->len; i++)
        if (!repair(names->pdata[i], copies, include_folder, error))
            return false;
    return true;
}

void diagnostics_repair(GString *text, const GPtrArray *copies) {
    for (unsigned i = copies->len; i-- > 0;)
        g_string_replace(text, ((Copy *)copies->pdata[i])->path, ((Copy *)copies->pdata[i])->name,
                         0);
}

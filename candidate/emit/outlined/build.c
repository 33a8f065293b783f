#include "candidate/emit/outlined/build.h"

#include "candidate/emit/outlined/file.h"
#include "report/annotations/source.h"

#include <string.h>

static const char *source_of(const Emitter *emitter, guint index) {
    return ((const KernelFile *)emitter->kernel_files->pdata[index])->unit->main_file->path;
}

/* The nearest from the first source's folder up to the current one, unless a tool has written it.
 */
static const IrFile *find_file(Emitter *emitter, const char *name, GPtrArray *kept) {
    const char *top = emitter->legality->study->model->directory;
    g_autofree char *folder = g_path_get_dirname(source_of(emitter, 0));
    for (; g_str_has_prefix(folder, top) && strchr(folder, '/'); *strrchr(folder, '/') = 0) {
        const char *path = TEXT(emitter, "%s/%s", folder, name);
        g_autofree char *text = NULL;
        gsize size = 0;
        if (!g_file_get_contents(path, &text, &size, NULL))
            continue;
        if (strlen(text) != size || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
            g_regex_match_simple("^#.*(generated|do not edit)", text,
                                 G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0) ||
            g_file_test(TEXT(emitter, "%s.in", path), G_FILE_TEST_EXISTS))
            return NULL;
        IrFile *file = g_memdup2(
            &(IrFile){path, path, TEXT(emitter, "%s", text), .size = (uint32_t)size}, sizeof *file);
        g_ptr_array_add(kept, file);
        return file;
    }
    return NULL;
}

/* The kernel files as a build file names them, each after a space; NULL if one would need quotes.
 */
static const char *names_for(Emitter *emitter, const IrFile *build, const char *extension) {
    g_autofree char *folder = g_path_get_dirname(build->path);
    const char *names = "";
    for (guint f = 0; f < emitter->kernel_files->len; f++) {
        g_autofree char *name =
            source_path_from(folder, ((const KernelFile *)emitter->kernel_files->pdata[f])->path);
        if (!g_regex_match_simple("^[-\\w./+]+$", name, G_REGEX_RAW, 0))
            return NULL;
        names =
            TEXT(emitter, "%s %.*s%s", names, (int)(strrchr(name, '.') - name), name, extension);
    }
    return names;
}

/* The only match, or else the only one that names the first source. Its groups are fetched. */
static GStrv only_match(Emitter *emitter, const IrFile *file, const char *pattern, int *end) {
    g_autoptr(GRegex) form =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autofree char *stem = g_path_get_basename(source_of(emitter, 0));
    const char *named = TEXT(emitter, "%.*s.", (int)strcspn(stem, "."), stem);
    for (int must_name = 0; must_name < 2; must_name++) {
        g_autoptr(GMatchInfo) match = NULL;
        g_auto(GStrv) groups = NULL;
        unsigned count = 0;
        for (g_regex_match(form, file->text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_auto(GStrv) own = g_match_info_fetch_all(match);
            if ((must_name && !strstr(own[0], named)) || count++)
                continue;
            groups = g_steal_pointer(&own);
            g_match_info_fetch_pos(match, 0, NULL, end);
        }
        if (count == 1)
            return g_steal_pointer(&groups);
    }
    return NULL;
}

static void append(Emitter *emitter, const IrFile *file, const char *lines) {
    edits_replace(emitter->edits, file, file->size, file->size,
                  TEXT(emitter, "%s\n# The %s kernels.\n%s",
                       g_str_has_suffix(file->text, "\n") ? "" : "\n",
                       emitter->dialect->abilities.name, lines));
}

/* All that may give macros and header folders to the compiler: the usual variables, and the
 * variables and flags in the recipes. */
static const char *flag_sources(Emitter *emitter, const IrFile *file, bool is_cxx) {
    g_autoptr(GString) list =
        g_string_new(is_cxx ? "$(CXX) $(CPPFLAGS) $(CXXFLAGS)" : "$(CC) $(CPPFLAGS) $(CFLAGS)");
    g_autoptr(GRegex) word = g_regex_new(
        "(?:^\\t(?=.* -[co] )|\\G(?!^))[^\\n]*?(\\$[({]\\w+[)}]|(?<=\\s)-[DUI] ?[^\\s]+)",
        G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(word, file->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 1);
        if (!strstr(list->str, found) && !strchr(found, ','))
            g_string_append_printf(list, " %s", found);
    }
    return TEXT(emitter, "%s", list->str);
}

static bool write_makefile(Emitter *emitter, const IrFile *file) {
    const KernelLanguage *language = emitter->dialect->language;
    int end = 0;
    /* A rule with one target, and in its recipe a command that links and is alone on its line. */
    g_auto(GStrv) link = only_match(
        emitter, file,
        "^([^\\s:=%.#][^\\s:=%]*)[ \\t]*:(?![:=])(?:.*\\\\\\r?\\n)*.*\\n(?:(?:[\\t#].*)?\\r?\\n)*?"
        "\\t(?!.*\\s-c\\s)((?:[^\\n;&|#]*\\\\\\r?\\n)*(?=[^\\n]*(?<=\\s)-o\\s)[^\\r\\n;&|#]*(?:(?<="
        "\\\\)\\r?\\n[^\\r\\n;&|#]*)*)(?=\\r?$)",
        &end);
    const char *objects = names_for(emitter, file, ".o");
    if (!link || !objects)
        return false;
    const bool is_globbed = strstr(file->text, TEXT(emitter, "*%s)", language->extension)) ||
                            strstr(file->text, TEXT(emitter, "*%s ", language->extension));
    const char *rules =
        TEXT(emitter,
             "KERNELS =%s\nKERNEL_FLAGS = $(filter -D%% -U%% -I%%,$(subst -I ,-I,$(strip "
             "%s)))\n%s: $(KERNELS)\n$(KERNELS): %%.o: %%%s\n\t%s $(KERNEL_FLAGS) -c $< -o $@\n",
             objects,
             flag_sources(emitter, file,
                          ((const KernelFile *)emitter->kernel_files->pdata[0])->unit->is_cxx),
             link[1], language->extension, language->make_compiler);
    edits_replace(emitter->edits, file, (uint32_t)end, (uint32_t)end,
                  is_globbed || strstr(link[2], "$^") || strstr(link[2], "$+")
                      ? " $(KERNEL_LIBS)"
                      : " $(KERNELS) $(KERNEL_LIBS)");
    append(emitter, file, TEXT(emitter, "%s%s", language->make_variables, is_globbed ? "" : rules));
    return true;
}

static bool write_cmake(Emitter *emitter, const IrFile *file) {
    int end = 0;
    g_auto(GStrv) target = only_match(
        emitter, file, "^[ \\t]*add_(?:executable|library)\\s*\\(\\s*([^\\s)]+)[^)]*\\)", &end);
    const char *sources = names_for(emitter, file, emitter->dialect->language->extension);
    if (!target || !sources)
        return false;
    g_autoptr(GString) lines = g_string_new(emitter->dialect->language->cmake);
    g_string_replace(lines, "@TARGET@", target[1], 0);
    g_string_replace(lines, "@FILES@", sources + 1, 0);
    g_string_replace(
        lines, "@HOST@",
        ((const KernelFile *)emitter->kernel_files->pdata[0])->unit->is_cxx ? "CXX" : "C", 0);
    append(emitter, file, lines->str);
    return true;
}

const char *build_files_write(Emitter *emitter, GPtrArray *kept) {
    Annotations *model = emitter->legality->study->model;
    const IrFile *makefile = NULL, *cmake = find_file(emitter, "CMakeLists.txt", kept);
    for (const char *const *name = (const char *[]){"GNUmakefile", "makefile", "Makefile", NULL};
         *name && !makefile; name++)
        makefile = find_file(emitter, *name, kept);
    const bool has_make = makefile && write_makefile(emitter, makefile),
               has_cmake = cmake && write_cmake(emitter, cmake);
    const char *names = "";
    for (guint f = 0; f < emitter->kernel_files->len; f++)
        names = TEXT(
            emitter, "%s%s%s", names, f ? " " : "",
            annotation_path(model, ((const KernelFile *)emitter->kernel_files->pdata[f])->path));
    g_autoptr(GString) words = g_string_new(emitter->dialect->language->build);
    g_string_replace(words, "%s", names, 1);
    return annotation_printf(model, "%s%s%s%s%s", has_make ? "make" : "",
                             has_make && has_cmake ? " or " : "", has_cmake ? "CMake" : "",
                             has_make || has_cmake
                                 ? " as before, since the patch adds the lines for that; or with "
                                 : "",
                             words->str);
}

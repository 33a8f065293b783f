/* MPI libraries differ in their handles and constants, so the module suits only its own. */
#include "instrumenter/mpi_link.h"

#include "common/write.h"
#include "instrumenter/instrument.h"

#include <stdio.h>
#include <string.h>

static bool names_mpi(const char *word) {
    return strstr(word, "mpi") &&
           g_regex_match_simple("^-lmpi(ch)?$|(^|/)libmpi(ch)?\\.so[.0-9]*$", word, G_REGEX_RAW, 0);
}

/* What the compiler prints for this option alone. */
static char *ask(const CompileLine *line, const char *option) {
    char *words[] = {line->words->pdata[line->compiler], (char *)option, NULL}, *output = NULL;
    g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                 &output, NULL, NULL, NULL);
    return output ? g_strchomp(output) : g_strdup("");
}

/* The line's words, and then those that an MPI wrapper adds. */
static GPtrArray *all_words(const CompileLine *line) {
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < line->words->len; i++)
        g_ptr_array_add(words, g_strdup(line->words->pdata[i]));
    g_autofree char *compiler = g_path_get_basename(line->words->pdata[line->compiler]);
    g_autofree char *shown = g_str_has_prefix(compiler, "mpi") ? ask(line, "-show") : NULL;
    g_auto(GStrv) added = NULL;
    if (shown && g_shell_parse_argv(shown, NULL, &added, NULL))
        for (char **word = added; *word; word++)
            g_ptr_array_add(words, g_strdup(*word));
    return words;
}

static char *library_file(const CompileLine *line, const GPtrArray *words, const char *name) {
    if (name[0] != '-')
        return g_strdup(name);
    for (unsigned i = 0; i + 1 < words->len; i++) {
        const char *word = words->pdata[i];
        if (!g_str_has_prefix(word, "-L"))
            continue;
        const char *folder = word[2] ? word + 2 : words->pdata[i + 1];
        g_autofree char *path = g_strdup_printf("%s/lib%s.so", folder, name + 2);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    g_autofree char *question = g_strdup_printf("-print-file-name=lib%s.so", name + 2);
    return ask(line, question);
}

static bool is_modules_own(const char *library) {
    g_auto(GStrv) own = g_strsplit(OSS_MPI_LIBRARIES, ":", -1);
    for (char **path = own; *path; path++)
        if (files_are_same(*path, library))
            return true;
    return false;
}

static bool wants_module(const CompileLine *line, const char *lib_folder) {
    g_autoptr(GPtrArray) words = all_words(line);
    const char *name = NULL;
    for (unsigned i = 0; i < words->len; i++) {
        if (g_str_equal(words->pdata[i], "-static") || g_str_equal(words->pdata[i], "-static-pie"))
            return false;
        name = !name && names_mpi(words->pdata[i]) ? words->pdata[i] : name;
    }
    g_autofree char *library = name ? library_file(line, words, name) : NULL;
    g_autofree char *module = g_build_filename(lib_folder, "libossrt-mpi.so", NULL);
    bool has_module = g_file_test(module, G_FILE_TEST_EXISTS); /* --runtime may name one without */
    if (!library || (has_module && is_modules_own(library)))
        return library;
    fprintf(stderr,
            "ossinstr: warning: MPI calls are timed, but messages are not counted: the program "
            "links %s, and Offload Scout was built with %s. Build it with "
            "-DMPI_C_COMPILER=THE-PROGRAM'S-MPICC\n",
            library, has_module && *OSS_MPI_LIBRARIES ? OSS_MPI_LIBRARIES : "no MPI");
    return false;
}

/* A linker that drops libraries which nothing has needed so far must see the module after the
 * objects, so it goes just before the first MPI library, or else last. */
void mpi_link(const CompileLine *line, const char *lib_folder, GPtrArray *words) {
    static int is_wanted = -1;
    if (is_wanted < 0)
        is_wanted = wants_module(line, lib_folder);
    if (!is_wanted)
        return;
    unsigned place = 0;
    while (place < words->len && !names_mpi(words->pdata[place]))
        place++;
    g_ptr_array_insert(words, (int)place, g_strdup("-lossrt-mpi"));
    g_ptr_array_insert(words, (int)place, g_strconcat("-L", lib_folder, NULL));
}

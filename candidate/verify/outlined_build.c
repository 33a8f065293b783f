/* Builds a port with kernel files, whether or not the user's command knows of them. */
#include "candidate/verify/outlined.h"
#include "common/library.h"
#include "common/toolkit.h"

#include <string.h>

/* Each load and store calls the device. */
static const char STRICT_FLAGS[] =
    "g++ -x c++ -std=gnu++17 -O1 -g -fPIC -w -fno-strict-aliasing -fsanitize=kernel-address "
    "--param=asan-stack=0 "
    "--param=asan-globals=0 --param=asan-instrumentation-with-call-threshold=0 "
    "-fno-sanitize-address-use-after-scope";

static const struct {
    const char *extension, *compiler, *flags, *libraries;
} KINDS[] = {[OUTLINED_CUDA] = {".cu", "nvcc", "-O3 -arch=sm_75 -Xcompiler -fPIC",
                                "-lcudart_static -lstdc++ -lm -ldl -lrt -lpthread"},
             [OUTLINED_HIP] = {".hip", "hipcc", "-O3 -std=c++14 -fPIC", "-lamdhip64 -lstdc++ -lm"},
             [OUTLINED_OPENCL] = {".c", "cc", "-O2 -fPIC", "-lOpenCL"}};

GPtrArray *outlined_files(const char *diff) {
    g_autoptr(GRegex) creation = g_regex_new(
        "^--- /dev/null\\r?\\n\\+\\+\\+ \"?b/(.*_kernels\\d*\\.(?:cu|hip|c))\"?\\t?\\r?$",
        G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (g_regex_match(creation, diff, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_ptr_array_add(files, g_strcompress(name));
    }
    return files->len && strstr(diff, "#include \"oss_kernels") ? g_steal_pointer(&files) : NULL;
}

OutlinedKind outlined_kind(const Check *check) {
    OutlinedKind kind = OUTLINED_CUDA;
    while (kind < OUTLINED_OPENCL &&
           !g_str_has_suffix(check->kernel_files->pdata[0], KINDS[kind].extension))
        kind++;
    return kind;
}

const char *outlined_compiler(const Check *check) {
    return KINDS[outlined_kind(check)].compiler;
}

static bool write_in_copy(const Check *check, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_canonicalize_filename(name, check->space->copy);
    if (!g_str_has_prefix(path, check->space->copy))
        return conclude(error, VERDICT_NONE, "the diff changes %s, which is outside this folder.",
                        name);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

bool outlined_blank(const Check *check, GError **error) {
    g_autofree char *diff = NULL;
    g_autoptr(GRegex) build_file =
        g_regex_new("^--- a/((?:.*/)?(?:GNUmakefile|[Mm]akefile|CMakeLists\\.txt))\\t?\\r?$",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents(check->diff, &diff, NULL, error))
        return false;
    for (g_regex_match(build_file, diff, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *text = NULL,
                        *original = g_build_filename(check->space->original, name, NULL);
        if (!g_file_get_contents(original, &text, NULL, error))
            return false;
        g_autofree char *moved = workspace_into_copy(check->space, text);
        if (!write_in_copy(check, name, moved, error))
            return false;
    }
    for (guint f = 0; f < check->kernel_files->len; f++)
        if (!write_in_copy(check, check->kernel_files->pdata[f], "\n", error))
            return false;
    return true;
}

/* The compile of the source that a kernel file is named after. */
static const Compile *compile_of(const Check *check, const char *kernels) {
    const size_t stem = (size_t)(g_strrstr(kernels, "_kernels") - kernels);
    for (guint c = 0; c < check->compiles->len; c++) {
        const GPtrArray *sources = ((const Compile *)check->compiles->pdata[c])->sources;
        for (guint s = 0; s < sources->len; s++)
            if (strncmp(sources->pdata[s], kernels, stem) == 0 &&
                ((const char *)sources->pdata[s])[stem] == '.')
                return check->compiles->pdata[c];
    }
    return check->compiles->pdata[0];
}

static void add_preprocessing(GStrvBuilder *builder, const Compile *compile) {
    for (char **word = compile->words + 1; *word; word++) {
        if (word[1] && g_regex_match_simple("^-([DUI]|isystem|include)$", *word, G_REGEX_RAW, 0)) {
            g_strv_builder_add_many(builder, word[0], word[1], NULL);
            word++;
        } else if (g_regex_match_simple("^-[DUI].", *word, G_REGEX_RAW, 0)) {
            g_strv_builder_add(builder, *word);
        }
    }
}

static bool run_tool(Check *check, GStrvBuilder *builder, const char *folder, GError **error) {
    g_auto(GStrv) words = g_strv_builder_end(builder),
                  variables = workspace_environment(check->space);
    Ending ending;
    if (!build_run_logged(check, (const char *const *)words, folder, variables, &ending, error))
        return false;
    g_autofree char *excerpt = build_excerpt(check);
    return (!ending.status && !ending.is_late) ||
           conclude(error, ending.is_late ? VERDICT_NONE : VERDICT_FAULT,
                    "%s did not build the port's kernels.%s", words[0], excerpt);
}

/* In the reference's built folder, which has the headers that the build makes. */
static bool make_archive(Check *check, const char *const *command, GError **error) {
    g_autoptr(GStrvBuilder) archiver = g_strv_builder_new();
    const char *archive = workspace_file(check->space, "liboss_kernels.a");
    remove(archive);
    g_strv_builder_add_many(archiver, "ar", "rcs", archive, NULL);
    if (!build_prepare(check, TARGET_REFERENCE, error) ||
        !build_run(check, TARGET_REFERENCE, error))
        return false;
    for (guint f = 0; f < check->kernel_files->len; f++) {
        g_autofree char *path =
            g_build_filename(check->space->copy, check->kernel_files->pdata[f], NULL);
        remove(path);
    }
    if (!build_apply_diff(check, error))
        return false;
    for (guint f = 0; f < check->kernel_files->len; f++) {
        g_autofree char *path = g_build_filename(check->space->copy, check->kernel_files->pdata[f],
                                                 NULL),
                        *object = g_strdup_printf("%s%u.o", archive, f);
        const Compile *compile = compile_of(check, path);
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        g_strv_builder_addv(builder, (const char **)command);
        add_preprocessing(builder, compile);
        g_strv_builder_add_many(builder, "-c", path, "-o", object, NULL);
        g_strv_builder_add(archiver, object);
        if (!run_tool(check, builder, compile->folder, error))
            return false;
    }
    return run_tool(check, archiver, check->space->root, error);
}

/* `link_flags` are quoted for a shell. */
static bool build_with_archive(Check *check, const char *const *command, const char *link_flags,
                               GError **error) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(link_flags, NULL, &words, error))
        return false;
    g_autofree char *lines = g_strjoinv("\n", words);
    g_free(check->link_words);
    check->link_words = g_strdup_printf("-L%s\n-loss_kernels\n%s", check->space->root, lines);
    return make_archive(check, command, error) && build_prepare(check, TARGET_ARCHIVE, error) &&
           build_run(check, TARGET_ARCHIVE, error);
}

bool outlined_build_strict(Check *check, GError **error) {
    static const char *const empty[] = {"cuda_runtime.h", "cub/warp/warp_reduce.cuh",
                                        "hip/hip_runtime.h", "rocprim/warp/warp_reduce.hpp"};
    const char *folder = workspace_file(check->space, "cuda"),
               *header = workspace_file(check->space, "cuda/strict.h");
    for (size_t e = 0; e < G_N_ELEMENTS(empty); e++) {
        g_autofree char *path = g_build_filename(folder, empty[e], NULL),
                        *parent = g_path_get_dirname(path);
        g_mkdir_with_parents(parent, 0700);
        if (!g_file_set_contents(path, "\n", -1, error))
            return false;
    }
    g_auto(GStrv) flags = g_strsplit(STRICT_FLAGS, " ", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)flags);
    g_strv_builder_add_many(builder, "-I", folder, "-include", header, NULL);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autofree char *device = library_path("libossrt-strict-grid.a"),
                    *folder_of_device = g_path_get_dirname(device),
                    *quoted = g_shell_quote(folder_of_device),
                    *link_flags = g_strdup_printf("-L%s -lossrt-strict-grid -lstdc++ -lm", quoted);
    return g_file_set_contents(header, RESOURCE_CUDA_H_IN, -1, error) &&
           build_with_archive(check, (const char *const *)command, link_flags, error);
}

bool outlined_build(Check *check, Target *target, GError **error) {
    const OutlinedKind kind = outlined_kind(check);
    g_autoptr(GError) failure = NULL;
    *target = TARGET_OWN;
    if (build_prepare(check, *target, &failure) && build_run(check, *target, &failure)) {
        g_string_append(check->report, "The same command builds the port.\n");
        return true;
    }
    if (verdict_of(failure) != VERDICT_FAULT) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    *target = TARGET_ARCHIVE;
    g_autofree char *folders = kind == OUTLINED_CUDA  ? toolkit_cuda_link_flags()
                               : kind == OUTLINED_HIP ? toolkit_hip_link_flags()
                                                      : NULL,
                    *link_flags = g_strchug(
                        g_strjoin(" ", folders ? folders : "", KINDS[kind].libraries, NULL)),
                    *line = g_strjoin(" ", KINDS[kind].compiler, KINDS[kind].flags, NULL);
    g_auto(GStrv) command = g_strsplit(line, " ", -1);
    if (!build_with_archive(check, (const char *const *)command, link_flags, error))
        return false;
    g_string_append_printf(check->report,
                           "The command does not build the port as it is. With the program's own "
                           "-D and -I flags, add:\n    %s -c",
                           line);
    for (guint f = 0; f < check->kernel_files->len; f++)
        g_string_append_printf(check->report, " %s", (const char *)check->kernel_files->pdata[f]);
    g_string_append_printf(check->report, "\nand link that with: %s\n", link_flags);
    return true;
}

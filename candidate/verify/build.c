/* Runs the user's build with the flags that each target needs. */
#include "candidate/verify/outlined.h"
#include "common/library.h"

#include <stdio.h>
#include <string.h>

enum { BUILD_SECONDS = 1800, SHOWN_LINES = 15 };

#define SMALLEST_PORT                                                                              \
    "int main(void) {\n#ifdef _OPENACC\n#pragma acc parallel\n#else\n#pragma omp "                 \
    "target\n#endif\n;\nreturn 0; }\n"

/* What would choose another device, or stand in the way of the hooks and the symbols. */
#define DEVICE_FLAGS                                                                               \
    "-foffload=*\n-foffload-options=*\n-fopenmp-targets=*\n--offload-arch=*\n"                     \
    "--offload-targets=*\n-Xopenmp-target*\n-Xoffload-linker*\n"
#define CHECKING_FLAGS "-fsanitize=*\n-flto*\n-s\n-Wl,-s\n-Wl,--strip-all\n-gsplit-dwarf\n"

/* Each load and store calls the device, from a line that the debugging information tells. The
 * sanitizer is given to the compiler proper, so that the driver links no runtime for it. */
static const char GCC_STRICT[] =
    "-foffload=disable -g -Wno-error -Wp,-fsanitize=thread -U__SANITIZE_THREAD__ -Wno-tsan "
    "--param=tsan-instrument-func-entry-exit=0 -U_FORTIFY_SOURCE -fno-builtin-memcpy "
    "-fno-builtin-memmove -fno-builtin-memset -fno-optimize-sibling-calls -fno-crossjumping "
    "-fno-tree-tail-merge -fno-ipa-icf -fno-plt";
#define LLVM(option) " -Xclang -mllvm -Xclang " option
static const char CLANG_STRICT[] =
    "-fopenmp-targets=" OSS_HOST_TARGET " -g -Wno-error -Wno-unused-command-line-argument "
    "-fno-crash-diagnostics -fno-optimize-sibling-calls -fno-plt "
    "-Xarch_device -fsanitize=kernel-address" LLVM("-asan-instrumentation-with-call-threshold=0")
        LLVM("-asan-kernel-mem-intrinsic-prefix") LLVM("-asan-stack=0") LLVM("-asan-globals=0")
            LLVM("-asan-opt-same-temp=0") LLVM("-enable-tail-merge=0");

/* libgomp is needed even where the strict device defines all that the program calls of it. */
static const char GCC_STRICT_LINK[] =
    "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--no-gc-sections\n"
    "-Wl,--push-state,--no-as-needed,-lgomp,--pop-state";

static bool is_gcc(const char *family) {
    return strcmp(family, FAMILY_GCC) == 0;
}

static const char *target_flags(Target target, bool for_gcc) {
    switch (target) {
    case TARGET_REFERENCE:
    case TARGET_PROBED:
    case TARGET_HOST:
        return for_gcc ? "-foffload=disable" : "";
    case TARGET_STRICT:
        return for_gcc ? GCC_STRICT : CLANG_STRICT;
    /* CUDA 13 no longer takes gcc's default architecture; later GPUs run the code for this one. */
    case TARGET_NVPTX:
        return for_gcc ? "-foffload=nvptx-none '-foffload-options=-lm%s -misa=sm_80'"
                       : "--offload-arch=sm_80";
    case TARGET_GPU:
    case TARGET_OWN:
    case TARGET_ARCHIVE:
        return "";
    }
    g_assert_not_reached();
}

static const char *dialect_flag(const Check *check) {
    return check->is_openacc ? "-fopenacc" : "-fopenmp";
}

GStrv build_flags(const Check *check, Target target, const char *family) {
    g_autoptr(GString) text = g_string_new(target < TARGET_HOST ? "" : dialect_flag(check));
    g_string_append_printf(text, " %s", target_flags(target, is_gcc(family)));
    g_string_replace(text, "%s", check->nvptx_options, 1);
    if (target == TARGET_NVPTX && check->needs_optimising)
        g_string_append(text, " -O2");
    GStrv words = NULL;
    return g_shell_parse_argv(text->str, NULL, &words, NULL) ? words : g_new0(char *, 1);
}

/* Where clang keeps its OpenMP libraries, which the loader may not search. */
static char *clang_library_flag(const Check *check) {
    const Compile *clang = check->compiles ? compiles_find(check->compiles, FAMILY_CLANG) : NULL;
    g_autofree char *folder =
        clang ? g_canonicalize_filename("../../lib", check->clang ? check->clang : clang->path)
              : NULL;
    return folder ? g_strconcat("-Wl,-rpath,", folder, NULL) : g_strdup("");
}

static void set_part(GStrv *variables, const char *family, const char *part, const char *lines) {
    g_autofree char *name = g_strconcat(COMPILER_PREFIX, family, part, NULL);
    *variables = g_environ_setenv(*variables, name, lines, true);
}

/* gcc builds for a GPU in one dialect at a time. */
static const char *dropped_flags(const Check *check, Target target) {
    if (target == TARGET_GPU)
        return "-fsanitize=*";
    if (target == TARGET_PROBED)
        return DEVICE_FLAGS;
    if (target != TARGET_NVPTX)
        return DEVICE_FLAGS CHECKING_FLAGS;
    return check->is_openacc ? DEVICE_FLAGS "-fsanitize=*\n-fopenmp" : DEVICE_FLAGS "-fsanitize=*";
}

static void set_flags(GStrv *variables, const Check *check, Target target, const char *family) {
    g_auto(GStrv) flags = build_flags(check, target, family);
    g_autofree char *lines = g_strjoinv("\n", flags);
    set_part(variables, family, PART_ALWAYS, lines);
    set_part(variables, family, PART_DROP, dropped_flags(check, target));
    g_autofree char *device = library_path("libossrt-strict.so"),
                    *hooks = library_path("libossrt-strict-hooks.a"),
                    *search = is_gcc(family) ? g_strdup("") : clang_library_flag(check);
    /* With no target at all, clang leaves out the library that has omp_target_alloc and its kin. */
    if (!is_gcc(family) && (target == TARGET_REFERENCE || target == TARGET_HOST))
        set_part(variables, family, PART_OPENMP, "-fopenmp-targets=" OSS_HOST_TARGET);
    if (target != TARGET_STRICT) {
        set_part(variables, family, PART_LAST, search);
        return;
    }
    /* It comes first, to stand before the OpenMP runtime and the allocator. */
    g_autofree char *first =
        g_strdup_printf("-Wl,--push-state,--no-as-needed\n-Xlinker\n%s\n-Wl,--pop-state", device);
    g_autofree char *last = is_gcc(family)
                                ? g_strdup(GCC_STRICT_LINK)
                                : g_strdup_printf("%s\n-Xoffload-linker\n%s\n-Xoffload-linker\n%s",
                                                  search, hooks, device);
    set_part(variables, family, PART_FIRST, first);
    set_part(variables, family, PART_LAST, last);
}

static GStrv build_environment(const Check *check, Target target) {
    GStrv variables = workspace_environment(check->space);
    if (target < TARGET_OWN) {
        set_flags(&variables, check, target, FAMILY_GCC);
        set_flags(&variables, check, target, FAMILY_CLANG);
    }
    for (const char *const *family = (const char *[]){FAMILY_GCC, FAMILY_CLANG, FAMILY_OTHER, NULL};
         target == TARGET_ARCHIVE && *family; family++)
        set_part(&variables, *family, PART_LAST, check->link_words);
    set_part(&variables, FAMILY_CLANG, PART_PATH, check->clang ? check->clang : "");
    variables = workspace_preload(check->space, variables, "libossrt-verify-compiler.so");
    g_autofree char *launcher = program_path("ossinstr");
    if (target == TARGET_PROBED)
        variables = g_environ_setenv(variables, COMPILER_LAUNCHER_VARIABLE, launcher, true);
    g_autofree char *roots = g_strjoin("\n", check->space->root,
                                       shell_is_covered() ? check->space->original : NULL, NULL);
    variables = g_environ_setenv(variables, COMPILER_ROOTS_VARIABLE, roots, true);
    /* Each build has the same __DATE__ and __TIME__. */
    g_autofree char *date = g_strdup_printf("%" G_GINT64_FORMAT, check->space->start_s);
    variables = g_environ_setenv(variables, "SOURCE_DATE_EPOCH", date, false);
    variables = g_environ_setenv(variables, "CCACHE_DISABLE", "1", true);
    return g_environ_setenv(variables, COMPILER_LOG_VARIABLE,
                            workspace_file(check->space, "compilers"), true);
}

char *build_excerpt(const Check *check) {
    g_autofree char *text = NULL;
    g_file_get_contents(workspace_file(check->space, "log"), &text, NULL, NULL);
    g_autofree char *plain = workspace_out_of_copy(check->space, text ? g_strchomp(text) : "");
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    const guint count = g_strv_length(lines);
    guint first = 0;
    while (first + SHOWN_LINES < count &&
           !g_regex_match_simple("\\berror\\b|undefined reference|unresolved symbol", lines[first],
                                 G_REGEX_RAW, 0))
        first++;
    GString *excerpt = g_string_new(NULL);
    for (guint l = first; l < count && l < first + SHOWN_LINES; l++)
        g_string_append_printf(excerpt, "\n    %.300s", lines[l]);
    return g_string_free(excerpt, false);
}

bool build_run_logged(const Check *check, const char *const *words, const char *folder,
                      GStrv variables, Ending *ending, GError **error) {
    const char *log = workspace_file(check->space, "log");
    const double seconds = check->options->seconds ? check->options->seconds : BUILD_SECONDS;
    return shell_run(&(ShellCommand){words, folder, variables, log, log, seconds}, ending, error);
}

static bool try_patch(const Check *check, const char *strip, const char *mode, bool is_trial,
                      Ending *ending, GError **error) {
    g_auto(GStrv) variables = workspace_environment(check->space);
    const char *words[] = {"patch", "--force",   "--no-backup-if-mismatch",     strip, mode,
                           "-i",    check->diff, is_trial ? "--dry-run" : NULL, NULL};
    return build_run_logged(check, words, check->space->copy, variables, ending, error);
}

/* osscand and git write a/ and b/ before the paths, and `diff -u` nothing. A diff may have carriage
 * returns because its files do, or because it was saved so. The first way is the one to complain.
 */
bool build_apply_diff(const Check *check, GError **error) {
    static const char *const ways[][2] = {
        {"-p1", "--binary"}, {"-p0", "--binary"}, {"-p1", "--forward"}, {"-p0", "--forward"}};
    Ending ending = {.status = 1};
    size_t way = 0;
    for (; way < G_N_ELEMENTS(ways); way++) {
        if (!try_patch(check, ways[way][0], ways[way][1], true, &ending, error))
            return false;
        if (!ending.status)
            break;
    }
    way %= G_N_ELEMENTS(ways);
    if (!try_patch(check, ways[way][0], ways[way][1], false, &ending, error))
        return false;
    g_autofree char *excerpt = build_excerpt(check);
    if (ending.status)
        g_set_error(
            error, VERIFY_ERROR, VERDICT_NONE,
            "%s does not apply to this folder. If it is applied already, leave out --diff.%s",
            check->options->diff, excerpt);
    return !ending.status;
}

bool build_prepare(Check *check, Target target, GError **error) {
    return workspace_reset(check->space, error) &&
           (target < TARGET_HOST || !check->diff || build_apply_diff(check, error)) &&
           (!check->kernel_files || target == TARGET_OWN || outlined_blank(check, error));
}

bool build_is_possible(const Check *check, const Compile *compile, Target target) {
    const Workspace *space = check->space;
    const char *source = workspace_file(space, "trial.c"),
               *log = workspace_file(space, "trial.log");
    g_auto(GStrv) variables = build_environment(check, target);
    const char *words[] = {
        compile->path, dialect_flag(check), source, "-o", workspace_file(space, "trial"), NULL};
    Ending ending;
    return g_file_set_contents_full(source, SMALLEST_PORT, -1, G_FILE_SET_CONTENTS_NONE, 0600,
                                    NULL) &&
           shell_run(&(ShellCommand){words, space->root, variables, log, log, BUILD_SECONDS},
                     &ending, NULL) &&
           !ending.status && !ending.is_late;
}

/* The port is not to blame if the compiler cannot build the smallest one either. */
static bool refuse_compiler(const Check *check, Target target, GError **error) {
    const Compile *clang = compiles_find(check->compiles, FAMILY_CLANG);
    const Compile *compile = clang ? clang : compiles_find(check->compiles, FAMILY_GCC);
    if (!compile || (target != TARGET_STRICT && !(clang && target == TARGET_REFERENCE)) ||
        build_is_possible(check, compile, target))
        return false;
    if (!shell_is_interrupted(error))
        g_set_error(error, VERIFY_ERROR, VERDICT_NONE, "%s is not supported. " SUPPORTED_COMPILERS,
                    compile->path);
    return true;
}

static void set_failure(const Check *check, Target target, const Ending *ending, GError **error) {
    static const char *const names[] = {[TARGET_REFERENCE] = "the build",
                                        [TARGET_PROBED] = "the build",
                                        [TARGET_HOST] = "the port's build",
                                        [TARGET_STRICT] = "the port's build",
                                        [TARGET_NVPTX] = "the port's build for nvptx",
                                        [TARGET_GPU] = "the port's build",
                                        [TARGET_OWN] = "the port's build",
                                        [TARGET_ARCHIVE] = "the port's build"};
    g_autofree char *excerpt = build_excerpt(check);
    if (ending->is_late || ending->is_flood)
        g_set_error(error, VERIFY_ERROR, VERDICT_NONE,
                    "%s did not end, and was stopped after %.0f s; --timeout gives it longer.%s",
                    names[target], ending->seconds, excerpt);
    else
        g_set_error(error, VERIFY_ERROR, target < TARGET_HOST ? VERDICT_NONE : VERDICT_FAULT,
                    "%s failed with status %d.%s%s", names[target], ending->status, excerpt,
                    target < TARGET_HOST &&
                            g_regex_match_simple(
                                "(?=.*\\.\\./).*(No such|No rule|not found|not exist|can.?n?o?t)",
                                excerpt, G_REGEX_RAW, 0)
                        ? "\nOnly the current folder is copied: run this in one that holds all "
                          "that the build needs."
                        : "");
}

/* A build that failed for its old clang has logged only some of its compiles, so it is made anew.
 */
static bool choose_later_clang(Check *check) {
    const Compile *clang = compiles_find(check->compiles, FAMILY_CLANG);
    if (!clang || check->clang || check->kernel_files || check->options->is_on_gpu ||
        !(check->clang = compile_later_clang(clang)))
        return false;
    g_string_append_printf(check->report,
                           "%s stood in for %s, which the strict device does not support.\n",
                           check->clang, clang->path);
    return true;
}

bool build_run(Check *check, Target target, GError **error) {
    g_auto(GStrv) variables = build_environment(check, target);
    g_autofree char *command = workspace_into_copy(check->space, check->options->build);
    remove(workspace_file(check->space, "compilers"));
    Ending ending;
    if (!build_run_logged(check, (const char *[]){"sh", "-c", command, NULL}, check->space->copy,
                          variables, &ending, error))
        return false;
    if (target < TARGET_HOST) {
        g_clear_pointer(&check->compiles, g_ptr_array_unref);
        check->compiles = compiles_read(workspace_file(check->space, "compilers"));
        if (target == TARGET_REFERENCE && choose_later_clang(check))
            return build_prepare(check, target, error) && build_run(check, target, error);
    }
    if (!ending.status && !ending.is_late && !ending.is_flood)
        return target == TARGET_PROBED || workspace_save(check->space, error);
    if (ending.is_late || !refuse_compiler(check, target, error))
        set_failure(check, target, &ending, error);
    return false;
}

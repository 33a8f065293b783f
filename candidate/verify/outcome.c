/* Runs the user's command, and collects all that is compared. */
#include "candidate/verify/check.h"
#include "common/staging.h"
#include "runtime/strict/conditions.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* With no --timeout, a later run may take that many times the first, and some seconds more. */
enum { FIRST_SECONDS = 600, SPARE_SECONDS = 20, JUMPING_TIMES = 10, DEVICE_TIMES = 300 };

/* A run with spoiled results may never end, and need not. */
enum { SPOILED_TIMES = 3 };

/* Oclgrind interprets, so it may get through only the start of a run. */
enum { OCLGRIND_SECONDS = 60 };

enum { PRINTED_STREAMS = 2 };

static void stream_free(gpointer data) {
    Stream *stream = data;
    g_free(stream->name);
    g_bytes_unref(stream->bytes);
    g_free(stream);
}

void outcome_free(Outcome *outcome) {
    if (!outcome)
        return;
    g_ptr_array_unref(outcome->streams);
    g_ptr_array_unref(outcome->passed_over);
    g_clear_pointer(&outcome->findings, findings_free);
    kernel_log_free(outcome->log);
    g_free(outcome);
}

/* The mapping outlasts the file's name: a later run gets new files, and never writes into these. */
static bool add_stream(Outcome *outcome, const char *name, const char *path, unsigned number_bytes,
                       GError **error) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (!file)
        return false;
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){g_strdup(name), g_mapped_file_get_bytes(file), number_bytes};
    g_ptr_array_add(outcome->streams, stream);
    return true;
}

/* Not one that only lies there from an earlier run of the user's. */
static bool is_written(const Workspace *space, const char *path) {
    char now[PATH_MAX];
    if (!realpath(path, now) || !g_str_has_prefix(now, space->copy))
        return false;
    g_autofree char *before =
        g_build_filename(workspace_file(space, "saved"), now + strlen(space->copy), NULL);
    struct stat new, old;
    return lstat(now, &new) == 0 && S_ISREG(new.st_mode) &&
           (stat(before, &old) != 0 || old.st_mtim.tv_sec != new.st_mtim.tv_sec ||
            old.st_mtim.tv_nsec != new.st_mtim.tv_nsec);
}

static bool add_files(const Check *check, Outcome *outcome, const char *given, GError **error) {
    const Workspace *space = check->space;
    const unsigned number_bytes = g_str_has_suffix(given, ":double")  ? sizeof(double)
                                  : g_str_has_suffix(given, ":float") ? sizeof(float)
                                                                      : 0;
    g_autofree char *bare =
        g_strndup(given, number_bytes ? (gsize)(strrchr(given, ':') - given) : strlen(given));
    g_autofree char *moved = workspace_into_copy(space, bare);
    g_autofree char *pattern = g_canonicalize_filename(moved, space->copy);
    glob_t found;
    glob(pattern, GLOB_NOCHECK, NULL, &found);
    const guint before = outcome->streams->len;
    bool is_read = true;
    for (size_t f = 0; is_read && f < found.gl_pathc; f++) {
        const char *path = found.gl_pathv[f];
        const char *name =
            g_str_has_prefix(path, space->copy) ? path + strlen(space->copy) + 1 : NULL;
        if (name && is_written(space, path))
            is_read = add_stream(outcome, name, path, number_bytes, error);
    }
    globfree(&found);
    if (!is_read || check->first || outcome->streams->len > before || outcome->ending.status ||
        outcome->ending.is_late)
        return is_read;
    g_set_error(error, VERIFY_ERROR, VERDICT_NONE,
                "--compare %s: the run wrote no such file in this folder.", given);
    return false;
}

static const Stream *stream_named(const Outcome *outcome, const char *name) {
    for (guint s = 0; s < outcome->streams->len; s++)
        if (strcmp(((Stream *)outcome->streams->pdata[s])->name, name) == 0)
            return outcome->streams->pdata[s];
    return NULL;
}

/* In any 8-bit encoding: it has no control character that text does not. */
static bool is_text(const Stream *stream) {
    gsize size = 0;
    const unsigned char *bytes = g_bytes_get_data(stream->bytes, &size);
    for (gsize b = 0; b < size; b++)
        if (bytes[b] < ' ' && (!bytes[b] || !strchr("\t\n\v\f\r\b\033", bytes[b])))
            return false;
    return true;
}

/* Where the user names none, the text files that the first run wrote are compared. */
static bool add_written(const Check *check, Outcome *outcome, const char *folder, GError **error) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        const char *name = path + strlen(check->space->copy) + 1;
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (!add_written(check, outcome, path, error))
            return false;
        if ((check->first && !stream_named(check->first, name)) || !is_written(check->space, path))
            continue;
        if (!add_stream(outcome, name, path, 0, error))
            return false;
        if (!check->first && !is_text(outcome->streams->pdata[outcome->streams->len - 1])) {
            g_ptr_array_add(outcome->passed_over, g_strdup(name));
            g_ptr_array_remove_index(outcome->streams, outcome->streams->len - 1);
        }
    }
    return true;
}

static void set(GStrv *variables, const char *name, const char *value) {
    *variables = g_environ_setenv(*variables, name, value, true);
}

static bool is_on_device(Target target) {
    return target != TARGET_REFERENCE && target != TARGET_HOST;
}

static GStrv outlined_environment(const Check *check, RunKind kind, GStrv variables) {
    set(&variables, "OSS_KERNEL_LOG", workspace_file(check->space, "findings/kernels"));
    set(&variables, "POCL_CACHE_DIR", workspace_file(check->space, "pocl"));
    if (!check->options->is_on_gpu && !kind.is_timed)
        set(&variables, "OCL_ICD_VENDORS", "pocl.icd");
    if (!kind.is_spoiled)
        return variables;
    set(&variables, STRICT_SPOIL_VARIABLE, "1");
    return workspace_preload(check->space, variables, "libossrt-verify-spoil.so");
}

static GStrv run_environment(const Check *check, RunKind kind, const char *findings) {
    const Workspace *space = check->space;
    GStrv variables =
        workspace_preload(space, workspace_environment(space), "libossrt-verify-run.so");
    g_autofree char *start = g_strdup_printf("%" G_GINT64_FORMAT, space->start_s);
    set(&variables, CONDITION_FOLDER, space->copy);
    set(&variables, CONDITION_TIME, start);
    if (kind.do_clocks_jump)
        set(&variables, CONDITION_JUMP, "1");
    if (kind.rounding)
        set(&variables, CONDITION_ROUNDING, kind.rounding);
    /* So the reference takes every loop in order. The strict device has threads of its own. */
    variables = g_environ_setenv(variables, "OMP_NUM_THREADS", "1", false);
    set(&variables, "KMP_WARNINGS", "0");
    set(&variables, "KMP_TEAMS_THREAD_LIMIT", "8");
    set(&variables, "OMP_TARGET_OFFLOAD", is_on_device(kind.target) ? "default" : "disabled");
    if (!is_on_device(kind.target)) {
        set(&variables, CONDITION_HOST, "1");
        set(&variables, "ACC_DEVICE_TYPE", "host");
        return variables;
    }
    if (check->kernel_files)
        return outlined_environment(check, kind, variables);
    set(&variables, STRICT_FOLDER_VARIABLE, findings);
    if (kind.target != TARGET_STRICT)
        return workspace_preload(space, variables, "libossrt-verify-gpu.so");
    if (kind.is_spoiled)
        set(&variables, STRICT_SPOIL_VARIABLE, "1");
    /* Each block is to come from malloc, and each thread to sleep when it has no work. */
    set(&variables, "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0");
    set(&variables, "OMP_WAIT_POLICY", "passive");
    set(&variables, "OMP_TOOL", "enabled");
    variables = g_environ_unsetenv(variables, "OMP_DEFAULT_DEVICE");
    return g_environ_unsetenv(variables, "ACC_DEVICE_TYPE");
}

static double time_limit(const Check *check, RunKind kind) {
    const double given = check->options->seconds;
    if (!check->first)
        return given ? given : FIRST_SECONDS;
    if (kind.is_on_oclgrind)
        return given ? given : OCLGRIND_SECONDS;
    if (kind.is_spoiled)
        return SPOILED_TIMES * (1 + check->port_seconds);
    if (kind.do_clocks_jump || kind.rounding)
        return MIN(given ? given : G_MAXDOUBLE,
                   SPARE_SECONDS + JUMPING_TIMES * check->first->ending.seconds);
    /* An OpenCL device first compiles the kernels. */
    return given ? given
                 : SPARE_SECONDS * (check->kernel_files ? 10 : 1) +
                       DEVICE_TIMES * check->first->ending.seconds;
}

static bool prepare_findings(const char *folder, const GArray *omitted, GError **error) {
    tree_remove(folder);
    g_mkdir_with_parents(folder, 0700);
    g_autofree char *path = g_build_filename(folder, STRICT_OMITTED_FILE, NULL);
    return !omitted || g_file_set_contents_full(path, omitted->len ? omitted->data : "",
                                                (gssize)(omitted->len * sizeof(uint64_t)),
                                                G_FILE_SET_CONTENTS_NONE, 0600, error);
}

Outcome *outcome_of(const Check *check, RunKind kind, GError **error) {
    const Workspace *space = check->space;
    const char *findings = workspace_file(space, "findings");
    g_auto(GStrv) variables = run_environment(check, kind, findings);
    g_autofree char *text = workspace_into_copy(space, check->options->run);
    const char *const words[] = {"oclgrind", "--data-races", "--max-errors", "1",
                                 "sh",       "-c",           text,           NULL};
    const ShellCommand command = {words + (kind.is_on_oclgrind ? 0 : G_N_ELEMENTS(words) - 4),
                                  space->copy,
                                  variables,
                                  workspace_file(space, "output"),
                                  workspace_file(space, "errors"),
                                  time_limit(check, kind)};
    g_autoptr(Outcome) outcome = g_new0(Outcome, 1);
    outcome->passed_over = g_ptr_array_new_with_free_func(g_free);
    outcome->streams = g_ptr_array_new_with_free_func(stream_free);
    if (!workspace_restore(space, error) || !prepare_findings(findings, kind.omitted, error) ||
        !shell_run(&command, &outcome->ending, error) ||
        !add_stream(outcome, "standard output", command.output, 0, error) ||
        !add_stream(outcome, "standard error", command.errors, 0, error))
        return NULL;
    for (char **given = check->options->compared; given && *given; given++)
        if (!add_files(check, outcome, *given, error))
            return NULL;
    if (!check->options->compared && !add_written(check, outcome, space->copy, error))
        return NULL;
    outcome->findings = findings_read(space, findings);
    outcome->log = kernel_log_read(workspace_file(space, "findings/kernels"));
    return g_steal_pointer(&outcome);
}

bool outcome_has_result(const Outcome *outcome) {
    return g_bytes_get_size(((Stream *)outcome->streams->pdata[0])->bytes) ||
           outcome->streams->len > PRINTED_STREAMS;
}

char *outcome_ending(const Outcome *outcome) {
    const Ending *ending = &outcome->ending;
    if (ending->is_flood)
        return g_strdup("was stopped when it had printed over 1 GiB");
    if (ending->is_late)
        return g_strdup_printf(
            "did not end, and was stopped after %.0f s (--timeout gives it longer)",
            ending->seconds);
    if (ending->status > 128 && ending->status < 128 + NSIG)
        return g_strdup_printf("ended by a signal (%s)", strsignal(ending->status - 128));
    return g_strdup_printf("ended with status %d", ending->status);
}

static void compare_stream(const Comparison *comparison, const Outcome *const runs[RUNS],
                           const char *name, bool is_shared, Difference *difference) {
    const Stream *streams[RUNS];
    for (int r = 0; r < RUNS; r++)
        streams[r] = stream_named(runs[r], name);
    if (!streams[RUN_FIRST] != !streams[RUN_SECOND])
        return;
    if (!streams[RUN_FIRST] || !streams[RUN_BASE])
        difference_add(difference, "the port writes %s, and the reference does not.\n", name);
    else if (!streams[RUN_OTHER])
        difference_add(difference, "the port does not write %s.\n", name);
    else
        compare_streams(comparison, streams, is_shared, difference);
}

Difference *outcome_survey(const Check *check, const Comparison *comparison, const Outcome *base,
                           const Outcome *other) {
    const Outcome *const runs[RUNS] = {check->first, check->second, base, other};
    Difference *difference = difference_new();
    const Ending *ending = &other->ending;
    if (ending->is_late || ending->is_flood) {
        g_autofree char *how = outcome_ending(other);
        difference_add(difference, "the port %s.\n", how);
        return difference;
    }
    for (guint s = 0; s < base->streams->len; s++)
        compare_stream(comparison, runs, ((Stream *)base->streams->pdata[s])->name,
                       s < PRINTED_STREAMS &&
                           (comparison->is_order_free || other->findings->processes > 1 ||
                            other->log->processes > 1),
                       difference);
    for (guint s = 0; s < other->streams->len; s++)
        if (!stream_named(base, ((Stream *)other->streams->pdata[s])->name))
            compare_stream(comparison, runs, ((Stream *)other->streams->pdata[s])->name, false,
                           difference);
    if (ending->status != base->ending.status) {
        g_autofree char *how = outcome_ending(other), *tail = outcome_last_words(check, other);
        g_string_truncate(difference->text, *tail ? 0 : difference->text->len);
        g_autofree char *line = g_strdup_printf(
            "the port %s, and the reference with status %d.\n%s", how, base->ending.status, tail);
        if (difference->text->len)
            difference->text->str[0] = g_ascii_toupper(difference->text->str[0]);
        g_string_prepend(difference->text, line);
    }
    difference->is_numeric &= ending->status == base->ending.status && !other->findings->fault.kind;
    return difference;
}

Difference *outcome_compare(const Check *check, const Outcome *base, const Outcome *other) {
    g_autoptr(Difference) difference =
        outcome_survey(check, &check->options->comparison, base, other);
    return difference->text->len ? g_steal_pointer(&difference) : NULL;
}

char *outcome_last_words(const Check *check, const Outcome *outcome) {
    enum { MOST_BYTES = 600 };
    gsize size = 0;
    const char *all = g_bytes_get_data(((Stream *)outcome->streams->pdata[1])->bytes, &size);
    g_autofree char *tail =
        size ? g_strndup(all + size - MIN(size, MOST_BYTES), MIN(size, MOST_BYTES)) : g_strdup("");
    g_autofree char *plain = workspace_out_of_copy(check->space, tail);
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    GString *text = g_string_new(NULL);
    for (char **line = lines + (size > MOST_BYTES && *lines && lines[1]); *line; line++)
        if (*g_strchomp(*line))
            g_string_append_printf(text, "    %s\n", *line);
    return g_string_free(text, false);
}

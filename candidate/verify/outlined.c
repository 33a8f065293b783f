#include "candidate/verify/outlined.h"

#include <inttypes.h>
#include <string.h>

static char *errors_of(const Outcome *outcome) {
    gsize size = 0;
    const char *bytes =
        g_bytes_get_data(((const Stream *)outcome->streams->pdata[1])->bytes, &size);
    return size ? g_strndup(bytes, size) : g_strdup("");
}

/* The port's header reports a failed call of the device, and then ends the program. */
static bool refuse_failure(const Check *check, const Outcome *port, GError **error) {
    g_autofree char *errors = errors_of(port), *how = outcome_ending(port),
                    *tail = outcome_last_words(check, port);
    const char *failure = strstr(errors, "oss_kernels.h: ");
    if (failure &&
        g_regex_match_simple("^.*(finding a|driver|no \\S+ device|NoDevice|InvalidDevice)", failure,
                             G_REGEX_RAW, 0))
        return conclude(error, VERDICT_NONE, "there is no device to run the port on%s.\n%s",
                        check->options->is_on_gpu || outlined_kind(check) != OUTLINED_OPENCL
                            ? ""
                            : ": install PoCL (pocl-opencl-icd)",
                        tail);
    if (failure)
        return conclude(error, VERDICT_FAULT, "the device has failed.\n%s", tail);
    if (port->ending.is_late)
        return conclude(error, VERDICT_NONE, "the port %s. Give it a smaller run.", how);
    if (!port->log->launches)
        return conclude(error, VERDICT_FAULT,
                        "no kernel ran on the device, so this run checks nothing. It %s.\n%s", how,
                        port->ending.status ? tail : "");
    return !check->options->is_on_gpu || port->log->is_gpu ||
           conclude(error, VERDICT_FAULT, "the port ran on %s, which is no GPU.",
                    port->log->device);
}

static void tell_kernels(Check *check, const KernelLog *log) {
    const guint count = g_hash_table_size(log->kernels);
    g_string_append_printf(check->report,
                           "%u kernel%s ran: %" PRIu64 " launch%s, %" PRIu64
                           " bytes to the device and %" PRIu64 " back.\n",
                           count, count == 1 ? "" : "s", log->launches,
                           log->launches == 1 ? "" : "es", log->bytes_to_device,
                           log->bytes_to_host);
    g_autofree char *diff = NULL;
    g_autoptr(GRegex) launch =
        g_regex_new("^\\+\\s+OSS_RUN\\((\\w+)", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_file_get_contents(check->diff, &diff, NULL, NULL);
    for (g_regex_match(launch, diff ? diff : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (g_hash_table_contains(log->kernels, name))
            continue;
        g_string_append_printf(
            check->report, "%s %s",
            check->has_idle_kernels ? "," : "Not launched, and so not checked:", name);
        check->has_idle_kernels = true;
    }
    g_string_append(check->report, check->has_idle_kernels ? ".\n" : "");
}

/* Its findings begin at the margin, and name the kernel and the statement on the lines below. */
static bool run_on_oclgrind(Check *check, Target target, GError **error) {
    enum { SHOWN_LINES = 12 };
    g_autofree char *found = g_find_program_in_path("oclgrind");
    if (!found) {
        g_string_append(check->report,
                        "Races and bounds were not checked, as oclgrind is not installed.\n");
        return true;
    }
    g_autoptr(Outcome) run = outcome_of(check, (RunKind){target, .is_on_oclgrind = true}, error);
    if (!run)
        return false;
    g_autofree char *errors = errors_of(run);
    const char *kernel = strstr(errors, "\n\tKernel: "),
               *start = kernel ? kernel : strstr(errors, "OCLGRIND FATAL");
    while (start && start > errors && start[-1] != '\n')
        start--;
    g_auto(GStrv) lines = g_strsplit(start ? start : "", "\n", SHOWN_LINES + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint l = 0; lines[l] && l < SHOWN_LINES && (l < 1U + !kernel || *lines[l] == '\t'); l++)
        g_string_append_printf(text, "\n    %.200s", g_strstrip(lines[l]));
    if (start && !strstr(errors, "OCLGRIND FATAL"))
        return conclude(error, VERDICT_FAULT, "Oclgrind has found this:%s", text->str);
    g_autofree char *how = outcome_ending(run);
    if (run->ending.is_late)
        g_string_append_printf(check->report,
                               "Oclgrind found no race and no access out of bounds in %.0f s, but "
                               "did not get through the run. Give it a smaller one.\n",
                               run->ending.seconds);
    else if (start || run->ending.status != check->first->ending.status)
        g_string_append_printf(check->report,
                               "Races and bounds were not checked: under Oclgrind the port %s.%s\n",
                               how, text->str);
    else
        g_string_append(check->report, "Oclgrind found no race, and no access out of bounds.\n");
    return true;
}

/* The last step that needs the port's build, as it makes the reference's again. */
static bool explain(Check *check, const Difference *difference, GError **error) {
    g_autoptr(GHashTable) moves = difference->is_numeric ? rounding_measure(check, error) : NULL;
    if (*error)
        return false;
    if (!moves || !rounding_explains(moves, difference))
        return conclude(error, VERDICT_FAULT, "%s", difference->text->str);
    g_string_append_printf(check->report,
                           "%c%sThat is rounding, not a fault. Numbers differ by up to %.1e of "
                           "their size, and rounding moves the reference's as far.\n",
                           g_ascii_toupper(*difference->text->str), difference->text->str + 1,
                           difference->largest);
    return true;
}

static bool build_for_gpu(Check *check, GError **error) {
    const char *compiler = outlined_compiler(check);
    g_autofree char *found = g_find_program_in_path(compiler);
    check->can_use_gpu = found;
    g_string_append_printf(check->report,
                           found ? "It builds with %s. "
                                 : "It was not built for a GPU, as %s is not installed.\n",
                           compiler);
    return !found || outlined_build(check, &(Target){0}, error);
}

bool outlined_verify(Check *check, GError **error) {
    const bool is_opencl = outlined_kind(check) == OUTLINED_OPENCL,
               is_strict = !is_opencl && !check->options->is_on_gpu;
    Target target = TARGET_ARCHIVE;
    if (!(is_strict ? outlined_build_strict(check, error) : outlined_build(check, &target, error)))
        return false;
    g_autofree char *how_to_build = g_strdup(check->report->str);
    g_string_truncate(check->report, 0);
    g_autoptr(Outcome) port = outcome_of(check, (RunKind){.target = target}, error);
    if (!port || !refuse_failure(check, port, error))
        return false;
    check->port_seconds = port->ending.seconds;
    check->can_use_gpu = true;
    tell_kernels(check, port->log);
    g_autoptr(Difference) survey =
        outcome_survey(check, &check->options->comparison, check->first, port);
    if ((is_opencl && !check->options->is_on_gpu && !run_on_oclgrind(check, target, error)) ||
        (survey->text->len ? !explain(check, survey, error)
                           : check->options->tests_sight && !check->options->is_on_gpu &&
                                 !coverage_test_sight(check, target, port, error)) ||
        !coverage_tell_output(check, survey, error))
        return false;
    g_string_append(check->report, how_to_build);
    return !is_strict || build_for_gpu(check, error);
}

KernelLog *outlined_time(Check *check, GError **error) {
    Target target;
    g_autoptr(Outcome) port = outlined_build(check, &target, error)
                                  ? outcome_of(check, (RunKind){target, .is_timed = true}, error)
                                  : NULL;
    if (!port || !refuse_failure(check, port, error))
        return NULL;
    g_autofree char *how = outcome_ending(port);
    if (port->ending.status == check->first->ending.status)
        return g_steal_pointer(&port->log);
    conclude(error, VERDICT_FAULT, "the port %s.", how);
    return NULL;
}

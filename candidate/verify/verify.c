/* The steps of a verification, and its report. */
#include "candidate/verify/verify.h"

#include "candidate/verify/outlined.h"
#include "report/words.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char SUMMARY[] =
    "Checks a port to a GPU. In a copy of the current folder it builds and runs the program\n"
    "with offloading off, then on a device, and compares what the two give.\n"
    "The status is 0 if the port is verified, 1 for a fault, and 2 if it could not be checked.";

static const char EXAMPLES[] =
    "Examples:\n"
    "  osscand verify --build make --run './heat 200 10'\n"
    "  osscand verify --build make --run './heat 200 10' --diff port.diff --compare out.dat\n";

bool conclude(GError **error, Verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *error = g_error_new_valist(VERIFY_ERROR, (int)verdict, format, arguments);
    va_end(arguments);
    return false;
}

Verdict verdict_of(const GError *error) {
    return g_error_matches(error, VERIFY_ERROR, VERDICT_FAULT) ? VERDICT_FAULT : VERDICT_NONE;
}

static void tell_step(const char *step) {
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "osscand: verify: %s\n", step);
}

bool check_set_diff(Check *check, const char *text, GError **error) {
    if (!text[strspn(text, " \t\r\n")])
        return conclude(error, VERDICT_NONE, "%s is empty, so there is no port to check.",
                        check->options->diff);
    g_autofree char *moved =
        workspace_into_copy(check->space, g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text);
    check->diff = workspace_file(check->space, "diff");
    g_clear_pointer(&check->kernel_files, g_ptr_array_unref);
    check->kernel_files = outlined_files(text);
    return g_file_set_contents_full(check->diff, moved, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static bool has_directive(const char *path, const char *words) {
    g_autofree char *text = NULL;
    g_autofree char *pattern = g_strconcat("^\\+?\\s*#\\s*(pragma\\s+)?", words, NULL);
    return path && g_file_get_contents(path, &text, NULL, NULL) &&
           g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool do_sources_have(const Check *check, const char *words) {
    for (guint c = 0; c < check->compiles->len; c++) {
        const GPtrArray *sources = ((Compile *)check->compiles->pdata[c])->sources;
        for (guint s = 0; s < sources->len; s++)
            if (has_directive(sources->pdata[s], words))
                return true;
    }
    return false;
}

/* A source may have both kinds of directive, and then the build's own flags choose. */
static bool is_openacc(const Check *check) {
    if (has_directive(check->diff, "omp\\s+target") || has_directive(check->diff, "acc\\b"))
        return !has_directive(check->diff, "omp\\s+target");
    return compiles_have_flag(check->compiles, "-fopenacc") ||
           (do_sources_have(check, "acc\\b") && !do_sources_have(check, "omp\\s+target"));
}

#define UNIFIED "omp\\s+requires\\b.*\\bunified_"

static bool check_compilers(Check *check, GError **error) {
    const Compile *other = compiles_find(check->compiles, FAMILY_OTHER);
    const bool has_clang = compiles_find(check->compiles, FAMILY_CLANG);
    if (check->kernel_files && check->compiles->len)
        return true;
    if (do_sources_have(check, "include\\s+\"oss_kernels"))
        return conclude(error, VERDICT_NONE,
                        "this port has no version for the host to compare it with. Run this in the "
                        "original folder, with --diff.");
    check->is_openacc = is_openacc(check);
    if (other)
        return conclude(error, VERDICT_NONE,
                        "the build uses %s, which is not supported. Build with "
                        "gcc or clang for this check.",
                        other->words[0]);
    if (!check->compiles->len)
        return conclude(error, VERDICT_NONE,
                        "the build called no compiler that is supported, which "
                        "are gcc and clang, also through an MPI wrapper.");
    if (has_clang && check->is_openacc)
        return conclude(error, VERDICT_NONE,
                        "OpenACC with clang is not supported. Build with gcc.");
    if (check->options->is_on_gpu)
        return true;
    if (do_sources_have(check, UNIFIED) || has_directive(check->diff, UNIFIED))
        return conclude(
            error, VERDICT_NONE,
            "the program requires unified memory, and the strict device has memory of its own.");
    if (has_clang && !OSS_STRICT_HAS_CLANG)
        return conclude(error, VERDICT_NONE,
                        "clang is not supported here: Offload Scout was built "
                        "without omp-tools.h. Build with gcc for this check.");
    if (compiles_have_flag(check->compiles, "-static"))
        return conclude(error, VERDICT_NONE,
                        "a program linked with -static is not supported, as it "
                        "cannot load the strict device.");
    return true;
}

static bool has_ended(const Outcome *outcome) {
    return !outcome->ending.is_late && !outcome->ending.is_flood;
}

/* A program may wait for a time that it has read, and then jumping clocks upset it. */
static bool run_reference_again(Check *check, GError **error) {
    for (int try = 0; try < 2; try++) {
        outcome_free(check->second);
        check->second =
            outcome_of(check, (RunKind){TARGET_REFERENCE, .do_clocks_jump = !try}, error);
        if (!check->second)
            return false;
        if (has_ended(check->second) && check->second->ending.status == check->first->ending.status)
            return true;
    }
    g_autofree char *first = outcome_ending(check->first), *second = outcome_ending(check->second);
    return conclude(error, VERDICT_NONE, "the reference run %s once, and then %s.", first, second);
}

static bool run_reference(Check *check, GError **error) {
    tell_step("building and running the reference");
    if (!build_prepare(check, TARGET_REFERENCE, error) ||
        !build_run(check, TARGET_REFERENCE, error) || !check_compilers(check, error) ||
        !(check->first = outcome_of(check, (RunKind){.target = TARGET_REFERENCE}, error)))
        return false;
    if (ending_is_sound(&check->first->ending, outcome_has_result(check->first)))
        return run_reference_again(check, error);
    g_autofree char *how = outcome_ending(check->first),
                    *tail = outcome_last_words(check, check->first);
    return conclude(error, VERDICT_NONE, "the reference run %s.\n%s", how, tail);
}

/* What was built before has no lines, or has those of the user's own folder. */
static bool is_built_here(const Check *check, Site kernel) {
    g_autofree char *moved = kernel.path ? workspace_into_copy(check->space, kernel.path) : NULL;
    for (guint c = 0; moved && c < check->compiles->len; c++)
        if (g_ptr_array_find_with_equal_func(((Compile *)check->compiles->pdata[c])->sources,
                                             kernel.path, g_str_equal, NULL))
            return true;
    return moved &&
           (strcmp(moved, kernel.path) == 0 || g_str_has_prefix(kernel.path, check->space->root));
}

static bool refuse_fault(const Check *check, const Outcome *port, GError **error) {
    const Findings *findings = port->findings;
    if (findings->fault.kind) {
        g_autofree char *text = fault_describe(check->space, &findings->fault);
        return conclude(error,
                        findings->fault.kind < FAULT_NO_DEVICE ? VERDICT_FAULT : VERDICT_NONE, "%s",
                        text);
    }
    g_autofree char *how = outcome_ending(port), *tail = outcome_last_words(check, port);
    if (findings->unfinished.path && (!has_ended(port) || port->ending.status))
        return conclude(error, VERDICT_FAULT, "%s: in this directive the port %s.\n%s%s",
                        site_name(check->space, findings->unfinished), how,
                        site_quote(check->space, findings->unfinished), tail);
    for (guint k = 0; k < findings->kernels->len; k++)
        if (!check->options->is_on_gpu &&
            !is_built_here(check, g_array_index(findings->kernels, Site, k)))
            return conclude(
                error, VERDICT_NONE,
                "a kernel ran that this build did not compile, at %s, so it could not be checked. "
                "Give a build command that makes everything anew, and strips nothing.",
                site_name(check->space, g_array_index(findings->kernels, Site, k)));
    if (!findings->launches)
        return conclude(error, VERDICT_FAULT,
                        "no kernel ran on the device, so this run checks nothing. "
                        "It %s.\n%s",
                        how, port->ending.status ? tail : "");
    return true;
}

static Outcome *run_port(Check *check, Target target, GError **error) {
    tell_step(target == TARGET_STRICT ? "running the port on the strict device"
                                      : "running the port on the GPU");
    g_autoptr(Outcome) port = outcome_of(check, (RunKind){.target = target}, error);
    check->port_seconds = port ? port->ending.seconds : 0;
    return port && refuse_fault(check, port, error) ? g_steal_pointer(&port) : NULL;
}

/* True if the difference is no fault. Trouble in the search for its cause does not hide it. */
static bool explain(Check *check, const Outcome *port, const Difference *difference,
                    GError **error) {
    tell_step("the results differ; looking for the cause");
    const gsize start = check->report->len;
    g_autoptr(GError) trouble = NULL;
    if (has_ended(port) && cause_is_reordering(check, port, difference, &trouble)) {
        g_string_insert(check->report, (gssize)start, difference->text->str);
        check->report->str[start] = g_ascii_toupper(check->report->str[start]);
        return true;
    }
    if (shell_is_interrupted(error))
        return false;
    return conclude(error, VERDICT_FAULT, "%s%s%s%s", difference->text->str,
                    check->report->str + start, trouble ? "The search for the cause failed: " : "",
                    trouble ? trouble->message : "");
}

static Outcome *run_on_strict_device(Check *check, GError **error) {
    tell_step("building the port for the strict device");
    return build_prepare(check, TARGET_STRICT, error) && build_run(check, TARGET_STRICT, error)
               ? run_port(check, TARGET_STRICT, error)
               : NULL;
}

static bool verify_on_strict_device(Check *check, GError **error) {
    g_autoptr(Outcome) port = run_on_strict_device(check, error);
    if (!port)
        return false;
    coverage_tell_kernels(check, port->findings);
    g_autoptr(Difference) survey =
        outcome_survey(check, &check->options->comparison, check->first, port);
    if ((survey->text->len ? !explain(check, port, survey, error)
                           : check->options->tests_sight &&
                                 !coverage_test_sight(check, TARGET_STRICT, port, error)) ||
        !coverage_tell_output(check, survey, error))
        return false;
    tell_step("linking for nvptx");
    return link_for_gpu(check, &(Target){0}, error);
}

/* A GPU cannot be experimented with, so the cause of a difference is sought on the strict device.
 */
static bool explain_on_gpu(Check *check, const Difference *difference, GError **error) {
    g_autoptr(GError) found = NULL;
    g_autoptr(Outcome) strict = run_on_strict_device(check, &found);
    g_autoptr(Difference) again = strict ? outcome_compare(check, check->first, strict) : NULL;
    if (again && explain(check, strict, again, &found) && difference->is_numeric)
        return true;
    return !shell_is_interrupted(error) &&
           conclude(error, VERDICT_FAULT, "%sOn the strict device: %s", difference->text->str,
                    found ? found->message
                          : "no fault. If the GPU only rounds in another way, raise --tolerance.");
}

static bool verify_on_gpu(Check *check, GError **error) {
    Target target;
    tell_step("building the port for the GPU");
    g_autoptr(Outcome) port =
        link_for_gpu(check, &target, error) ? run_port(check, target, error) : NULL;
    if (!port)
        return false;
    coverage_tell_kernels(check, port->findings);
    g_autoptr(Difference) survey =
        outcome_survey(check, &check->options->comparison, check->first, port);
    return (!survey->text->len || explain_on_gpu(check, survey, error)) &&
           coverage_tell_output(check, survey, error);
}

void check_clear(Check *check) {
    g_clear_pointer(&check->kernel_files, g_ptr_array_unref);
    g_free(check->link_words);
    g_clear_pointer(&check->compiles, g_ptr_array_unref);
    outcome_free(check->first);
    outcome_free(check->second);
    if (check->report)
        g_string_free(check->report, true);
    g_clear_pointer(&check->space, workspace_free);
    sites_forget();
}

bool check_open(Check *check, const VerifyOptions *options, const char *diff, GError **error) {
    *check = (Check){options, workspace_new(NULL, error), .report = g_string_new(NULL)};
    return check->space &&
           (!diff ||
            (check_set_diff(check, diff, error) && build_prepare(check, TARGET_HOST, error))) &&
           run_reference(check, error);
}

static const char *device_name(const Check *check) {
    return check->options->is_on_gpu                                        ? "a GPU"
           : check->kernel_files && outlined_kind(check) == OUTLINED_OPENCL ? "PoCL"
                                                                            : "the strict device";
}

bool verify_port(const VerifyOptions *options, Verified *verified, GError **error) {
    g_autofree char *diff = NULL;
    if (options->diff &&
        !g_file_get_contents(strcmp(options->diff, "-") == 0 ? "/dev/stdin" : options->diff, &diff,
                             NULL, error))
        return false;
    if (diff && !options->is_on_gpu &&
        g_regex_match_simple("^\\+#.*(define OSS_UNIFIED|requires unified_shared_memory)", diff,
                             G_REGEX_RAW | G_REGEX_MULTILINE, 0)) {
        conclude(error, VERDICT_NONE,
                 "this port is for unified memory, and the strict device has memory of its own. "
                 "Use --on gpu, or verify the patch that --memory separate gives.");
        return false;
    }
    g_auto(Check) check = {0};
    if (!check_open(&check, options, diff, error) ||
        !(check.kernel_files   ? outlined_verify
          : options->is_on_gpu ? verify_on_gpu
                               : verify_on_strict_device)(&check, error))
        return false;
    *verified = (Verified){
        g_strdup_printf("Verified on %s%s.\n%s", device_name(&check),
                        check.is_blind ? ", but only its accesses, and not its results" : "",
                        check.report->str),
        check.can_use_gpu, check.has_idle_kernels, check.first->ending.seconds, check.port_seconds};
    return true;
}

void verify_print(FILE *stream, const char *lead, const char *text) {
    g_autofree char *visible = g_strchomp(words_visible(text, true));
    fprintf(stream, "%s%s\n", lead, visible);
    fflush(stream);
}

int verify_main(int argc, char **argv) {
    g_auto(VerifyOptions) options = {0};
    g_autoptr(GError) error = NULL;
    const GOptionEntry entries[] = {
        {"diff", 0, 0, G_OPTION_ARG_FILENAME, &options.diff,
         "The port, as a patch; - is standard input. Without it the folder holds the port", "FILE"},
        {0}};
    if (!verify_options_parse(&options, &(VerifyCommand){"verify", SUMMARY, EXAMPLES, entries},
                              argc, argv, &error)) {
        verify_print(stderr, "osscand: verify: ", error->message);
        fputs("See osscand verify --help.\n", stderr);
        return VERDICT_NONE;
    }
    shell_hold_interrupts();
    Verified verified = {0};
    verify_port(&options, &verified, &error);
    g_autofree char *report = verified.report;
    const Verdict verdict = report ? VERDICT_VERIFIED : verdict_of(error);
    if (verdict == VERDICT_NONE)
        verify_print(stderr, "osscand: verify: ", error->message);
    else
        verify_print(stdout, report ? "" : "Fault: ", report ? report : error->message);
    shell_release_interrupts();
    return (int)verdict;
}

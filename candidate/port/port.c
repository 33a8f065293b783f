/* The steps of `osscand port`, and what it prints. */
#include "candidate/port/port.h"

#include "candidate/port/work.h"
#include "common/write.h"
#include "report/annotations/views.h"
#include "report/words.h"

enum { WIDTH = 100 };

/* The devices of NVIDIA's and AMD's drivers. */
static bool has_gpu(void) {
    return g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS) ||
           g_file_test("/dev/kfd", G_FILE_TEST_EXISTS);
}

/* The plan's figure is named only if it is for the run that was timed. */
static bool measure_on_gpu(Work *work, const Trial *trial, GString *text, GError **error) {
    const VerifyOptions *options = &work->options->verify;
    if (options->on ? !options->is_on_gpu : !has_gpu() || !trial->verified.can_use_gpu) {
        g_string_append(text, "It has not run on a GPU, so the speed-up is a prediction.\n");
        return true;
    }
    Verified timed = {0};
    if (!trial_verify(work, trial->proposal, options->run, true, &timed, error))
        return false;
    g_free(timed.report);
    const AnnotationPlan *plan = trial->proposal->model->plan;
    const double speedup = timed.reference_seconds / timed.port_seconds;
    g_string_append_printf(
        text, "On the GPU it gives the same results, and it %s: %s became %s, which is %s as fast.",
        speedup > 1 ? "paid" : "did not pay", words_seconds(timed.reference_seconds).text,
        words_seconds(timed.port_seconds).text, words_ratio(speedup).text);
    if (annotation_is(plan->origin, "measured"))
        g_string_append_printf(text, " The plan said %s.", words_ratio(plan->speedup).text);
    g_string_append_c(text, '\n');
    return true;
}

static bool write_page(const Work *work, const Annotations *model, GError **error) {
    g_autoptr(GString) page = annotations_to_html(model, &(ViewOptions){.width = WIDTH});
    return write_result(page, work_file(work, "report.html"), error);
}

/* A plan without the loops that were left out says nothing of them. */
static void print_decision(const Work *work, const Trial *trial) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (trial->omissions->len && !trial->verified.report)
        g_string_append(text, "No port: the loops that would gain had to be left out.\n");
    else
        view_headline(text, trial->proposal->model, &(ViewOptions){.width = WIDTH});
    if (work->is_unoptimised)
        g_string_append(text, "But this build is not optimised, and -O2 alone may gain as much. "
                              "Port an optimised one.\n");
    fputs(text->str, stdout);
    if (trial->warnings->len && trial->verified.report)
        verify_print(stdout, "", trial->warnings->str);
    if (trial->omissions->len)
        verify_print(stdout, "\n", trial->omissions->str);
}

static bool deliver(Work *work, const Trial *trial, GError **error) {
    const char *output = work->options->output;
    const GString *diff = trial->proposal->diff;
    const bool has_port = trial->verified.report;
    g_autoptr(GString) closing = g_string_new(trial->verified.report);
    g_autoptr(GError) on_gpu = NULL;
    if (has_port && !measure_on_gpu(work, trial, closing, &on_gpu))
        g_string_append(closing, "It did not pass on the GPU.\n");
    work->step = "writing the result";
    if (!write_page(work, (trial->tuned ? trial->tuned : trial->proposal)->model, error) ||
        (output && !write_result(diff, output, error)))
        return false;
    print_decision(work, trial);
    putchar('\n');
    if (has_port && !output) {
        fwrite(diff->str, 1, diff->len, stdout);
        putchar('\n');
    }
    if (has_port && !annotation_is(trial->proposal->model->plan->advice, "offload"))
        g_string_append(
            closing,
            "The diff is there for a longer or larger job: --steps and --scale plan for one.\n");
    g_autofree char *quoted = output ? g_shell_quote(output) : NULL;
    if (has_port && output)
        g_string_append_printf(closing, "Apply it with: patch -p1 --binary < %s\n", quoted);
    else if (!has_port)
        g_string_append(closing, "There is no diff. ");
    g_string_append_printf(closing, "Every loop is in %s", work_file(work, "report.html"));
    verify_print(stdout, "", closing->str);
    if (on_gpu) {
        work->step = "measuring the port on the GPU";
        g_propagate_error(error, g_steal_pointer(&on_gpu));
        return false;
    }
    return !ferror(stdout) || conclude(error, VERDICT_NONE, "cannot write to standard output.");
}

/* A file that is there may be replaced only if it is a diff, so that a slip loses no source. */
static bool check_output(const char *output, GError **error) {
    g_autofree char *text = NULL, *folder = output ? g_path_get_dirname(output) : NULL;
    if (output && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return conclude(error, VERDICT_NONE, "-o: there is no folder %s.", folder);
    if (!output || !g_file_test(output, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(output, &text, NULL, NULL) || !*text || g_str_has_prefix(text, "--- "))
        return true;
    return conclude(error, VERDICT_NONE, "-o: %s is not a diff, and is not overwritten.", output);
}

static Verdict port(const PortOptions *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Work) work = {
        .options = options, .shapes = g_ptr_array_new_with_free_func(g_free), .step = "preparing"};
    g_auto(Trial) trial = {0};
    if (check_output(options->output, &error) && work_open(&work, &error) &&
        measure(&work, &error) && trial_run(&work, &trial, &error) &&
        (!options->tunes || !trial.verified.report || tune(&work, &trial, &error)) &&
        deliver(&work, &trial, &error))
        return trial.has_faults && !trial.verified.report ? VERDICT_FAULT : VERDICT_VERIFIED;
    g_autofree char *lead = g_strdup_printf("osscand: port: %s failed: ", work.step);
    verify_print(stderr, lead, error->message);
    if (options->output && !trial.verified.report &&
        g_file_test(options->output, G_FILE_TEST_IS_REGULAR))
        verify_print(stderr, "osscand: port: this call has not written ", options->output);
    return verdict_of(error);
}

int port_main(int argc, char **argv, PlanningCheck *check_planning) {
    g_auto(PortOptions) options = {0};
    g_autoptr(GError) error = NULL;
    bool outlines = false;
    if (!port_options_parse(&options, argc, argv, &error) ||
        !check_planning(options.planning, &outlines, &error) ||
        (options.tunes && !outlines &&
         !conclude(&error, VERDICT_NONE,
                   "--tune needs --patch cuda, hip or opencl, since a compiler maps directives to "
                   "threads as it likes"))) {
        verify_print(stderr, "osscand: port: ", error->message);
        fputs("See osscand port --help.\n", stderr);
        return VERDICT_NONE;
    }
    shell_hold_interrupts();
    const Verdict verdict = port(&options);
    shell_release_interrupts();
    return (int)verdict;
}

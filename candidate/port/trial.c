/* Verifies a proposal. A kernel that fails is left out, and the rest is planned and verified anew,
 * so the figures that are printed are always those of the diff. */
#include "candidate/port/work.h"

#include "candidate/model/variant.h"
#include "common/write.h"
#include "report/words.h"

#include <string.h>

enum { MOST_OMISSIONS = 8 };

static char *subject_of(const VerifyOptions *options, const Proposal *proposal) {
    GString *text = g_string_new(proposal->diff->str);
    const Comparison *comparison = &options->comparison;
    g_string_append_printf(text, "%s\n%a %a", options->run, comparison->relative,
                           comparison->absolute);
    for (char **pattern = options->compared; pattern && *pattern; pattern++)
        g_string_append_printf(text, "\ncompare %s", *pattern);
    for (guint i = 0; i < comparison->ignored->len; i++)
        g_string_append_printf(text, "\nignore %s",
                               g_regex_get_pattern(comparison->ignored->pdata[i]));
    return g_string_free(text, false);
}

/* A pass on the strict device is kept: a digit for each of its two flags, and the report. */
bool trial_verify(Work *work, const Proposal *proposal, const char *run, bool is_on_gpu,
                  Verified *verified, GError **error) {
    VerifyOptions options = work->options->verify;
    options.run = (char *)run;
    options.diff = (char *)work_file(work, "proposed.diff");
    options.is_on_gpu = is_on_gpu;
    g_autofree char *subject = subject_of(&options, proposal);
    g_autofree char *name = g_strdup_printf("verified-%08x", g_str_hash(run));
    g_autofree char *kept = is_on_gpu ? NULL : work_recall(work, name, subject);
    if (kept) {
        fputs("osscand: port: this diff was verified before\n", stderr);
        *verified = (Verified){.report = g_strdup(kept + 2),
                               .can_use_gpu = kept[0] == '1',
                               .has_idle_kernels = kept[1] == '1'};
        return true;
    }
    work_begin(work, is_on_gpu ? "measuring the port on the GPU" : "verifying");
    if (!write_result(proposal->diff, options.diff, error) ||
        !verify_port(&options, verified, error))
        return false;
    g_autofree char *text = g_strdup_printf("%d%d%s", verified->can_use_gpu,
                                            verified->has_idle_kernels, verified->report);
    if (!is_on_gpu)
        work_keep(work, name, subject, text);
    return true;
}

/* A verification has one host thread. A program may take other branches with several, as it did
 * in the measured run, or get threads from -fopenmp. Then it is checked with two as well. */
bool trial_check(Work *work, const Proposal *proposal, Verified *verified, GError **error) {
    const char *run = work->options->check ? work->options->check : work->options->verify.run;
    if (!proposal->kernels->len)
        return true;
    if (!trial_verify(work, proposal, run, false, verified, error))
        return false;
    if (g_getenv("OMP_NUM_THREADS") ||
        !(proposal_awakening(proposal) ||
          (verified->has_idle_kernels && proposal->model->plan->cores > 1)))
        return true;
    g_autofree char *threaded = g_strconcat("export OMP_NUM_THREADS=2; ", run, NULL),
                    *first = g_steal_pointer(&verified->report);
    Verified second = {0};
    if (!trial_verify(work, proposal, threaded, false, &second, error))
        return false;
    /* Its lines on the kernels, without the rest again. */
    g_autoptr(GRegex) form = g_regex_new("\\n(.*\\n(Not launched.*\\n)?)", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split_full(form, second.report, -1, 0, 0, 2, NULL);
    verified->report =
        g_strconcat(first, "It is verified with OMP_NUM_THREADS=2 too: ", parts[1], NULL);
    g_free(second.report);
    return true;
}

/* Where a fault names no kernel, halving finds the first one with which the port fails. */
static const AnnotationRule *bisect(Work *work, const Proposal *proposal, const GPtrArray *left_out,
                                    GError **error) {
    const GPtrArray *kernels = proposal->kernels;
    guint sound = 0, faulty = kernels->len;
    while (faulty - sound > 1) {
        const guint taken = (sound + faulty) / 2;
        g_autoptr(GPtrArray) fewer = g_ptr_array_new_with_free_func(g_free);
        for (guint l = 0; l < left_out->len; l++)
            g_ptr_array_add(fewer, g_strdup(left_out->pdata[l]));
        for (guint k = taken; k < kernels->len; k++)
            g_ptr_array_add(fewer, kernel_place(kernels->pdata[k]));
        g_autoptr(GError) failure = NULL;
        g_autoptr(Proposal) part = proposal_new(work, fewer, &failure);
        Verified verified = {0};
        *(part && trial_check(work, part, &verified, &failure) ? &sound : &faulty) = taken;
        g_free(verified.report);
        if (failure && verdict_of(failure) != VERDICT_FAULT) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
    return kernels->pdata[sound];
}

static void leave_out(Trial *trial, GPtrArray *left_out, const AnnotationRule *kernel,
                      const char *why, const char *details) {
    char *place = kernel_place(kernel);
    g_ptr_array_add(left_out, place);
    g_autoptr(GString) text = g_string_new(details);
    g_string_truncate(text, strlen(g_strchomp(text->str)));
    g_string_replace(text, "\n", "\n    ", 0);
    g_string_append_printf(trial->omissions, "Left out: %s, %s%s%s\n", place, why,
                           text->len ? "\n    " : "", text->str);
}

/* A diff cannot change a file that only the build makes, nor one outside the folder. */
static bool leave_out_foreign(const Work *work, Trial *trial, GPtrArray *left_out) {
    const guint before = left_out->len;
    for (guint k = 0; k < trial->proposal->kernels->len; k++) {
        const AnnotationRule *kernel = trial->proposal->kernels->pdata[k];
        g_autofree char *copy = g_canonicalize_filename(kernel->file, work->check.space->copy),
                        *original = workspace_out_of_copy(work->check.space, copy);
        if (strcmp(copy, original) == 0)
            leave_out(trial, left_out, kernel, "whose file is outside this folder.", "");
        else if (!g_file_test(original, G_FILE_TEST_EXISTS))
            leave_out(trial, left_out, kernel, "whose file is made by the build.", "");
    }
    return left_out->len > before;
}

static bool check_folder(const Work *work, const Proposal *proposal, GError **error) {
    g_autofree char *path = NULL;
    for (guint k = 0; k < proposal->kernels->len; k++) {
        g_free(path);
        path = g_canonicalize_filename(((const AnnotationRule *)proposal->kernels->pdata[k])->file,
                                       work->check.space->copy);
        if (g_str_has_prefix(path, work->check.space->root))
            return true;
    }
    return !path ||
           conclude(error, VERDICT_NONE,
                    "the loops are in %s, outside the copy of this folder. Run this in the "
                    "folder that holds the sources, with a command that builds inside it.",
                    path);
}

/* OpenACC's flag leaves the program's own OpenMP off, as its build has it. */
static bool choose_openacc(Work *work, Trial *trial) {
    const AnnotationRule *rule = proposal_awakening(trial->proposal);
    if (!rule)
        return false;
    work->takes_openacc = !work->options->dialect && work->suits_openacc;
    g_string_printf(trial->warnings,
                    work->takes_openacc
                        ? "The port is in OpenACC, for a reason at %s:%u: %s.\n"
                        : "The port also changes the program itself, at %s:%u: %s.\n",
                    rule->file, rule->line, rule->text);
    return work->takes_openacc;
}

static bool has_teams(const AnnotationVariant *own) {
    Variant variant = {0};
    return variant_parse(own->shape, &variant) && variant.lanes;
}

/* A team adds an inner sum in another order. So before its kernel is left out, one thread gets each
 * iteration. Returns whether there was such a shape to take. */
static bool drop_teams(Work *work, Trial *trial, const AnnotationRule *kernel) {
    const AnnotationVariant *plain = NULL;
    bool has_any = false;
    for (guint v = 0; v < kernel->variants->len; v++) {
        const AnnotationVariant *own = kernel->variants->pdata[v];
        has_any |= own->is_chosen && has_teams(own);
        plain = !has_teams(own) && (!plain || own->seconds < plain->seconds) ? own : plain;
    }
    if (!has_any || !plain)
        return false;
    g_autofree char *place = kernel_place(kernel);
    g_ptr_array_add(work->shapes, g_strdup_printf("--shape=%s=%s", place, plain->shape));
    g_string_append_printf(trial->omissions,
                           "Left out: teams for the inner loops of %s, which failed its check with "
                           "them. It was planned again as %s.\n",
                           place, plain->shape);
    return true;
}

bool trial_run(Work *work, Trial *trial, GError **error) {
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    trial->omissions = g_string_new(NULL);
    trial->warnings = g_string_new(NULL);
    for (unsigned round = 0; round <= MOST_OMISSIONS; round++) {
        g_autoptr(GError) fault = NULL;
        proposal_free(trial->proposal);
        if (!(trial->proposal = proposal_new(work, left_out, error)))
            return false;
        if (!check_folder(work, trial->proposal, error))
            return false;
        if (choose_openacc(work, trial) || leave_out_foreign(work, trial, left_out))
            continue;
        if (trial_check(work, trial->proposal, &trial->verified, &fault))
            return true;
        if (verdict_of(fault) != VERDICT_FAULT) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return false;
        }
        g_autofree char *visible = words_visible(g_strchomp(fault->message), true);
        const AnnotationRule *kernel = blame_kernel(trial->proposal, fault->message);
        const AnnotationRule *awakening = proposal_awakening(trial->proposal);
        fprintf(stderr, "osscand: port: fault: %.*s\n", (int)strcspn(visible, "\n"), visible);
        if (!kernel && awakening)
            return conclude(error, VERDICT_FAULT,
                            "%s\nThe likely cause is at %s:%u: %s. Build with -fopenmp "
                            "already, or use --patch acc with gcc.",
                            fault->message, awakening->file, awakening->line, awakening->text);
        if (!kernel && !(kernel = bisect(work, trial->proposal, left_out, error)))
            return false;
        trial->has_faults = true;
        if (drop_teams(work, trial, kernel))
            continue;
        leave_out(
            trial, left_out, kernel,
            "which failed its check. The lines are those of the patched source:", fault->message);
    }
    return conclude(error, VERDICT_FAULT, "it still fails with %u loops left out.\n%s",
                    left_out->len, trial->omissions->str);
}

void trial_clear(Trial *trial) {
    proposal_free(trial->proposal);
    proposal_free(trial->tuned);
    g_free(trial->verified.report);
    if (trial->omissions) {
        g_string_free(trial->omissions, true);
        g_string_free(trial->warnings, true);
    }
}

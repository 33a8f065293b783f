/* A plan and its patch, from an analysis of the measured build. */
#include "candidate/port/work.h"

#include "report/annotations/diff.h"
#include "report/annotations/views.h"

char *kernel_place(const AnnotationRule *kernel) {
    return g_strdup_printf("%s:%u", kernel->file, kernel->line);
}

/* The strict device has memory of its own, whatever the real one has. */
static bool analyse(const Work *work, const GPtrArray *more, GError **error) {
    const char *result = work_file(work, "plan.xml");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--profile", work_file(work, "run"), "--cache",
                            work_file(work, "analysis"), "--memory=separate", "--format=xml", "-o",
                            result, NULL);
    for (guint p = 0; p < work->options->planning->len; p++)
        g_strv_builder_add(builder, work->options->planning->pdata[p]);
    if (work->takes_openacc)
        g_strv_builder_add(builder, "--patch=acc");
    for (guint s = 0; s < work->shapes->len; s++)
        g_strv_builder_add(builder, work->shapes->pdata[s]);
    for (guint l = 0; l < more->len; l++)
        g_strv_builder_add(builder, more->pdata[l]);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    Ending ending;
    remove(result);
    if (!work_run(work, "osscand", (const char *const *)words, &ending, error))
        return false;
    g_autofree char *excerpt = build_excerpt(&work->check);
    if (!g_file_test(result, G_FILE_TEST_EXISTS))
        return conclude(error, VERDICT_NONE, "the analysis gave no plan.%s", excerpt);
    if (*excerpt)
        verify_print(stderr, "osscand: port: the analysis says:", excerpt);
    return true;
}

Proposal *proposal_new(Work *work, const GPtrArray *left_out, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (guint l = 0; l < left_out->len; l++)
        g_ptr_array_add(words, g_strconcat("--without=", left_out->pdata[l], NULL));
    work_begin(work, "planning and patching");
    return proposal_with(work, words, error);
}

Proposal *proposal_with(Work *work, const GPtrArray *words, GError **error) {
    g_autoptr(Proposal) proposal = g_new0(Proposal, 1);
    proposal->kernels = g_ptr_array_new();
    if (!analyse(work, words, error) ||
        !(proposal->model = annotations_read(work_file(work, "plan.xml"), error)) ||
        !(proposal->diff = annotations_to_diff(proposal->model, error)))
        return NULL;
    const AnnotationPatch *patch = proposal->model->patch;
    if (!patch) {
        conclude(error, VERDICT_NONE, "%s", proposal->model->plan->text);
        return NULL;
    }
    for (guint r = 0; r < patch->rules->len; r++) {
        AnnotationRule *rule = patch->rules->pdata[r];
        if (annotation_is(rule->name, "offload") && annotation_is(rule->status, "applied"))
            g_ptr_array_add(proposal->kernels, rule);
    }
    return g_steal_pointer(&proposal);
}

const AnnotationRule *proposal_awakening(const Proposal *proposal) {
    const GPtrArray *rules = proposal->model->patch->rules;
    for (guint r = 0; r < rules->len; r++)
        if (annotation_is(((const AnnotationRule *)rules->pdata[r])->name, "awaken"))
            return rules->pdata[r];
    return NULL;
}

void proposal_free(Proposal *proposal) {
    if (!proposal)
        return;
    g_clear_pointer(&proposal->model, annotations_free);
    if (proposal->diff)
        g_string_free(proposal->diff, true);
    g_ptr_array_unref(proposal->kernels);
    g_free(proposal);
}

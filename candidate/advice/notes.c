#include "candidate/advice/notes.h"

#include "candidate/plan/ranks.h"
#include "report/job.h"
#include "report/words.h"

#include <math.h>

/* A limit that takes less than this share off the saving is not worth a word. */
static const double NOTABLE_LIMIT = 0.1;

static void note_ranks(const Adviser *adviser) {
    const Run *run = adviser->study->run;
    const SlowestRank slowest = ranks_find_slowest(adviser->selection);
    if (!run || isinf(slowest.most_moved_seconds))
        return;
    Annotations *model = adviser->study->model;
    double kernels = 0;
    for (guint c = 0; c < adviser->selection->choices->len; c++) {
        const Choice *choice = adviser->selection->choices->pdata[c];
        kernels += choice->is_chosen ? choice->host_seconds : 0;
    }
    AnnotationSite *note = annotation_add(model, model->notes, ANNOTATION_SITE);
    note->text =
        annotation_printf(model,
                          "The plan is for each of %u ranks, with a device of its own. A loop "
                          "counts as on its slowest rank; over all, that is rank %d.",
                          run->job->ranks->len, run_spread(run->job, NULL).slowest->rank);
    if (slowest.most_moved_seconds < (1 - NOTABLE_LIMIT) * kernels)
        note->text = annotation_printf(
            model,
            "%s Rank %d keeps %s of work on the host, so the job saves less than its loops do.",
            note->text, slowest.rank, words_seconds(slowest.seconds).text);
}

static void note_other_trees(const Adviser *adviser) {
    const Study *study = adviser->study;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint t = 0; t < adviser->selection->trees->len && !study->run; t++) {
        const IrFunction *function = ((const Tree *)adviser->selection->trees->pdata[t])->function;
        if (function != study->program->main)
            g_ptr_array_add(names, (gpointer)function->qualified);
    }
    if (names->len == 0)
        return;
    AnnotationSite *note = annotation_add(study->model, study->model->notes, ANNOTATION_SITE);
    note->text = annotation_printf(
        study->model,
        "No path from main to %s was seen, so %s counted as one call that copies its data.",
        advice_list_names(adviser, names), names->len == 1 ? "it is" : "each is");
}

static void note_focus(const Study *study) {
    if (!study->focus)
        return;
    AnnotationSite *note = annotation_add(study->model, study->model->notes, ANNOTATION_SITE);
    note->text = annotation_printf(
        study->model,
        "In so large a library, the plan is for the %u functions whose loops gain most. "
        "To plan for others, name their files, or measure a run.",
        study->focus->len);
}

void notes_write(const Adviser *adviser) {
    note_ranks(adviser);
    note_other_trees(adviser);
    note_focus(adviser->study);
}

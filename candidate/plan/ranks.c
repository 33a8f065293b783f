/* What the other ranks of a measured job mean for the plan.
 *
 * Each loop has the time and the sizes of the rank that was slowest in it. The job still cannot end
 * before every rank has done the work that stays on its host. */
#include "candidate/plan/planner.h"

#include "report/job.h"
#include "report/words.h"

#include <math.h>

/* A limit that takes less than this share off the saving is not worth a word. */
static const double NOTABLE_SHARE = 0.1;

/* A kernel with no probe of its own is shared out as the probed loop around it is. */
static const RunRegion *region_around(const Node *node) {
    while (node && !node->is_measured)
        node = node->parent;
    return node ? node->source->region : NULL;
}

/* For each rank, the time outside MPI that no kernel takes over. The caller frees it. */
static double *seconds_left(const Planner *planner, const RunJob *job) {
    double *left = g_new0(double, job->ranks->len);
    for (guint r = 0; r < job->ranks->len; r++)
        left[r] = run_rank_seconds(NULL, job->ranks->pdata[r]);
    for (guint n = 0; n < planner->nodes->len; n++) {
        const Node *node = planner->nodes->pdata[n];
        if (!node_is_kernel(node))
            continue;
        const RunRegion *region = region_around(node);
        const double most = run_spread(job, region).max_seconds;
        for (guint r = 0; r < job->ranks->len && most > 0; r++)
            left[r] -= node->host_seconds * run_rank_seconds(region, job->ranks->pdata[r]) / most;
    }
    return left;
}

double ranks_limit_moved(const Planner *planner, double moved_seconds) {
    const Run *run = planner->study->run;
    if (!run || !run->job || run->job->ranks->len < 2)
        return moved_seconds;
    const RunJob *job = run->job;
    g_autofree double *left = seconds_left(planner, job);
    guint worst = 0;
    for (guint r = 1; r < job->ranks->len; r++)
        worst = left[r] > left[worst] ? r : worst;
    const double limit = fmax(run->wall_seconds - fmax(left[worst], 0), 0);

    Annotations *model = planner->study->model;
    AnnotationSite *note = annotation_add(model, model->notes, ANNOTATION_SITE);
    note->text =
        annotation_printf(model,
                          "The plan is for each of %u ranks, with a device of its own. A loop "
                          "counts as on its slowest rank; over all, that is rank %d.",
                          job->ranks->len, run_spread(job, NULL).slowest->rank);
    if (limit < (1 - NOTABLE_SHARE) * moved_seconds)
        note->text = annotation_printf(
            model,
            "%s Rank %d keeps %s of work on the host, so the job saves less than its loops do.",
            note->text, ((const RunRank *)job->ranks->pdata[worst])->rank,
            words_seconds(left[worst]).text);
    return fmin(moved_seconds, limit);
}

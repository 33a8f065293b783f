#include "candidate/advice/advice.h"

#include "candidate/advice/fusion.h"
#include "candidate/advice/halos.h"
#include "candidate/advice/libraries.h"
#include "candidate/advice/loops.h"
#include "candidate/advice/notes.h"
#include "candidate/advice/rank.h"
#include "candidate/advice/region_steps.h"
#include "candidate/advice/rules.h"
#include "candidate/advice/summary.h"

/* The data regions are the patch's. If that is empty, they are those of a port by hand. */
void advice_write(const Plan *plan) {
    Annotations *model = plan->study->model;
    model->plan = annotation_new(model, ANNOTATION_PLAN);
    const Adviser own = adviser_of(plan, plan->port->selection),
                  by_hand = adviser_of(plan, plan->by_hand);
    const bool has_hand_work = own.has_hand_work;
    const Adviser *shown = has_hand_work && !plan->port->launches->kernels->len ? &by_hand : &own,
                  *fullest = has_hand_work ? &by_hand : &own;
    summary_write_figures(&own);
    loops_write(&own);
    rank_write(&own);
    summary_write_conclusion(&own);
    notes_write(own.totals.moved_seconds > 0 ? &own : &by_hand);
    halos_write(shown);
    libraries_write(&own);
    for (guint r = 0; r < shown->selection->regions->len; r++)
        region_write(shown, shown->selection->regions->pdata[r]);
    for (guint r = 0; r < fullest->selection->regions->len; r++)
        fusion_write(fullest, fullest->selection->regions->pdata[r]);
}

AnnotationPatch *advice_write_patch(const Plan *plan) {
    Annotations *model = plan->study->model;
    AnnotationPatch *patch = model->patch = annotation_new(model, ANNOTATION_PATCH);
    const Totals *totals = &plan->port->totals;
    const bool has_time = totals->host_seconds > 0;
    patch->subject = plan->is_given ? "loops" : "plan";
    patch->speedup = has_time ? totals_speedup(totals) : 1;
    patch->moved_share = has_time ? totals->moved_seconds / totals->host_seconds : 0;
    patch->launches = plan->port->price.launches;
    patch->bytes_to_device = totals->bytes_to_device;
    patch->bytes_to_host = totals->bytes_to_host;
    rules_write(plan, patch);
    return patch;
}

void advice_write_failure(const Study *study) {
    AnnotationPlan *plan = study->model->plan = annotation_new(study->model, ANNOTATION_PLAN);
    plan->advice = "do-not-offload";
    plan->baseline = "one-core";
    plan->origin = study->run ? "measured" : "predicted";
    plan->text = "No plan: making it crashed, or ran out of memory. Each loop's verdict stands, "
                 "and --format listing shows them.";
    for (guint l = 0; l < study->loops->len; l++) {
        AnnotationAdvice *advice =
            ((const SourceLoop *)study->loops->pdata[l])->annotation->advice =
                annotation_new(study->model, ANNOTATION_ADVICE);
        advice->action = "not-planned";
        advice->origin = plan->origin;
    }
}

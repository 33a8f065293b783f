/* Adds waits up by kind, call and rank, and finds who caused most of each sum. */
#include "report/timeline/timeline.h"

#include <math.h>

const char *wait_kind_name(WaitKind kind) {
    static const char *const names[WAIT_KIND_COUNT] = {"late-sender", "collective-wait",
                                                       "lock-contention"};
    return names[kind];
}

static WaitKind kind_of(const MpiStep *step) {
    if (step_is_receive(step) || step->kind == OSS_MPI_PROBE)
        return WAIT_LATE_SENDER;
    return step->cause->kind == OSS_MPI_LOCK ? WAIT_LOCK : WAIT_COLLECTIVE;
}

static double waited(const MpiStep *step) {
    return step->call && step->cause ? fmin(step->until, step->leave) - step->enter : 0;
}

static int compare_places(const WaitState *left, const WaitState *right) {
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    return left->call != right->call ? COMPARE((uintptr_t)left->call, (uintptr_t)right->call)
                                     : COMPARE(left->rank, right->rank);
}

static int by_place_and_cause(gconstpointer a, gconstpointer b) {
    const WaitState *left = a, *right = b;
    int order = compare_places(left, right);
    if (order || left->cause_rank != right->cause_rank)
        return order ? order : COMPARE(left->cause_rank, right->cause_rank);
    return COMPARE((uintptr_t)left->cause_call, (uintptr_t)right->cause_call);
}

static int by_falling_seconds(gconstpointer a, gconstpointer b) {
    return COMPARE(((const WaitState *)b)->seconds, ((const WaitState *)a)->seconds);
}

/* A call that completes several requests waits once, for the last of them. */
static GArray *single_waits(const GArray *list) {
    GArray *waits = g_array_new(false, false, sizeof(WaitState));
    const MpiStep *steps = (const MpiStep *)list->data;
    for (guint first = 0, end = 0; first < list->len; first = end) {
        const MpiStep *worst = &steps[first];
        for (end = first + 1; end < list->len && steps[end].thread == worst->thread &&
                              steps[end].enter == worst->enter;
             end++)
            if (waited(&steps[end]) > waited(worst))
                worst = &steps[end];
        double seconds = waited(worst);
        if (seconds > 0)
            g_array_append_val(
                waits, ((WaitState){kind_of(worst), worst->call, step_rank(worst), 1, seconds,
                                    seconds, step_rank(worst->cause), worst->cause->call, 0}));
    }
    return waits;
}

void waits_sum(Timeline *timeline) {
    g_autoptr(GArray) singles = single_waits(timeline->steps);
    g_array_sort(singles, by_place_and_cause);
    GArray *sums = timeline->waits;
    double by_cause = 0;
    for (guint i = 0; i < singles->len; i++) {
        const WaitState *wait = &g_array_index(singles, WaitState, i);
        if (!i || compare_places(wait - 1, wait) != 0)
            g_array_append_val(
                sums, ((WaitState){.kind = wait->kind, .call = wait->call, .rank = wait->rank}));
        WaitState *sum = &g_array_index(sums, WaitState, sums->len - 1);
        by_cause = wait->seconds + (i && by_place_and_cause(wait - 1, wait) == 0 ? by_cause : 0);
        sum->count++;
        sum->seconds += wait->seconds;
        sum->max_seconds = fmax(sum->max_seconds, wait->seconds);
        if (by_cause > sum->cause_seconds) {
            sum->cause_seconds = by_cause;
            sum->cause_rank = wait->cause_rank;
            sum->cause_call = wait->cause_call;
        }
    }
    g_array_sort(sums, by_falling_seconds);
}

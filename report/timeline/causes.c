/* Pairs each receive with its send, and each member of a collective with the last to arrive. */
#include "report/timeline/timeline.h"

#include <stdlib.h>

/* An arrival may seem to come this share of a call after the call's end, if clocks are off. */
static const double CLOCK_SLACK = 0.01;

#define COMPARE_BY(a, b)                                                                           \
    do {                                                                                           \
        if ((a) != (b))                                                                            \
            return (a) < (b) ? -1 : 1;                                                             \
    } while (0)

GPtrArray *steps_sorted(const Timeline *timeline, unsigned kinds, GCompareFunc compare) {
    GPtrArray *list = g_ptr_array_new();
    for (guint i = 0; i < timeline->steps->len; i++) {
        MpiStep *step = &g_array_index(timeline->steps, MpiStep, i);
        if (kinds >> step->kind & 1)
            g_ptr_array_add(list, step);
    }
    g_ptr_array_sort(list, compare);
    return list;
}

static bool is_send(const MpiStep *step) {
    return step->kind == OSS_MPI_SEND || step->kind == OSS_MPI_SEND_STARTED;
}

static int compare_envelopes(const MpiStep *left, const MpiStep *right) {
    COMPARE_BY(left->event.context, right->event.context);
    COMPARE_BY(is_send(left) ? step_rank(left) : left->event.peer,
               is_send(right) ? step_rank(right) : right->event.peer);
    COMPARE_BY(is_send(left) ? left->event.peer : step_rank(left),
               is_send(right) ? right->event.peer : step_rank(right));
    COMPARE_BY(left->event.tag, right->event.tag);
    return 0;
}

/* A probe that takes a message shares its order with the receive, and comes first. */
static int by_envelope(gconstpointer a, gconstpointer b) {
    const MpiStep *left = *(MpiStep *const *)a, *right = *(MpiStep *const *)b;
    COMPARE_BY(compare_envelopes(left, right), 0);
    COMPARE_BY(left->event.order, right->event.order);
    return step_is_receive(left) - step_is_receive(right);
}

/* Messages with one envelope do not overtake each other, and go to the receives in the order in
 * which those were posted. */
void causes_match_messages(Timeline *timeline) {
    g_autoptr(GPtrArray) sends =
        steps_sorted(timeline, 1U << OSS_MPI_SEND | 1U << OSS_MPI_SEND_STARTED, by_envelope);
    g_autoptr(GPtrArray) receives = steps_sorted(
        timeline, 1U << OSS_MPI_RECEIVE | 1U << OSS_MPI_RECEIVE_DONE | 1U << OSS_MPI_PROBE,
        by_envelope);
    timeline->unmatched = sends->len;
    for (guint r = 0, s = 0; r < receives->len; r++) {
        MpiStep *receive = receives->pdata[r];
        while (s < sends->len && compare_envelopes(sends->pdata[s], receive) < 0)
            s++;
        if (s < sends->len && compare_envelopes(sends->pdata[s], receive) == 0)
            receive->cause = sends->pdata[s];
        if (step_is_receive(receive) && receive->cause) {
            timeline->unmatched--;
            s++;
        } else if (step_is_receive(receive)) {
            timeline->unmatched++;
        }
    }
}

static int compare_operations(const MpiStep *left, const MpiStep *right) {
    COMPARE_BY(left->event.context, right->event.context);
    COMPARE_BY(left->event.order, right->event.order);
    return 0;
}

static int by_operation(gconstpointer a, gconstpointer b) {
    return compare_operations(*(MpiStep *const *)a, *(MpiStep *const *)b);
}

void collectives_each(const Timeline *timeline, CollectiveCall *call, void *data) {
    g_autoptr(GPtrArray) list = steps_sorted(
        timeline,
        1U << OSS_MPI_COLLECTIVE | 1U << OSS_MPI_COLLECTIVE_STARTED | 1U << OSS_MPI_COLLECTIVE_DONE,
        by_operation);
    MpiStep **steps = (MpiStep **)list->pdata;
    for (guint first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && compare_operations(steps[first], steps[end]) == 0)
            end++;
        call(steps + first, end - first, data);
    }
}

/* The arrivals by time, and then the calls that complete non-blocking ones. */
static int by_arrival(const void *a, const void *b) {
    const MpiStep *left = *(MpiStep *const *)a, *right = *(MpiStep *const *)b;
    COMPARE_BY(left->kind == OSS_MPI_COLLECTIVE_DONE, right->kind == OSS_MPI_COLLECTIVE_DONE);
    COMPARE_BY(left->enter, right->enter);
    return 0;
}

static const MpiStep *last_arrival(MpiStep **steps, unsigned count, double time) {
    unsigned low = 0, high = count;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (steps[middle]->kind != OSS_MPI_COLLECTIVE_DONE && steps[middle]->enter <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? steps[low - 1] : NULL;
}

/* A member cannot have waited for one that came after it had left, so this one rule serves rooted
 * operations, scans and neighbourhoods too. */
static void find_last_arrivals(MpiStep **steps, unsigned count, void *unused G_GNUC_UNUSED) {
    qsort(steps, count, sizeof *steps, by_arrival);
    for (unsigned i = 0; i < count; i++) {
        MpiStep *step = steps[i];
        if (step->kind != OSS_MPI_COLLECTIVE_STARTED)
            step->cause =
                last_arrival(steps, count, step->leave + CLOCK_SLACK * (step->leave - step->enter));
    }
}

void causes_find_last_arrivals(Timeline *timeline) {
    collectives_each(timeline, find_last_arrivals, NULL);
    for (guint i = 0; i < timeline->steps->len; i++) {
        MpiStep *step = &g_array_index(timeline->steps, MpiStep, i);
        if (step->cause)
            step->until = step->cause->enter;
    }
}

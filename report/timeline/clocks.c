/* Puts all processes on one clock, with no help from the run but its own messages.
 *
 * The processes of a host share its tick counter. Hosts start out as their real-time clocks say.
 * A message cannot arrive before it is sent, nor a barrier end before all have come, and each such
 * pair of events bounds the offset between two hosts. Host by host, the clock is then moved just
 * far enough to lie well within its bounds against those that have been placed. */
#include "report/timeline/timeline.h"

#include <math.h>

static const double MOST_DRIFT = 1e-3;

/* Processes whose clocks disagree by more than this did not share them, as after a reboot. */
static const double SAME_CLOCK_SECONDS = 1;

enum { SEARCH_STEPS = 60 };

/* An event on one host, which is known to come before or after one on another. */
typedef struct {
    double time, other_time;
    const TimelineHost *other;
    bool is_later;
} Bound;

typedef struct {
    double low, high;
} Range;

static double corrected(const TimelineHost *host, double time) {
    return time + host->offset_seconds + host->drift * time;
}

static double difference(uint64_t a, uint64_t b) {
    return (double)(int64_t)(a - b);
}

double timeline_time(const TimelineProcess *process, uint64_t ticks) {
    return corrected(process->host,
                     process->origin_seconds +
                         process->tick_seconds * difference(ticks, process->origin_ticks));
}

double timeline_monotonic_time(const TimelineProcess *process, uint64_t ns) {
    oss_moment start = process->source->header.start;
    return timeline_time(process, start.ticks) +
           1e-9 * difference(ns, start.monotonic_ns) * (1 + process->host->drift);
}

/* The stretch over which the process's tick rate was measured. */
static double known_ticks(const TracedProcess *source) {
    const oss_file_header *header = &source->header;
    return difference(MAX(header->latest[header->latest_index].ticks, header->watched.ticks),
                      header->start.ticks);
}

static void use_clock(const Timeline *timeline, TimelineProcess *process, const TracedProcess *of) {
    process->origin_ticks = of->header.start.ticks;
    process->origin_seconds =
        1e-9 * difference(of->header.start_realtime_ns, timeline->start_realtime_ns);
    process->tick_seconds = of->tick_seconds;
}

void clocks_guess(Timeline *timeline) {
    g_autofree const TracedProcess **best = g_new0(const TracedProcess *, timeline->hosts->len);
    timeline->start_realtime_ns = UINT64_MAX;
    for (guint i = 0; i < timeline->processes->len; i++) {
        const TimelineProcess *process = timeline->processes->pdata[i];
        const TracedProcess *source = process->source, **known = &best[process->host->index];
        if (!*known || known_ticks(source) > known_ticks(*known))
            *known = source;
        timeline->start_realtime_ns =
            MIN(timeline->start_realtime_ns, source->header.start_realtime_ns);
    }
    for (guint i = 0; i < timeline->processes->len; i++) {
        TimelineProcess *process = timeline->processes->pdata[i];
        const oss_file_header *header = &process->source->header;
        use_clock(timeline, process, best[process->host->index]);
        double own = 1e-9 * difference(header->start_realtime_ns, timeline->start_realtime_ns);
        if (fabs(timeline_time(process, header->start.ticks) - own) > SAME_CLOCK_SECONDS)
            use_clock(timeline, process, process->source);
    }
}

/* `bounds` has a list for each host. */
static void add_bounds(GPtrArray *bounds, const MpiStep *entered, const MpiStep *left) {
    const TimelineHost *early = entered->process->host, *late = left->process->host;
    if (early == late || !entered->call)
        return;
    Bound before = {entered->enter, left->leave, late, false};
    Bound after = {left->leave, entered->enter, early, true};
    g_array_append_val((GArray *)bounds->pdata[early->index], before);
    g_array_append_val((GArray *)bounds->pdata[late->index], after);
}

/* Whether no member can leave before all have entered. */
static bool needs_everyone(const MpiStep *step) {
    oss_operation operation = step->event.tag;
    return step->kind == OSS_MPI_COLLECTIVE && step->event.peer == OSS_NO_RANK &&
           (operation == OSS_BARRIER ||
            (step->event.received_bytes &&
             (operation == OSS_ALLREDUCE || operation == OSS_ALLGATHER ||
              operation == OSS_ALLTOALL)));
}

static void add_collective(MpiStep **steps, unsigned count, void *bounds) {
    for (unsigned i = 1; i < count && needs_everyone(steps[0]); i++) {
        add_bounds(bounds, steps[0], steps[i]);
        add_bounds(bounds, steps[i], steps[0]);
    }
}

/* The offsets that keep all bounds, at this drift. It is empty if low exceeds high. */
static Range offsets_at(const GArray *bounds, double drift) {
    Range range = {-INFINITY, INFINITY};
    for (guint i = 0; i < bounds->len; i++) {
        const Bound *bound = &g_array_index(bounds, Bound, i);
        double limit = bound->other_time - bound->time * (1 + drift);
        if (bound->is_later)
            range.low = fmax(range.low, limit);
        else
            range.high = fmin(range.high, limit);
    }
    return range;
}

static double room_at(const GArray *bounds, double drift) {
    Range range = offsets_at(bounds, drift);
    return range.high - range.low;
}

/* None if the bounds can be kept without. Otherwise the one that leaves the most room, which is a
 * concave function of it. */
static double best_drift(const GArray *bounds) {
    Range range = {-MOST_DRIFT, MOST_DRIFT};
    if (room_at(bounds, 0) >= 0)
        return 0;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double third = (range.high - range.low) / 3;
        if (room_at(bounds, range.low + third) < room_at(bounds, range.high - third))
            range.low += third;
        else
            range.high -= third;
    }
    return range.low;
}

/* A clock that has been proved wrong goes to the middle of its range, unless that is much further
 * than it was proved wrong by. */
static void place(TimelineHost *host, const GArray *all, const bool *is_placed) {
    g_autoptr(GArray) bounds = g_array_new(false, false, sizeof(Bound));
    for (guint i = 0; i < all->len; i++) {
        Bound bound = g_array_index(all, Bound, i);
        bound.other_time = corrected(bound.other, bound.other_time);
        if (is_placed[bound.other->index])
            g_array_append_val(bounds, bound);
    }
    host->drift = best_drift(bounds);
    Range range = offsets_at(bounds, host->drift);
    double half = (range.high - range.low) / 2;
    if (half < 0)
        host->offset_seconds = range.low + half;
    else if (range.low > 0)
        host->offset_seconds = range.low + (isfinite(half) ? fmin(half, range.low) : 0);
    else if (range.high < 0)
        host->offset_seconds = range.high - (isfinite(half) ? fmin(half, -range.high) : 0);
    host->doubt_seconds = isfinite(half) ? fmax(fabs(host->offset_seconds - range.low),
                                                fabs(range.high - host->offset_seconds))
                                         : NAN;
}

/* Breadth first, so that few errors add up. */
static void place_hosts(const GPtrArray *hosts, const GPtrArray *bounds) {
    g_autofree bool *is_placed = g_new0(bool, hosts->len), *is_queued = g_new0(bool, hosts->len);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(guint));
    for (guint unreached = 0, next = 0; next < hosts->len; next++) {
        while (next == queue->len && is_queued[unreached])
            unreached++;
        if (next == queue->len)
            g_array_append_val(queue, unreached);
        guint index = g_array_index(queue, guint, next);
        const GArray *own = bounds->pdata[index];
        place(hosts->pdata[index], own, is_placed);
        is_placed[index] = is_queued[index] = true;
        for (guint i = 0; i < own->len; i++) {
            guint other = g_array_index(own, Bound, i).other->index;
            if (!is_queued[other])
                g_array_append_val(queue, other);
            is_queued[other] = true;
        }
    }
    ((TimelineHost *)hosts->pdata[0])->doubt_seconds = 0;
}

/* Keeps the first process's start at zero. */
static void move_origin(Timeline *timeline) {
    double first = INFINITY;
    for (guint i = 0; i < timeline->processes->len; i++) {
        const TimelineProcess *process = timeline->processes->pdata[i];
        first = fmin(first, timeline_time(process, process->source->header.start.ticks));
    }
    for (guint i = 0; i < timeline->hosts->len; i++)
        ((TimelineHost *)timeline->hosts->pdata[i])->offset_seconds -= first;
    timeline->start_realtime_ns += (uint64_t)llround(1e9 * first);
}

void clocks_align(Timeline *timeline) {
    g_autoptr(GPtrArray) bounds = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < timeline->hosts->len; i++)
        g_ptr_array_add(bounds, g_array_new(false, false, sizeof(Bound)));
    MpiStep *steps = (MpiStep *)timeline->steps->data;
    for (guint i = 0; i < timeline->steps->len; i++)
        if (steps[i].cause)
            add_bounds(bounds, steps[i].cause, &steps[i]);
    if (timeline->hosts->len > 1)
        collectives_each(timeline, add_collective, bounds);
    place_hosts(timeline->hosts, bounds);
    move_origin(timeline);
    for (guint i = 0; i < timeline->steps->len; i++) {
        steps[i].enter = corrected(steps[i].process->host, steps[i].enter);
        steps[i].leave = corrected(steps[i].process->host, steps[i].leave);
    }
}

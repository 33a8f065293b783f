/* Sweeps over spans in the order of their starts. They arrive late and in any order, so a window of
 * them is held back, and the earliest is let go only to make room. All sums are whole nanoseconds,
 * so the split adds up exactly. */
#include "timeline.h"

#include <stddef.h>
#include <stdlib.h>

enum { BRANCHES = 4 }; /* of the heap: half the levels of a binary one, for the same cache misses */

Timeline *timeline_new(uint64_t start_ns, uint32_t window) {
    Timeline *timeline = calloc(1, sizeof *timeline + window * sizeof(Span));
    if (timeline) {
        timeline->now_ns = start_ns;
        timeline->held_capacity = window;
    }
    return timeline;
}

void timeline_copy(Timeline *copy, const Timeline *original) {
    memcpy(copy, original, offsetof(Timeline, charges));
    memcpy(copy->charges, original->charges, original->tally_count * sizeof(oss_charges));
    memcpy(copy->held, original->held, original->held_count * sizeof(Span));
}

static bool is_on_device(const Span *span) {
    return span->work <= OSS_WORK_MIGRATION;
}

/* How well running work fits a wait: its own, then its stream's, then any that ends within the
 * wait, its context's first. 0 if the wait cannot be for it. */
static int fit(const Span *wait, const Span *work) {
    bool same_context = wait->context == work->context;
    if (work->work == OSS_WORK_MIGRATION)
        return work->end_ns <= wait->end_ns + CLOCK_SLACK_NS;
    if (wait->correlation && wait->correlation == work->correlation)
        return 5;
    if (same_context && wait->stream != OSS_NO_STREAM && wait->stream == work->stream)
        return 4;
    return work->end_ns <= wait->end_ns + CLOCK_SLACK_NS ? 2 + same_context : 0;
}

/* Among equals, the work that ends last is what holds the host up. */
static bool outlasts(const Span *span, const Span *other) {
    return span->end_ns != other->end_ns ? span->end_ns > other->end_ns
                                         : span->tally < other->tally;
}

static void charge_wait(Timeline *timeline, const Span *wait, uint64_t ns) {
    const Span *best = NULL;
    int best_fit = 0;
    for (const Span *span = timeline->open; span < timeline->open + timeline->open_count; span++) {
        int found = is_on_device(span) ? fit(wait, span) : 0;
        if (found > best_fit || (best && found == best_fit && outlasts(span, best))) {
            best = span;
            best_fit = found;
        }
    }
    if (best) {
        timeline->charges[best->tally].waited_ns += ns;
        timeline->charges[wait->tally].waited_ns += ns;
    }
}

static oss_split split_of(bool is_busy, bool in_call, bool waits) {
    if (!is_busy)
        return in_call ? OSS_SPLIT_IDLE : OSS_SPLIT_HOST_ONLY;
    if (waits)
        return OSS_SPLIT_HOST_WAITING;
    return in_call ? OSS_SPLIT_DEVICE_ONLY : OSS_SPLIT_OVERLAPPED;
}

/* Accounts for the time up to `until_ns`, in which no span starts or ends. */
static void account(Timeline *timeline, uint64_t until_ns) {
    uint64_t ns = until_ns - timeline->now_ns, busy = 0, computing = 0;
    bool in_call = false, waits = false;
    for (const Span *span = timeline->open; span < timeline->open + timeline->open_count; span++) {
        if (!is_on_device(span)) {
            in_call = true;
            waits |= span->work == OSS_WORK_WAIT;
            if (span->work == OSS_WORK_WAIT)
                charge_wait(timeline, span, ns);
            continue;
        }
        uint64_t bit = UINT64_C(1) << span->device;
        DeviceTimes *device = &timeline->devices[span->device];
        device->busy_ns += busy & bit ? 0 : ns;
        busy |= bit;
        if (span->work <= OSS_WORK_MEMSET) {
            device->kernel_ns += computing & bit ? 0 : ns;
            computing |= bit;
        }
    }
    timeline->split_ns[split_of(busy, in_call, waits)] += ns;
    timeline->kernel_ns += computing ? ns : 0;
    timeline->transfer_ns += busy && !computing ? ns : 0;
    timeline->now_ns = until_ns;
}

static void advance(Timeline *timeline, uint64_t until_ns) {
    while (timeline->now_ns < until_ns) {
        uint64_t next_ns = until_ns;
        for (uint32_t i = 0; i < timeline->open_count; i++)
            if (timeline->open[i].end_ns < next_ns)
                next_ns = timeline->open[i].end_ns;
        account(timeline, next_ns);
        for (uint32_t i = timeline->open_count; i-- > 0;)
            if (timeline->open[i].end_ns == next_ns)
                timeline->open[i] = timeline->open[--timeline->open_count];
    }
}

/* The driver ties faults and migrations to no call, so they go to the kernel that is running. */
static void charge_paging(Timeline *timeline, const Span *paging) {
    const Span *kernel = NULL;
    for (const Span *span = timeline->open; span < timeline->open + timeline->open_count; span++)
        if (span->work == OSS_WORK_KERNEL && span->device == paging->device &&
            (!kernel || outlasts(span, kernel)))
            kernel = span;
    if (!kernel)
        return;
    oss_charges *charges = &timeline->charges[kernel->tally];
    if (paging->work == OSS_WORK_FAULT) {
        charges->faults += paging->amount;
    } else {
        charges->migrated_bytes += paging->amount;
        charges->migration_ns += paging->end_ns - paging->start_ns;
    }
}

static void note_work(Timeline *timeline, const Span *span) {
    DeviceTimes *device = &timeline->devices[span->device];
    if (!device->last_ns)
        device->first_ns = timeline->now_ns;
    else if (device->last_ns < timeline->now_ns)
        timeline->charges[span->tally].idle_before_ns += timeline->now_ns - device->last_ns;
    if (span->end_ns > device->last_ns)
        device->last_ns = span->end_ns;
}

/* What a late span has before the present is lost. */
static void sweep(Timeline *timeline, const Span *span) {
    advance(timeline, span->start_ns);
    bool has_room = timeline->open_count < MAX_OPEN_SPANS;
    timeline->late += span->start_ns < timeline->now_ns || !has_room;
    if (span->work == OSS_WORK_FAULT || span->work == OSS_WORK_MIGRATION)
        charge_paging(timeline, span);
    if (span->work == OSS_WORK_FAULT || span->end_ns <= timeline->now_ns || !has_room)
        return;
    if (is_on_device(span))
        note_work(timeline, span);
    timeline->open[timeline->open_count++] = *span;
}

/* Ties are broken so that the order of arrival changes nothing. */
static bool precedes(const Span *span, const Span *other) {
    if (span->start_ns != other->start_ns)
        return span->start_ns < other->start_ns;
    return span->work != other->work ? span->work < other->work : span->tally < other->tally;
}

/* Puts `span` in the place of the earliest. */
static void replace_first(Timeline *timeline, Span span) {
    Span *held = timeline->held;
    size_t at = 0, count = timeline->held_count;
    for (size_t first; (first = BRANCHES * at + 1) < count;) {
        size_t least = first;
        /* The window outgrows the caches, so the next level is fetched while this one is compared.
         */
        for (size_t i = BRANCHES * first + 1; i <= BRANCHES * (first + BRANCHES) && i < count;
             i += 2)
            __builtin_prefetch(&held[i]);
        for (size_t i = first + 1; i < first + BRANCHES && i < count; i++)
            least = precedes(&held[i], &held[least]) ? i : least;
        if (!precedes(&held[least], &span))
            break;
        held[at] = held[least];
        at = least;
    }
    held[at] = span;
}

void timeline_add(Timeline *timeline, const Span *span) {
    Span *held = timeline->held;
    if (span->tally >= timeline->tally_count)
        timeline->tally_count = span->tally + 1U;
    if (timeline->held_count < timeline->held_capacity) {
        size_t at = timeline->held_count++;
        for (; at && precedes(span, &held[(at - 1) / BRANCHES]); at = (at - 1) / BRANCHES)
            held[at] = held[(at - 1) / BRANCHES];
        held[at] = *span;
    } else if (precedes(span, held)) {
        sweep(timeline, span);
    } else {
        sweep(timeline, held);
        replace_first(timeline, *span);
    }
}

void timeline_finish(Timeline *timeline, uint64_t end_ns) {
    while (timeline->held_count) {
        sweep(timeline, timeline->held);
        replace_first(timeline, timeline->held[--timeline->held_count]);
    }
    for (uint32_t i = 0; i < timeline->open_count; i++)
        if (timeline->open[i].end_ns > end_ns)
            end_ns = timeline->open[i].end_ns;
    advance(timeline, end_ns);
}

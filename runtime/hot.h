/* The fast route: a repeat visit, with the time-stamp counter and no plugin.
 *
 * It calls nothing, so the probes that inline it need no stack frame. Whatever it declines goes by
 * warm.c or the general route of visit.c, which shares the steps that write to a path's record. */
#ifndef OSS_RUNTIME_HOT_H
#define OSS_RUNTIME_HOT_H

#include "runtime.h"

#define HOT static inline __attribute__((always_inline))

/* An address below every live variable of the caller. */
#ifdef __x86_64__
HOT uintptr_t stack_address(void) {
    uintptr_t address;
    __asm__("mov %%rsp, %0" : "=r"(address));
    return address;
}
#else
HOT uintptr_t stack_address(void) {
    return (uintptr_t)__builtin_frame_address(0);
}
#endif

/* Keeps this thread's signal handlers out of its state. */
HOT void thread_set_busy(Thread *thread, uintptr_t busy) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&thread->busy, busy, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* True if the guard lies in the part of the stack that is no longer in use, as after longjmp. */
HOT bool guard_is_below(const Thread *thread, const oss_guard *guard, uintptr_t stack) {
    return (uintptr_t)guard - thread->stack_low < stack - thread->stack_low;
}

HOT bool thread_is_inside(const Thread *thread, const Region *region) {
    const Node *node =
        region->index < thread->slot_count ? thread->slots[region->index].node : NULL;
    return node && node->open_depth;
}

HOT void put_double(double *place, double value) {
    __atomic_store(place, &value, __ATOMIC_RELEASE);
}

HOT void value_add(oss_value *value, double amount) {
    put_double(&value->sum, value->sum + amount);
    BUMP(value->readings, 1);
}

HOT void record_open(oss_path_record *record, uint64_t now) {
    PUT(record->last_ticks, now);
    BUMP(record->ticks, -(int64_t)now);
}

HOT void record_close(oss_path_record *record, uint64_t now) {
    PUT(record->last_ticks, now);
    BUMP(record->ticks, (int64_t)now);
}

HOT void record_extremes(oss_path_record *record, uint64_t ticks) {
    if (UNLIKELY(ticks > record->max_ticks))
        PUT(record->max_ticks, ticks);
    if (UNLIKELY(ticks < record->min_ticks))
        PUT(record->min_ticks, ticks);
}

HOT void record_untimed(const Node *node) {
    BUMP(node->record->untimed_visits, 1);
    BUMP(node->record->untimed_ticks, node->estimate_ticks);
}

/* Two cores' counters may differ by a few ticks, and a visit must not end before it began. */
HOT uint64_t frame_end(const Frame *frame, uint64_t now) {
    return now > frame->start_ticks ? now : frame->start_ticks;
}

HOT oss_sizes_bank *sizes_bank(oss_sizes_record *sizes, const Region *region, uint32_t bank) {
    return (oss_sizes_bank *)((char *)(sizes + 1) + bank * oss_bank_bytes(region->record));
}

HOT unsigned entry_width(const Region *region) {
    return region->record->size_count + region->record->address_count;
}

/* True if these sizes and addresses need not be kept: they are already, or room has run out. */
HOT bool sizes_are_kept(oss_sizes_record *record, const Region *region, const oss_size *sizes) {
    if (record->kept_overflow)
        return true;
    unsigned width = entry_width(region);
    const int64_t *kept = (const int64_t *)sizes_bank(record, region, 2);
    for (unsigned entry = 0; entry < record->kept_count; entry++, kept += width) {
        unsigned equal = 0;
        while (equal < width && kept[equal] == sizes[equal])
            equal++;
        if (equal == width)
            return true;
    }
    return false;
}

/* Counts the entry if its sizes are those of the entry before, and it has no new addresses. */
HOT bool sizes_repeat(oss_sizes_record *record, const Region *region, const oss_size *sizes) {
    oss_sizes_bank *bank = sizes_bank(record, region, record->bank);
    for (unsigned i = 0; i < region->record->size_count; i++)
        if (bank->words[i].size != sizes[i])
            return false;
    if (!bank->repeats || (region->record->address_count && !sizes_are_kept(record, region, sizes)))
        return false;
    BUMP(bank->repeats, 1);
    return true;
}

HOT void sizes_add_trips(oss_sizes_record *record, oss_size trips) {
    BUMP(record->trips, (uint64_t)trips);
    BUMP(record->trip_entries, 1);
}

/* True if a visit to this path is a common one, which needs no tidying and no review first. */
HOT bool hot_can_open(const Thread *thread, const Node *node) {
    const Frame *top = thread->top;
    return node && node->parent == top->node && !node->open_depth && node->countdown &&
           top != thread->last_frame && !guard_is_below(thread, top->guard, stack_address());
}

HOT void hot_open(Thread *thread, Node *node, const oss_guard *guard) {
    Frame *frame = thread->top + 1;
    frame->node = node;
    frame->guard = guard;
    PUT(node->open_depth, (uint32_t)(frame - thread->frames));
    node->countdown--;
    BUMP(node->record->visits, 1);
    bool throttled = node->throttled;
    frame->flags = throttled ? VISIT_UNTIMED : 0;
    PUT(thread->top, frame);
    if (throttled) {
        record_untimed(node);
    } else {
        frame->start_ticks = oss_tsc();
        record_open(node->record, frame->start_ticks);
    }
}

HOT bool hot_push(Thread *thread, const Region *region, const oss_guard *guard,
                  const oss_size *sizes) {
    if (UNLIKELY(region->index >= thread->fast_slot_count))
        return false;
    const Slot *slot = &thread->slots[region->index];
    Node *node = slot->node;
    if (UNLIKELY(!hot_can_open(thread, node)) ||
        (sizes && UNLIKELY(!slot->sizes || !sizes_repeat(slot->sizes, region, sizes))))
        return false;
    hot_open(thread, node, guard);
    return true;
}

/* Begins a visit and returns the value of its guard, or returns 0 having done nothing. */
HOT oss_guard hot_begin(const Region *region, const oss_guard *guard, const oss_size *sizes) {
    Thread *thread = thread_self;
    if (UNLIKELY(!region || !thread || thread->busy))
        return 0;
    thread_set_busy(thread, stack_address());
    bool begun = hot_push(thread, region, guard, sizes);
    thread_set_busy(thread, 0);
    return begun ? thread->token : 0;
}

/* For the workers in team.c, which may be reading meanwhile. */
HOT void announce_end(Node *leader, uint64_t now) {
    PUT(leader->ended_visit, 0);
    PUT(leader->ended_ticks, now);
    PUT(leader->ended_visit, leader->record->visits);
}

/* For a timed visit that has no flags. */
HOT void hot_stop(const Frame *frame, uint64_t now) {
    record_close(frame->node->record, now);
    record_extremes(frame->node->record, now - frame->start_ticks);
}

HOT void hot_close(Thread *thread, Frame *top) {
    top->node->open_depth = 0;
    PUT(thread->top, top - 1);
}

HOT bool hot_pop(Thread *thread, const Region *region, const oss_guard *guard) {
    Frame *top = thread->top;
    Node *node = top->node;
    if (UNLIKELY(top->guard != guard || top->flags > VISIT_UNTIMED ||
                 (region && node->region != region)))
        return false;
    if (!top->flags)
        hot_stop(top, frame_end(top, oss_tsc()));
    hot_close(thread, top);
    return true;
}

/* Ends the innermost visit if it has this guard and, unless that is NULL, this region. */
HOT bool hot_end(const Region *region, const oss_guard *guard) {
    Thread *thread = thread_self;
    if (UNLIKELY(!thread || thread->busy))
        return false;
    thread_set_busy(thread, stack_address());
    bool ended = hot_pop(thread, region, guard);
    thread_set_busy(thread, 0);
    return ended;
}

#endif

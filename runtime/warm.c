/* The route for a repeat visit that comes from another caller or has other sizes than the one
 * before. Like the fast route it takes no lock and makes no system call, so errno is safe. */
#include "hot.h"

static bool push(Thread *thread, Region *region, const oss_guard *guard, const oss_size *sizes) {
    if (region->slot_offset >= thread->fast_slot_bytes)
        return false;
    Slot *slot = &thread->slots[region->index];
    Node *node = slot->node;
    if (!node || node->open || (sizes && !slot->sizes))
        return false;
    if (node->parent != thread->top->node)
        node = path_find(thread, thread->top->node, region);
    if (node && sizes)
        throttle_note_sizes(node, sizes);
    if (!hot_can_open(thread, node) || node->countdown <= 0)
        return false;
    if (sizes)
        sizes_note(slot, region, sizes);
    slot->node = node;
    node->countdown--;
    hot_open(thread, node, guard);
    return true;
}

oss_guard warm_begin(Region *region, const oss_guard *guard, const oss_size *sizes) {
    Thread *thread = thread_self;
    if (!region || !thread || thread->busy)
        return 0;
    thread_set_busy(thread, stack_address());
    bool begun = push(thread, region, guard, sizes);
    thread_set_busy(thread, 0);
    return begun ? thread->token : 0;
}

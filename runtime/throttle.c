/* Decides which visits are timed.
 *
 * A path whose last THROTTLE_WINDOW visits were short on average is throttled: its visits are only
 * counted, and are charged an estimate. One in TRIAL_PERIOD is still timed, which keeps the
 * estimate current and ends the throttling if the visits have grown. So is any visit whose sizes
 * are well above those that have proved short, since one long visit can outweigh all the rest. */
#include "runtime.h"

enum {
    SHORT_US = 1,
    LONG_US = 20,
    TRIAL_PERIOD = 61 /* a prime, so that it falls in step with few loops */
};

/* A timed visit includes one of its two clock reads, and an untimed one does not. */
static uint64_t without_clock(uint64_t ticks) {
    uint64_t read = store_header->clock_pair_ticks / 2;
    return ticks > read ? ticks - read : 0;
}

static void start_window(Node *node) {
    node->flags &= ~(unsigned)VISIT_UNTIMED;
    node->countdown = THROTTLE_WINDOW;
    node->reviewed_ticks = node->record->ticks;
}

/* The flags for a visit that is about to begin. */
unsigned throttle_next_visit(Node *node) {
    if (node->countdown > 0) {
        node->countdown--;
        return node->flags;
    }
    if (!(node->flags & VISIT_UNTIMED)) {
        uint64_t mean = (uint64_t)(node->record->ticks - node->reviewed_ticks) / THROTTLE_WINDOW;
        if (!settings.throttle || streams_events() || node->in_team || node->region->waits ||
            mean >= SHORT_US * process_ticks_per_us) {
            start_window(node);
            return 0;
        }
        node->flags |= VISIT_UNTIMED;
        node->estimate_ticks = without_clock(mean);
    }
    node->countdown = TRIAL_PERIOD - 1;
    return VISIT_TRIAL;
}

static bool is_untried(const Node *node) {
    return node->extent > 2 * node->short_extent;
}

void throttle_note_sizes(Node *node, const oss_size *sizes) {
    double extent = 1;
    for (unsigned i = 0; i < node->region->record->size_count; i++)
        extent *= sizes[i] > 1 ? (double)sizes[i] : 1;
    node->extent = extent;
    if (node->flags & VISIT_UNTIMED && is_untried(node))
        node->countdown = 0;
}

void throttle_trial_ended(Node *node, uint64_t ticks) {
    uint64_t limit = 2 * process_ticks_per_us * SHORT_US;
    if (ticks <= limit && node->extent > node->short_extent)
        node->short_extent = node->extent;
    node->estimate_ticks = (7 * node->estimate_ticks + without_clock(ticks) + 4) / 8;
    if (ticks > LONG_US * process_ticks_per_us || node->estimate_ticks > limit || is_untried(node))
        start_window(node);
}

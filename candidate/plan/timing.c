/* Finds the nodes that could be kernels, and gives nodes their times on the host and the device.
 *
 * The models are only asked about nodes that are taken as a whole. A loop around them takes the sum
 * of their times, and a rough time for its own statements. */
#include "candidate/plan/planner.h"

#include <math.h>

/* An inner level must be this much faster to be preferred to one kernel around it. */
static const double INNER_ADVANTAGE = 1.5;

/* No loop is a candidate whose launches take this many times the rough time of its whole nest. */
static const double LAUNCH_LIMIT = 4;

/* A loop that only repeats others has at most this share of its time in its own statements. */
static const double REPEATER_SHARE = 0.02;

/* A measurement corrects the predicted times of unmeasured loops inside it by at most this. */
static const double MOST_CORRECTION = 4;

/* See may_have_run. */
static const double TINY_SECONDS = 2e-7, OPEN_SHARE = 0.2, ROUGH_ERROR = 10;

static double own_seconds(const Planner *planner, const Node *node) {
    const Host *host = planner->study->host;
    return (node->operations + 1) * node->iterations /
           (host->clock_hz * fmax(host->instructions_per_cycle / 2, 1));
}

static void add_rough_times(Planner *planner) {
    for (guint n = 0; n < planner->nodes->len; n++)
        ((Node *)planner->nodes->pdata[n])->rough_seconds = 0;
    for (guint n = planner->nodes->len; n-- > 0;) {
        Node *node = planner->nodes->pdata[n];
        node->rough_seconds += own_seconds(planner, node);
        if (node->parent)
            node->parent->rough_seconds += node->rough_seconds;
    }
}

/* A run does not tell a loop that it never entered from one that has no probe. Tiny loops have
 * none, and neither has a loop that would explain much of the time that the probes leave open. */
static bool may_have_run(const Planner *planner, const Node *node) {
    const Node *outer = node->parent;
    while (outer && !node_has_measurement(outer))
        outer = outer->parent;
    const Run *run = planner->study->run;
    const RunTimes *times = outer ? &outer->source->region->times : &run->root->times;
    const double open = times->self_seconds / MAX(times->threads, 1);
    return node->rough_seconds < TINY_SECONDS * node->entries ||
           (open > OPEN_SHARE * run->wall_seconds && node->rough_seconds * ROUGH_ERROR > open &&
            node->rough_seconds < open * ROUGH_ERROR);
}

/* Returns whether there are probed loops in it, which show that it did run. */
static bool drop_if_not_run(const Planner *planner, Node *node, bool is_dropped) {
    is_dropped = !node_has_measurement(node) &&
                 (is_dropped || (node->source && node->source->join == JOIN_NOT_RUN &&
                                 !may_have_run(planner, node)));
    bool has_run = node_has_measurement(node) && node->entries > 0;
    for (guint c = 0; c < node->children->len; c++)
        has_run |= drop_if_not_run(planner, node->children->pdata[c], is_dropped);
    if (is_dropped && !has_run)
        node->entries = node->iterations = 0;
    return has_run;
}

const Counts *node_timed_counts(const Planner *planner, const Node *node) {
    const Counts *counts = node_has_measurement(node)
                               ? count_loop(planner->study->counter, node->loop->source)
                               : node->counts;
    return counts->trace ? counts : node->counts;
}

static void take_whole(Node *node, Role role) {
    const Counts *outer = node->tree->counts;
    node->role = role;
    if (!node->counts && node->entries > 0)
        node->counts = node->loop == outer->loop ? outer : count_inner(outer, node->loop);
}

static void estimate_device(const Planner *planner, Node *node) {
    Study *study = planner->study;
    node->device =
        model_kernel(study->device, node_timed_counts(planner, node), study_verdict, study);
    node->device_seconds = node->entries * node->device.seconds;
}

/* A loop with no source stands for a call such as memcpy, which a device can do too. Only one that
 * is repeated is worth that. */
static bool may_be_kernel(const Node *node) {
    return node->loop && node->entries > 0 &&
           (node->source ? study_may_offload(node->source)
                         : !node->loop->source && node->parent->loop);
}

/* Whether a serial loop just runs the loops in it again, as a time loop does. What stands in the
 * way is then to be found in those. */
static bool only_repeats(const Planner *planner, const Node *node) {
    if (!node->source || node->source->verdict->kind != VERDICT_SERIAL ||
        own_seconds(planner, node) > REPEATER_SHARE * node->rough_seconds)
        return false;
    const GArray *accesses = node->tree->counts->trace->accesses;
    for (guint a = node->first_access; a < accesses->len; a++) {
        const TraceAccess *access = &g_array_index(accesses, TraceAccess, a);
        if (access->at.time >= node->loop->end_time)
            break;
        if (access->at.loop != node->loop &&
            path_any(access->path, atom_is, (void *)node->loop->counter))
            return false;
    }
    return true;
}

/* Whether only time loops are around a node. A larger problem then gives it no more launches. */
static bool is_repeated_sweep(const Planner *planner, const Node *node) {
    for (const Node *around = node->parent; around->loop; around = around->parent)
        if (!only_repeats(planner, around))
            return false;
    return true;
}

static void forget_roles(Node *node) {
    for (guint c = 0; c < node->children->len; c++) {
        Node *child = node->children->pdata[c];
        child->role = ROLE_INSIDE;
        forget_roles(child);
    }
}

/* Gives roles to a node and those in it, and returns its time if all its candidates move. None is
 * considered whose launches alone would take longer than `limit`. */
static double assign_roles(const Planner *planner, Node *node, double limit) {
    const double launches = node->entries * planner->study->device->launch_seconds;
    if (node->source && study_is_on_device(node->source)) {
        node->role = ROLE_DEVICE;
        return 0;
    }
    double whole = INFINITY;
    if (may_be_kernel(node) && (launches < limit || is_repeated_sweep(planner, node))) {
        take_whole(node, ROLE_CANDIDATE);
        estimate_device(planner, node);
        whole = isfinite(node->device_seconds) ? node->device_seconds : INFINITY;
    }
    if (node->parent && !node->parent->loop)
        limit = LAUNCH_LIMIT * node->rough_seconds;
    limit = fmin(limit, whole / INNER_ADVANTAGE);
    double parts = own_seconds(planner, node);
    for (guint c = 0; c < node->children->len; c++) {
        Node *child = node->children->pdata[c];
        parts += assign_roles(planner, child, limit);
        node->has_candidates |= child->role == ROLE_CANDIDATE || child->role == ROLE_DEVICE ||
                                (child->role == ROLE_AROUND && child->has_candidates);
    }
    if (isfinite(whole) && !(node->has_candidates && parts * INNER_ADVANTAGE < whole)) {
        forget_roles(node);
        return whole;
    }
    node->role = node->has_candidates || !node->loop || only_repeats(planner, node) ? ROLE_AROUND
                                                                                    : ROLE_HOST;
    if (node->role == ROLE_HOST)
        forget_roles(node);
    return node->role == ROLE_HOST ? node->rough_seconds : parts;
}

static void predict_whole(const Planner *planner, Node *node) {
    const Study *study = planner->study;
    take_whole(node, node->role);
    if (!node->counts)
        return;
    if (node->role == ROLE_DEVICE) {
        estimate_device(planner, node);
        node->predicted_seconds = isfinite(node->device_seconds) ? node->device_seconds : 0;
        return;
    }
    node->threads = node->source ? study_threads(study, node->source) : 1;
    const HostEstimate estimate =
        study_host_estimate(study, node_timed_counts(planner, node), node->threads);
    node->predicted_seconds =
        isfinite(estimate.seconds) ? node->entries * estimate.seconds : node->rough_seconds;
    const double cores = estimate.saturation_cores ? estimate.saturation_cores : study->host->cores;
    node->useful_cores = fmax(fmin(cores, node->device.threads), 1);
}

static void predict(const Planner *planner) {
    for (guint n = planner->nodes->len; n-- > 0;) {
        Node *node = planner->nodes->pdata[n];
        if (node->role == ROLE_INSIDE)
            continue;
        if (node->role == ROLE_AROUND)
            node->predicted_seconds += own_seconds(planner, node);
        else
            predict_whole(planner, node);
        if (node->parent)
            node->parent->predicted_seconds += node->predicted_seconds;
    }
    for (guint n = 0; n < planner->nodes->len; n++) {
        Node *node = planner->nodes->pdata[n];
        if (node->role == ROLE_INSIDE && node->parent->rough_seconds > 0)
            node->predicted_seconds =
                node->parent->predicted_seconds * node->rough_seconds / node->parent->rough_seconds;
    }
}

/* A loop's measured time is shared among its nodes as their predicted times are. */
static void apply_measured_times(const Planner *planner) {
    g_autofree double *predicted = g_new0(double, planner->study->loops->len + 1);
    for (guint n = 0; n < planner->nodes->len; n++) {
        const Node *node = planner->nodes->pdata[n];
        if (node->source)
            predicted[node->source->index] += node->predicted_seconds;
    }
    for (guint n = 0; n < planner->nodes->len; n++) {
        Node *node = planner->nodes->pdata[n];
        node->is_measured =
            node->source && study_is_probed(node->source) && node->source->region->times.time_known;
        if (node->is_measured && node->predicted_seconds > 0)
            node->host_seconds = node->source->region->times.wall_seconds *
                                 node->predicted_seconds / predicted[node->source->index];
    }
}

/* Takes the outermost measured nodes below `node` off its measured and its predicted time. */
static void subtract_measured(const Node *node, double *measured, double *predicted) {
    for (guint c = 0; c < node->children->len; c++) {
        const Node *child = node->children->pdata[c];
        if (child->is_measured) {
            *measured -= child->host_seconds;
            *predicted -= child->predicted_seconds;
        } else {
            subtract_measured(child, measured, predicted);
        }
    }
}

/* What a measurement leaves over goes to the unmeasured loops inside it. A loop that has changed
 * since the run keeps its prediction. */
static void spread(Node *node, double correction) {
    double measured = node->is_measured ? node->host_seconds : 0;
    double predicted = node->predicted_seconds;
    subtract_measured(node, &measured, &predicted);
    if (node->source && node->source->join > JOIN_MEASURED)
        correction = 1;
    if (node->is_measured)
        correction = predicted > 0 ? CLAMP(measured / predicted, 0,
                                           node->role == ROLE_AROUND ? MOST_CORRECTION : INFINITY)
                                   : 1;
    else
        node->host_seconds = fmax(predicted, 0) * correction - measured;
    for (guint c = 0; c < node->children->len; c++)
        spread(node->children->pdata[c], correction);
}

/* What no probe covers cannot have taken longer than the run leaves over. */
static double outer_correction(const Planner *planner) {
    if (!planner->study->run)
        return 1;
    double measured = planner->study->run->wall_seconds, predicted = 0;
    for (guint t = 0; t < planner->trees->len; t++) {
        const Node *root = ((const Tree *)planner->trees->pdata[t])->root;
        predicted += root->predicted_seconds;
        subtract_measured(root, &measured, &predicted);
    }
    return predicted > 0 ? CLAMP(measured / predicted, 0, 1) : 1;
}

void timing_assign(Planner *planner) {
    add_rough_times(planner);
    for (guint t = 0; t < planner->trees->len; t++)
        drop_if_not_run(planner, ((Tree *)planner->trees->pdata[t])->root, false);
    add_rough_times(planner);
    for (guint t = 0; t < planner->trees->len; t++)
        assign_roles(planner, ((Tree *)planner->trees->pdata[t])->root, INFINITY);
    predict(planner);
    apply_measured_times(planner);
    const double correction = outer_correction(planner);
    for (guint t = 0; t < planner->trees->len; t++)
        spread(((Tree *)planner->trees->pdata[t])->root, correction);
}

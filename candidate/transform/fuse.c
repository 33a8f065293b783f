#include "candidate/transform/fuse.h"

#include "candidate/legality/offload.h"
#include "candidate/transform/nest.h"
#include "candidate/transform/reorder.h"

/* Further loops spare little, and crowd the registers. */
enum { MOST_FUSED = 8 };

void body_ends(const IrLoop *loop, const IrNode **first, const IrNode **last) {
    const IrNode *body = loop->node->kids[IR_LOOP_BODY];
    const bool is_block = body->kind == IR_BLOCK && body->kid_count;
    *first = is_block ? body->kids[0] : body;
    *last = is_block ? body->kids[body->kid_count - 1] : body;
}

static const Refusal *joint_check(Legality *legality, const IrLoop *earlier, const IrLoop *later,
                                  bool are_neighbours) {
    const IrNode *first = NULL, *end = NULL, *start = NULL, *last = NULL;
    body_ends(earlier, &first, &end);
    body_ends(later, &start, &last);
    if (statements_jump(first, end) ||
        !statement_is_placed(legality->sources, earlier->function, end) ||
        !statement_is_placed(legality->sources, later->function, start))
        return refuse(legality, "fuse", "the first body has a jump, or comes from a macro");
    const IrSpan between = {
        .file = end->span.file, .begin = statement_end(end), .end = start->span.begin};
    if (are_neighbours &&
        g_regex_match_simple("#|/[/*]", sources_text(legality->sources, &between), G_REGEX_RAW, 0))
        return refuse(legality, "fuse", "a comment or a directive stands between them");
    for (; first; first = statement_next(first, end))
        if (first->kind == IR_CLEANUP ||
            (first->kind == IR_DECLARE &&
             text_mentions(sources_text(legality->sources, &later->node->span), first->var->name)))
            return first->kind == IR_CLEANUP
                       ? refuse(legality, "fuse", "an object of the first would live on")
                       : refuse(legality, "fuse", "both use the name %s", first->var->name);
    return NULL;
}

static const Refusal *fuse_check(Legality *legality, const Kernel *first, const Kernel *second) {
    const IrLoop *earlier = KERNEL_LOOP(first, first->loops->len - 1)->loop,
                 *later = KERNEL_LOOP(second, 0)->loop;
    const Kernel *both[] = {first, second};
    if (first->variant.is_apart)
        return refuse(legality, "fuse", "--shape keeps them apart");
    for (int k = 0; k < 2; k++)
        if (kernel_has_tests(both[k]) || kernel_rewrites_iterations(both[k]) ||
            both[k]->threaded->len || both[k]->range.first->span.begins_in_macro ||
            both[k]->atomics->len || both[k]->serial_first || both[k]->interchanged ||
            both[k]->copies->len || both[k]->lastprivates->len || both[k]->firstprivates->len ||
            KERNEL_LOOP(both[k], 0)->loop->form != IR_FOR)
            return refuse(
                legality, "fuse",
                "one of them has a run-time check, or another rule that fusing would undo");
    for (unsigned level = 0; level < first->depth; level++) {
        const IrSpan a = loop_header(loop_at_depth(earlier, level));
        const IrSpan b =
            first->depth == second->depth ? loop_header(loop_at_depth(later, level)) : (IrSpan){0};
        if (!b.file || !spans_have_same_tokens(&a, &b))
            return refuse(legality, "fuse", "their headers differ");
    }
    const Refusal *refusal = NULL;
    for (guint i = 0; !refusal && i < first->loops->len; i++)
        refusal =
            joint_check(legality, loop_at_depth(KERNEL_LOOP(first, i)->loop, first->depth - 1),
                        loop_at_depth(later, first->depth - 1), i + 1 == first->loops->len);
    if (refusal)
        return refusal;
    g_autoptr(Stretch) whole = stretch_new(legality->extents, first->range.function,
                                           KERNEL_LOOP(first, 0)->loop->node, later->node);
    return pieces_check(legality,
                        &(Pieces){whole, later->node, NULL, first->depth, {first, second}});
}

/* It may have other blocks, or fall apart again. */
static void inherit_variants(Kernel *kernel, const Kernel *first, double launch_seconds) {
    kernel->variant = first->variant;
    kernel->variant.seconds = kernel->seconds;
    for (guint v = 0; v < first->variants->len; v++) {
        Variant variant = g_array_index(first->variants, Variant, v);
        variant.seconds = kernel->seconds;
        if (variant.depth == kernel->depth && !variant.innermost && !variant.lanes &&
            !variant.is_apart)
            g_array_append_val(kernel->variants, variant);
    }
    Variant apart = kernel->variant;
    apart.is_apart = true;
    apart.seconds += launch_seconds;
    g_array_append_vals(kernel->variants, &apart, first->variants->len > 0);
}

Kernel *fuse_kernels(Legality *legality, const Kernel *first, const Kernel *second,
                     const Refusal **refusal) {
    const IrNode *end = first->range.last, *start = second->range.first;
    if (!first->source || !second->source || first->loops->len >= MOST_FUSED ||
        end->parent != start->parent || end->parent->kind != IR_BLOCK ||
        start->order < end->order || statement_next(end, start) != start ||
        (*refusal = fuse_check(legality, first, second)))
        return NULL;
    Kernel *kernel = kernel_new(first->source,
                                (StatementRange){first->range.function, first->range.first, start});
    g_array_append_vals(kernel->loops, first->loops->data, first->loops->len);
    g_array_append_vals(kernel->loops, second->loops->data, second->loops->len);
    kernel->depth = first->depth;
    kernel->host_seconds = first->host_seconds + second->host_seconds;
    kernel->seconds = first->seconds + second->seconds - legality->study->device->launch_seconds;
    inherit_variants(kernel, first, legality->study->device->launch_seconds);
    *refusal = offload_check(legality, kernel);
    if (!*refusal && kernel_has_tests(kernel))
        *refusal = refuse(legality, "fuse", "their arrays may overlap");
    if (!*refusal)
        return kernel;
    kernel_free(kernel);
    return NULL;
}

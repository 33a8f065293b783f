#include "candidate/transform/lanes.h"

#include "analysis/symexec/uses.h"

static bool is_within(const TraceAccess *access, const IrLoop *loop) {
    for (const TraceLoop *around = access->at.loop; around; around = around->at.loop)
        if (around->source == loop)
            return true;
    return false;
}

static bool is_private(const Kernel *kernel, const TraceAccess *access) {
    const IrVar *var = access->path->root->var;
    for (guint r = 0; var && r < kernel->reductions->len; r++)
        if (((const Clause *)kernel->reductions->pdata[r])->var == var)
            return true;
    return access->path->root->is_fresh || (var && kernel_privatises(kernel, var));
}

bool lanes_store_in(const Kernel *kernel, const IrLoop *loop) {
    const GArray *accesses = kernel->stretch->trace->accesses;
    for (guint a = 0; a < accesses->len; a++) {
        const TraceAccess *access = &g_array_index(accesses, TraceAccess, a);
        if (access->is_write && !is_private(kernel, access) && is_within(access, loop))
            return true;
    }
    return false;
}

/* Whether the other threads need not see a store to private memory in a threaded loop. */
static bool stays_in(Legality *legality, const TraceAccess *access, const IrLoop *loop) {
    const IrVar *var = access->path->root->var;
    const GArray *clauses = study_proof(legality->study, loop)->clauses;
    for (guint c = 0; c < clauses->len; c++)
        if (g_array_index(clauses, Clause, c).var == var &&
            !g_array_index(clauses, Clause, c).is_array)
            return true;
    return var &&
           (var->function != loop->function || span_contains(&loop->node->span, &var->span) ||
            node_find(loop->node->kids[IR_LOOP_STEP], node_names, (void *)var));
}

static const void *does_more(const IrNode *node, void *store) {
    return node != store && (node->kind == IR_ASSIGN ||
                             (node->kind == IR_CALL && !node->function->is_system))
               ? node
               : NULL;
}

bool lanes_can_share(Legality *legality, const Kernel *kernel, const GPtrArray *threaded,
                     GPtrArray *guarded) {
    const GArray *accesses = kernel->stretch->trace->accesses;
    for (guint a = 0; a < accesses->len; a++) {
        const TraceAccess *access = &g_array_index(accesses, TraceAccess, a);
        const IrNode *store = access->at.node;
        const IrLoop *loop = NULL;
        for (guint l = 0; l < threaded->len; l++)
            loop = is_within(access, threaded->pdata[l]) ? threaded->pdata[l] : loop;
        if (!access->is_write || g_ptr_array_find(guarded, store, NULL))
            continue;
        if (is_private(kernel, access) || loop) {
            if (loop && is_private(kernel, access) && !stays_in(legality, access, loop))
                return false;
            continue;
        }
        if (access->at.call->site || store->kind != IR_ASSIGN || !node_is_statement(store) ||
            !statement_is_placed(legality->sources, kernel->range.function, store) ||
            node_find(store, does_more, (void *)store))
            return false;
        g_ptr_array_add(guarded, (gpointer)store);
    }
    return !kernel->inductions->len;
}

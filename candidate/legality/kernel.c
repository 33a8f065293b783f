#include "candidate/legality/kernel.h"

#include "analysis/symexec/uses.h"

static void lift_free(gpointer data) {
    g_array_unref(((Lift *)data)->uses);
    g_free(data);
}

static void global_free(gpointer data) {
    g_ptr_array_unref(((DeviceGlobal *)data)->takers);
    g_free(data);
}

static void deferred_clear(gpointer data) {
    g_ptr_array_unref(((Deferred *)data)->variables);
}

void instance_free(gpointer data) {
    g_hash_table_unref(((Instance *)data)->spaces);
    g_free(data);
}

static void start_findings(Kernel *kernel) {
    GPtrArray **lists[] = {&kernel->privates,   &kernel->firstprivates, &kernel->lastprivates,
                           &kernel->reductions, &kernel->callees,       &kernel->locals,
                           &kernel->dropped,    &kernel->conditions,    &kernel->teams,
                           &kernel->lambdas,    &kernel->threaded,      &kernel->guarded};
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++)
        *lists[l] = g_ptr_array_new();
    kernel->maps = g_ptr_array_new_with_free_func(g_free);
    kernel->lifts = g_ptr_array_new_with_free_func(lift_free);
    kernel->globals = g_ptr_array_new_with_free_func(global_free);
    kernel->range_loops = g_array_new(FALSE, FALSE, sizeof(RangeLoop));
    kernel->atomics = g_array_new(FALSE, FALSE, sizeof(Atomic));
    kernel->overlap_tests = g_array_new(FALSE, FALSE, sizeof(OverlapTest));
    kernel->list_tests = g_array_new(FALSE, FALSE, sizeof(ListTest));
    kernel->removed = g_array_new(FALSE, FALSE, sizeof(IrSpan));
    kernel->expansions = g_array_new(FALSE, FALSE, sizeof(Expansion));
    kernel->notes = g_array_new(FALSE, FALSE, sizeof(Note));
    kernel->shadows = g_array_new(FALSE, FALSE, sizeof(Shadow));
    kernel->inductions = g_array_new(FALSE, FALSE, sizeof(Induction));
    kernel->deferred = g_array_new(FALSE, FALSE, sizeof(Deferred));
    kernel->captures = g_array_new(FALSE, FALSE, sizeof(Capture));
    kernel->instances = g_ptr_array_new_with_free_func(instance_free);
    g_array_set_clear_func(kernel->deferred, deferred_clear);
}

static void free_findings(Kernel *kernel) {
    GPtrArray *lists[] = {
        kernel->privates, kernel->firstprivates, kernel->lastprivates, kernel->reductions,
        kernel->maps,     kernel->lifts,         kernel->callees,      kernel->globals,
        kernel->locals,   kernel->dropped,       kernel->conditions,   kernel->teams,
        kernel->lambdas,  kernel->threaded,      kernel->guarded,      kernel->instances};
    GArray *arrays[] = {kernel->range_loops, kernel->atomics,    kernel->overlap_tests,
                        kernel->list_tests,  kernel->removed,    kernel->expansions,
                        kernel->shadows,     kernel->inductions, kernel->deferred,
                        kernel->notes,       kernel->captures};
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++)
        g_ptr_array_unref(lists[l]);
    for (size_t a = 0; a < G_N_ELEMENTS(arrays); a++)
        g_array_unref(arrays[a]);
    g_clear_pointer(&kernel->stretch, stretch_free);
}

Kernel *kernel_new(SourceLoop *source, StatementRange range) {
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = (Kernel){.source = source,
                       .range = range,
                       .loops = g_array_new(FALSE, FALSE, sizeof(KernelLoop)),
                       .copies = g_ptr_array_new_with_free_func(kernel_free),
                       .depth = 1,
                       .variant = VARIANT_PLAIN,
                       .variants = g_array_new(FALSE, FALSE, sizeof(Variant)),
                       .original = kernel};
    start_findings(kernel);
    return kernel;
}

void kernel_reset(Kernel *kernel) {
    free_findings(kernel);
    start_findings(kernel);
}

Kernel *kernel_new_of_loop(SourceLoop *source, const IrLoop *loop, const Verdict *verdict) {
    Kernel *kernel = kernel_new(source, (StatementRange){loop->function, loop->node, loop->node});
    g_array_append_vals(kernel->loops, &(KernelLoop){loop, verdict}, 1);
    return kernel;
}

void kernel_free(gpointer data) {
    Kernel *kernel = data;
    if (!kernel)
        return;
    free_findings(kernel);
    g_ptr_array_unref(kernel->copies);
    g_array_unref(kernel->loops);
    g_array_unref(kernel->variants);
    verdict_free(kernel->split_verdict);
    g_free(kernel);
}

static bool is_in_last_call(const IrNode *node) {
    for (; node; node = node->parent)
        if (node->kind == IR_CALL && node->function && node->function->never_returns)
            return true;
    return false;
}

/* The kernel tests an assertion's condition, and the host makes the call that fails it. */
bool kernel_leaves_out(const Kernel *kernel, const IrNode *node) {
    for (guint d = 0; d < kernel->deferred->len; d++) {
        const Deferred *deferred = &g_array_index(kernel->deferred, Deferred, d);
        if (!deferred->check && range_holds(deferred->range, node))
            return deferred->kind != DEFERRED_ASSERTION || is_in_last_call(node);
    }
    return kernel->inductions->len && !node_contains(kernel->range.first->kids[IR_LOOP_BODY], node);
}

bool kernel_leaves_out_event(const Kernel *kernel, const TraceEvent *at) {
    const IrNode *node = at->node, *inner = NULL;
    for (const TraceCall *call = at->call; call->site; call = call->caller) {
        inner = node;
        node = call->site;
    }
    for (guint d = 0; inner && d < kernel->deferred->len; d++) {
        const Deferred *deferred = &g_array_index(kernel->deferred, Deferred, d);
        if (deferred->check && deferred->range.first == node &&
            node_contains(deferred->check->kids[1], inner))
            return true;
    }
    return kernel_leaves_out(kernel, node);
}

static const GPtrArray *skipped_by(const Kernel *kernel) {
    return kernel && kernel->loops->len ? KERNEL_LOOP(kernel, 0)->verdict->skipped : NULL;
}

void kernel_narrow_tracer(const Kernel *kernel, Tracer *tracer) {
    tracer_leave_out(tracer, kernel ? kernel->serial_first : NULL,
                     kernel ? kernel->serial_last : NULL);
    tracer_skip(tracer, skipped_by(kernel));
}

bool kernel_holds(const Kernel *kernel, const IrNode *node) {
    for (guint s = 0; skipped_by(kernel) && s < skipped_by(kernel)->len; s++)
        if (node_contains(skipped_by(kernel)->pdata[s], node))
            return false;
    return range_holds(kernel->range, node) &&
           !(kernel->serial_first &&
             range_holds((StatementRange){NULL, kernel->serial_first, kernel->serial_last}, node));
}

typedef struct {
    const Kernel *kernel;
    Visit visit;
    void *data;
} Filter;

static const void *visit_if_held(const IrNode *node, void *data) {
    const Filter *filter = data;
    return kernel_holds(filter->kernel, node) && !kernel_leaves_out(filter->kernel, node)
               ? filter->visit(node, filter->data)
               : NULL;
}

const void *kernel_find(const Kernel *kernel, Visit visit, void *data) {
    const void *found = NULL;
    for (const IrNode *statement = kernel->range.first; statement && !found;
         statement = statement_next(statement, kernel->range.last))
        found = node_find(statement, visit_if_held, &(Filter){kernel, visit, data});
    return found;
}

Map *kernel_add_map(Kernel *kernel, const Storage *storage) {
    Map *map = g_new(Map, 1);
    *map = (Map){.storage = storage, .type = storage->type};
    g_ptr_array_add(kernel->maps, map);
    return map;
}

Map *kernel_map(const Kernel *kernel, const Storage *storage) {
    for (guint m = 0; m < kernel->maps->len; m++) {
        Map *map = kernel->maps->pdata[m];
        if (map->storage == storage && !(map->lift && map->lift->kind == LIFT_ARRAY))
            return map;
    }
    return NULL;
}

const DeviceGlobal *kernel_global(const Kernel *kernel, const IrVar *var) {
    for (guint g = 0; g < kernel->globals->len; g++)
        if (((const DeviceGlobal *)kernel->globals->pdata[g])->var->key == var->key)
            return kernel->globals->pdata[g];
    return NULL;
}

const Expansion *kernel_expansion(const Kernel *kernel, const IrVar *var) {
    for (guint e = 0; e < kernel->expansions->len; e++)
        if (g_array_index(kernel->expansions, Expansion, e).var->key == var->key)
            return &g_array_index(kernel->expansions, Expansion, e);
    return NULL;
}

const Clause *kernel_extreme(const Kernel *kernel) {
    for (guint s = 0; s < kernel->shadows->len; s++)
        if (g_array_index(kernel->shadows, Shadow, s).extreme)
            return g_array_index(kernel->shadows, Shadow, s).extreme;
    return NULL;
}

bool kernel_numbers_iterations(const Kernel *kernel) {
    unsigned ends = 0;
    for (guint s = 0; s < kernel->shadows->len; s++)
        if (g_array_index(kernel->shadows, Shadow, s).keeps_last)
            return true;
    for (guint d = 0; d < kernel->deferred->len; d++) {
        const Deferred *deferred = &g_array_index(kernel->deferred, Deferred, d);
        ends += (deferred->kind != DEFERRED_MESSAGE) + deferred->variables->len;
    }
    return kernel->expansions->len || ends > 1 || kernel_extreme(kernel);
}

bool kernel_rewrites_iterations(const Kernel *kernel) {
    return kernel->sinks || kernel->expansions->len || kernel->shadows->len ||
           kernel->deferred->len || kernel->lambdas->len || kernel->inductions->len;
}

bool kernel_privatises(const Kernel *kernel, const IrVar *var) {
    const GPtrArray *lists[] = {kernel->privates, kernel->firstprivates, kernel->lastprivates};
    for (guint s = 0; s < kernel->shadows->len; s++)
        if (g_array_index(kernel->shadows, Shadow, s).var->key == var->key)
            return true;
    for (guint i = 0; i < kernel->inductions->len; i++)
        if (g_array_index(kernel->inductions, Induction, i).var->key == var->key)
            return true;
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++)
        for (guint v = 0; v < lists[l]->len; v++)
            if (((const IrVar *)lists[l]->pdata[v])->key == var->key)
                return true;
    return false;
}

void kernel_add_condition(Kernel *kernel, const char *condition) {
    if (!g_ptr_array_find_with_equal_func(kernel->conditions, condition, g_str_equal, NULL))
        g_ptr_array_add(kernel->conditions, (gpointer)condition);
}

bool kernel_tests_map(const Kernel *kernel, const Map *map) {
    for (guint t = 0; t < kernel->overlap_tests->len; t++) {
        const OverlapTest *test = &g_array_index(kernel->overlap_tests, OverlapTest, t);
        if (test->first == map || test->second == map)
            return true;
    }
    return false;
}

bool kernel_has_tests(const Kernel *kernel) {
    return kernel->is_listed || kernel->overlap_tests->len || kernel_is_versioned(kernel);
}

bool kernel_is_versioned(const Kernel *kernel) {
    for (guint t = 0; t < kernel->overlap_tests->len; t++)
        if (g_array_index(kernel->overlap_tests, OverlapTest, t).is_assumed)
            return true;
    return kernel->must_be_apart || kernel->list_tests->len || kernel->conditions->len;
}

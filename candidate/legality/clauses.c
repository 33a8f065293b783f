/* A sum into a variable is a reduction, and so is one into a place that can be lifted into a
 * variable. Any other is made with atomic updates. */
#include "candidate/legality/clauses.h"

#include "analysis/symexec/uses.h"
#include "candidate/legality/counting.h"
#include "candidate/legality/form.h"
#include "candidate/legality/lift.h"
#include "candidate/legality/scratch.h"
#include "candidate/legality/team.h"

#include <string.h>

static void add_once(GPtrArray *list, gconstpointer item) {
    if (!g_ptr_array_find(list, item, NULL))
        g_ptr_array_add(list, (gpointer)item);
}

static bool is_same_text(Legality *legality, const IrNode *a, const IrNode *b) {
    return strcmp(sources_text(legality->sources, &a->span),
                  sources_text(legality->sources, &b->span)) == 0;
}

const IrNode *atomic_operand(Legality *legality, const IrNode *update) {
    if (update->kind != IR_ASSIGN || update->span.begins_in_macro)
        return NULL;
    const IrNode *place = update->kids[0], *value = update->kids[1];
    if (update->op)
        return update->op <= IR_OP_XOR && update->op != IR_OP_MOD ? value : NULL;
    const bool commutes =
        value->op == IR_OP_ADD || value->op == IR_OP_MUL || value->op >= IR_OP_AND;
    for (unsigned k = 0; value->kind == IR_BINARY && value->op <= IR_OP_XOR &&
                         !value->span.begins_in_macro && k <= commutes;
         k++)
        if (value->kids[k]->kind == IR_LOAD &&
            is_same_text(legality, value->kids[k]->kids[0], place))
            return value->kids[!k];
    return NULL;
}

static const Refusal *make_atomic(Legality *legality, Kernel *kernel, const TraceAccess *access,
                                  const Clause *clause) {
    const IrNode *update = access->at.node;
    const IrFunction *function = access->at.call->function;
    const IrType *type = access->path->type;
    const Atomic atomic = {function, update, directive_on(function, update, OMP_ATOMIC),
                           !access->update, type->size_bytes};
    g_array_append_val(kernel->atomics, atomic);
    if (atomic.existing && legality->abilities->keeps_omp_directives)
        return NULL;
    if (update->kind != IR_ASSIGN || function->is_system || !node_is_statement(update) ||
        update->span.begins_in_macro || !statement_is_placed(legality->sources, function, update) ||
        (atomic.is_store ? update->op : !atomic_operand(legality, update)) ||
        (type->kind != IR_TYPE_INT && type->kind != IR_TYPE_FLOAT &&
         !(atomic.is_store && type->kind == IR_TYPE_BOOL)))
        return refuse(legality, "atomic",
                      "iterations update %s together (%s), and line %u is not a statement that "
                      "`atomic` takes, such as `x += e;`",
                      clause->variable, clause->operation, update->span.line);
    return NULL;
}

/* The verdict names the storage as its own trace does. */
static const Refusal *atomics_check(Legality *legality, Kernel *kernel, const IrLoop *loop,
                                    const Clause *clause) {
    kernel_narrow_tracer(kernel, legality->study->tracer);
    g_autoptr(Trace) trace = trace_loop(legality->study->tracer, loop, TRACE_PROVE);
    kernel_narrow_tracer(NULL, legality->study->tracer);
    const Refusal *refusal = NULL;
    for (guint a = 0; !refusal && a < trace->accesses->len; a++) {
        const TraceAccess *access = &g_array_index(trace->accesses, TraceAccess, a);
        const bool is_shared =
            access->update || (access->constant && strcmp(clause->operation, "write") == 0);
        if (access->is_write && is_shared && !access->path->root->is_fresh &&
            strcmp(path_bare_name(access->path), clause->variable) == 0)
            refusal = make_atomic(legality, kernel, access, clause);
    }
    return refusal;
}

/* With no iteration, or none that writes it, a last private copy would be copied out unset. */
static bool is_surely_set(Kernel *kernel, const IrVar *var) {
    Stretch *stretch = kernel->stretch;
    const TraceLoop *loop = stretch->trace->loops->len ? stretch->trace->loops->pdata[0] : NULL;
    const Storage *storage =
        stretch_storage(stretch, path_variable(stretch->trace->symbols, var)->root);
    if (!loop || !storage || !loop->trips ||
        !stretch_proves(stretch, poly_plus(stretch->trace->symbols, loop->trips, -1)))
        return false;
    for (guint a = 0; a < storage->accesses->len; a++) {
        const TraceAccess *access = storage->accesses->pdata[a];
        if (access->is_write && access->at.loop == loop && access->at.guard == COND_TRUE)
            return true;
    }
    return false;
}

static bool has_clause(const Verdict *verdict, const char *kind, const IrVar *var) {
    for (guint c = 0; c < verdict->clauses->len; c++)
        if (g_array_index(verdict->clauses, Clause, c).var == var &&
            strcmp(g_array_index(verdict->clauses, Clause, c).kind, kind) == 0)
            return true;
    return false;
}

static const Refusal *add_shadow(Legality *legality, Kernel *kernel, Shadow shadow,
                                 const char *kind) {
    const IrVar *var = shadow.var;
    const IrLoop *loop = KERNEL_LOOP(kernel, 0)->loop;
    if (kernel_privatises(kernel, var))
        return NULL;
    if (kernel->loops->len > 1 || loop->node->span.begins_in_macro ||
        type_has_pointers(var->type) || var->type->kind == IR_TYPE_ARRAY ||
        g_strcmp0(
            stretch_place(kernel->stretch, path_variable(kernel->stretch->trace->symbols, var)),
            var->name) != 0)
        return refuse(legality, "clause",
                      "%s must be %s, which no clause of %s gives it across teams. Declare it "
                      "inside the loop, or work it out after the loop",
                      var->name, kind, legality->abilities->name);
    g_array_append_val(kernel->shadows, shadow);
    return NULL;
}

static const Refusal *copy_check(Legality *legality, Kernel *kernel, const KernelLoop *part,
                                 const Clause *clause) {
    const IrVar *var = clause->var;
    g_assert(var);
    const bool is_last = has_clause(part->verdict, "lastprivate", var) &&
                         !team_privatises(part->loop, var),
               is_first = has_clause(part->verdict, "firstprivate", var);
    if (var->type->size_bytes < 0 || (var->type->kind == IR_TYPE_RECORD &&
                                      type_has_pointers(var->type) && (is_first || is_last)))
        return refuse(legality, "clause",
                      "each thread needs its own copy of %s, which a device cannot make",
                      var->name);
    if ((is_first || is_last) &&
        (!legality->abilities->copies_privates ||
         (is_last && (is_first || var->type->kind == IR_TYPE_POINTER || kernel->loops->len > 1 ||
                      kernel_rewrites_iterations(kernel) || !is_surely_set(kernel, var)))))
        return add_shadow(legality, kernel, (Shadow){var, is_last, false, NULL}, clause->kind);
    add_once(is_last    ? kernel->lastprivates
             : is_first ? kernel->firstprivates
                        : kernel->privates,
             var);
    return NULL;
}

/* Whether a store is made only for a value that is strictly better, so that the first one wins. */
static bool keeps_first(const TraceAccess *store) {
    const IrNode *node = store->at.node;
    while (node->parent && node->parent->kind != IR_IF)
        node = node->parent;
    const IrNode *test =
        node->parent && node == node->parent->kids[1] ? node->parent->kids[0] : NULL;
    return test && test->kind == IR_BINARY && (test->op == IR_OP_LT || test->op == IR_OP_GT);
}

/* The clause of the minimum or maximum that a variable is always set along with, or NULL. */
static const Clause *extreme_of(const Kernel *kernel, const IrVar *var) {
    const Storage *storage =
        stretch_storage(kernel->stretch, path_variable(kernel->stretch->trace->symbols, var)->root);
    const GArray *clauses = KERNEL_LOOP(kernel, 0)->verdict->clauses;
    const Path *best = NULL;
    for (guint a = 0; storage && a < storage->accesses->len; a++) {
        const TraceAccess *access = storage->accesses->pdata[a];
        if (access->update != UPDATE_WITH_BEST || !keeps_first(access) || access->best->depth)
            return NULL;
        best = access->best;
    }
    for (guint c = 0; best && c < clauses->len; c++) {
        const Clause *clause = &g_array_index(clauses, Clause, c);
        if (clause->var == best->root->var && strcmp(clause->kind, "reduction") == 0 &&
            word_in(clause->operation, "min max") && type_has_plain_name(clause->var->type))
            return clause;
    }
    return NULL;
}

/* Each iteration leaves its best value and its position in pools, and a second launch finds the
 * first that has the best of all. */
static const Refusal *position_check(Legality *legality, Kernel *kernel, const Clause *clause) {
    const Clause *extreme =
        clause->var && type_has_plain_name(clause->var->type) && kernel->is_listed
            ? extreme_of(kernel, clause->var)
            : NULL;
    if (!extreme || (kernel_extreme(kernel) && kernel_extreme(kernel) != extreme))
        return refuse(legality, "clause",
                      "%s is the position of a minimum or a maximum. Keep the one best value in a "
                      "variable, and set both under one test with < or >",
                      clause->variable);
    g_ptr_array_remove(kernel->reductions, (gpointer)extreme);
    const Refusal *refusal =
        add_shadow(legality, kernel, (Shadow){.var = extreme->var, .extreme = extreme}, "reduced");
    return refusal ? refusal
                   : add_shadow(legality, kernel, (Shadow){.var = clause->var, .extreme = extreme},
                                "reduced");
}

static bool is_induction(const Kernel *kernel, const IrVar *var) {
    for (guint i = 0; i < kernel->inductions->len; i++)
        if (g_array_index(kernel->inductions, Induction, i).var == var)
            return true;
    return false;
}

static const Refusal *clause_check(Legality *legality, Kernel *kernel, const KernelLoop *part,
                                   const Clause *clause) {
    const IrVar *var = clause->var;
    if (scratch_meets(kernel, clause) || is_induction(kernel, var))
        return NULL;
    if (var && kernel_global(kernel, var) && strcmp(clause->kind, "atomic") != 0)
        return refuse(legality, "clause",
                      "%s must be %s, but a function that the loop calls names the global itself",
                      var->name, clause->kind);
    if (strstr(clause->kind, "private"))
        return copy_check(legality, kernel, part, clause);
    if (strcmp(clause->kind, "linear") == 0)
        return refuse(
            legality, "clause",
            "%s advances with each iteration, and teams have no `linear`. Work it out from "
            "the counter",
            clause->variable);
    if (strstr(clause->operation, "loc"))
        return position_check(legality, kernel, clause);
    if (var && kernel_extreme(kernel) && kernel_extreme(kernel)->var == var)
        return NULL;
    if (strcmp(clause->kind, "reduction") != 0 || !var || clause->is_array)
        return lift_sums(kernel, clause) ? NULL
                                         : atomics_check(legality, kernel, part->loop, clause);
    for (guint r = 0; r < kernel->reductions->len; r++)
        if (((const Clause *)kernel->reductions->pdata[r])->var == var)
            return strcmp(((const Clause *)kernel->reductions->pdata[r])->operation,
                          clause->operation) == 0
                       ? NULL
                       : refuse(legality, "clause", "%s is reduced in two ways", var->name);
    if (var->type->kind == IR_TYPE_COMPLEX && strcmp(clause->operation, "+") == 0)
        return add_shadow(legality, kernel, (Shadow){var, false, true, NULL}, "reduced");
    if (var->type->kind == IR_TYPE_RECORD)
        return lift_sums(kernel, clause) ? NULL
                                         : atomics_check(legality, kernel, part->loop, clause);
    if (!type_is_integer(var->type) && var->type->kind != IR_TYPE_FLOAT)
        return refuse(legality, "clause",
                      "%s is reduced, and is neither an integer nor a real number", var->name);
    g_ptr_array_add(kernel->reductions, (gpointer)clause);
    return NULL;
}

/* A copy is reached only by its name: a pointer would lead to the shared variable. */
static bool is_pointed_to(Legality *legality, Stretch *stretch, const Storage *storage) {
    const IrVar *var = storage->root->root->var;
    for (guint s = 0;
         var_is_automatic(var) && !uses_is_unaliased(tracer_uses(legality->study->tracer), var) &&
         s < stretch->storages->len;
         s++) {
        const Storage *other = stretch->storages->pdata[s];
        if (other != storage && stretch_may_overlap(stretch, storage, other))
            return true;
    }
    return false;
}

static const Refusal *named_check(Legality *legality, const Kernel *kernel,
                                  const GPtrArray *variables) {
    Stretch *stretch = kernel->stretch;
    for (guint v = 0; v < variables->len; v++) {
        const IrVar *var = variables->pdata[v];
        const Storage *storage =
            stretch_storage(stretch, path_variable(stretch->trace->symbols, var)->root);
        if (!storage || !storage->name || is_pointed_to(legality, stretch, storage))
            return refuse(legality, "clause",
                          "each thread needs its own copy of %s, which the loop does not reach by "
                          "its name alone",
                          var->name);
    }
    return NULL;
}

/* The author's atomics are part of the author's word, in a dialect that would ignore them too. */
static const Refusal *keep_atomics(Legality *legality, Kernel *kernel, const IrFunction *function,
                                   const IrSpan *span) {
    const IrUnit *unit = function->unit;
    for (unsigned d = 0; d < unit->directive_count; d++) {
        const IrDirective *directive = unit->directives[d];
        if (directive->constructs != OMP_ATOMIC || !span_contains(span, &directive->span))
            continue;
        if (!directive->statement || directive_clause(directive, "capture") ||
            directive_clause(directive, "read") || directive_clause(directive, "compare"))
            return refuse(legality, "atomic", "the `%s` at line %u is not rewritten for %s",
                          directive->text, directive->span.line, legality->abilities->name);
        g_array_append_vals(kernel->atomics,
                            &(Atomic){function, directive->statement, directive,
                                      directive_clause(directive, "write") != NULL,
                                      directive->statement->type->size_bytes},
                            1);
    }
    return NULL;
}

const Refusal *clauses_check(Legality *legality, Kernel *kernel) {
    const Stretch *stretch = kernel->stretch;
    const Refusal *refusal = NULL;
    for (guint i = 0; i < kernel->loops->len; i++) {
        const KernelLoop *part = KERNEL_LOOP(kernel, i);
        for (guint c = 0; !refusal && c < part->verdict->clauses->len; c++)
            refusal = clause_check(legality, kernel, part,
                                   &g_array_index(part->verdict->clauses, Clause, c));
        for (guint s = 0; s < stretch->storages->len; s++) {
            const Storage *storage = stretch->storages->pdata[s];
            const IrVar *var = storage->root->root->var;
            if (var && storage->is_written && !kernel_privatises(kernel, var) &&
                !kernel_expansion(kernel, var) &&
                (var == loop_counter(legality, part->loop) || team_privatises(part->loop, var)))
                g_ptr_array_add(kernel->privates, (gpointer)var);
        }
    }
    for (guint c = 0;
         !refusal && !legality->abilities->keeps_omp_directives && c <= kernel->callees->len; c++) {
        const IrFunction *callee = c ? kernel->callees->pdata[c - 1] : kernel->range.function;
        for (guint l = 0; !refusal && l < kernel->loops->len; l++)
            if (KERNEL_LOOP(kernel, l)->verdict->trusted)
                refusal =
                    keep_atomics(legality, kernel, callee,
                                 c ? &callee->span : &KERNEL_LOOP(kernel, l)->loop->node->span);
    }
    g_autoptr(GPtrArray) copied = g_ptr_array_new();
    g_ptr_array_extend(copied, kernel->privates, NULL, NULL);
    g_ptr_array_extend(copied, kernel->firstprivates, NULL, NULL);
    g_ptr_array_extend(copied, kernel->lastprivates, NULL, NULL);
    for (guint r = 0; r < kernel->reductions->len; r++)
        g_ptr_array_add(copied, (gpointer)((const Clause *)kernel->reductions->pdata[r])->var);
    for (guint s = 0; s < kernel->shadows->len; s++)
        g_ptr_array_add(copied, (gpointer)g_array_index(kernel->shadows, Shadow, s).var);
    const IrLoop *loop = KERNEL_LOOP(kernel, 0)->loop;
    if (!refusal && kernel_numbers_iterations(kernel) && loop->form != IR_RANGE_FOR &&
        !(kernel->inductions->len ? kernel->count : loop_counting(legality, kernel, loop).count))
        return refuse(legality, "loop-form",
                      "its iterations must be numbered, and their number cannot be worked out "
                      "above the loop");
    for (guint v = 0; v < kernel->firstprivates->len; v++)
        g_ptr_array_remove(kernel->privates, kernel->firstprivates->pdata[v]);
    return refusal ? refusal : named_check(legality, kernel, copied);
}

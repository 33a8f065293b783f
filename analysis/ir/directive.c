/* Queries on a unit's OpenMP directives. */
#include "analysis/ir/directive.h"

#include <glib.h>
#include <string.h>

int directive_compare_places(const IrSpan *a, const IrSpan *b) {
    if (a->file != b->file)
        return strcmp(a->file->path, b->file->path);
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static bool is_same_place(const IrSpan *a, const IrSpan *b) {
    return span_contains(a, b) && span_contains(b, a);
}

/* The last directive that starts at or before the span. All that enclose the span are among this
 * one and its parents. */
static const IrDirective *last_before(const IrUnit *unit, const IrSpan *span) {
    unsigned low = 0, high = span->file ? unit->directive_count : 0;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (directive_compare_places(&unit->directives[middle]->span, span) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? unit->directives[low - 1] : NULL;
}

/* Nodes that one macro made share a span, so in the directive's own tree their order decides. */
static bool encloses(const IrDirective *directive, const IrFunction *function, const IrNode *node) {
    const IrNode *statement = directive->statement;
    if (!statement || !is_same_place(&directive->function->span, &function->span))
        return false;
    if (directive->function == function)
        return statement->order <= node->order && node->order <= statement->last_order;
    return span_contains(&statement->span, &node->span);
}

const IrDirective *directive_around(const IrFunction *function, const IrNode *node,
                                    unsigned constructs) {
    const IrDirective *directive = last_before(function->unit, &node->span);
    while (directive &&
           !((directive->constructs & constructs) && encloses(directive, function, node)))
        directive = directive->parent;
    return directive;
}

const IrDirective *directive_outer(const IrDirective *directive, unsigned constructs) {
    const IrDirective *outer = directive->parent;
    while (outer && !(outer->constructs & constructs))
        outer = outer->parent;
    return outer && outer->function == directive->function ? outer : NULL;
}

const IrDirective *directive_on(const IrFunction *function, const IrNode *statement,
                                unsigned constructs) {
    const IrDirective *directive = directive_around(function, statement, constructs);
    if (!directive || directive->function == function)
        return directive && directive->statement == statement ? directive : NULL;
    const IrNode *written = directive->statement;
    bool same_kind = (written->kind == IR_LOOP) == (statement->kind == IR_LOOP);
    return same_kind && is_same_place(&written->span, &statement->span) ? directive : NULL;
}

const IrDirective *directive_of_loop(const IrLoop *loop) {
    unsigned levels = 1;
    for (const IrLoop *outer = loop; outer; outer = outer->parent, levels++) {
        const IrDirective *directive = directive_on(outer->function, outer->node, OMP_ON_LOOP);
        if (directive)
            return levels <= directive->depth ? directive : NULL;
    }
    return NULL;
}

const IrClause *directive_clause(const IrDirective *directive, const char *name) {
    for (unsigned i = 0; i < directive->clause_count; i++)
        if (strcmp(directive->clauses[i].name, name) == 0)
            return &directive->clauses[i];
    return NULL;
}

static bool lists(const IrClause *clause, const char *variable) {
    for (unsigned i = 0; i < clause->item_count; i++)
        if (strcmp(clause->variables[i], variable) == 0)
            return true;
    return false;
}

const IrClause *directive_listing(const IrDirective *directive, const char *name,
                                  const char *variable) {
    static const char *const sharing[] = {
        "private",       "firstprivate",   "lastprivate",     "shared",          "linear",
        "reduction",     "in_reduction",   "task_reduction",  "copyin",          "map",
        "is_device_ptr", "use_device_ptr", "use_device_addr", "has_device_addr", NULL};
    for (unsigned i = 0; i < directive->clause_count; i++) {
        const IrClause *clause = &directive->clauses[i];
        bool wanted = name ? !strcmp(clause->name, name) : g_strv_contains(sharing, clause->name);
        if (wanted && lists(clause, variable))
            return clause;
    }
    return NULL;
}

/* Whether a namesake, in another namespace or class, stands between a variable and a directive. */
static bool is_hidden(const IrUnit *unit, const IrVar *var, const IrDirective *directive) {
    for (unsigned i = 0; i < unit->global_count; i++) {
        const IrVar *other = unit->globals[i];
        if (other->key != var->key && strcmp(other->name, var->name) == 0 &&
            other->span.file == directive->span.file && other->span.begin < directive->span.begin &&
            (var->span.file != other->span.file || var->span.begin < other->span.begin ||
             var->span.begin > directive->span.begin))
            return true;
    }
    return false;
}

bool directive_is_threadprivate(const IrUnit *unit, const IrVar *var) {
    if (var->storage != IR_GLOBAL && var->storage != IR_STATIC_LOCAL)
        return false;
    for (unsigned i = 0; i < unit->directive_count; i++) {
        const IrDirective *directive = unit->directives[i];
        if (!(directive->constructs & OMP_THREADPRIVATE) || !lists(&directive->list, var->name))
            continue;
        if (var->storage == IR_GLOBAL
                ? !directive->function && !is_hidden(unit, var, directive)
                : directive->function && span_contains(&directive->function->span, &var->span))
            return true;
    }
    return false;
}

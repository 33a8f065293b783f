/* Checks an OpenMP directive on the loop against what the loop needs. Only what is sure to be a
 * race is reported. */
#include "analysis/dependence/judge.h"
#include "analysis/ir/directive.h"

#include <string.h>

enum { SHARES_OUT = OMP_FOR | OMP_LOOP | OMP_DISTRIBUTE | OMP_TASKLOOP };

static bool is_exclusive(const Ref *ref) {
    const IrNode *node = ref->access->at.node;
    for (const TraceCall *call = ref->access->at.call; call; node = call->site, call = call->caller)
        if (directive_around(call->function, node, OMP_EXCLUSIVE | OMP_SINGLE | OMP_MASKED))
            return true;
    return false;
}

/* The variable that an access starts from. */
static const IrVar *variable_of(const Path *path) {
    while (path->root->atom && path->root->atom->path)
        path = path->root->atom->path;
    return path->root->var;
}

static bool gives_copies(const IrDirective *directive, const char *name) {
    static const char *const clauses[] = {"private", "firstprivate", "lastprivate",
                                          "linear",  "reduction",    "in_reduction"};
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++)
        if (directive_listing(directive, clauses[i], name))
            return true;
    const IrClause *fallback = directive_clause(directive, "default");
    return fallback && fallback->argument && strstr(fallback->argument, "private");
}

static bool counts_a_tied_loop(const Case *c, const IrDirective *directive, const Ref *write) {
    for (unsigned i = 0; i < c->trace->loops->len; i++) {
        const TraceLoop *loop = c->trace->loops->pdata[i];
        bool is_tied =
            loop->source && (directive_of_loop(loop->source) || directive->constructs & OMP_LOOP);
        for (unsigned j = 0; is_tied && j < loop->induction_count; j++)
            if (loop->inductions[j].path == write->path && loop->inductions[j].controls)
                return true;
    }
    return false;
}

static bool is_shared(const Case *c, const IrDirective *directive, const Ref *write) {
    const IrVar *var = variable_of(write->path);
    if (!var || directive_is_threadprivate(c->loop->function->unit, var) ||
        counts_a_tied_loop(c, directive, write))
        return false;
    bool is_direct = write->path->root->var;
    for (const IrDirective *around = directive; around; around = around->parent) {
        if (!around->is_exact || gives_copies(around, var->name))
            return false;
        bool copies_scalars = around->constructs & (OMP_TASKLOOP | OMP_TARGET) &&
                              !(around->constructs & OMP_PARALLEL);
        if (is_direct && copies_scalars)
            return false;
        if (around->constructs & (OMP_PARALLEL | OMP_TEAMS))
            return !var_is_automatic(var) || !around->statement ||
                   var->span.file != around->statement->span.file ||
                   var->span.begin < around->statement->span.begin || write->path->root->is_fresh;
    }
    /* The team is made in a caller, so each thread has its own locals, and may have its own
     * pointers. */
    return !var_is_automatic(var) ||
           (!is_direct && path_any(write->path, atom_is, (void *)c->focus->counter));
}

static void add_finding(Case *c, const IrDirective *directive, const Need *need) {
    const char *name = path_bare_name(need->write->path);
    unsigned line = need->write->access->at.node->span.line;
    Finding finding = {.span = directive->span};
    if (need->kind == NEED_ORDER) {
        finding.code = "directive-race";
        finding.text = case_text(c, "omp %s runs the iterations at the same time, but %s",
                                 directive->name, need->text);
    } else if (need->kind == NEED_PRIVATE || need->kind == NEED_LINEAR) {
        finding.code = "missing-private";
        finding.text =
            case_text(c, "all threads share %s and write it at line %u: it needs %s", name, line,
                      need->kind == NEED_LINEAR ? case_text(c, "linear(%s: %s)", name, need->text)
                      : need->write->path->root->var
                          ? case_text(c, "private(%s)", variable_of(need->write->path)->name)
                          : "a copy for each thread");
    } else if (need->kind == NEED_REDUCTION) {
        finding.code = "missing-reduction";
        finding.text = case_text(
            c, "all threads share %s and update it at line %u: it needs reduction(%s: %s)", name,
            line, need->text, name);
    } else {
        finding.code = "missing-atomic";
        finding.text = case_text(
            c,
            "line %u needs omp atomic, unless no two iterations ever update the same element of %s",
            line, name);
    }
    for (unsigned i = 0; i < c->verdict->findings->len; i++) {
        const Finding *old = &g_array_index(c->verdict->findings, Finding, i);
        if (old->code == finding.code && strstr(old->text, case_text(c, " %s", name)) &&
            (need->kind == NEED_ATOMIC || old->text == finding.text))
            return;
    }
    g_array_append_val(c->verdict->findings, finding);
}

/* Threads that ask who they are, take locks or flush may keep their own order. */
static bool depends_on_team(const Case *c) {
    const IrUnit *unit = c->loop->function->unit;
    const IrSpan *loop = &c->loop->node->span;
    for (unsigned i = 0; i < unit->directive_count; i++) {
        const IrSpan *span = &unit->directives[i]->span;
        if (unit->directives[i]->constructs & OMP_FLUSH && span->file == loop->file &&
            span->begin > loop->begin && span->begin < loop->end)
            return true;
    }
    for (unsigned i = 0; i < c->trace->effects->len; i++)
        if (g_array_index(c->trace->effects, TraceEffect, i).kind == EFFECT_THREADING)
            return true;
    return false;
}

static bool is_thread_count(const Atom *atom, void *data) {
    const Case *c = data;
    const IrVar *var = atom->kind == ATOM_LOAD && !atom->path->depth ? atom->path->root->var : NULL;
    const IrNode *node = var && var->function == c->loop->function
                             ? uses_definition(tracer_uses(c->judge->tracer), var, c->loop->node)
                             : atom->node;
    while (node && node->kind != IR_CALL)
        node = node->kid_count ? node->kids[node->kid_count - 1] : NULL;
    return node && node->function && g_str_has_prefix(node->function->name, "omp_get_");
}

/* Whether it is under a test of the number of threads, which may keep all but one away. */
static bool is_switched(Case *c, const TraceEvent *at) {
    for (; at != &c->focus->at; at = &at->loop->at)
        if (cond_any(at->guard, is_thread_count, c))
            return true;
    return cond_any(c->trace->context, is_thread_count, c);
}

void findings_collect(Case *c) {
    const IrDirective *directive = directive_of_loop(c->loop);
    if (!directive || !directive->is_exact || !(directive->constructs & (SHARES_OUT | OMP_SIMD)) ||
        directive_clause(directive, "ordered") || directive_clause(directive, "safelen") ||
        depends_on_team(c))
        return;
    for (unsigned i = 0; i < c->needs->len; i++) {
        const Need *need = &g_array_index(c->needs, Need, i);
        bool is_checked = directive->constructs & SHARES_OUT ||
                          (need->kind == NEED_ORDER && case_varies(c, need->write->path->scope));
        if (!is_checked || is_exclusive(need->write) || is_switched(c, &need->write->access->at))
            continue;
        if (is_shared(c, directive, need->write))
            add_finding(c, directive, need);
    }
}

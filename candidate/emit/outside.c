#include "candidate/emit/outside.h"

#include "candidate/emit/deferred.h"
#include "candidate/emit/directive.h"
#include "candidate/emit/notes.h"
#include "candidate/legality/team.h"

#include <string.h>

static void declare_global(Emitter *emitter, const DeviceGlobal *global) {
    const IrSpan *span = &global->var->span;
    if (global->kind == GLOBAL_CONSTANT || global->kind == GLOBAL_LINKED)
        edits_below(emitter->edits, span->file, global->end, "", 0,
                    TEXT(emitter, "#pragma %s%s)\n",
                         global->kind == GLOBAL_LINKED ? emitter->dialect->link
                                                       : emitter->dialect->constant,
                         global->name));
}

/* Appends to a list in parentheses, which may be empty or `void`. */
static void append_to_list(Emitter *emitter, IrSpan inside, const char *texts) {
    const char *list = sources_text(emitter->sources, &inside);
    const bool is_empty = g_regex_match_simple("^\\s*(void)?\\s*$", list, G_REGEX_RAW, 0);
    edits_replace(emitter->edits, inside.file, is_empty ? inside.begin : inside.end, inside.end,
                  texts + (is_empty ? strlen(", ") : 0));
}

static const char *parameter_for(Emitter *emitter, const IrVar *var) {
    const bool is_array = var->type->kind == IR_TYPE_ARRAY;
    const IrType *type = is_array ? var->type->target : var->type;
    const char *star = is_array ? "*" : "";
    return type->kind == IR_TYPE_FLOAT
               ? TEXT(emitter, "%s %s%s", type->name, star, var->name)
               : TEXT(emitter, "__typeof__(%s%s) %s%s", star, var->name, star, var->name);
}

static const char *arguments_for(Emitter *emitter, const GPtrArray *globals) {
    const char *arguments = "";
    for (guint g = 0; globals && g < globals->len; g++)
        arguments = TEXT(emitter, "%s, %s", arguments, ((const IrVar *)globals->pdata[g])->name);
    return arguments;
}

/* `globals` has the IrVars that a function takes as parameters. */
static void pass_globals(gpointer key, gpointer value, gpointer data) {
    const IrFunction *taker = key;
    const GPtrArray *globals = value;
    Emitter *emitter = data;
    const char *parameters = "", *arguments = arguments_for(emitter, globals);
    for (guint g = 0; g < globals->len; g++) {
        const IrVar *var = globals->pdata[g];
        parameters = TEXT(emitter, "%s, %s", parameters, parameter_for(emitter, var));
    }
    append_to_list(emitter, parentheses_after(taker->span.file, taker->span.begin), parameters);
    g_autoptr(GArray) prototypes = function_prototypes(taker->unit, taker);
    for (guint p = 0; p < prototypes->len; p++) {
        const IrSpan *span = &g_array_index(prototypes, IrSpan, p);
        append_to_list(emitter, parentheses_after(span->file, span->begin), parameters);
    }
    const GArray *calls = extents_calls(emitter->legality->extents, taker);
    for (guint c = 0; c < calls->len; c++) {
        const IrSpan *span = &g_array_index(calls, Sighting, c).node->span;
        append_to_list(emitter, parentheses_after(span->file, span->begin), arguments);
    }
}

static void add_takers(GHashTable *takers, const DeviceGlobal *global) {
    for (guint t = 0; t < global->takers->len; t++) {
        GPtrArray *globals = g_hash_table_lookup(takers, global->takers->pdata[t]);
        if (!globals)
            g_hash_table_insert(takers, global->takers->pdata[t], globals = g_ptr_array_new());
        if (!g_ptr_array_find(globals, global->var, NULL))
            g_ptr_array_add(globals, (gpointer)global->var);
    }
}

/* An `omp for` of a dissolved team becomes a `parallel for`, with the clauses that it then needs.
 * Where there are none to give, one thread runs it. */
static void give_own_team(Emitter *emitter, const IrDirective *directive) {
    g_autoptr(GPtrArray) needed = g_ptr_array_new(), clauses = g_ptr_array_new();
    g_autoptr(GString) privates = g_string_new(NULL);
    g_autofree char *indent = text_indent(directive->span.file, directive->span.begin);
    if (!team_loop_clauses(emitter->legality, directive, needed)) {
        edits_remove(emitter->edits, directive->span.file, directive->span.begin,
                     directive->span.end);
        return;
    }
    g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "omp parallel %s", directive->name));
    for (guint c = 0; c < needed->len; c++) {
        const Clause *clause = needed->pdata[c];
        if (strcmp(clause->kind, "reduction") == 0)
            g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "reduction(%s: %s)", clause->operation,
                                                    clause->variable));
        else if (strcmp(clause->kind, "lastprivate") == 0 &&
                 !team_privatises(directive->statement->loop, clause->var))
            g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "lastprivate(%s)", clause->variable));
        else
            g_string_append_printf(privates, "%s%s", privates->len ? ", " : "", clause->variable);
    }
    if (privates->len)
        g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "private(%s)", privates->str));
    for (unsigned c = 0; c < directive->clause_count; c++)
        if (strcmp(directive->clauses[c].name, "nowait") != 0 &&
            !g_ptr_array_find_with_equal_func(clauses, directive->clauses[c].written, g_str_equal,
                                              NULL))
            g_ptr_array_add(clauses, (gpointer)directive->clauses[c].written);
    g_autofree char *text =
        g_strchomp(text_indented(directive_lines(emitter, clauses, indent), indent));
    edits_replace(emitter->edits, directive->span.file, directive->span.begin, directive->span.end,
                  text);
}

static void dissolve_team(Emitter *emitter, const IrDirective *team) {
    g_autoptr(GPtrArray) members = team_members(emitter->legality, team),
                         queries = team_size_queries(team);
    for (guint q = 0; q < queries->len; q++) {
        const IrSpan *span = &((const IrNode *)queries->pdata[q])->span;
        edits_replace(emitter->edits, span->file, span->begin, span->end, "omp_get_max_threads()");
    }
    edits_remove(emitter->edits, team->span.file, team->span.begin, team->span.end);
    for (guint m = 0; m < members->len; m++) {
        const IrDirective *directive = members->pdata[m];
        if (!directive_shares_loop(directive))
            edits_remove(emitter->edits, directive->span.file, directive->span.begin,
                         directive->span.end);
        else if (!node_launches(emitter->residency->launches, directive->statement))
            give_own_team(emitter, directive);
    }
}

/* The check at the start of a callee that the kernel leaves to the host, or NULL. */
static const IrNode *check_in(const Kernel *kernel, const IrFunction *callee) {
    for (guint d = 0; d < kernel->deferred->len; d++) {
        const IrNode *check = g_array_index(kernel->deferred, Deferred, d).check;
        if (check && span_contains(&callee->span, &check->span))
            return check;
    }
    return NULL;
}

static void add_kernel(Emitter *emitter, const Kernel *kernel, GHashTable *takers) {
    const Declaring declaring = {emitter->legality, emitter->edits, kernel};
    const bool is_in_place = !emitter->dialect->language;
    for (guint c = 0; is_in_place && c < kernel->callees->len; c++)
        if (!emitter->dialect->routine || !check_in(kernel, kernel->callees->pdata[c]))
            emitter->dialect->declare_callee(&declaring, kernel->callees->pdata[c]);
    emit_notes(emitter, kernel);
    for (guint g = 0; is_in_place && g < kernel->globals->len; g++) {
        declare_global(emitter, kernel->globals->pdata[g]);
        add_takers(takers, kernel->globals->pdata[g]);
    }
    for (guint t = 0; kernel == kernel->original && t < kernel->teams->len; t++)
        dissolve_team(emitter, kernel->teams->pdata[t]);
    for (guint c = 0; c < kernel->copies->len; c++)
        add_kernel(emitter, kernel->copies->pdata[c], takers);
}

void emit_outside(Emitter *emitter) {
    const GPtrArray *kernels = emitter->residency->launches->kernels;
    g_autoptr(GHashTable) takers =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint k = 0; k < kernels->len; k++)
        add_kernel(emitter, kernels->pdata[k], takers);
    g_hash_table_foreach(takers, pass_globals, emitter);
    g_autoptr(GHashTable) split = g_hash_table_new(NULL, NULL);
    for (guint k = 0; k < kernels->len; k++) {
        const Kernel *kernel = kernels->pdata[k];
        for (guint c = 0; c < kernel->callees->len; c++) {
            const IrFunction *callee = kernel->callees->pdata[c];
            if (check_in(kernel, callee) && g_hash_table_add(split, (gpointer)callee))
                deferred_split_callee(emitter, callee, check_in(kernel, callee),
                                      arguments_for(emitter, g_hash_table_lookup(takers, callee)));
        }
    }
}

#include "candidate/emit/outlined/code.h"

#include "analysis/symexec/uses.h"
#include "candidate/emit/outlined/text.h"
#include "candidate/emit/outlined/typed.h"
#include "candidate/legality/captures.h"
#include "candidate/legality/clauses.h"
#include "candidate/legality/outlining.h"
#include "candidate/legality/spaces.h"
#include "candidate/transform/lanes.h"
#include "rewrite/declarator.h"

#include <string.h>

typedef struct {
    Emitter *emitter;
    const Kernel *kernel;
    const IrFunction *callee;
    const Instance *instance;
    GPtrArray *edits;
    GPtrArray *declared; /* of IrVar */
} Adapter;

const char *code_fold(const char *operation) {
    static const char *const folds[][2] = {
        {"*", "OSS_PRODUCT"}, {"min", "OSS_MIN"}, {"max", "OSS_MAX"}, {"&", "OSS_AND"},
        {"|", "OSS_OR"},      {"^", "OSS_XOR"},   {"&&", "OSS_ALL"},  {"||", "OSS_ANY"}};
    for (size_t f = 0; f < G_N_ELEMENTS(folds); f++)
        if (strcmp(operation, folds[f][0]) == 0)
            return folds[f][1];
    return "OSS_SUM";
}

const char *code_identity(const char *operation) {
    return word_in(operation, "+ - ^") ? "0" : strcmp(operation, "*") == 0 ? "1" : NULL;
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(const IrVar *const *)a)->name, (*(const IrVar *const *)b)->name);
}

GPtrArray *code_globals_taken(const Kernel *kernel, const IrFunction *callee) {
    GPtrArray *taken = g_ptr_array_new();
    for (guint g = 0; g < kernel->globals->len; g++) {
        const DeviceGlobal *global = kernel->globals->pdata[g];
        if (g_ptr_array_find(global->takers, callee, NULL))
            g_ptr_array_add(taken, (gpointer)global->var);
    }
    g_ptr_array_sort(taken, by_name);
    return taken;
}

static void insert(GPtrArray *edits, const IrFile *file, uint32_t offset, const char *text) {
    if (*text)
        edits_replace(edits, file, offset, offset, text);
}

static void pass_globals(const Adapter *a, const IrNode *call) {
    const IrFunction *callee =
        program_definition(a->emitter->legality->study->program, call->function);
    g_autoptr(GPtrArray) taken = code_globals_taken(a->kernel, callee);
    const char *arguments = "";
    for (guint g = 0; g < taken->len; g++)
        arguments = TEXT(a->emitter, "%s%s%s", arguments, g || call->kid_count ? ", " : "",
                         ((const IrVar *)taken->pdata[g])->name);
    insert(a->edits, call->span.file, call->span.end - 1, arguments);
}

/* `for (T x : v)` stays a range-for, over the view. */
static void write_view(const Adapter *a, const IrNode *container) {
    const IrSpan *span = &container->span;
    edits_add(a->edits, (Edit){span->file, span->begin, span->begin, 1, g_strdup("oss_view(")});
    insert(a->edits, span->file, span->end, ")");
}

static void write_extreme(const Adapter *a, const IrNode *node) {
    const char *text = node->span.file->text;
    Token name = token_next(text, node->span.end, node->span.begin);
    while (token_is(text, name, "std") || token_among(text, name, ":"))
        name = token_next(text, node->span.end, name.end);
    if (token_is(text, name, "min") || token_is(text, name, "max"))
        edits_replace(a->edits, node->span.file, node->span.begin, name.end,
                      node->op == IR_OP_MIN ? "oss_min" : "oss_max");
}

/* One declaration for each declarator, since the space goes with the specifiers. */
static void write_spaces(Emitter *emitter, GPtrArray *edits, const IrFile *file, uint32_t begin,
                         const GArray *declarators, const Space *spaces) {
    const char *specifiers = NULL, *previous = NULL;
    for (guint d = 0; d < declarators->len; d++) {
        const Declarator *own = &g_array_index(declarators, Declarator, d);
        const char *word = own->stars ? space_word(own->stars > 1 ? SPACE_GLOBAL : spaces[d]) : "";
        specifiers = d ? specifiers
                       : g_strchomp((char *)TEXT(emitter, "%.*s", (int)(own->begin - begin),
                                                 file->text + begin));
        if (!d)
            insert(edits, file, begin, word);
        else if (strcmp(word, previous) != 0)
            edits_replace(edits, file, own[-1].value_end, own->begin,
                          TEXT(emitter, "; %s%s ", word, specifiers));
        previous = word;
        unsigned left = own->stars;
        for (uint32_t at = own->begin; at < own->name.begin; at++)
            if (file->text[at] == '*' && --left)
                insert(edits, file, at + 1, space_word(left == 1 ? spaces[d] : SPACE_GLOBAL));
    }
}

static void write_declaration(const Adapter *a, const IrVar *var) {
    const IrFile *file = var->span.file;
    g_autoptr(GArray) declarators = declarators_of(file->text, var->span.begin, file->size);
    g_autofree Space *spaces = g_new0(Space, declarators->len + 1);
    for (guint d = 0; d < declarators->len; d++)
        for (guint v = 0; v < a->declared->len; v++) {
            const IrVar *other = a->declared->pdata[v];
            if (other->span.begin == var->span.begin &&
                token_is(file->text, g_array_index(declarators, Declarator, d).name, other->name))
                spaces[d] = instance_space(a->instance, other);
        }
    write_spaces(a->emitter, a->edits, file, var->span.begin, declarators, spaces);
    const Token first = token_next(file->text, file->size, var->span.begin);
    if (token_is(file->text, first, "static") || token_is(file->text, first, "register"))
        edits_remove(a->edits, file, first.begin, first.end);
}

void code_adapt_type(Emitter *emitter, const IrSpan *span, GPtrArray *edits) {
    const char *text = span->file->text;
    for (Token token = {TOKEN_PUNCTUATION, span->begin, span->begin, false};
         token.kind != TOKEN_END; token = token_next_code(text, span->end, token.end)) {
        if (token.end != span->begin && !token_among(text, token, "{;"))
            continue;
        const Token first = token_next_code(text, span->end, token.end);
        if (first.kind != TOKEN_WORD)
            continue;
        g_autoptr(GArray) declarators = declarators_of(text, first.begin, span->end);
        g_autofree Space *spaces = g_new(Space, declarators->len + 1);
        for (guint d = 0; d < declarators->len; d++)
            spaces[d] = SPACE_GLOBAL;
        write_spaces(emitter, edits, span->file, first.begin, declarators, spaces);
    }
}

static void write_cast(const Adapter *a, const IrNode *cast) {
    const IrSpan *span = &cast->span;
    if (!span->begins_in_macro && span->begin < cast->kids[0]->span.begin &&
        span->file->text[span->begin] == '(' &&
        memchr(span->file->text + span->begin, '*', cast->kids[0]->span.begin - span->begin)) {
        uint32_t at = span->begin;
        while (span->file->text[at] == '(' || span->file->text[at] == ' ')
            at++;
        insert(a->edits, span->file, at, space_word(instance_space(a->instance, cast)));
    }
}

static void adapt_node(const IrNode *node, void *data) {
    const Adapter *a = data;
    if (!node->span.file || !node->span.file->text ||
        (!a->callee && captures_replace(a->kernel, node)))
        return;
    if (node_viewed(node))
        write_view(a, node_viewed(node));
    else if (node->op == IR_OP_MIN || node->op == IR_OP_MAX)
        write_extreme(a, node);
    else if (node->kind == IR_CALL && node->function)
        pass_globals(a, node);
    else if (a->instance && node->kind == IR_CAST && node->type->kind == IR_TYPE_POINTER)
        write_cast(a, node);
    else if (node->kind == IR_DECLARE && *node->var->name && node->var->span.file)
        g_ptr_array_add(a->declared, (gpointer)node->var);
}

static void write_atomic(const Adapter *a, const Atomic *atomic) {
    static const char *const signs[] = {
        [IR_OP_ADD] = "+", [IR_OP_SUB] = "-",  [IR_OP_MUL] = "*",  [IR_OP_DIV] = "/",
        [IR_OP_MOD] = "%", [IR_OP_SHL] = "<<", [IR_OP_SHR] = ">>", [IR_OP_AND] = "&",
        [IR_OP_OR] = "|",  [IR_OP_XOR] = "^"};
    const IrNode *update = atomic->statement,
                 *operand = atomic_operand(a->emitter->legality, update);
    const IrSpan *place = &update->kids[0]->span;
    const bool is_step = operand->span.begin <= place->begin && operand->span.end >= place->end;
    g_autofree char *target = edits_text(a->edits, place->file, place->begin, place->end, false),
                    *value = is_step ? g_strdup("1")
                                     : edits_text(a->edits, place->file, operand->span.begin,
                                                  operand->span.end, false);
    g_free(edits_text(a->edits, place->file, update->span.begin, statement_end(update) - 1, true));
    edits_replace(a->edits, place->file, update->span.begin, statement_end(update) - 1,
                  TEXT(a->emitter, "OSS_ATOMIC(%s, %s, %s)", target,
                       signs[update->op ? update->op : update->kids[1]->op], value));
}

static bool is_in_callee(const Kernel *kernel, const IrSpan *span) {
    for (guint c = 0; c < kernel->callees->len; c++)
        if (span_contains(&((const IrFunction *)kernel->callees->pdata[c])->span, span))
            return true;
    return false;
}

void code_adapt(Emitter *emitter, const Kernel *kernel, const IrFunction *callee,
                const Instance *instance, GPtrArray *edits) {
    g_autoptr(GPtrArray) declared = g_ptr_array_new(), done = g_ptr_array_new();
    Adapter a = {emitter, kernel, callee, instance, edits, declared};
    IrSpan whole = callee ? callee->span : kernel->range.first->span;
    whole.end = callee ? whole.end : statement_end(kernel->range.last);
    if (callee)
        node_each(callee->body, adapt_node, &a);
    else if (kernel->source)
        kernel_each(kernel, adapt_node, &a);
    for (guint c = 0; c < kernel->callees->len; c++) {
        const IrFunction *lambda = kernel->callees->pdata[c];
        if (lambda->enclosing && span_contains(&whole, &lambda->span))
            node_each(lambda->body, adapt_node, &a);
    }
    for (guint v = 0; instance && v < declared->len; v++)
        write_declaration(&a, declared->pdata[v]);
    for (guint r = 0; r < kernel->removed->len; r++) {
        const IrSpan *span = &g_array_index(kernel->removed, IrSpan, r);
        if (span_contains(&whole, span) || (!callee && !is_in_callee(kernel, span)))
            edits_remove(span_contains(&whole, span) ? edits : emitter->edits, span->file,
                         span->begin, span->end);
    }
    for (guint t = 0; t < kernel->atomics->len; t++) {
        const Atomic *atomic = &g_array_index(kernel->atomics, Atomic, t);
        if (atomic->is_store || !span_contains(&whole, &atomic->statement->span) ||
            g_ptr_array_find(done, atomic->statement, NULL))
            continue;
        g_ptr_array_add(done, (gpointer)atomic->statement);
        write_atomic(&a, atomic);
    }
}

static void share_loop(Emitter *emitter, const Kernel *kernel, const IrLoop *loop,
                       GPtrArray *inside) {
    const GArray *clauses = study_proof(emitter->legality->study, loop)->clauses;
    const char *above = lanes_store_in(kernel, loop) ? "OSS_WAIT();\n" : "", *below = above;
    for (guint c = 0; c < clauses->len; c++) {
        const Clause *clause = &g_array_index(clauses, Clause, c);
        if (strcmp(clause->kind, "reduction") != 0)
            continue;
        if (code_identity(clause->operation))
            above = TEXT(emitter, "%s%s = OSS_LEADS ? %s : %s;\n", above, clause->variable,
                         clause->variable, code_identity(clause->operation));
        below =
            TEXT(emitter, "%sOSS_TEAM_REDUCE(%s, %s, %s);\n", below, code_fold(clause->operation),
                 text_unqualified(
                     emitter,
                     typed_variable(emitter, kernel, loop->function->unit, clause->var).specifiers),
                 clause->variable);
    }
    const IrSpan header = loop_header(loop);
    g_autofree char *text = edits_text(inside, header.file, header.begin + 1, header.end - 1, true);
    edits_replace(
        inside, header.file, header.begin, header.end,
        text_share_header(emitter, kernel, TEXT(emitter, "f%s)", text), "OSS_LANE", NULL));
    statement_wrap(emitter->sources, inside,
                   (StatementRange){loop->function, loop->node, loop->node},
                   (Wrapping){LAYER_KERNEL, above, below, *above || *below});
}

void code_share_lanes(Emitter *emitter, const Kernel *kernel, GPtrArray *inside) {
    for (guint s = 0; s < kernel->guarded->len; s++) {
        const IrNode *store = kernel->guarded->pdata[s];
        const uint32_t begin = store->span.begin, end = statement_end(store) - 1;
        g_autofree char *text = edits_text(inside, store->span.file, begin, end, true);
        edits_replace(inside, store->span.file, begin, end,
                      TEXT(emitter, "if (OSS_LEADS) %s", text));
    }
    for (guint l = 0; l < kernel->threaded->len; l++)
        share_loop(emitter, kernel, kernel->threaded->pdata[l], inside);
    for (guint s = 0; s < kernel->guarded->len; s++) {
        const IrNode *store = kernel->guarded->pdata[s];
        statement_wrap(emitter->sources, inside,
                       (StatementRange){kernel->range.function, store, store},
                       (Wrapping){LAYER_KERNEL, "OSS_WAIT();\n", "OSS_WAIT();\n", true});
    }
}

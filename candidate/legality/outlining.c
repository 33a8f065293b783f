#include "candidate/legality/outlining.h"

#include "analysis/symexec/library.h"
#include "analysis/symexec/uses.h"
#include "candidate/legality/captures.h"
#include "candidate/legality/clauses.h"
#include "candidate/legality/spaces.h"
#include "rewrite/declarator.h"

#include <string.h>

/* What every such dialect has of the C library, also with an `f` after it. */
static const char LIBRARY[] =
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor "
    "lgamma log log10 log1p log2 logb rint round sin sinh sqrt tan tanh tgamma trunc atan2 "
    "copysign fdim fmax fmin fmod hypot nextafter pow remainder fma ldexp abs labs llabs lround "
    "lrint memcpy memset isnan isinf isinf_sign isfinite signbit inf huge_val nan expect";

typedef struct {
    Legality *legality;
    Kernel *kernel;
    const IrFunction *callee; /* that is being looked at; NULL for the loop itself */
    const Refusal *refusal;
} Look;

bool callee_is_copied(const IrFunction *callee) {
    return !callee->is_method && !callee->class_name && !callee->is_system &&
           (!callee->unit->is_cxx || callee->span.file == callee->unit->main_file ||
            !(callee->is_inline || callee->pattern));
}

void kernel_each(const Kernel *kernel, void (*act)(const IrNode *node, void *data), void *data) {
    for (const IrNode *statement = kernel->range.first; statement;
         statement = statement_next(statement, kernel->range.last)) {
        g_autoptr(GPtrArray) nodes = nodes_under(statement);
        for (guint n = 0; n < nodes->len; n++)
            if (kernel_holds(kernel, nodes->pdata[n]) &&
                !kernel_leaves_out(kernel, nodes->pdata[n]))
                act(nodes->pdata[n], data);
    }
}

const IrNode *node_viewed(const IrNode *node) {
    const IrNode *object = node->kid_count ? node->kids[0] : NULL;
    return object && ((node->kind == IR_FIELD && object->type->is_container) ||
                      (node->kind == IR_DECAY && g_str_has_prefix(object->type->name, "std::")))
               ? object
               : NULL;
}

unsigned type_varying_rank(const IrType *type) {
    return type->kind == IR_TYPE_ARRAY && type->size_bytes < 0 ? 1 + type_varying_rank(type->target)
                                                               : 0;
}

/* Whether a text outside the loop declares the word as a type, an enumerator, a static member or
 * a template's parameter. */
static bool declares_inner(const IrSpan *span, const IrSpan *loop, const char *word) {
    const char *text = span->file->text;
    bool is_type = false, is_list = false, is_static = false;
    Token before = {0};
    for (Token token = token_next_code(text, span->end, span->begin); token.kind != TOKEN_END;
         before = token, token = token_next_code(text, span->end, token.end)) {
        const Token next = token_next_code(text, span->end, token.end);
        if (span->file == loop->file && token.begin >= loop->begin && token.begin < loop->end)
            continue;
        is_type = token_is(text, token, "typedef") || (is_type && !token_among(text, token, ";"));
        is_static =
            token_is(text, token, "static") || (is_static && !token_among(text, token, ";({"));
        is_list = token_is(text, token, "enum") || token_is(text, token, "template") ||
                  (is_list && !token_among(text, token, ";}>"));
        const bool is_tag = before.begin > span->begin && token_among(text, next, "{") &&
                            (token_is(text, before, "struct") || token_is(text, before, "class"));
        if (token_is(text, token, word) && (is_tag || token_is(text, before, "using") ||
                                            (is_type && token_among(text, next, ";[")) ||
                                            (is_static && token_among(text, next, "=")) ||
                                            (is_list && token_among(text, next, ",={}>"))))
            return true;
    }
    return false;
}

static const void *declares_named(const IrNode *node, void *word) {
    return node->kind == IR_DECLARE && strcmp(node->var->name, word) == 0 ? node : NULL;
}

bool name_is_inner(Legality *legality, const Kernel *kernel, const char *word) {
    const IrFunction *function = kernel->range.function;
    const FileScope *scope = legality_scope(legality, function->unit);
    const ScopeEntry *own = file_scope_around(scope, &function->span);
    const GPtrArray *classes =
        file_scope_named(scope, function->class_name ? function->class_name : "");
    const IrSpan loop = range_span(kernel->range);
    bool is_inner = own && declares_inner(&own->span, &loop, word);
    for (guint c = 0; c < classes->len; c++)
        is_inner |= ((const ScopeEntry *)classes->pdata[c])->kind == ENTRY_TYPE &&
                    declares_inner(&((const ScopeEntry *)classes->pdata[c])->span, &loop, word);
    return is_inner && !node_find(function->body, declares_named, (void *)word);
}

static void complain(Look *look, const IrNode *node, const char *what) {
    const char *language = look->legality->abilities->name;
    if (look->refusal)
        return;
    look->refusal =
        look->callee
            ? refuse(look->legality, "language", "it calls %s, which %s. That is not written in %s",
                     look->callee->name, what, language)
            : refuse(look->legality, "language", "line %u %s. That is not written in %s",
                     node->span.line, what, language);
}

static bool is_in_library(const IrFunction *function) {
    const char *name = library_name(function);
    g_autofree char *stem = g_strndup(name, strlen(name) - g_str_has_suffix(name, "f"));
    return word_in(name, LIBRARY) || word_in(stem, LIBRARY) ||
           word_in(name, "omp_set_lock omp_unset_lock");
}

static bool takes_globals(const Look *look, const IrFunction *function) {
    const IrFunction *callee = program_definition(look->legality->study->program, function);
    for (guint g = 0; g < look->kernel->globals->len; g++)
        if (g_ptr_array_find(((const DeviceGlobal *)look->kernel->globals->pdata[g])->takers,
                             callee, NULL))
            return true;
    return false;
}

static void check_call(Look *look, const IrNode *call) {
    const IrFunction *callee = program_definition(look->legality->study->program, call->function);
    if ((!callee || callee->is_system) && !is_in_library(call->function))
        complain(look, call,
                 sources_printf(look->legality->sources, "needs %s", call->function->qualified));
    else if (takes_globals(look, call->function) &&
             (call->span.begins_in_macro || call->span.ends_in_macro))
        complain(look, call, "calls a function that names a global, through a macro");
}

static bool is_plain_record(const IrType *type, unsigned depth) {
    for (unsigned f = 0; depth && f < type->field_count; f++)
        if (type->fields[f].is_bit_field || !is_plain_record(type->fields[f].type, depth - 1))
            return false;
    return type->kind != IR_TYPE_FUNCTION && type->kind != IR_TYPE_COMPLEX && !type->is_library &&
           !(type->kind == IR_TYPE_FLOAT && type->size_bytes > 8) &&
           (!type->target || !depth || is_plain_record(type->target, depth - 1));
}

/* Its subscripts become one, so each must be in sight. */
static bool has_plain_subscripts(const IrNode *use) {
    const IrType *type = use->var->type;
    const unsigned rank = type->target ? type_varying_rank(type->target) : 0;
    const char *text = use->span.file->text;
    Token token = {.end = use->span.end};
    unsigned count = 0;
    for (;
         rank && token_among(text, token = token_next(text, use->span.file->size, token.end), "[");
         count++)
        token = token_closing(text, use->span.file->size, token);
    return !rank ||
           (!use->span.begins_in_macro && var_is_automatic(use->var) && (!count || count >= rank));
}

/* Such a pragma is not copied with the types that it governs. */
static bool has_packing(const IrUnit *unit) {
    for (unsigned f = 0; f < unit->file_count; f++)
        if (unit->files[f]->text && strstr(unit->files[f]->text, "pack") &&
            g_regex_match_simple("\\b_?[Pp]ragma[\\s(\"]+pack\\b", unit->files[f]->text,
                                 G_REGEX_RAW, 0))
            return true;
    return false;
}

static void check_node(const IrNode *node, void *data) {
    enum { RECORD_DEPTH = 6 };
    Look *look = data;
    const IrNode *viewed = node_viewed(node);
    if (!look->callee && captures_replace(look->kernel, node))
        return;
    if (node->type->kind == IR_TYPE_COMPLEX || node->type->kind == IR_TYPE_OTHER)
        complain(look, node, "uses complex numbers or SIMD types");
    else if (node->is_c_only && !look->legality->abilities->has_spaces)
        complain(look, node,
                 "has what only C allows: designators out of order, or an enum or a pointer that "
                 "is converted with no cast");
    else if (node->kind == IR_CALL && node->function)
        check_call(look, node);
    else if (node->kind == IR_VAR && !has_plain_subscripts(node))
        complain(look, node,
                 "takes a part of a variable-length array, or hides its subscripts in a macro");
    else if (node->kind == IR_DECLARE && node->var->type->target &&
             type_varying_rank(node->var->type->target))
        complain(look, node, "declares a pointer to a variable-length array");
    else if (look->legality->abilities->has_spaces && !is_plain_record(node->type, RECORD_DEPTH))
        complain(look, node,
                 "uses a struct with a bit-field, a long double or a pointer to a function");
    else if (look->legality->abilities->has_spaces && node->kind == IR_STRING)
        complain(look, node, "uses a string, or NAN, which is made from one");
    else if (viewed && (node->span.begins_in_macro ||
                        !(g_str_has_prefix(viewed->type->name, "std::vector<") ||
                          g_str_has_prefix(viewed->type->name, "std::array<"))))
        complain(look, node, "uses a container through a macro, or one that is no vector or array");
    else if ((node->op == IR_OP_MIN || node->op == IR_OP_MAX) && node->span.begins_in_macro)
        complain(look, node, "uses std::min or std::max through a macro");
    else if (node->kind == IR_VAR && look->callee && !callee_is_copied(look->callee) &&
             !var_is_automatic(node->var) && !type_is_scalar(node->var->type))
        complain(look, node, "names a constant array");
}

static const void *is_record(const IrNode *node, G_GNUC_UNUSED void *unused) {
    return node->type->kind == IR_TYPE_RECORD ? node : NULL;
}

/* What the text of the loop or of a callee would mean in the kernels' file. */
static void check_words(Look *look, const IrFunction *function, const IrSpan *span) {
    const FileScope *scope = legality_scope(look->legality, function->unit);
    const char *text = sources_text(look->legality->sources, span);
    const IrNode *at = look->kernel->range.first;
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    file_scope_words(scope, text, words);
    if (has_packing(function->unit) &&
        (node_find(function->body, is_record, NULL) || g_hash_table_contains(words, "sizeof")))
        complain(look, at, "may use a struct under `#pragma pack`");
    if (look->legality->abilities->has_spaces)
        return;
    for (const char *const *name =
             (const char *[]){"threadIdx", "blockIdx", "blockDim", "gridDim", NULL};
         *name; name++)
        if (g_hash_table_contains(words, *name))
            complain(look, at, sources_printf(look->legality->sources, "has its own %s", *name));
    if (!function->unit->is_cxx && g_regex_match_simple("\\bsizeof[\\s(]*'", text, G_REGEX_RAW, 0))
        complain(look, at, "takes the size of a character constant, which is another in C++");
}

/* OpenCL code is the argument of a macro, and is expanded only once all its lines are read. */
static void check_lines(Look *look, const IrFunction *function, const IrSpan *span) {
    const Outline *outline = sources_outline(look->legality->sources, function, span->file);
    for (unsigned l = outline_index(outline, span->begin); l < outline_index(outline, span->end);
         l++)
        if (OUTLINE_LINE(outline, l)->kind == LINE_INCLUDE ||
            (look->legality->abilities->has_spaces &&
             token_is(span->file->text, OUTLINE_LINE(outline, l)->keyword, "undef")))
            complain(look, look->kernel->range.first, "has an #include or an #undef in it");
}

static void check_callee(Look *look, const IrFunction *callee) {
    const ScopeEntry *entry =
        file_scope_around(legality_scope(look->legality, callee->unit), &callee->span);
    look->callee = callee;
    if (callee->is_system)
        return;
    node_each(callee->body, check_node, look);
    if (callee->enclosing || !callee->span.file->text)
        return;
    check_lines(look, callee, &callee->span);
    check_words(look, callee, &callee->span);
    if (!entry || callee->span.ends_in_macro)
        complain(look, NULL, "is made by a macro");
    else if (callee->class_name && entry->kind != ENTRY_TYPE)
        complain(look, NULL, "is a method that is defined outside its class");
    else if (!callee->class_name && callee->is_method)
        complain(look, NULL, "is a method of a class with no name");
}

static void check_atomics(Look *look) {
    for (guint a = 0; a < look->kernel->atomics->len; a++) {
        const Atomic *atomic = &g_array_index(look->kernel->atomics, Atomic, a);
        const IrNode *update = atomic->statement;
        look->callee = atomic->function == look->kernel->range.function ? NULL : atomic->function;
        if (!atomic->is_store &&
            (atomic->size_bytes < 4 || !atomic_operand(look->legality, update) ||
             (look->callee && !callee_is_copied(look->callee))))
            complain(look, update,
                     "needs an atomic update of a narrow type, of an unusual form, or in a header");
    }
    look->callee = NULL;
}

/* The loop's text leaves its function, and so what the two tell each other is lost. The standard
 * library's functions are the same without their `using`. */
static void check_surroundings(Look *look, const IrSpan *loop, GHashTable *words) {
    const IrFile *file = loop->file;
    const IrFunction *function = look->kernel->range.function;
    const char *text = file->text;
    bool is_using = false;
    for (Token token = token_next_code(
             text, loop->begin, function->span.file == file ? function->span.begin : loop->begin);
         token.kind != TOKEN_END; token = token_next_code(text, loop->begin, token.end)) {
        const Token next = token_next_code(text, loop->begin, token.end);
        const char *word = token.kind == TOKEN_WORD && is_using
                               ? sources_printf(look->legality->sources, "%.*s",
                                                (int)(token.end - token.begin), text + token.begin)
                               : "";
        if (g_str_equal(word, "namespace")
                ? !token_is(text, next, "std")
                : token_among(text, next, ";") && g_hash_table_contains(words, word))
            complain(look, look->kernel->range.first, "may depend on a `using` in its function");
        is_using = (is_using || token_is(text, token, "using")) && !token_is(text, next, "std") &&
                   !token_among(text, next, "=;");
    }
    const Outline *outline = sources_outline(look->legality->sources, function, file);
    for (unsigned l = outline_index(outline, loop->begin); l < outline_index(outline, loop->end);
         l++) {
        const Line *line = OUTLINE_LINE(outline, l);
        const Token name = outline_line_token(outline, line, line->keyword.end);
        g_autofree char *macro = g_strndup(text + name.begin, name.end - name.begin);
        if ((token_is(text, line->keyword, "define") || token_is(text, line->keyword, "undef")) &&
            tokens_have(text, loop->end, file->size, macro))
            complain(look, look->kernel->range.first, "changes a macro that is used after it");
    }
}

static void check_own_text(Look *look) {
    Legality *legality = look->legality;
    const Kernel *kernel = look->kernel;
    const IrNode *first = kernel->range.first;
    const IrSpan span = range_span(kernel->range);
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    file_scope_words(legality_scope(legality, kernel->range.function->unit),
                     sources_text(legality->sources, &span), words);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(words), (GCompareFunc)strcmp);
    for (const GList *word = sorted; word; word = word->next)
        if (name_is_inner(legality, kernel, word->data))
            complain(look, first,
                     sources_printf(legality->sources,
                                    "uses %s, which is not declared at file scope",
                                    (const char *)word->data));
    check_lines(look, kernel->range.function, &span);
    check_words(look, kernel->range.function, &span);
    check_surroundings(look, &span, words);
    if (first->span.begins_in_macro)
        complain(look, first, "is a loop that a macro makes");
    if (kernel->lambdas->len)
        complain(look, first, "calls a lambda from outside the loop");
    if (kernel->range.function->pattern && kernel->source->copies->len > 1)
        complain(look, first, "is in a template with several instantiations");
    for (guint d = 0; d < kernel->deferred->len; d++)
        if (g_array_index(kernel->deferred, Deferred, d).check)
            complain(look, first, "calls a function that may end the program");
    for (guint e = 0; e < kernel->expansions->len; e++) {
        const Expansion *expansion = &g_array_index(kernel->expansions, Expansion, e);
        if (expansion->var->type->kind == IR_TYPE_RECORD ||
            expansion->storage->type->size_bytes < 0)
            complain(look, first,
                     "needs its own scratch array in a struct, or one of variable rows");
        /* They would be copying, unused, the elements that it writes, which Oclgrind calls a race.
         */
        if (expansion->needs_first && expansion->keeps_last && legality->abilities->has_spaces)
            complain(look, first,
                     "copies a scratch array for each iteration while the last one writes it");
    }
}

const Refusal *outlining_check(Legality *legality, Kernel *kernel) {
    Look look = {legality, kernel, NULL, NULL};
    if (!legality->abilities->outlines)
        return NULL;
    if (legality->abilities->has_spaces && kernel->range.function->unit->is_cxx)
        return refuse(legality, "language",
                      "its file is C++, and %s kernels are C. Use --patch cuda, hip or omp",
                      legality->abilities->name);
    check_own_text(&look);
    kernel_each(kernel, check_node, &look);
    check_atomics(&look);
    for (guint c = 0; c < kernel->callees->len; c++)
        check_callee(&look, kernel->callees->pdata[c]);
    if (look.refusal || (look.refusal = captures_check(legality, kernel)))
        return look.refusal;
    return legality->abilities->has_spaces ? spaces_check(legality, kernel) : NULL;
}

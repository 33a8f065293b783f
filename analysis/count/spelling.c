/* Writes symbolic values as source text.
 *
 * A name is used only where the loop's own text shows that it is in scope. Memory behind a pointer
 * is read only under the conditions in which the loop itself would read it. */
#include "analysis/count/spelling.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 1500, MAX_GUARD_WEIGHT = 60, MAX_ACCESSOR_DEPTH = 4 };

typedef struct {
    Survey *survey;
    GString *out;
    GPtrArray *variables;
} Speller;

static bool put_poly(Speller *speller, const Poly *a);
static bool put_place(Speller *speller, const Path *path);

static bool put(Speller *speller, const char *text) {
    g_string_append(speller->out, text);
    return speller->out->len < MAX_TEXT_BYTES;
}

typedef bool (*NodeTest)(const IrNode *node, const void *wanted);

static const IrNode *find_node(const IrNode *node, NodeTest test, const void *wanted) {
    if (!node || test(node, wanted))
        return node;
    const IrNode *found = NULL;
    for (unsigned i = 0; i < node->kid_count && !found; i++)
        found = find_node(node->kids[i], test, wanted);
    return found;
}

static bool names_variable(const IrNode *node, const void *var) {
    return node->kind == IR_VAR && node->var->key == ((const IrVar *)var)->key;
}

static bool names_field(const IrNode *node, const void *field) {
    return node->kind == IR_FIELD && node->field->key == ((const IrField *)field)->key;
}

static bool declares_name(const IrNode *node, const void *name) {
    return node->kind == IR_DECLARE && strcmp(node->var->name, name) == 0;
}

/* In C, a global that only a callee names is in scope if this file declares it further up. */
static bool is_plain_global(const IrFunction *function, const IrVar *var) {
    for (unsigned i = 0; i < function->parameter_count; i++)
        if (strcmp(function->parameters[i]->name, var->name) == 0)
            return false;
    return var->storage == IR_GLOBAL && !function->unit->is_cxx &&
           var->span.file == function->span.file && var->span.end <= function->span.begin &&
           !find_node(function->body, declares_name, var->name);
}

/* A C++ global or member is written as the loop writes it, with its qualifiers. */
static bool put_qualified(Speller *speller, const IrNode *use) {
    IrSpan span = use->span;
    if (span.begins_in_macro || span.ends_in_macro || !span.file || !span.file->text)
        return false;
    g_autofree char *text = g_strndup(span.file->text + span.begin, span.end - span.begin);
    return g_regex_match_simple("^(::)?(\\w+::)*\\w+\\z", text, 0, 0) && put(speller, text);
}

static bool put_variable(Speller *speller, const IrVar *var) {
    const IrLoop *loop = speller->survey->loop;
    const IrNode *use = find_node(loop->node, names_variable, var);
    if (!var->name[0] || !(use || is_plain_global(loop->function, var)) ||
        (use && find_node(loop->node, declares_name, var->name)))
        return false;
    if (strcmp(var->name, "this") != 0 || !loop->function->unit->is_cxx)
        g_ptr_array_add(speller->variables, (gpointer)var);
    if (var->storage == IR_GLOBAL && loop->function->unit->is_cxx)
        return put_qualified(speller, use);
    return put(speller, var->name);
}

static bool is_container_part(const Path *path) {
    return path->field && path->parent->type && path->parent->type->is_container;
}

static bool is_smart_pointer(const IrType *container) {
    const char *end = strchr(container->name, '<');
    return g_strstr_len(container->name, end ? end - container->name : -1, "_ptr") != NULL;
}

static bool put_element(Speller *speller, const Path *path) {
    const Path *owner = path->parent;
    if (!owner->type) {
        const Atom *pointer = owner->root->kind == ROOT_POINTEE ? owner->root->atom : NULL;
        if (!pointer || pointer->kind != ATOM_LOAD || pointer->version || pointer->scope ||
            !type_is_like(pointer->path->type->target, path->type))
            return false;
        owner = pointer->path;
        if (holder_is_reference(owner))
            return path->index->count == 0 && put_place(speller, owner);
    }
    if (is_container_part(owner) && is_smart_pointer(owner->parent->type))
        return put_place(speller, owner->parent) && put(speller, ".get()[") &&
               put_poly(speller, path->index) && put(speller, "]");
    if (is_container_part(owner)) /* whose operator[] takes an unsigned number */
        return put_place(speller, owner->parent) && put(speller, "[static_cast<__SIZE_TYPE__>(") &&
               put_poly(speller, path->index) && put(speller, ")]");
    bool is_wrapped = owner->type->kind == IR_TYPE_ARRAY && speller->survey->function->unit->is_cxx;
    return put_place(speller, owner) &&
           put(speller, is_wrapped ? "[static_cast<__SIZE_TYPE__>(" : "[") &&
           put_poly(speller, path->index) && put(speller, is_wrapped ? ")]" : "]");
}

static bool has_member(const IrType *record, const char *name) {
    for (unsigned i = 0; i < record->field_count; i++)
        if (strcmp(record->fields[i].name, name) == 0 && !record->fields[i].is_base)
            return true;
    return false;
}

static bool put_container_part(Speller *speller, const Path *owner, const Path *part) {
    const IrType *container = part->parent->type;
    bool is_size = part->field->key == container->fields[1].key;
    if (is_smart_pointer(container))
        return !is_size && put_place(speller, owner) && put(speller, ".get()");
    return (is_size || !strstr(container->name, "valarray")) && put_place(speller, owner) &&
           put(speller, is_size ? ".size()" : ".data()");
}

static bool put_member(Speller *speller, const Path *path) {
    const IrNode *loop = speller->survey->loop->node;
    const IrField *field = path->field;
    const Path *owner = path->parent;
    g_assert(field);
    bool is_public = field->is_public;
    for (; owner->field && (owner->field->is_base || !owner->field->name[0]);
         owner = owner->parent) {
        is_public &= owner->field->is_public;
        if (has_member(owner->parent->type, field->name))
            return false;
    }
    if (is_container_part(path))
        return put_container_part(speller, owner, path);
    return field->name[0] && (is_public || find_node(loop, names_field, field)) &&
           put_place(speller, owner) && put(speller, ".") && put(speller, field->name);
}

static bool put_place(Speller *speller, const Path *path) {
    if (path->step == STEP_ROOT)
        return path->root->kind == ROOT_VARIABLE && !path->root->is_fresh &&
               put_variable(speller, path->root->var);
    if (path->step == STEP_INDEX)
        return put_element(speller, path);
    return path->step == STEP_FIELD && put_member(speller, path);
}

static bool put_cond(Speller *speller, const Cond *cond) {
    if (!cond->test)
        return put(speller, cond == COND_TRUE ? "1" : "0");
    return cond->weight <= MAX_GUARD_WEIGHT && put(speller, "(") && put_poly(speller, cond->test) &&
           put(speller, cond->is_equality ? " == 0 ? " : " >= 0 ? ") &&
           put_cond(speller, cond->yes) && put(speller, " : ") && put_cond(speller, cond->no) &&
           put(speller, ")");
}

/* A variable, a member of one, or a member reached through references alone, is always there. */
static bool is_always_readable(const Path *path) {
    for (; path->parent; path = path->parent)
        if (path->step == STEP_INDEX && !poly_is_int(path->index, NULL))
            return false;
    if (path->root->kind != ROOT_POINTEE)
        return true;
    const Path *holder = path->root->atom->path;
    bool is_this = holder && holder->step == STEP_ROOT && holder->root->var &&
                   strcmp(holder->root->var->name, "this") == 0 && holder->root->var->function &&
                   holder->root->var->function->is_method;
    return holder && (is_this || holder_is_reference(holder)) && is_always_readable(holder);
}

static bool may_end_before(const Survey *survey, unsigned time) {
    GArray *effects = survey->trace->effects;
    for (guint i = 0; i < effects->len && g_array_index(effects, TraceEffect, i).at.time < time;
         i++) {
        const TraceEffect *effect = &g_array_index(effects, TraceEffect, i);
        if (effect->kind == EFFECT_UNKNOWN_CALL || effect->kind == EFFECT_OPAQUE ||
            effect->kind == EFFECT_THREADING || effect->kind == EFFECT_RECURSION)
            return true;
    }
    return false;
}

/* When the first iterations of the loops around an event reach it; NULL if that depends on data. */
static const Cond *reaching_condition(Survey *survey, const TraceEvent *event) {
    Symbols *symbols = survey->symbols;
    const Cond *cond = COND_TRUE;
    if (may_end_before(survey, event->time))
        return NULL;
    for (; event; event = event->loop ? &event->loop->at : NULL) {
        const TraceLoop *loop = event->loop;
        cond = cond_and(symbols, cond, event->guard);
        if (loop && event->time >= loop->body_time && !loop->trips)
            return NULL;
        if (loop && event->time >= loop->body_time)
            cond = cond_and(
                symbols, cond,
                cond_at_least_zero(symbols, poly_plus(symbols, poly_unclamped(loop->trips), -1)));
    }
    cond = cond_map(symbols, cond, first_iteration, symbols);
    return cond->scope || cond == COND_FALSE ? NULL : cond;
}

/* Whether the access reads `path` in its first iteration, or in the last of the surveyed loop. */
static bool reads_at_an_end(Survey *survey, const TraceAccess *access, const Path *path) {
    Symbols *symbols = survey->symbols;
    if (access->is_write || access->is_partial || access->path->root != path->root)
        return false;
    if (access->path == path)
        return true;
    const TraceLoop *focus = survey->trace->focus;
    if (access->path->scope != focus || path->step != STEP_INDEX ||
        access->path->parent != path->parent || access->at.guard != COND_TRUE || !focus->trips ||
        focus->leaves_early ||
        (access->at.loop != focus && !(access->at.loop->at.loop == focus && access->in_header &&
                                       access->at.loop->at.guard == COND_TRUE)))
        return false;
    const Poly *index = access->path->index;
    const Poly *last = poly_plus(symbols, poly_unclamped(focus->trips), -1);
    return poly_substitute(symbols, index, focus->counter, poly_int(symbols, 0)) == path->index ||
           (survey->trace->effects->len == 0 &&
            poly_substitute(symbols, index, focus->counter, last) == path->index);
}

/* When the loop is sure to read a place; NULL if that is not known. */
static const Cond *reading_condition(Survey *survey, const Path *path) {
    GArray *accesses = survey->trace->accesses;
    for (guint i = 0; i < accesses->len; i++) {
        const TraceAccess *access = &g_array_index(accesses, TraceAccess, i);
        if (reads_at_an_end(survey, access, path))
            return reaching_condition(survey, &access->at);
    }
    return NULL;
}

/* A local with no initial value may have none yet, where the loop would not have read it. */
static bool is_declared_empty(const IrNode *node, const void *var) {
    return node->kind == IR_DECLARE && node->var == var && (!node->kid_count || !node->kids[0]);
}

/* Writes `before PLACE after`, or `otherwise` where the loop would not read the place. */
static bool put_guarded(Speller *speller, const Path *path, const char *before, const char *after,
                        const char *otherwise) {
    const IrFunction *function = speller->survey->function;
    const Cond *cond = COND_TRUE;
    bool is_readable = is_always_readable(path) &&
                       !(path->root->var && path->root->var->storage == IR_LOCAL &&
                         find_node(function->body, is_declared_empty, path->root->var));
    if (!is_readable)
        cond = reading_condition(speller->survey, path);
    if (!cond)
        return false;
    if (cond == COND_TRUE)
        return put(speller, before) && put_place(speller, path) && put(speller, after);
    return put(speller, "(") && put_cond(speller, cond) && put(speller, " != 0 ? ") &&
           put(speller, before) && put_place(speller, path) && put(speller, after) &&
           put(speller, " : ") && put(speller, otherwise) && put(speller, ")");
}

/* The expression that a function returns, if that is all it does; otherwise NULL. */
static const IrNode *sole_result(const IrFunction *function) {
    const IrNode *body = function && !function->has_errors ? function->body : NULL;
    bool is_sole = body && body->kid_count == 1 && body->kids[0]->kind == IR_RETURN &&
                   body->kids[0]->kid_count;
    return is_sole ? body->kids[0]->kids[0] : NULL;
}

/* Whether an expression only reads, through accessors too. */
static bool only_reads(const IrNode *node, unsigned calls) {
    static const IrKind kinds[] = {IR_VAR,   IR_DEREF,  IR_FIELD, IR_INT,    IR_LOAD, IR_ADDRESS,
                                   IR_DECAY, IR_OFFSET, IR_CAST,  IR_BINARY, IR_CALL};
    bool is_plain = false;
    for (size_t i = 0; node && i < G_N_ELEMENTS(kinds); i++)
        is_plain |= node->kind == kinds[i] && !node->is_volatile && !node->is_atomic;
    if (is_plain && node->kind == IR_CALL)
        is_plain = !node->is_virtual && calls < MAX_ACCESSOR_DEPTH &&
                   only_reads(sole_result(node->function), calls + 1);
    for (unsigned i = 0; is_plain && i < node->kid_count; i++)
        is_plain = only_reads(node->kids[i], calls);
    return is_plain;
}

/* The call in the loop's own text whose value, or whose referent, a read is; otherwise NULL. */
static const IrNode *accessor_call(const TraceRead *read) {
    const IrNode *node = read->at.node;
    const TraceCall *call = read->at.call;
    for (; call->site; call = call->caller) {
        if (sole_result(call->function) != node)
            return NULL;
        node = call->site;
    }
    if (node->kind == IR_LOAD && node->kids[0]->kind == IR_DEREF &&
        node->kids[0]->span.begin == node->kids[0]->kids[0]->span.begin &&
        node->kids[0]->span.end == node->kids[0]->kids[0]->span.end)
        node = node->kids[0]->kids[0];
    return node->kind == IR_CALL && only_reads(node, 0) ? node : NULL;
}

/* Notes the variables of an expression, and says whether each is the same above the loop. */
static bool note_variables(Speller *speller, const IrNode *node) {
    const Survey *survey = speller->survey;
    if (node->kind == IR_VAR) {
        if (find_node(survey->loop->node, declares_name, node->var->name))
            return false;
        for (guint i = 0; i < survey->trace->accesses->len; i++) {
            const TraceAccess *access = &g_array_index(survey->trace->accesses, TraceAccess, i);
            if (access->is_write && access->path->root->var &&
                access->path->root->var->key == node->var->key && !access->path->parent)
                return false;
        }
        if (strcmp(node->var->name, "this") != 0)
            g_ptr_array_add(speller->variables, (gpointer)node->var);
    }
    for (unsigned i = 0; i < node->kid_count; i++)
        if (!note_variables(speller, node->kids[i]))
            return false;
    return true;
}

/* A private member is read by repeating the loop's own call of its accessor. */
static bool put_accessor(Speller *speller, const Atom *symbol) {
    const TraceRead *read = symbol_first_read(speller->survey, symbol);
    const IrNode *call = read && read->path == symbol->path ? accessor_call(read) : NULL;
    if (!call || call->span.begins_in_macro || call->span.ends_in_macro || !call->span.file->text)
        return false;
    g_autofree char *text =
        g_strndup(call->span.file->text + call->span.begin, call->span.end - call->span.begin);
    const Cond *cond = reaching_condition(speller->survey, &read->at);
    if (!cond || !g_regex_match_simple("^[][\\w.:()<>,+* -]+\\z", text, G_REGEX_RAW, 0) ||
        !note_variables(speller, call))
        return false;
    return put(speller, "(") && put_cond(speller, cond) && put(speller, " != 0 ? OSS_SIZE((") &&
           put(speller, text) && put(speller, ")) : 0)");
}

static bool put_load(Speller *speller, const Atom *symbol) {
    size_t length = speller->out->len;
    guint variable_count = speller->variables->len;
    if (put_guarded(speller, symbol->path, "OSS_SIZE(", ")", "0"))
        return true;
    if (speller->out->len >= MAX_TEXT_BYTES)
        return false;
    g_string_truncate(speller->out, length);
    g_ptr_array_set_size(speller->variables, (gint)variable_count);
    return put_accessor(speller, symbol);
}

/* In `pattern`, A and B stand for the atom's operands. */
static bool put_pattern(Speller *speller, const char *pattern, const Atom *atom) {
    for (; *pattern; pattern++)
        if (*pattern != 'A' && *pattern != 'B')
            g_string_append_c(speller->out, *pattern);
        else if (!put_poly(speller, *pattern == 'A' ? atom->left : atom->right))
            return false;
    return true;
}

static bool put_atom(Speller *speller, const Atom *atom) {
    int64_t divisor = 0;
    bool is_safe = atom->right && poly_is_int(atom->right, &divisor) && divisor > 0;
    switch (atom->scope ? ATOM_COUNTER : atom->kind) {
    case ATOM_LOAD:
        return atom->version == 0 && atom->type &&
               (atom->type->kind == IR_TYPE_INT || atom->type->kind == IR_TYPE_BOOL) &&
               put_load(speller, atom);
    case ATOM_FLOOR:
        return put_pattern(speller, "((A < 0 ? A - B + 1 : A) / B)", atom);
    case ATOM_DIV:
        return put_pattern(speller, is_safe ? "(A / B)" : "(B > 0 ? A / B : 0)", atom);
    case ATOM_MOD:
        return put_pattern(speller, is_safe ? "(A % B)" : "(B > 0 ? A % B : 0)", atom);
    case ATOM_MIN:
        return put_pattern(speller, "(A < B ? A : B)", atom);
    case ATOM_MAX:
        return put_pattern(speller, "(A > B ? A : B)", atom);
    case ATOM_WRAP:
        return put_poly(speller, atom->left);
    case ATOM_SELECT:
        return put(speller, "(") && put_cond(speller, atom->condition) &&
               put_pattern(speller, " != 0 ? A : B)", atom);
    default:
        return false;
    }
}

static bool put_poly(Speller *speller, const Poly *a) {
    if (poly_as_atom(a))
        return put_atom(speller, poly_as_atom(a));
    if (a->denominator != 1)
        return false;
    put(speller, a->count ? "(" : "(0");
    for (const Term *term = a->terms; term < a->terms + a->count; term++) {
        if (ABS(term->coefficient) > G_MAXINT32)
            return false;
        g_string_append_printf(speller->out, "%s%" PRId64, term > a->terms ? " + " : "",
                               term->coefficient);
        for (unsigned i = 0; i < term->degree; i++)
            if (!put(speller, " * ") || !put_atom(speller, term->factors[i]))
                return false;
    }
    return put(speller, ")");
}

static char *finish(Speller *speller, bool is_done, GPtrArray *variables) {
    for (guint i = 0; is_done && i < speller->variables->len; i++)
        if (!g_ptr_array_find(variables, speller->variables->pdata[i], NULL))
            g_ptr_array_add(variables, speller->variables->pdata[i]);
    g_ptr_array_unref(speller->variables);
    return g_string_free(speller->out, !is_done);
}

char *spell_integer(Survey *survey, const Poly *a, GPtrArray *variables) {
    Speller speller = {survey, g_string_new(NULL), g_ptr_array_new()};
    return finish(&speller, put_poly(&speller, a), variables);
}

char *spell_address(Survey *survey, const Root *root, GPtrArray *variables) {
    Speller speller = {survey, g_string_new(NULL), g_ptr_array_new()};
    bool is_cxx = survey->function->unit->is_cxx, is_done = false;
    const char *take = is_cxx ? "__builtin_addressof(" : "&(";
    const Atom *pointer = root->kind == ROOT_POINTEE ? root->atom : NULL;
    if (root->kind == ROOT_VARIABLE)
        is_done = !root->is_fresh && !root->var->is_register && put(&speller, take) &&
                  put_variable(&speller, root->var) && put(&speller, ")");
    else if (pointer && pointer->kind == ATOM_LOAD && !pointer->version && !pointer->scope)
        is_done =
            put_guarded(&speller, pointer->path, holder_is_reference(pointer->path) ? take : "(",
                        ")", is_cxx ? "nullptr" : "0");
    return finish(&speller, is_done, variables);
}

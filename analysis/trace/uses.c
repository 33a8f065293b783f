/* The index of uses, and the questions that it answers. */
#include "analysis/trace/uses.h"

#include "analysis/trace/library.h"

enum { MEMORY_INTEGERS, MEMORY_POINTERS, MEMORY_KINDS, MAX_CALL_DEPTH = 200 };
enum { FLOW_ANY = FLOW_WRITTEN | FLOW_ESCAPES };

typedef enum { UNASKED, NO, YES } Memo;

typedef struct {
    const IrVar *var;
    GArray *list;    /* of Use */
    GArray *changes; /* of Use: those that may change it; NULL until asked for */
    unsigned address_flow, value_flow;
    bool has_address_flow, has_value_flow;
    Memo is_simple;
} VarUses;

typedef struct {
    GHashTable *variables; /* by key */
    GArray *stores;        /* of Use: every assignment, call and opaque node */
    GArray *memory[MEMORY_KINDS];
    GArray *landings; /* of Use: labels and cases */
    GPtrArray *gotos;
    bool jumps_back, is_sorting_stores;
} Index;

struct Uses {
    const Program *program;
    GHashTable *indices; /* by IrFunction */
    GArray *none;
    unsigned depth;
};

static GArray *list_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(Use));
}

static void list_add(GArray *list, UseKind kind, bool is_whole, const IrNode *node) {
    Use use = {kind, is_whole, node->last_order, node};
    g_array_append_val(list, use);
}

static void var_uses_free(gpointer data) {
    VarUses *entry = data;
    g_array_unref(entry->list);
    g_clear_pointer(&entry->changes, g_array_unref);
    g_free(entry);
}

static void index_free(gpointer data) {
    Index *index = data;
    g_hash_table_unref(index->variables);
    g_array_unref(index->stores);
    g_array_unref(index->landings);
    g_ptr_array_unref(index->gotos);
    for (int kind = 0; kind < MEMORY_KINDS; kind++)
        g_clear_pointer(&index->memory[kind], g_array_unref);
    g_free(index);
}

Uses *uses_new(const Program *program) {
    Uses *uses = g_new0(Uses, 1);
    uses->program = program;
    uses->indices = g_hash_table_new_full(NULL, NULL, NULL, index_free);
    uses->none = list_new();
    return uses;
}

void uses_free(Uses *uses) {
    g_hash_table_unref(uses->indices);
    g_array_unref(uses->none);
    g_free(uses);
}

bool node_contains(const IrNode *outer, const IrNode *node) {
    return outer && outer->order <= node->order && node->order <= outer->last_order;
}

bool var_is_automatic(const IrVar *var) {
    return (var->storage == IR_LOCAL || var->storage == IR_PARAMETER) && var->function;
}

/* The variable that a place is part of, or NULL if it is behind a pointer. */
static const IrVar *variable_of(const IrNode *place) {
    while (place->kind == IR_FIELD || place->kind == IR_DEREF) {
        const IrNode *kid = place->kids[0];
        if (place->kind == IR_DEREF) {
            while (kid->kind == IR_OFFSET)
                kid = kid->kids[0];
            if (kid->kind != IR_DECAY && kid->kind != IR_ADDRESS)
                return NULL;
            kid = kid->kids[0];
        }
        place = kid;
    }
    return place->kind == IR_VAR || place->kind == IR_TEMPORARY ? place->var : NULL;
}

static bool is_dereferenced(const IrNode *pointer) {
    while (pointer->parent && pointer->parent->kind == IR_OFFSET)
        pointer = pointer->parent;
    return pointer->parent && pointer->parent->kind == IR_DEREF;
}

static VarUses *entry_for(Index *index, const IrVar *var) {
    VarUses *entry = g_hash_table_lookup(index->variables, &var->key);
    if (!entry) {
        entry = g_new0(VarUses, 1);
        entry->var = var;
        entry->list = list_new();
        g_hash_table_insert(index->variables, (gpointer)&var->key, entry);
    }
    return entry;
}

static void note_use(Index *index, const IrNode *place, UseKind kind, const IrNode *node) {
    const IrVar *var = place ? variable_of(place) : NULL;
    if (var)
        list_add(entry_for(index, var)->list, kind, place->kind == IR_VAR, node);
}

static void index_node(Index *index, const IrNode *node) {
    switch (node->kind) {
    case IR_LOAD:
        note_use(index, node->kids[0], USE_READ, node);
        break;
    case IR_ADDRESS:
    case IR_DECAY:
        if (!is_dereferenced(node))
            note_use(index, node->kids[0], USE_ADDRESS, node);
        break;
    case IR_ASSIGN:
        if (node->op != IR_OP_NONE)
            note_use(index, node->kids[0], USE_READ, node);
        note_use(index, node->kids[0], USE_WRITE, node);
        list_add(index->stores, USE_WRITE, false, node);
        break;
    case IR_OPAQUE:
        for (unsigned i = 0; i < node->kid_count; i++)
            note_use(index, node->kids[i], USE_ADDRESS, node);
        list_add(index->stores, USE_WRITE, false, node);
        break;
    case IR_CALL:
        list_add(index->stores, USE_WRITE, false, node);
        break;
    case IR_DECLARE:
        list_add(entry_for(index, node->var)->list, USE_DECLARE, true, node);
        break;
    case IR_GOTO:
        g_ptr_array_add(index->gotos, (gpointer)node);
        index->jumps_back |= !node->target || node->target->order < node->order;
        break;
    default:
        break;
    }
}

static void index_tree(Index *index, const IrNode *node) {
    if (node->kind == IR_LABEL || node->kind == IR_CASE) {
        Use landing = {.order = node->order, .node = node};
        g_array_append_val(index->landings, landing);
    }
    for (unsigned i = 0; i < node->kid_count; i++)
        if (node->kids[i])
            index_tree(index, node->kids[i]);
    index_node(index, node);
}

static Index *index_of(Uses *uses, const IrFunction *function) {
    Index *index = g_hash_table_lookup(uses->indices, function);
    if (index)
        return index;
    index = g_new0(Index, 1);
    index->variables = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, var_uses_free);
    index->stores = list_new();
    index->landings = list_new();
    index->gotos = g_ptr_array_new();
    if (function->body)
        index_tree(index, function->body);
    g_hash_table_insert(uses->indices, (gpointer)function, index);
    return index;
}

static VarUses *own_uses(Uses *uses, const IrVar *var) {
    return entry_for(index_of(uses, var->function), var);
}

const GArray *uses_in(Uses *uses, const IrFunction *function, const IrVar *var) {
    const VarUses *entry = g_hash_table_lookup(index_of(uses, function)->variables, &var->key);
    return entry ? entry->list : uses->none;
}

unsigned uses_from(const GArray *list, uint32_t order) {
    unsigned low = 0, high = list->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(list, Use, middle).order < order)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

unsigned uses_value_flow(Uses *uses, const IrVar *var) {
    if (!var_is_automatic(var) || var->is_captured || var->function->has_errors ||
        uses->depth > MAX_CALL_DEPTH)
        return FLOW_ANY;
    VarUses *entry = own_uses(uses, var);
    if (entry->has_value_flow)
        return entry->value_flow;
    entry->has_value_flow = true;
    entry->value_flow = FLOW_ANY;
    unsigned flow = 0;
    uses->depth++;
    for (unsigned i = 0; i < entry->list->len; i++) {
        const Use *use = &g_array_index(entry->list, Use, i);
        if (use->kind == USE_ADDRESS)
            flow |= FLOW_ANY;
        else if (use->kind == USE_READ)
            flow |= uses_flow(uses, use->node);
    }
    uses->depth--;
    return entry->value_flow = flow;
}

static unsigned argument_flow(Uses *uses, const IrNode *call, const IrNode *argument) {
    if (!call->function || call->is_virtual || call->is_launch)
        return FLOW_ANY;
    unsigned position = 0;
    while (call->kids[position] != argument)
        position++;
    const Library *known = library_find(uses->program, call->function);
    if (known)
        return library_flow(known, position);
    const IrFunction *callee = program_definition(uses->program, call->function);
    if (callee && position < callee->parameter_count)
        return uses_value_flow(uses, callee->parameters[position]) & ~(unsigned)FLOW_HELD;
    if (!callee && call->function->effect != IR_EFFECT_UNSTATED && position == 0)
        return FLOW_RETURNED | (call->function->effect == IR_EFFECT_READS ? 0 : FLOW_WRITTEN);
    return FLOW_ANY;
}

/* The pointer is copied into a variable, or into memory if `var` is NULL. */
static unsigned copy_flow(Uses *uses, const IrVar *var, const IrNode *value) {
    while (value->kind == IR_OFFSET)
        value = value->kids[0];
    if (var && value->kind == IR_LOAD && value->kids[0]->kind == IR_VAR &&
        value->kids[0]->var == var && var_is_automatic(var))
        return 0;
    return var && var->type->kind == IR_TYPE_POINTER ? FLOW_HELD | uses_value_flow(uses, var)
                                                     : FLOW_ANY;
}

unsigned uses_flow(Uses *uses, const IrNode *node) {
    unsigned flow = 0;
    for (const IrNode *user; (user = node->parent); node = user) {
        switch (user->kind) {
        case IR_CAST:
            if (user->type->kind == IR_TYPE_INT)
                return flow | FLOW_ANY;
            break;
        case IR_OFFSET:
        case IR_DEREF:
        case IR_FIELD:
        case IR_ADDRESS:
        case IR_DECAY:
        case IR_CHOICE:
        case IR_SEQUENCE:
            break;
        case IR_ASSIGN:
            if (user->kids[0] == node)
                return flow | FLOW_WRITTEN;
            flow |=
                copy_flow(uses, user->kids[0]->kind == IR_VAR ? user->kids[0]->var : NULL, node);
            break;
        case IR_DECLARE:
            return flow | copy_flow(uses, user->var, node);
        case IR_CALL: {
            unsigned inside = argument_flow(uses, user, node);
            flow |= inside & ~(unsigned)FLOW_RETURNED;
            if (!(inside & FLOW_RETURNED) || user->type->kind == IR_TYPE_VOID)
                return flow;
            if (user->type->kind == IR_TYPE_RECORD)
                return flow | FLOW_ANY;
            if (user->type->kind != IR_TYPE_POINTER)
                return flow;
            break;
        }
        case IR_RETURN:
            return flow | FLOW_RETURNED;
        case IR_LIST:
        case IR_THROW:
        case IR_UNKNOWN:
        case IR_OPAQUE:
            return flow | FLOW_ANY;
        default:
            return flow;
        }
    }
    return flow;
}

static unsigned use_flow(Uses *uses, const Use *use) {
    return use->node->kind == IR_OPAQUE ? FLOW_ANY : uses_flow(uses, use->node);
}

static unsigned address_flow(Uses *uses, const IrFunction *function, const IrVar *var) {
    VarUses *entry = entry_for(index_of(uses, function), var);
    if (!entry->has_address_flow) {
        unsigned flow = 0;
        for (unsigned i = 0; i < entry->list->len; i++)
            if (g_array_index(entry->list, Use, i).kind == USE_ADDRESS)
                flow |= use_flow(uses, &g_array_index(entry->list, Use, i));
        entry->address_flow = flow;
        entry->has_address_flow = true;
    }
    return entry->address_flow;
}

static const GArray *changes_of(Uses *uses, const IrFunction *function, const IrVar *var) {
    VarUses *entry = entry_for(index_of(uses, function), var);
    if (!entry->changes) {
        GArray *changes = list_new();
        for (unsigned i = 0; i < entry->list->len; i++) {
            const Use *use = &g_array_index(entry->list, Use, i);
            if (use->kind == USE_ADDRESS ? use_flow(uses, use) & FLOW_ANY : use->kind != USE_READ)
                g_array_append_val(changes, *use);
        }
        entry->changes = changes;
    }
    return entry->changes;
}

/* Whether the lambdas that name a variable only read it, or with `may_write`, keep no pointer. */
static bool lambdas_are_tame(Uses *uses, const IrVar *var, bool may_write) {
    const IrUnit *unit = var->function->unit;
    for (unsigned i = 0; var->is_captured && i < unit->function_count; i++) {
        const IrFunction *lambda = unit->functions[i];
        if (!lambda->enclosing || lambda == var->function || !uses_in(uses, lambda, var)->len)
            continue;
        if (address_flow(uses, lambda, var) & ~(unsigned)FLOW_WRITTEN ||
            (!may_write && changes_of(uses, lambda, var)->len))
            return false;
    }
    return true;
}

bool uses_is_unaliased(Uses *uses, const IrVar *var) {
    return var_is_automatic(var) && !var->function->has_errors &&
           !(address_flow(uses, var->function, var) & ~(unsigned)FLOW_WRITTEN) &&
           lambdas_are_tame(uses, var, true);
}

bool uses_is_addressed(Uses *uses, const IrVar *var) {
    if (!var_is_automatic(var) || var->is_captured)
        return true;
    const GArray *list = own_uses(uses, var)->list;
    for (unsigned i = 0; i < list->len; i++)
        if (g_array_index(list, Use, i).kind == USE_ADDRESS)
            return true;
    return false;
}

bool uses_may_escape(Uses *uses, const IrVar *var) {
    return var->function->has_errors || address_flow(uses, var->function, var) & FLOW_ESCAPES ||
           !lambdas_are_tame(uses, var, true);
}

bool uses_is_simple(Uses *uses, const IrVar *var) {
    if (!var_is_automatic(var) || var->function->has_errors)
        return false;
    VarUses *entry = own_uses(uses, var);
    if (entry->is_simple == UNASKED) {
        unsigned flow = address_flow(uses, var->function, var);
        bool is_tame = flow == FLOW_WRITTEN || !(flow & FLOW_ANY);
        entry->is_simple = is_tame && lambdas_are_tame(uses, var, false) ? YES : NO;
    }
    return entry->is_simple == YES;
}

/* The first order in the part of a loop that repeats. */
static uint32_t repeats_from(const IrNode *loop) {
    const IrNode *init = loop->kids[IR_LOOP_INIT];
    return (init ? init->last_order : loop->order) + 1;
}

static bool repeats(const IrNode *loop, const IrNode *node) {
    return loop->kind == IR_LOOP && loop->loop && node && node->order >= repeats_from(loop) &&
           node->order <= loop->last_order;
}

unsigned uses_changes_in(Uses *uses, const IrVar *var, const IrNode *loop, const Use **first) {
    const GArray *changes = changes_of(uses, loop->loop->function, var);
    unsigned begin = uses_from(changes, repeats_from(loop));
    unsigned count = uses_from(changes, loop->last_order + 1) - begin;
    *first = count ? &g_array_index(changes, Use, begin) : NULL;
    return MIN(count, 2);
}

/* The last order that may run between `from` and the start of `to`. */
static uint32_t reach_of(const IrNode *from, const IrNode *to) {
    uint32_t last = to->order - 1;
    for (const IrNode *around = to->parent; around; around = around->parent)
        if (repeats(around, to) && !repeats(around, from))
            last = around->last_order;
    return last;
}

static bool any_between(const GArray *list, const IrNode *from, const IrNode *to) {
    unsigned at = uses_from(list, from ? from->order : 0);
    while (at < list->len && node_contains(from, g_array_index(list, Use, at).node))
        at++;
    return at < list->len && g_array_index(list, Use, at).order <= reach_of(from, to);
}

bool uses_changes_between(Uses *uses, const IrVar *var, const IrNode *from, const IrNode *to) {
    if (!uses_is_simple(uses, var))
        return true;
    const GArray *changes = changes_of(uses, var->function, var);
    if (index_of(uses, var->function)->jumps_back)
        return changes->len > (var->storage == IR_LOCAL);
    return any_between(changes, from, to);
}

bool uses_lands_between(Uses *uses, const IrFunction *function, const IrNode *from,
                        const IrNode *to) {
    const Index *index = index_of(uses, function);
    unsigned at = uses_from(index->landings, from->order);
    for (uint32_t last = reach_of(from, to); at < index->landings->len; at++) {
        const IrNode *landing = g_array_index(index->landings, Use, at).node, *source = landing;
        if (landing->order > last)
            break;
        while (landing->kind == IR_CASE && source->parent && source->kind != IR_SWITCH)
            source = source->parent;
        if (landing->kind == IR_LABEL || source->order < from->order)
            return true;
    }
    return false;
}

const IrNode *uses_jump_into(Uses *uses, const IrFunction *function, const IrNode *node) {
    const Index *index = index_of(uses, function);
    unsigned at = uses_from(index->landings, node->order);
    for (unsigned end = uses_from(index->landings, node->last_order + 1); at < end; at++) {
        const IrNode *landing = g_array_index(index->landings, Use, at).node, *source = landing;
        while (landing->kind == IR_CASE && source->parent && source->kind != IR_SWITCH)
            source = source->parent;
        for (unsigned i = 0; landing->kind == IR_LABEL && i < index->gotos->len; i++) {
            const IrNode *jump = index->gotos->pdata[i];
            if (jump->target == landing && !node_contains(node, jump))
                source = jump;
        }
        if (!node_contains(node, source))
            return source;
    }
    return NULL;
}

static const GArray *memory_writes(Uses *uses, const IrFunction *function, int kind);

static bool call_writes(Uses *uses, const IrNode *call, int kind) {
    if (!call->function || call->is_virtual)
        return true;
    const Library *known = library_find(uses->program, call->function);
    const IrFunction *callee = known ? NULL : program_definition(uses->program, call->function);
    if (callee) {
        const GArray *writes = memory_writes(uses, callee, kind);
        return !writes || writes->len;
    }
    for (unsigned i = 0; known && i < call->kid_count; i++)
        if (call->kids[i]->type->kind == IR_TYPE_POINTER && library_flow(known, i) & FLOW_ANY)
            return true;
    IrEffect effect = call->function->effect;
    return !known && effect != IR_EFFECT_READS && effect != IR_EFFECT_CONSTRUCTS;
}

static bool store_writes(Uses *uses, const IrNode *store, int kind) {
    if (store->kind != IR_ASSIGN)
        return store->kind == IR_OPAQUE || call_writes(uses, store, kind);
    const IrNode *place = store->kids[0];
    const IrVar *var = variable_of(place);
    if (var && uses_is_unaliased(uses, var))
        return false;
    if (place->type->aliases_all || (place->kind == IR_FIELD && place->field->in_union))
        return true;
    IrTypeKind type = place->type->kind;
    if (type == IR_TYPE_FLOAT || type == IR_TYPE_COMPLEX)
        return false;
    bool is_integer = type == IR_TYPE_INT || type == IR_TYPE_BOOL;
    return kind == MEMORY_INTEGERS ? type != IR_TYPE_POINTER : !is_integer;
}

/* NULL while it is being worked out, in a recursion. */
static const GArray *memory_writes(Uses *uses, const IrFunction *function, int kind) {
    Index *index = index_of(uses, function);
    if (index->memory[kind] || index->is_sorting_stores || function->has_errors ||
        uses->depth > MAX_CALL_DEPTH)
        return index->memory[kind];
    index->is_sorting_stores = true;
    uses->depth++;
    GArray *writes = list_new();
    for (unsigned i = 0; i < index->stores->len; i++)
        if (store_writes(uses, g_array_index(index->stores, Use, i).node, kind))
            g_array_append_val(writes, g_array_index(index->stores, Use, i));
    uses->depth--;
    index->is_sorting_stores = false;
    return index->memory[kind] = writes;
}

bool uses_memory_changes(Uses *uses, const IrFunction *function, const IrType *type,
                         const IrNode *from, const IrNode *to) {
    if (!function->unit->strict_aliasing || type->aliases_all ||
        index_of(uses, function)->jumps_back)
        return true;
    int kind = type->kind == IR_TYPE_POINTER ? MEMORY_POINTERS : MEMORY_INTEGERS;
    const GArray *writes = memory_writes(uses, function, kind);
    return !writes || any_between(writes, from, to);
}

/* The outermost statement that cannot run on past `node` without having run it. */
static const IrNode *dominated_by(const IrNode *node) {
    for (const IrNode *parent; (parent = node->parent); node = parent) {
        bool is_first = parent->kids[0] == node;
        bool is_sure = parent->kind == IR_BLOCK || parent->kind == IR_SEQUENCE ||
                       parent->kind == IR_ASSIGN || parent->kind == IR_CAST ||
                       parent->kind == IR_DECLARE ||
                       (is_first && (parent->kind == IR_LOOP || parent->kind == IR_IF));
        if (!is_sure)
            return parent->kind == IR_LOOP && parent->kids[IR_LOOP_CONDITION] == node ? parent
                                                                                      : node;
    }
    return node;
}

/* The last change before an order, if it gives the whole variable a value. */
static const Use *set_before(Uses *uses, const IrVar *var, uint32_t order) {
    if (!uses_is_simple(uses, var))
        return NULL;
    const GArray *changes = changes_of(uses, var->function, var);
    unsigned after = uses_from(changes, order);
    const Use *use = after ? &g_array_index(changes, Use, after - 1) : NULL;
    bool sets = use && use->kind != USE_ADDRESS && use->is_whole && use->node->op == IR_OP_NONE &&
                use->node->kid_count && use->node->kids[use->node->kid_count - 1];
    return sets ? use : NULL;
}

const IrNode *uses_start_of(Uses *uses, const IrVar *var, const IrNode *loop) {
    const Use *use = set_before(uses, var, repeats_from(loop));
    bool is_start =
        use && node_contains(loop, use->node) && node_contains(dominated_by(use->node), loop);
    return is_start ? use->node : NULL;
}

const IrNode *uses_definition(Uses *uses, const IrVar *var, const IrNode *at) {
    const Use *use = set_before(uses, var, at->order);
    bool reaches =
        use && node_contains(dominated_by(use->node), at) &&
        !uses_changes_between(uses, var, use->node, at) &&
        (use->kind == USE_DECLARE || !uses_lands_between(uses, var->function, use->node, at));
    return reaches ? use->node : NULL;
}

/* Whether a read between two orders may see a value from before them. */
static bool is_exposed(Uses *uses, const IrVar *var, uint32_t first, uint32_t last) {
    const GArray *list = own_uses(uses, var)->list;
    const GArray *landings = index_of(uses, var->function)->landings;
    for (unsigned at = uses_from(list, first); at < list->len;) {
        const Use *use = &g_array_index(list, Use, at++);
        if (use->order > last)
            break;
        if (use->kind == USE_READ || use->kind == USE_ADDRESS)
            return true;
        if (!use->is_whole)
            continue;
        uint32_t end = dominated_by(use->node)->last_order;
        const IrNode *next = at < list->len ? g_array_index(list, Use, at).node : NULL;
        unsigned landing = uses_from(landings, use->order);
        if (next && use->kind == USE_WRITE && landing < landings->len &&
            uses_lands_between(uses, var->function, use->node,
                               g_array_index(list, Use, uses_from(list, end + 1) - 1).node))
            end = MIN(end, g_array_index(landings, Use, landing).order);
        at = MAX(at, uses_from(list, end + 1));
    }
    return false;
}

bool uses_is_live_after(Uses *uses, const IrVar *var, const IrLoop *loop) {
    if (!uses_is_unaliased(uses, var) || var->function != loop->function || var->is_captured)
        return true;
    const IrNode *node = loop->node;
    if (is_exposed(uses, var, node->last_order + 1, UINT32_MAX))
        return true;
    if (index_of(uses, var->function)->jumps_back) {
        const GArray *list = own_uses(uses, var)->list;
        for (unsigned i = 0; i < uses_from(list, repeats_from(node)); i++)
            if (g_array_index(list, Use, i).kind <= USE_ADDRESS)
                return true;
    }
    for (const IrNode *around = node->parent; around; around = around->parent)
        if (repeats(around, node) &&
            is_exposed(uses, var, repeats_from(around), repeats_from(node) - 1))
            return true;
    return false;
}

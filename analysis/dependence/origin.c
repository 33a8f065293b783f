/* Where pointers come from, and so whether two of them can lead into one object.
 *
 * A pointer's origins are found by following its definitions back, without regard to the order of
 * statements unless one definition is sure to reach. Parameters are then replaced call by call, so
 * that step(a, b) and step(b, a) each keep their arrays apart. */
#include "analysis/dependence/census.h"
#include "analysis/dependence/judge.h"
#include "analysis/trace/library.h"

enum { MAX_DEPTH = 40, MAX_ORIGINS = 32, MAX_CALLER_DEPTH = 10, STEP_BUDGET = 20000 };

typedef enum {
    FROM_ANYWHERE,
    FROM_VARIABLE,
    FROM_ALLOCATION,
    FROM_PARAMETER,
    FROM_RESTRICT
} OriginKind;

typedef struct {
    OriginKind kind;
    uint64_t id; /* a variable's key, or a hash of the calls that allocate */
    const IrVar *var;
    const IrFunction *maker; /* whose current call made it, or NULL */
    uint64_t member;         /* the array of scalars in it that is meant, or 0 */
    unsigned owned;          /* it is storage that the object owns, through so many containers */
    bool escapes;            /* an allocation that may have been stored in memory */
    bool may_be_adopted;     /* owned by a smart pointer, so it was once an allocation */
} Origin;

typedef struct {
    Origin items[MAX_ORIGINS];
    unsigned count;
} Set;

struct Origins {
    const Program *program;
    Uses *uses;
    Census *census;
    GHashTable *open; /* variables, members and functions that are being followed */
    const IrLoop *loop;
    const IrNode *site; /* the loop, or the call that leads to it */
    unsigned depth, steps_left;
};

Origins *origins_new(Tracer *tracer) {
    Origins *origins = g_new0(Origins, 1);
    origins->program = tracer_program(tracer);
    origins->uses = tracer_uses(tracer);
    origins->census = census_new(origins->program);
    origins->open = g_hash_table_new(g_int64_hash, g_int64_equal);
    return origins;
}

void origins_free(Origins *origins) {
    census_free(origins->census);
    g_hash_table_unref(origins->open);
    g_free(origins);
}

static void set_add(Set *set, Origin origin) {
    for (unsigned i = 0; i < set->count; i++) {
        const Origin *old = &set->items[i];
        if (old->kind == origin.kind && old->id == origin.id && old->maker == origin.maker &&
            old->member == origin.member && old->owned == origin.owned &&
            old->escapes == origin.escapes && old->may_be_adopted == origin.may_be_adopted)
            return;
    }
    if (set->count == MAX_ORIGINS)
        set->items[MAX_ORIGINS - 1] = (Origin){.kind = FROM_ANYWHERE};
    else
        set->items[set->count++] = origin;
}

static void add_anywhere(Set *set) {
    set_add(set, (Origin){.kind = FROM_ANYWHERE});
}

/* Adds the origins of an argument or a container, as seen through `view`. */
static void add_viewed(Set *set, const Set *from, const Origin *view) {
    for (unsigned i = 0; i < from->count; i++) {
        Origin origin = from->items[i];
        origin.member = view->member ? view->member : origin.member;
        origin.owned += view->owned;
        origin.may_be_adopted |= view->may_be_adopted;
        set_add(set, origin);
    }
}

static Origin view_through(const IrField *field, const IrType *record) {
    const IrType *type = field->type;
    bool holds_array = type->kind == IR_TYPE_ARRAY || type->is_container;
    while (type->kind == IR_TYPE_ARRAY || type->is_container)
        type = type->is_container ? type->fields[0].type->target : type->target;
    if (field->owns)
        return (Origin){.owned = 1, .may_be_adopted = g_strrstr(record->name, "_ptr<") != NULL};
    bool is_member =
        holds_array && type->kind != IR_TYPE_RECORD && !field->in_union && !field->is_base;
    return (Origin){.member = is_member ? field->key : 0};
}

static Origin of_variable(const IrVar *var) {
    return (Origin){.kind = FROM_VARIABLE,
                    var->key,
                    var,
                    .maker = var_is_automatic(var) ? var->function : NULL};
}

static void follow(Origins *o, const IrNode *node, const IrFunction *function, Set *set);
static bool add_callers(Origins *o, const Origin *parameter, Set *set, unsigned depth);

/* Adds origins that may be from another call than the current one. */
static void add_from_any_call(Origins *o, const Set *from, Set *set, unsigned depth) {
    for (unsigned i = 0; i < from->count; i++) {
        Origin origin = from->items[i];
        origin.maker = NULL;
        origin.escapes = true;
        if (origin.kind == FROM_RESTRICT ||
            (origin.kind == FROM_PARAMETER && !add_callers(o, &origin, set, depth)))
            add_anywhere(set);
        else if (origin.kind != FROM_PARAMETER)
            set_add(set, origin);
    }
}

static const GArray *callers_of(Origins *o, const IrFunction *function) {
    const Entry *entry = census_find(o->census, function->key);
    bool is_known = census_sees_all(o->census, function->is_external) && !function->is_virtual &&
                    !entry->addresses->len && entry->sightings->len;
    return is_known ? entry->sightings : NULL;
}

static void follow_argument(Origins *o, const Sighting *call, const Origin *parameter, Set *set) {
    Set given = {.count = 0};
    if (parameter->var->position < call->node->kid_count)
        follow(o, call->node->kids[parameter->var->position], call->function, &given);
    else
        add_anywhere(&given);
    add_viewed(set, &given, parameter);
}

static bool add_callers(Origins *o, const Origin *parameter, Set *set, unsigned depth) {
    const GArray *calls = depth < MAX_CALLER_DEPTH ? callers_of(o, parameter->var->function) : NULL;
    for (unsigned i = 0; calls && i < calls->len; i++) {
        Set given = {.count = 0};
        follow_argument(o, &g_array_index(calls, Sighting, i), parameter, &given);
        add_from_any_call(o, &given, set, depth + 1);
    }
    return calls;
}

static Origin of_allocation(Origins *o, const IrNode *node, const IrFunction *function,
                            uint64_t inner) {
    return (Origin){.kind = FROM_ALLOCATION,
                    inner * 0x9E3779B97F4A7C15U + (uintptr_t)node,
                    .maker = function,
                    .escapes = !function || uses_flow(o->uses, node) & FLOW_ESCAPES};
}

static void follow_address(Origins *o, const IrNode *address, const IrFunction *function, Set *set);

/* Restates origins from inside a call in terms of its caller. An allocation is told from others by
 * the call, unless it escaped inside and may be known by its own name too. */
static void add_from_callee(Origins *o, const Set *inside, const Sighting *call,
                            const IrFunction *callee, Set *set) {
    for (const Origin *origin = inside->items; origin < inside->items + inside->count; origin++) {
        Origin outside = *origin;
        bool is_new = origin->kind == FROM_ALLOCATION && origin->maker == callee;
        if (is_new && !origin->escapes && !origin->owned)
            outside = of_allocation(o, call->node, call->function, origin->id);
        else if (is_new)
            outside.maker = call->function;
        else if (origin->kind == FROM_RESTRICT || origin->maker == callee)
            outside = (Origin){.kind = FROM_ANYWHERE};
        outside.escapes |= call->node->type->kind != IR_TYPE_POINTER;
        if (origin->kind == FROM_PARAMETER && origin->var->function == callee)
            follow_argument(o, call, origin, set);
        else
            set_add(set, outside);
    }
}

/* What a callee stores through a parameter that points to a pointer. */
static void follow_stored(Origins *o, const IrVar *parameter, Set *set) {
    const GArray *list = uses_in(o->uses, parameter->function, parameter);
    for (unsigned i = 0; i < list->len; i++) {
        const Use *use = &g_array_index(list, Use, i);
        if (use->kind == USE_READ && use->node->kind == IR_LOAD && !parameter->is_captured)
            follow_address(o, use->node, parameter->function, set);
        else
            add_anywhere(set);
    }
}

/* `address` is that of a pointer. Adds what may be stored through it. */
static void follow_address(Origins *o, const IrNode *address, const IrFunction *function,
                           Set *set) {
    unsigned harm = FLOW_WRITTEN | FLOW_ESCAPES | FLOW_RETURNED;
    if (address->kind != IR_OPAQUE && function && !(uses_flow(o->uses, address) & harm))
        return;
    while (address->parent && address->parent->kind == IR_CAST)
        address = address->parent;
    const IrNode *user = function && address->kind != IR_OPAQUE ? address->parent : NULL;
    const IrNode *store = user && user->kind == IR_DEREF ? user->parent : NULL;
    const IrFunction *callee =
        user && user->kind == IR_CALL && !user->is_virtual ? user->function : NULL;
    const Library *known = callee ? library_find(o->program, callee) : NULL;
    callee = callee && !known ? program_definition(o->program, callee) : NULL;
    unsigned position = 0;
    while (callee && user->kids[position] != address)
        position++;
    Set inside = {.count = 0};
    if (store && store->kind == IR_ASSIGN && store->kids[0] == user) {
        follow(o, store->op == IR_OP_NONE ? store->kids[1] : NULL, function, set);
    } else if (known && known->kind == LIBRARY_ALLOCATE) {
        set_add(
            set,
            (Origin){.kind = FROM_ALLOCATION, (uintptr_t)user, .maker = function, .escapes = true});
    } else if (callee && position < callee->parameter_count && !callee->has_errors &&
               callee != function && g_hash_table_add(o->open, (gpointer)&callee->key)) {
        follow_stored(o, callee->parameters[position], &inside);
        g_hash_table_remove(o->open, &callee->key);
        add_from_callee(o, &inside, &(Sighting){user, function}, callee, set);
    } else {
        add_anywhere(set);
    }
}

/* What a global or a member has been given anywhere in the program. */
static void follow_stores(Origins *o, const uint64_t *key, bool is_external, Set *set) {
    const Entry *entry = census_find(o->census, *key);
    if (!census_sees_all(o->census, is_external) || entry->is_unclear ||
        !(entry->sightings->len + entry->addresses->len)) {
        add_anywhere(set);
        return;
    }
    if (!g_hash_table_add(o->open, (gpointer)key))
        return;
    Set stored = {.count = 0};
    for (unsigned i = 0; i < entry->sightings->len; i++)
        follow(o, g_array_index(entry->sightings, Sighting, i).node,
               g_array_index(entry->sightings, Sighting, i).function, &stored);
    for (unsigned i = 0; i < entry->addresses->len; i++)
        follow_address(o, g_array_index(entry->addresses, Sighting, i).node,
                       g_array_index(entry->addresses, Sighting, i).function, &stored);
    add_from_any_call(o, &stored, set, 0);
    g_hash_table_remove(o->open, key);
}

static void follow_member(Origins *o, const IrField *field, Set *set) {
    if (field->is_restrict)
        set_add(set, (Origin){.kind = FROM_RESTRICT, field->key});
    else if (field->in_union)
        add_anywhere(set);
    else
        follow_stores(o, &field->key, true, set);
}

static bool is_in_scope(Origins *o, const IrVar *var, const IrNode *at) {
    const GArray *list = uses_in(o->uses, var->function, var);
    return var->storage == IR_PARAMETER ||
           (at && list->len && node_contains(g_array_index(list, Use, 0).node->parent, at));
}

/* What a pointer variable may hold when `at` begins, or with NULL at any time. */
static void follow_variable(Origins *o, const IrVar *var, const IrNode *at, Set *set) {
    if (var->is_restrict && (!var_is_automatic(var) || is_in_scope(o, var, o->site))) {
        set_add(set, (Origin){.kind = FROM_RESTRICT, var->key, var});
    } else if (!var_is_automatic(var)) {
        if (var->storage == IR_STATIC_LOCAL && var->initial)
            follow(o, var->initial, NULL, set);
        follow_stores(o, &var->key, var->is_external, set);
    } else if (at && uses_definition(o->uses, var, at)) {
        const IrNode *definition = uses_definition(o->uses, var, at);
        follow(o, definition->kids[definition->kid_count - 1], var->function, set);
    } else if (!uses_is_simple(o->uses, var)) {
        add_anywhere(set);
    } else if (g_hash_table_add(o->open, (gpointer)&var->key)) {
        if (var->storage == IR_PARAMETER)
            set_add(set, (Origin){.kind = FROM_PARAMETER, var->key, var});
        bool may_differ =
            var->storage != IR_PARAMETER || !at || uses_changes_between(o->uses, var, NULL, at);
        const GArray *list = uses_in(o->uses, var->function, var);
        for (unsigned i = 0; may_differ && i < list->len; i++) {
            const Use *use = &g_array_index(list, Use, i);
            if (use->kind == USE_ADDRESS)
                follow_address(o, use->node, var->function, set);
            else if (use->kind != USE_READ && use->node->op == IR_OP_NONE && use->node->kid_count &&
                     use->node->kids[0])
                follow(o, use->node->kids[use->node->kid_count - 1], var->function, set);
        }
        g_hash_table_remove(o->open, &var->key);
    }
}

/* The object that a place is in. */
static void follow_place(Origins *o, const IrNode *place, const IrFunction *function, Set *set) {
    if (place->kind == IR_VAR || place->kind == IR_TEMPORARY) {
        set_add(set, of_variable(place->var));
    } else if (place->kind == IR_DEREF) {
        follow(o, place->kids[0], function, set);
    } else if (place->kind == IR_FIELD) {
        Set record = {.count = 0};
        follow_place(o, place->kids[0], function, &record);
        Origin view = place->field->owns ? (Origin){.kind = FROM_ANYWHERE}
                                         : view_through(place->field, place->kids[0]->type);
        add_viewed(set, &record, &view);
    } else if (place->kind != IR_STRING) {
        add_anywhere(set);
    }
}

static void follow_load(Origins *o, const IrNode *place, const IrFunction *function, Set *set) {
    if (place->kind == IR_VAR) {
        follow_variable(o, place->var, place->var->function == function ? place : NULL, set);
    } else if (place->kind == IR_FIELD && place->field->owns) {
        Set owner = {.count = 0};
        follow_place(o, place->kids[0], function, &owner);
        Origin view = view_through(place->field, place->kids[0]->type);
        add_viewed(set, &owner, &view);
    } else if (place->kind == IR_FIELD && !place->field->is_restrict) {
        follow_member(o, place->field, set);
    } else {
        add_anywhere(set);
    }
}

static void follow_returns(Origins *o, const IrNode *node, const IrFunction *function, Set *set) {
    if (node->kind == IR_RETURN && node->kid_count)
        follow(o, node->kids[0], function, set);
    if (node->kind == IR_OPAQUE)
        add_anywhere(set);
    for (unsigned i = 0; i < node->kid_count; i++)
        if (node->kids[i])
            follow_returns(o, node->kids[i], function, set);
}

static void follow_call(Origins *o, const IrNode *call, const IrFunction *function, Set *set) {
    const IrFunction *callee = call->is_virtual ? NULL : call->function;
    const Library *known = callee ? library_find(o->program, callee) : NULL;
    callee = callee && !known ? program_definition(o->program, callee) : NULL;
    if (known && known->kind == LIBRARY_ALLOCATE) {
        set_add(set, of_allocation(o, call, function, 0));
    } else if (known && known->kind == LIBRARY_IDENTITY && call->kid_count) {
        follow(o, call->kids[0], function, set);
    } else if (!callee || callee == function || callee->has_errors ||
               !g_hash_table_add(o->open, (gpointer)&callee->key)) {
        add_anywhere(set);
    } else {
        Set returned = {.count = 0};
        follow_returns(o, callee->body, callee, &returned);
        g_hash_table_remove(o->open, &callee->key);
        add_from_callee(o, &returned, &(Sighting){call, function}, callee, set);
    }
}

static void follow_node(Origins *o, const IrNode *node, const IrFunction *function, Set *set) {
    switch (node->kind) {
    case IR_INT:
        if (node->integer)
            add_anywhere(set);
        break;
    case IR_CAST:
    case IR_OFFSET:
        follow(o, node->kids[0], function, set);
        break;
    case IR_CHOICE:
        follow(o, node->kids[1], function, set);
        follow(o, node->kids[2], function, set);
        break;
    case IR_SEQUENCE:
        follow(o, node->kid_count ? node->kids[node->kid_count - 1] : NULL, function, set);
        break;
    case IR_ASSIGN:
        (node->op == IR_OP_NONE ? follow : follow_load)(o, node->kids[node->op == IR_OP_NONE],
                                                        function, set);
        break;
    case IR_ADDRESS:
    case IR_DECAY:
        follow_place(o, node->kids[0], function, set);
        break;
    case IR_LOAD:
        follow_load(o, node->kids[0], function, set);
        break;
    case IR_NEW:
        set_add(set, of_allocation(o, node, function, 0));
        break;
    case IR_CALL:
        follow_call(o, node, function, set);
        break;
    default:
        add_anywhere(set);
    }
}

static void follow(Origins *o, const IrNode *node, const IrFunction *function, Set *set) {
    if (!node || o->depth > MAX_DEPTH || !o->steps_left ||
        (node->type->kind != IR_TYPE_POINTER && node->kind != IR_INT)) {
        add_anywhere(set);
        return;
    }
    o->steps_left--;
    o->depth++;
    follow_node(o, node, function, set);
    o->depth--;
}

static void follow_path(Origins *o, const Path *path, Set *set) {
    const Root *root = path->root;
    const Path *holder = root->atom && root->atom->kind == ATOM_LOAD ? root->atom->path : NULL;
    Set from = {.count = 0};
    Origin view = {0};
    if (path->parent) {
        follow_path(o, path->parent, &from);
        if (path->field && !path->field->owns)
            view = view_through(path->field, path->parent->type);
    } else if (root->kind == ROOT_VARIABLE) {
        set_add(&from, of_variable(root->var));
    } else if (root->kind == ROOT_HEAP) {
        set_add(&from,
                (Origin){.kind = FROM_ALLOCATION, (uintptr_t)root, .maker = o->loop->function});
    } else if (!holder || root_is_wild(root) || holder->index) {
        add_anywhere(&from);
    } else if (!holder->field) {
        follow_variable(o, holder->root->var,
                        holder->root->var->function == o->loop->function ? o->loop->node : NULL,
                        &from);
    } else if (holder->field->owns) {
        follow_path(o, holder->parent, &from);
        view = view_through(holder->field, holder->parent->type);
    } else {
        follow_member(o, holder->field, &from);
    }
    add_viewed(set, &from, &view);
}

/* Whether a pointer that is loaded from memory, or passed in from code out of sight, may lead
 * there. */
static bool is_reachable(Origins *o, const Origin *origin) {
    if (origin->kind == FROM_ALLOCATION)
        return origin->escapes;
    if (origin->kind == FROM_RESTRICT)
        return origin->var && var_is_automatic(origin->var) &&
               uses_value_flow(o->uses, origin->var) & FLOW_ESCAPES;
    if (origin->kind != FROM_VARIABLE || origin->owned)
        return true;
    if (var_is_automatic(origin->var))
        return uses_may_escape(o->uses, origin->var);
    return !census_sees_all(o->census, origin->var->is_external) ||
           census_find(o->census, origin->id)->addresses->len;
}

static bool sets_may_meet(Origins *o, const Set *a, const Set *b, unsigned depth);

static bool meet_in_callers(Origins *o, const Origin *parameter, const Origin *other,
                            unsigned depth) {
    const IrFunction *function = parameter->var->function;
    const GArray *calls =
        depth < MAX_CALLER_DEPTH && o->steps_left ? callers_of(o, function) : NULL;
    if (!calls)
        return other->kind != FROM_VARIABLE || var_is_automatic(other->var) ||
               is_reachable(o, other);
    for (const Sighting *call = &g_array_index(calls, Sighting, 0);
         call < &g_array_index(calls, Sighting, calls->len); call++) {
        Set first = {.count = 0}, second = {.count = 0};
        o->site = call->node;
        follow_argument(o, call, parameter, &first);
        if (other->kind == FROM_PARAMETER && other->var->function == function)
            follow_argument(o, call, other, &second);
        else
            add_from_any_call(o, &(Set){{*other}, 1}, &second, depth);
        bool is_same_question = call->function == function && first.count == 1 &&
                                second.count == 1 && first.items[0].id == parameter->id &&
                                second.items[0].id == other->id;
        if (!is_same_question && sets_may_meet(o, &first, &second, depth + 1))
            return true;
    }
    return false;
}

static bool may_meet(Origins *o, Origin a, Origin b, unsigned depth) {
    if (a.member && b.member && a.member != b.member && a.owned == b.owned)
        return false;
    if (a.kind < b.kind)
        return may_meet(o, b, a, depth);
    if (a.kind == FROM_RESTRICT && (a.owned || b.owned))
        return true;
    if (a.kind == FROM_RESTRICT)
        return b.kind == FROM_RESTRICT ? a.id == b.id
                                       : b.kind == FROM_ANYWHERE && is_reachable(o, &a);
    if (a.kind == FROM_PARAMETER && b.kind == FROM_PARAMETER && a.id == b.id)
        return true;
    if (a.kind == FROM_PARAMETER && b.maker == a.var->function && !b.may_be_adopted)
        return false;
    /* Owned storage is in nothing else, unless it was handed to a smart pointer. */
    const Origin *less = a.owned < b.owned ? &a : &b, *more = a.owned < b.owned ? &b : &a;
    if (a.owned != b.owned && (less->kind == FROM_VARIABLE || less->kind == FROM_ALLOCATION))
        return more->may_be_adopted && less->kind == FROM_ALLOCATION;
    if (a.kind == FROM_PARAMETER)
        return meet_in_callers(o, &a, &b, depth);
    if (b.kind == FROM_ANYWHERE) {
        bool may_point_inside = a.owned > b.owned;
        a.owned = 0;
        return may_point_inside || is_reachable(o, &a);
    }
    return a.kind == b.kind && a.id == b.id;
}

static bool sets_may_meet(Origins *o, const Set *a, const Set *b, unsigned depth) {
    for (unsigned i = 0; i < a->count; i++)
        for (unsigned j = 0; j < b->count; j++)
            if (may_meet(o, a->items[i], b->items[j], depth))
                return true;
    return false;
}

bool origins_may_meet(Origins *o, const IrLoop *loop, const Path *a, const Path *b) {
    if (root_is_wild(a->root) || root_is_wild(b->root))
        return true;
    Set first = {.count = 0}, second = {.count = 0};
    o->loop = loop;
    o->site = loop->node;
    o->steps_left = STEP_BUDGET;
    follow_path(o, a, &first);
    follow_path(o, b, &second);
    return sets_may_meet(o, &first, &second, 0);
}

#include "candidate/legality/spaces.h"

#include "analysis/symexec/uses.h"
#include "candidate/legality/captures.h"
#include "candidate/legality/outlining.h"
#include "rewrite/declarator.h"

#include <string.h>

typedef struct {
    Legality *legality;
    Kernel *kernel;
    GHashTable *known; /* of Instance, by its function and its arguments' spaces */
    const Refusal *refusal;
} Inference;

/* One pass over an instance. Spaces are sets of bits here, which only grow. */
typedef struct {
    Inference *all;
    Instance *instance;
    bool has_changed;
} Pass;

static unsigned bits_of(const Instance *instance, const void *pointer) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(instance->spaces, pointer));
}

Space instance_space(const Instance *instance, const void *pointer) {
    return bits_of(instance, pointer) ? bits_of(instance, pointer) : SPACE_GLOBAL;
}

static void join(Pass *pass, const void *pointer, unsigned bits) {
    const unsigned old = bits_of(pass->instance, pointer);
    pass->has_changed |= (old | bits) != old;
    g_hash_table_insert(pass->instance->spaces, (gpointer)pointer, GUINT_TO_POINTER(old | bits));
}

static bool is_own(const Pass *pass, const IrVar *var) {
    const Kernel *kernel = pass->all->kernel;
    if (pass->instance->function)
        return var->storage != IR_GLOBAL;
    return !kernel_expansion(kernel, var) &&
           (kernel_privatises(kernel, var) || g_ptr_array_find(kernel->locals, var, NULL) ||
            span_contains(&kernel->range.first->span, &var->span));
}

static unsigned variable_space(const Pass *pass, const IrVar *var) {
    const Kernel *kernel = pass->all->kernel;
    const DeviceGlobal *global = kernel_global(kernel, var);
    const Capture *capture = pass->instance->function ? NULL : kernel_capture(kernel, var);
    if (is_own(pass, var))
        return SPACE_PRIVATE;
    if (global && global->kind == GLOBAL_CONSTANT && !capture)
        return SPACE_CONSTANT;
    if (pass->instance->function)
        return var->type->kind == IR_TYPE_ARRAY ? SPACE_GLOBAL : SPACE_PRIVATE;
    return !capture || capture->kind == CAPTURE_OBJECT || var->type->kind == IR_TYPE_ARRAY
               ? SPACE_GLOBAL
               : SPACE_PRIVATE;
}

static unsigned value_space(Pass *pass, const IrNode *value);
static Instance *instance_for(Pass *pass, const IrNode *call);

static unsigned place_space(Pass *pass, const IrNode *place) {
    if (place->kind == IR_VAR)
        return variable_space(pass, place->var);
    if (place->kind == IR_DEREF)
        return value_space(pass, place->kids[0]);
    return place->kind == IR_FIELD ? place_space(pass, place->kids[0]) : SPACE_PRIVATE;
}

/* A pointer that is kept in memory always leads into the device's. */
static unsigned value_space(Pass *pass, const IrNode *value) {
    const IrNode *first = value->kid_count ? value->kids[0] : NULL;
    const Instance *callee = NULL;
    if (!first || value->type->kind != IR_TYPE_POINTER)
        return value->kind == IR_CALL && (callee = instance_for(pass, value)) ? callee->result : 0;
    switch (value->kind) {
    case IR_ADDRESS:
    case IR_DECAY:
        return place_space(pass, first);
    case IR_LOAD:
    case IR_ASSIGN:
        return first->kind == IR_VAR && is_own(pass, first->var)
                   ? bits_of(pass->instance, first->var)
                   : SPACE_GLOBAL;
    case IR_CHOICE:
        return value_space(pass, value->kids[1]) | value_space(pass, value->kids[2]);
    case IR_SEQUENCE:
        return value_space(pass, value->kids[value->kid_count - 1]);
    case IR_CALL:
        return (callee = instance_for(pass, value)) ? callee->result : value_space(pass, first);
    default:
        return value_space(pass, first);
    }
}

static void propagate(const IrNode *node, void *data) {
    Pass *pass = data;
    const IrNode *first = node->kid_count ? node->kids[0] : NULL;
    if (!first)
        return;
    if (node->kind == IR_DECLARE && node->var->type->kind == IR_TYPE_POINTER)
        join(pass, node->var, value_space(pass, first));
    else if (node->kind == IR_ASSIGN && !node->op && first->kind == IR_VAR &&
             first->type->kind == IR_TYPE_POINTER)
        join(pass, first->var, value_space(pass, node->kids[1]));
    else if (node->kind == IR_CAST && node->type->kind == IR_TYPE_POINTER)
        join(pass, node, value_space(pass, first));
    else if (node->kind == IR_RETURN)
        pass->instance->result |= value_space(pass, first);
}

static void each_node(Pass *pass, void (*act)(const IrNode *node, void *data)) {
    if (pass->instance->function)
        node_each(pass->instance->function->body, act, pass);
    else
        kernel_each(pass->all->kernel, act, pass);
}

static void solve(Inference *all, Instance *instance) {
    for (Pass pass = {all, instance, true}; pass.has_changed;) {
        pass.has_changed = false;
        each_node(&pass, propagate);
    }
}

static Instance *instance_new(const IrFunction *function) {
    return g_memdup2(&(Instance){function, g_hash_table_new(NULL, NULL), 0}, sizeof(Instance));
}

static Instance *instance_for(Pass *pass, const IrNode *call) {
    const IrFunction *callee =
        call->function ? program_definition(pass->all->legality->study->program, call->function)
                       : NULL;
    if (!callee || !g_ptr_array_find(pass->all->kernel->callees, callee, NULL))
        return NULL;
    g_autofree unsigned char *spaces = g_malloc0(callee->parameter_count + 1);
    for (unsigned p = 0; p < callee->parameter_count; p++) {
        const unsigned bits = p < call->kid_count ? value_space(pass, call->kids[p]) : 0;
        spaces[p] = (unsigned char)(bits ? bits : SPACE_GLOBAL);
    }
    g_autofree char *key = g_strdup_printf("%p %s", (const void *)callee, spaces);
    Instance *instance = g_hash_table_lookup(pass->all->known, key);
    if (instance)
        return instance;
    g_hash_table_insert(pass->all->known, g_steal_pointer(&key), instance = instance_new(callee));
    for (unsigned p = 0; p < callee->parameter_count; p++)
        g_hash_table_insert(instance->spaces, (gpointer)callee->parameters[p],
                            GUINT_TO_POINTER(spaces[p]));
    solve(pass->all, instance);
    return instance;
}

static void fail(const Pass *pass, const char *name, const char *why) {
    if (!pass->all->refusal)
        pass->all->refusal =
            refuse(pass->all->legality, "language",
                   "%s %s, and an OpenCL pointer must say which memory it leads into", name, why);
}

static bool is_mixed(unsigned bits) {
    return bits & (bits - 1);
}

static bool is_for_start(const IrNode *declaration) {
    const IrNode *list = declaration->parent;
    return list && list->kind == IR_BLOCK && list->parent && list->parent->kind == IR_LOOP &&
           list->parent->kids[IR_LOOP_INIT] == list;
}

/* A typedef of a pointer leads into the device's memory. */
static void check_variable(const Pass *pass, const IrVar *var, bool is_listed) {
    Declarator declarator;
    uint32_t specifiers_end = 0;
    if (type_of_elements(var->type)->kind != IR_TYPE_POINTER || !*var->name)
        return;
    if (is_mixed(bits_of(pass->instance, var)))
        fail(pass, var->name,
             "points both to a thread's own variables and to the program's arrays");
    else if (var->storage != IR_PARAMETER &&
             (is_listed || !declarator_of(var, &declarator, &specifiers_end) ||
              (!declarator.stars && instance_space(pass->instance, var) != SPACE_GLOBAL)))
        fail(pass, var->name, "is not declared plainly");
}

static void adopt(Inference *all, Instance *instance);

static void check_node(const IrNode *node, void *data) {
    Pass *pass = data;
    const IrNode *user = node->parent;
    const bool is_stored =
        user && (user->kind == IR_LIST || (user->kind == IR_ASSIGN && user->kids[1] == node &&
                                           user->kids[0]->kind != IR_VAR));
    if (node->kind == IR_DECLARE)
        check_variable(pass, node->var, is_for_start(node));
    if (node->kind == IR_CALL && instance_for(pass, node))
        adopt(pass->all, instance_for(pass, node));
    if (node->type->kind != IR_TYPE_POINTER || node->kind <= IR_TEMPORARY)
        return;
    const char *line = sources_printf(pass->all->legality->sources, "a pointer at %s",
                                      node_location(pass->all->legality, node));
    if (is_mixed(value_space(pass, node)))
        fail(pass, line, "is either to a thread's own variable or to an array");
    else if (node->kind == IR_CAST && node->span.begins_in_macro && user && user->kind != IR_CALL &&
             node->type->target->key !=
                 (node->kids[0]->type->target ? node->kids[0]->type->target->key : 0) &&
             value_space(pass, node) & ~(unsigned)SPACE_PRIVATE)
        fail(pass, line, "is cast by a macro");
    else if ((is_stored && value_space(pass, node) & ~(unsigned)SPACE_GLOBAL) ||
             (node->kind == IR_ADDRESS && node->kids[0]->kind == IR_VAR &&
              bits_of(pass->instance, node->kids[0]->var) & ~(unsigned)SPACE_GLOBAL &&
              node->kids[0]->type->kind == IR_TYPE_POINTER))
        fail(pass, line, "to a thread's own variable is kept in memory");
}

static void adopt(Inference *all, Instance *instance) {
    if (g_ptr_array_find(all->kernel->instances, instance, NULL))
        return;
    Pass pass = {all, instance, false};
    each_node(&pass, check_node);
    for (unsigned p = 0; instance->function && p < instance->function->parameter_count; p++)
        check_variable(&pass, instance->function->parameters[p], false);
    g_ptr_array_insert(all->kernel->instances, instance->function ? -1 : 0, instance);
}

static void drop_unused(G_GNUC_UNUSED gpointer key, gpointer instance, gpointer kernel) {
    if (!g_ptr_array_find(((const Kernel *)kernel)->instances, instance, NULL))
        instance_free(instance);
}

const Refusal *spaces_check(Legality *legality, Kernel *kernel) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Inference all = {legality, kernel, known, NULL};
    Instance *own = instance_new(NULL);
    for (guint i = 0; i < kernel->inductions->len; i++)
        g_hash_table_insert(own->spaces,
                            (gpointer)g_array_index(kernel->inductions, Induction, i).var,
                            GUINT_TO_POINTER(SPACE_GLOBAL));
    solve(&all, own);
    adopt(&all, own);
    g_hash_table_foreach(known, drop_unused, kernel);
    return all.refusal;
}

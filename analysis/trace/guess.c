/* The likely targets of calls through pointers and virtual methods. Only estimates may use them:
 * code that is out of sight may have others. */
#include "analysis/trace/walk.h"

#include <string.h>

static const IrNode *without_casts(const IrNode *node) {
    while (node->kind == IR_CAST || node->kind == IR_LOAD || node->kind == IR_DEREF ||
           node->kind == IR_ADDRESS)
        node = node->kids[0];
    return node;
}

/* Members go by name, since C programs cast between structures that begin alike. */
static const char *holder_name(const IrNode *place) {
    place = without_casts(place);
    return place->kind == IR_FIELD ? place->field->name
           : place->kind == IR_VAR ? place->var->name
                                   : NULL;
}

static void add_target(GHashTable *targets, const char *name, const IrFunction *function) {
    GPtrArray *list = g_hash_table_lookup(targets, name);
    if (!list)
        g_hash_table_insert(targets, (gpointer)name, list = g_ptr_array_new());
    if (!g_ptr_array_find(list, function, NULL))
        g_ptr_array_add(list, (gpointer)function);
}

static void note_stored(const Program *program, GHashTable *targets, const char *name,
                        const IrNode *value) {
    value = without_casts(value);
    if (value->kind == IR_CHOICE) {
        note_stored(program, targets, name, value->kids[1]);
        note_stored(program, targets, name, value->kids[2]);
    }
    const IrFunction *function =
        value->kind == IR_FUNCTION ? program_definition(program, value->function) : NULL;
    if (function && name)
        add_target(targets, name, function);
}

static void note_stores(const Program *program, GHashTable *targets, const IrNode *node) {
    if (node && node->kind == IR_ASSIGN)
        note_stored(program, targets, holder_name(node->kids[0]), node->kids[1]);
    if (node && node->kind == IR_DECLARE && node->kid_count && node->kids[0])
        note_stored(program, targets, node->var->name, node->kids[0]);
    for (unsigned i = 0; node && i < node->kid_count; i++)
        note_stores(program, targets, node->kids[i]);
}

/* The virtual methods with this name, and the functions that are stored under it. NULL for none. */
static const GPtrArray *targets_named(Tracer *tracer, const char *name) {
    if (g_once_init_enter(&tracer->first->targets)) {
        GHashTable *targets =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
        for (guint f = 0; f < tracer->program->functions->len; f++) {
            const IrFunction *function = tracer->program->functions->pdata[f];
            if (function->is_system || function->is_pattern)
                continue;
            if (function->is_virtual)
                add_target(targets, function->name, function);
            note_stores(tracer->program, targets, function->body);
        }
        g_once_init_leave(&tracer->first->targets, targets);
    }
    return name ? g_hash_table_lookup(tracer->first->targets, name) : NULL;
}

static const IrType *class_of(const IrFunction *method) {
    return method->parameters[0]->type->target;
}

static bool derives_from(const IrType *type, const IrType *base) {
    bool derives = type && type->key == base->key;
    for (unsigned i = 0; type && !derives && i < type->field_count; i++)
        derives = type->fields[i].is_base && derives_from(type->fields[i].type, base);
    return derives;
}

/* The class that an object was made as, or NULL. */
static const IrType *made_class(const Path *object) {
    while (object && object->field && object->field->is_base)
        object = object->parent;
    return object && (object->root->kind == ROOT_HEAP || object->root->kind == ROOT_VARIABLE)
               ? object->type
               : NULL;
}

static bool overrides(const IrFunction *method, const IrFunction *called) {
    return method->is_virtual && method->parameter_count == called->parameter_count &&
           g_strcmp0(strchr(method->signature, '('), strchr(called->signature, '(')) == 0 &&
           derives_from(class_of(method), class_of(called));
}

unsigned guess_callees(Tracer *tracer, const IrNode *call, const Path *object,
                       const IrFunction *callees[MAX_GUESSES]) {
    const IrFunction *called = call->function;
    const GPtrArray *named =
        targets_named(tracer, called ? called->name : holder_name(call->kids[0]));
    const IrType *made = called ? made_class(object) : NULL;
    unsigned count = 0;
    for (guint i = 0; named && i < named->len; i++) {
        const IrFunction *target = named->pdata[i];
        if (called ? !overrides(target, called)
                   : target->is_method || target->parameter_count + 1 != call->kid_count)
            continue;
        if (made && derives_from(made, class_of(target)) &&
            (!count || derives_from(class_of(target), class_of(callees[0])))) {
            callees[0] = target;
            count = 1;
        } else if (!made && count++ < MAX_GUESSES) {
            callees[count - 1] = target;
        }
    }
    return count <= MAX_GUESSES ? count : 0;
}

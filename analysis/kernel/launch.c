/* Launches. A block's size is followed back only through variables that are set once. */
#include "analysis/kernel/launch.h"

static bool is_only_read(const IrNode *place) {
    while (place->parent->kind == IR_FIELD)
        place = place->parent;
    return place->parent->kind == IR_LOAD;
}

/* Counts the nodes that may set the variable, and keeps the last. */
static unsigned find_setters(const IrNode *node, const IrVar *var, const IrNode **setter) {
    unsigned count = 0;
    if (node->kind == IR_DECLARE && node->var == var && node->kids[0]) {
        *setter = node->kids[0];
        count++;
    } else if (node->kind == IR_VAR && node->var == var && !is_only_read(node)) {
        *setter = node->parent->kind == IR_ADDRESS ? node->parent->parent : NULL;
        count++;
    }
    for (unsigned i = 0; i < node->kid_count; i++)
        count += node->kids[i] ? find_setters(node->kids[i], var, setter) : 0;
    return count;
}

/* The constant or the constructor call that a value comes from, or NULL. */
static const IrNode *source_of(const IrNode *value) {
    enum { MOST_STEPS = 32 };
    for (unsigned steps = 0; value && steps < MOST_STEPS; steps++) {
        if (value->kind == IR_CAST || value->kind == IR_LOAD || value->kind == IR_TEMPORARY) {
            value = value->kids[0];
        } else if (value->kind == IR_VAR && value->var->storage == IR_LOCAL &&
                   value->var->function && !value->var->is_captured) {
            const IrVar *var = value->var;
            if (find_setters(var->function->body, var, &value) != 1)
                return NULL;
        } else {
            return value;
        }
    }
    return NULL;
}

static void read_block(Launch *launch, const IrNode *block) {
    const IrNode *made = source_of(block);
    if (!made || made->kind != IR_CALL || made->kid_count != 4 || !made->function ||
        g_strcmp0(made->function->name, "dim3") != 0)
        return;
    for (unsigned axis = 0; axis < 3; axis++) {
        const IrNode *size = source_of(made->kids[axis + 1]);
        launch->block_size[axis] = size && size->kind == IR_INT ? MAX(size->integer, 0) : 0;
    }
}

static void find_in(GHashTable *launches, const IrFunction *caller, const IrNode *node) {
    if (node->kind == IR_CALL && node->is_launch && node->function) {
        GArray *list = g_hash_table_lookup(launches, &node->function->key);
        if (!list) {
            list = g_array_new(FALSE, FALSE, sizeof(Launch));
            g_hash_table_insert(launches, (gpointer)&node->function->key, list);
        }
        const IrNode *block = node->kids[node->kid_count - 1];
        Launch launch = {
            caller, node->span, node->kids[node->kid_count - 2]->span, block->span, {0}};
        read_block(&launch, block);
        g_array_append_val(list, launch);
    }
    for (unsigned i = 0; i < node->kid_count; i++)
        if (node->kids[i])
            find_in(launches, caller, node->kids[i]);
}

GHashTable *launches_find(const Program *program) {
    GHashTable *launches =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < program->functions->len; i++) {
        const IrFunction *function = program->functions->pdata[i];
        if (function->unit->is_cuda && !function->is_system)
            find_in(launches, function, function->body);
    }
    return launches;
}

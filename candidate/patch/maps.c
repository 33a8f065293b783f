/* A kernel's maps: a section and a direction for each storage, or the reason that it has none. */
#include "analysis/trace/uses.h"
#include "candidate/patch/patcher.h"

#include <string.h>

static const char VOUCH[] =
    "Give its extent in a comment above the loop: `oss: assume extent(%s[0:LENGTH])`";

static const char TABLE[] = "%s is reached through a table of pointers, whose rows would each need "
                            "a map. Use one flat array";

static bool is_made(const Storage *storage, GHashTable *lifted) {
    for (guint a = 0; a < storage->accesses->len; a++)
        if (!g_hash_table_contains(lifted, storage->accesses->pdata[a]))
            return true;
    return false;
}

static Reason pointer_store_guard(Patcher *p, const Storage *storage) {
    for (guint a = 0; a < storage->accesses->len; a++) {
        const TraceAccess *access = storage->accesses->pdata[a];
        if (access->is_write &&
            type_has_pointers(access->path->type ? access->path->type : storage->type))
            return TEXT(p, "it stores pointers in %s, which would be the device's addresses",
                        storage_label(p, storage));
    }
    return NULL;
}

/* A pointer is attached if it is a member of one object, which is mapped too. */
static Reason holder_guard(Patcher *p, Kernel *kernel, const Storage *storage, GHashTable *bases) {
    const Path *holder = storage->holder, *object = holder;
    const char *label = storage_label(p, storage);
    if (!holder || g_hash_table_contains(bases, storage))
        return NULL;
    if (!holder->parent)
        return kernel_privatises(kernel, holder->root->var)
                   ? TEXT(p, "%s is both followed and changed", label)
                   : NULL;
    while (object->field)
        object = object->parent;
    if (object == holder || object->depth > 1 ||
        (object->index && (object->index->count || object->root->var)))
        return TEXT(p, TABLE, label);
    Map *map = site_map(&kernel->site, stretch_storage(kernel->site.stretch, object->root));
    if (!map || holder->field->is_reference || g_hash_table_contains(bases, map->storage) ||
        (map->section.length && strcmp(map->section.length, "1") != 0 && !map->section.has_tests))
        return TEXT(p, "%s is behind an object that cannot be mapped with it", label);
    if (map->section.length)
        map->section = (Section){
            .kind = SECTION_WITHIN, .lower = "0", .length = "1", .count = map->section.count};
    map->is_holder = true;
    return NULL;
}

static const void *names(const IrNode *node, void *var) {
    return node->kind == IR_VAR && node->var->key == ((const IrVar *)var)->key ? node : NULL;
}

static bool is_named_by_callee(const Kernel *kernel, const IrVar *var) {
    for (guint g = 0; g < kernel->globals->len; g++)
        if (((const IrVar *)kernel->globals->pdata[g])->key == var->key)
            return true;
    return false;
}

/* Scalars that are only read go by value, and constants that callees name are there already. */
static bool needs_map(const Patcher *p, const Kernel *kernel, const Storage *storage) {
    const IrVar *var = storage->root->root->var;
    if (!var || g_ptr_array_find(kernel->lastprivates, var, NULL))
        return true;
    if (kernel_privatises(kernel, var) || (var->is_const && is_named_by_callee(kernel, var)))
        return false;
    return storage->is_written || !type_is_scalar(var->type) ||
           g_hash_table_contains(p->linked, &var->key) || !kernel_find(kernel, names, (void *)var);
}

static bool is_read_as_size(const Storage *storage) {
    for (guint a = 0; a < storage->accesses->len; a++) {
        const TraceAccess *access = storage->accesses->pdata[a];
        if (!access->is_write && access->path->type && type_is_integer(access->path->type) &&
            !access->path->scope)
            return true;
    }
    return false;
}

static Reason map_guard(Patcher *p, Kernel *kernel, const Storage *storage, GHashTable *bases) {
    Stretch *stretch = kernel->site.stretch;
    const IrVar *var = storage->root->root->var;
    const char *label = storage_label(p, storage);
    if (storage->is_lost)
        return TEXT(p, "it is not known where %s points", label);
    Reason reason = holder_guard(p, kernel, storage, bases);
    if (reason || (reason = pointer_store_guard(p, storage)))
        return reason;
    if (!storage->name || storage->type->kind == IR_TYPE_VOID ||
        (storage->type->size_bytes <= 0 && storage->type->kind != IR_TYPE_ARRAY))
        return TEXT(p,
                    storage->name ? "the type of what %s points to is not known at the loop"
                                  : "%s cannot be named at the loop, so no map can reach it",
                    label);
    const bool is_linked = var && g_hash_table_contains(p->linked, &var->key);
    const Section section =
        is_linked ? section_whole(stretch, storage) : section_of(stretch, storage);
    if (!section.kind && storage->type->kind == IR_TYPE_POINTER)
        return TEXT(p, TABLE, label);
    if (!section.kind)
        return TEXT(
            p, "it is not known how much of %s the loop touches, nor how much is allocated. %s",
            label, TEXT(p, VOUCH, storage->name));
    if (storage->is_written && stretch_is_in_exchange(stretch))
        return TEXT(p,
                    "a nonblocking MPI call may be under way, and copying %s back could undo what "
                    "it receives",
                    label);
    Map *map = site_add(&kernel->site, storage, section);
    map->base =
        g_hash_table_contains(bases, storage) ? g_hash_table_lookup(bases, storage) : storage->name;
    map->goes_in = !section_is_filled(stretch, storage, &section);
    map->section.length = with_lifted_sizes(p, kernel, section.length);
    map->comes_out = storage->is_written;
    map->is_read_on_host = is_read_as_size(storage);
    return NULL;
}

Reason maps_guard(Patcher *p, Kernel *kernel) {
    const GPtrArray *storages = kernel->site.stretch->storages;
    g_autoptr(GHashTable) lifted = g_hash_table_new(NULL, NULL),
                          bases = g_hash_table_new(NULL, NULL);
    Reason reason = lift_guard(p, kernel, lifted, bases);
    for (guint s = 0; !reason && s < storages->len; s++)
        if (is_made(storages->pdata[s], lifted) && needs_map(p, kernel, storages->pdata[s]))
            reason = map_guard(p, kernel, storages->pdata[s], bases);
    return reason;
}

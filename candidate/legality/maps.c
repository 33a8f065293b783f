#include "candidate/legality/maps.h"

#include "analysis/symexec/uses.h"
#include "candidate/legality/lift.h"
#include "candidate/legality/listed.h"
#include "report/words.h"

#include <string.h>

static const Refusal *refuse_table(Legality *legality, const Storage *storage) {
    return refuse(legality, "pointer-table",
                  "%s is reached through a table of pointers, whose rows would each need a map. "
                  "Use one flat array",
                  root_label(legality, storage->root));
}

const Refusal *storage_check(Legality *legality, Stretch *stretch, const Storage *storage) {
    const Path *holder = storage->holder;
    const char *label = root_label(legality, storage->root);
    if (storage->is_lost)
        return refuse(legality, "pointer", "it is not known where %s points", label);
    if (!storage->name)
        return refuse(legality, "pointer", "%s cannot be named there, so no map can reach it",
                      label);
    if (storage->type->kind == IR_TYPE_VOID ||
        (storage->type->size_bytes <= 0 && storage->type->kind != IR_TYPE_ARRAY))
        return refuse(legality, "pointer", "the type of what %s points to is not known there",
                      label);
    if (holder && (holder->field ? holder->field->is_iterator
                                 : !holder->parent && holder->root->var->is_iterator))
        return refuse(legality, "pointer", "%s is an iterator, and a map needs a pointer", label);
    const char *test = storage_precondition(stretch, storage);
    if (!test || (*test && storage->is_object))
        return refuse(legality, "pointer",
                      "%s is used only on a condition, and the pointer that leads to it may not be "
                      "valid where a map would read it",
                      label);
    if (!type_is_mappable(storage->type) &&
        (!holder || storage->is_object || !legality->abilities->maps_bytes))
        return refuse(legality, "class",
                      "the class of %s has a static member, so gcc can map it only through a "
                      "pointer, and only in OpenMP",
                      label);
    return NULL;
}

bool section_is_allocation(const Section *section) {
    return section->kind == SECTION_WHOLE && (section->count || !section->length);
}

const Refusal *pointer_store_check(Legality *legality, const Storage *storage) {
    for (guint a = 0; a < storage->accesses->len; a++) {
        const TraceAccess *access = storage->accesses->pdata[a];
        if (access->is_write &&
            type_has_pointers(access->path->type ? access->path->type : storage->type))
            return refuse(legality, "pointer",
                          "it stores pointers in %s, which would be the device's addresses",
                          root_label(legality, storage->root));
    }
    return NULL;
}

static bool is_inherited(const Path *member) {
    return member->field && (member->field->is_base || is_inherited(member->parent));
}

/* A pointer that is not lifted is attached, if it is a member of one object that is mapped too. */
static const Refusal *holder_check(Legality *legality, Kernel *kernel, const Storage *storage) {
    const Path *holder = storage->holder, *object = holder;
    const char *label = root_label(legality, storage->root);
    if (!holder || lift_of_pointer(kernel, holder))
        return NULL;
    if (!holder->parent)
        return kernel_privatises(kernel, holder->root->var)
                   ? refuse(legality, "pointer", "%s is both followed and changed", label)
                   : NULL;
    while (object->field)
        object = object->parent;
    if (object == holder || object->depth > 1 ||
        (object->index && (object->index->count || object->root->var)))
        return refuse_table(legality, storage);
    Map *map = kernel_map(kernel, stretch_storage(kernel->stretch, object->root));
    Section *section = map ? &map->touched.section : NULL;
    if (!map || legality->abilities->outlines || holder->field->is_reference || map->lift ||
        map->kind == MAP_LIFTED ||
        (section->length && strcmp(section->length, "1") != 0 && !section->has_tests))
        return refuse(legality, "pointer", "%s is behind an object that cannot be mapped with it",
                      label);
    const char *test = storage_precondition(kernel->stretch, storage);
    if (!test || *test)
        return refuse(legality, "pointer",
                      "%s is behind a pointer that may be null where a map would follow it", label);
    if (map->is_bytes || (is_inherited(holder) && strcmp(map->storage->name, "this") == 0))
        return refuse(legality, "class",
                      "gcc cannot map %s, a member that is inherited or whose class has a static "
                      "one. Name it in the loop itself",
                      label);
    if (section->length)
        *section =
            (Section){.kind = SECTION_WITHIN, .lower = "0", .length = "1", .count = section->count};
    map->whole = map->touched;
    map->kind = MAP_HOLDER;
    /* gcc's run-time stops at a null pointer that is to be attached, even with no elements. */
    if (storage->name && !stretch_proves_valid(kernel->stretch, storage))
        kernel_add_condition(kernel, sources_printf(legality->sources, "%s != 0", storage->name));
    return NULL;
}

static bool is_linked(const Legality *legality, const Storage *storage) {
    const IrVar *var = storage->root->root->var;
    return var && g_hash_table_contains(legality->linked, &var->key);
}

/* Scalars that are only read go by value, and constants that callees name are there already. */
static bool needs_map(const Legality *legality, const Kernel *kernel, const Storage *storage) {
    const IrVar *var = storage->root->root->var;
    if (!var || g_ptr_array_find(kernel->lastprivates, var, NULL))
        return true;
    const DeviceGlobal *global = kernel_global(kernel, var);
    for (guint l = 0; l < kernel->lambdas->len; l++) {
        const IrNode *lambda = kernel->lambdas->pdata[l];
        if (lambda->var == var)
            return false;
    }
    if (kernel->lambdas->len && var_is_automatic(var) && type_is_scalar(var->type) &&
        !storage->is_written && (var->is_captured || !storage->name))
        return false;
    if (kernel_privatises(kernel, var) ||
        (global && var->is_const && global->kind != GLOBAL_PASSED))
        return false;
    return storage->is_written || !type_is_scalar(var->type) || is_linked(legality, storage) ||
           !(kernel_find(kernel, node_names, (void *)var) ||
             (global && global->kind == GLOBAL_PASSED));
}

/* Whether the kernel finds a storage by looking up its first element, which the section must then
 * hold. It does for one that is mapped as bytes, and gcc does for a member of `this` that is named
 * in the loop. */
static bool is_found_by_start(const Kernel *kernel, const Storage *storage) {
    const Storage *owner =
        storage->holder ? stretch_storage(kernel->stretch, storage->holder->root) : NULL;
    const bool is_own_member =
        owner && g_strcmp0(owner->name, "this") == 0 && !lift_of_pointer(kernel, storage->holder);
    for (guint a = 0; is_own_member && a < owner->accesses->len; a++) {
        const TraceAccess *access = owner->accesses->pdata[a];
        if (access->path == storage->holder && !access->at.call->site)
            return true;
    }
    return !type_is_mappable(storage->type);
}

static bool needs_clause(const Legality *legality, const Storage *storage) {
    const IrVar *var = storage->root->root->var;
    return !legality->study->device->is_unified || is_linked(legality, storage) ||
           (var && type_is_scalar(var->type));
}

bool map_is_in_clause(const Legality *legality, const Map *map) {
    return needs_clause(legality, map->storage);
}

Section map_section(const Legality *legality, const Kernel *kernel, const Storage *storage) {
    const Section section = is_linked(legality, storage) ? section_whole(kernel->stretch, storage)
                                                         : section_of(kernel->stretch, storage);
    return section.lower && strcmp(section.lower, "0") != 0 && !kernel->is_listed &&
                   is_found_by_start(kernel, storage)
               ? section_whole(kernel->stretch, storage)
               : section;
}

const Refusal *copy_back_check(Legality *legality, Stretch *stretch, const Storage *storage,
                               const Section *section) {
    const IrNode *writer = storage->is_written ? stretch_outside_writer(stretch, storage) : NULL;
    if (!storage->is_written || (!writer && !stretch_may_be_constant(stretch, storage)) ||
        (section->kind && section_is_overwritten(stretch, storage, section)))
        return NULL;
    const char *label = root_label(legality, storage->root);
    return writer ? refuse(legality, "copy-back",
                           "what %s (%s) began may write %s while the loop runs, and copying it "
                           "back could undo that",
                           writer->function->name, node_location(legality, writer), label)
                  : refuse(legality, "copy-back",
                           "a caller gives a constant as %s, which cannot be copied back", label);
}

void map_set_sections(Map *map, Stretch *stretch, Section touched) {
    const Storage *storage = map->storage;
    const Section whole = section_whole(stretch, storage);
    map->touched =
        (Copied){touched, !section_is_filled(stretch, storage, &touched), storage->is_written};
    map->whole =
        section_is_allocation(&whole) && !stretch_outside_writer(stretch, storage) &&
                !(storage->is_written && stretch_may_be_constant(stretch, storage))
            ? (Copied){whole, !section_is_filled(stretch, storage, &whole), storage->is_written}
            : map->touched;
}

/* A storage with no section is added to `unsized`, so that all are asked for at once. */
static const Refusal *map_check(Legality *legality, Kernel *kernel, const Storage *storage,
                                GPtrArray *unsized) {
    Stretch *stretch = kernel->stretch;
    const Refusal *refusal = NULL;
    if (storage->is_lost)
        return storage_check(legality, stretch, storage);
    if ((refusal = holder_check(legality, kernel, storage)) ||
        (refusal = pointer_store_check(legality, storage)) ||
        (refusal = storage_check(legality, stretch, storage)))
        return refusal;
    const Section section = map_section(legality, kernel, storage);
    if (!section.kind && storage->type->kind == IR_TYPE_POINTER)
        return refuse_table(legality, storage);
    if (!section.kind) {
        g_ptr_array_add(unsized, (gpointer)storage);
        return NULL;
    }
    Map *map = kernel_add_map(kernel, storage);
    map_set_sections(map, stretch, section);
    map->lift = lift_of_pointer(kernel, storage->holder);
    map->is_bytes = !type_is_mappable(storage->type);
    map->kind =
        storage->is_object && (type_is_scalar(storage->type) || type_has_pointers(storage->type))
            ? MAP_OBJECT
            : MAP_ARRAY;
    return copy_back_check(legality, stretch, storage, &section);
}

/* What is left of an object whose members are lifted: a map for each array among them, and an
 * entry for the object itself, which run-time tests may still be about. */
static void add_lifted(Legality *legality, Kernel *kernel, const Storage *storage) {
    Stretch *stretch = kernel->stretch;
    bool has_values = false;
    for (guint l = 0; l < kernel->lifts->len; l++) {
        const Lift *lift = kernel->lifts->pdata[l];
        if (lift->kind < LIFT_VALUE || lift->place->root != storage->root->root)
            continue;
        has_values = true;
        if (lift->kind != LIFT_ARRAY)
            continue;
        Map *map = kernel_add_map(kernel, storage);
        const Section all = {
            SECTION_WITHIN, "0",
            sources_printf(legality->sources, "sizeof %s / sizeof *%s", lift->value, lift->value),
            poly_int(stretch->trace->symbols, lift->place->type->length), false};
        map->kind = MAP_OBJECT;
        map->type = lift->type;
        map->lift = lift;
        map->whole = map->touched = (Copied){all, true, lift->is_written};
    }
    if (!has_values)
        return;
    Map *map = kernel_add_map(kernel, storage);
    const char *test = storage_precondition(stretch, storage);
    map->kind = MAP_LIFTED;
    if (storage->name && test && !*test)
        map->whole = map->touched =
            (Copied){section_of(stretch, storage), true, storage->is_written};
}

static bool is_all_lifted(const Storage *storage, GHashTable *lifted) {
    for (guint a = 0; a < storage->accesses->len; a++)
        if (!g_hash_table_contains(lifted, storage->accesses->pdata[a]))
            return false;
    return true;
}

static const Refusal *refuse_unsized(Legality *legality, const GPtrArray *unsized) {
    g_autoptr(GString) labels = g_string_new(NULL), extents = g_string_new(NULL);
    for (guint s = 0; s < unsized->len; s++) {
        const Storage *storage = unsized->pdata[s];
        words_list_item(labels, root_label(legality, storage->root), s, unsized->len);
        if (storage->table)
            return refuse(legality, "pointer-table",
                          "the rows of %s are not all made by malloc or new, so their lengths are "
                          "not known. Allocate them so, or use one flat array",
                          root_label(legality, storage->table->root));
        g_string_append_printf(extents, "%s%s[0:LENGTH]", s ? ", " : "", storage->name);
    }
    return refuse(legality, "extent",
                  "it is not known how much of %s the loop touches, nor how much is allocated. Say "
                  "it in a comment above the loop: `oss: assume extent(%s)`",
                  labels->str, extents->str);
}

/* Adds the accesses that the host makes instead, and those that go to a pool of scratch. */
static void add_unmade(const Kernel *kernel, GHashTable *lifted) {
    const GArray *accesses = kernel->stretch->trace->accesses;
    for (guint a = 0; a < accesses->len; a++)
        if (kernel_leaves_out_event(kernel, &g_array_index(accesses, TraceAccess, a).at))
            g_hash_table_add(lifted, &g_array_index(accesses, TraceAccess, a));
    for (guint e = 0; e < kernel->expansions->len; e++) {
        const Expansion *expansion = &g_array_index(kernel->expansions, Expansion, e);
        const GPtrArray *own = expansion->storage->accesses;
        for (guint a = 0; !expansion->needs_first && !expansion->keeps_last && a < own->len; a++)
            g_hash_table_add(lifted, own->pdata[a]);
    }
}

/* With unified memory, sections are needed only to test assumptions. */
static bool is_mapless(const Legality *legality, const Kernel *kernel) {
    bool is_conditional = false;
    for (guint l = 0; l < kernel->loops->len; l++)
        is_conditional |= KERNEL_LOOP(kernel, l)->verdict->kind == VERDICT_CONDITIONAL;
    return legality->study->device->is_unified && !is_conditional;
}

const Refusal *maps_check(Legality *legality, Kernel *kernel) {
    const GPtrArray *storages = kernel->stretch->storages;
    g_autoptr(GHashTable) lifted = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) unsized = g_ptr_array_new();
    add_unmade(kernel, lifted);
    const bool is_bare = is_mapless(legality, kernel);
    const Refusal *refusal = is_bare && KERNEL_LOOP(kernel, 0)->loop->form != IR_RANGE_FOR
                                 ? NULL
                                 : lifts_check(legality, kernel, lifted);
    for (guint s = 0; !refusal && s < storages->len; s++) {
        const Storage *storage = storages->pdata[s];
        if (is_bare && !needs_clause(legality, storage))
            continue;
        if (is_all_lifted(storage, lifted))
            add_lifted(legality, kernel, storage);
        else if (needs_map(legality, kernel, storage))
            refusal = kernel->is_listed
                          ? listed_map_check(legality, kernel, storage, lifted, unsized)
                          : map_check(legality, kernel, storage, unsized);
    }
    return refusal || !unsized->len ? refusal : refuse_unsized(legality, unsized);
}

/* Sites and their maps, and what a copy costs. */
#include "candidate/patch/patcher.h"

#include <math.h>
#include <string.h>

static const double UNKNOWN_SIZE = 1000, UNKNOWN_COUNT = 1e6;

void site_init(MapSite *site, Stretch *stretch) {
    *site = (MapSite){stretch, g_ptr_array_new_with_free_func(g_free), g_string_new(NULL), NULL};
}

void site_clear(MapSite *site) {
    if (!site->stretch)
        return;
    stretch_free(site->stretch);
    g_ptr_array_unref(site->maps);
    g_string_free(site->preamble, TRUE);
    g_clear_pointer(&site->by_access, g_hash_table_unref);
}

Map *site_add(MapSite *site, const Storage *storage, Section section) {
    Map *map = g_new(Map, 1);
    *map = (Map){.storage = storage, .section = section, .base = storage->name};
    g_ptr_array_add(site->maps, map);
    return map;
}

Map *site_map(const MapSite *site, const Storage *storage) {
    for (guint m = 0; m < site->maps->len; m++)
        if (((Map *)site->maps->pdata[m])->storage == storage)
            return site->maps->pdata[m];
    return NULL;
}

/* One access of the source, by its node and the calls that lead to it from a frame. */
static GBytes *access_key(const TraceAccess *access, const TraceCall *frame) {
    GByteArray *key = g_byte_array_new();
    g_byte_array_append(key, (const guint8 *)&access->is_write, sizeof access->is_write);
    g_byte_array_append(key, (const guint8 *)&access->at.node, sizeof access->at.node);
    for (const TraceCall *call = access->at.call; call != frame && call->site; call = call->caller)
        g_byte_array_append(key, (const guint8 *)&call->site, sizeof call->site);
    return g_byte_array_free_to_bytes(key);
}

const GPtrArray *site_storages(MapSite *site, const TraceAccess *access, const TraceCall *frame) {
    const GPtrArray *storages = site->stretch->storages;
    const bool is_new = !site->by_access;
    if (is_new)
        site->by_access =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                  (GDestroyNotify)g_ptr_array_unref);
    for (guint s = 0; is_new && s < storages->len; s++) {
        const Storage *storage = storages->pdata[s];
        for (guint a = 0; a < storage->accesses->len; a++) {
            g_autoptr(GBytes) key = access_key(storage->accesses->pdata[a], NULL);
            if (!g_hash_table_contains(site->by_access, key))
                g_hash_table_insert(site->by_access, g_bytes_ref(key), g_ptr_array_new());
            GPtrArray *list = g_hash_table_lookup(site->by_access, key);
            if (!g_ptr_array_find(list, storage, NULL))
                g_ptr_array_add(list, (gpointer)storage);
        }
    }
    g_autoptr(GBytes) key = access_key(access, frame);
    return g_hash_table_lookup(site->by_access, key);
}

const char *site_alias(Patcher *p, MapSite *site, const Storage *storage) {
    const Path *holder = storage->holder;
    const char *name = name_new(p, site->stretch, path_bare_name(storage->root), "data");
    if (site->stretch->function->unit->is_cxx)
        g_string_append_printf(site->preamble, "auto *%s = %s;\n", name, storage->name);
    else if (storage->type->kind == IR_TYPE_FLOAT ||
             (storage->type->kind == IR_TYPE_INT && !strstr(storage->type->name, "enum")))
        g_string_append_printf(site->preamble, "%s%s *%s = %s;\n",
                               storage->is_written || storage->exchange ? "" : "const ",
                               holder->type->target->name, name, storage->name);
    else
        g_string_append_printf(site->preamble, "__typeof__(&*%s) %s = %s;\n", storage->name, name,
                               storage->name);
    return name;
}

/* Mapping through a member or a global may take the pointer itself to the device too. */
bool storage_needs_alias(const Storage *storage) {
    const Path *holder = storage->holder;
    return holder && !storage->is_object &&
           (holder->parent || holder->root->var->storage >= IR_STATIC_LOCAL);
}

const char *storage_label(Patcher *p, const Storage *storage) {
    g_autofree char *text = path_array_text(storage->root);
    return TEXT(p, "%s", text);
}

bool type_has_pointers(const IrType *type) {
    for (unsigned f = 0; f < type->field_count; f++)
        if (type_has_pointers(type->fields[f].type))
            return true;
    return type->kind == IR_TYPE_ARRAY ? type_has_pointers(type->target)
                                       : type->kind == IR_TYPE_POINTER || type->is_library;
}

static double size_of(const Atom *atom, void *sizes) {
    if (atom->kind != ATOM_LOAD)
        return atom->kind == ATOM_COUNTER ? UNKNOWN_SIZE / 2 : constant_value_of(atom);
    g_autofree char *name = path_array_text(atom->path);
    const double *size = g_hash_table_lookup(sizes, name);
    size = size ? size : g_hash_table_lookup(sizes, path_bare_name(atom->path));
    return size ? *size : UNKNOWN_SIZE;
}

double estimate_value(const Patcher *p, const Poly *number, double otherwise) {
    const double value = number ? poly_value(number, size_of, p->sizes) : NAN;
    return isfinite(value) ? fmax(value, 1) : otherwise;
}

double map_seconds(const Patcher *p, const Map *map) {
    const int64_t size = map->storage->type->size_bytes;
    const double bytes = estimate_value(p, map->section.count, UNKNOWN_COUNT) *
                         (size > 0 ? (double)size : 8 * UNKNOWN_SIZE);
    return model_transfer_seconds(p->study->device, bytes, 1);
}

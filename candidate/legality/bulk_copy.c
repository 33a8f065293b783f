#include "candidate/legality/bulk_copy.h"

#include "analysis/symexec/library.h"
#include "analysis/symexec/uses.h"
#include "candidate/legality/lift.h"
#include "candidate/legality/maps.h"
#include "candidate/legality/offload.h"
#include "candidate/legality/threads.h"

#include <string.h>

typedef enum { BULK_NONE, BULK_COPY, BULK_CLEAR, BULK_FILL, BULK_ASSIGN } BulkKind;

static BulkKind kind_of(Legality *legality, const IrNode *node) {
    const IrFunction *callee = node->kind == IR_CALL ? node->function : NULL;
    const Library *known = callee ? library_find(legality->study->program, callee) : NULL;
    if (known && known->kind >= LIBRARY_COPY && known->kind <= LIBRARY_FILL)
        return known->kind == LIBRARY_FILL ? BULK_CLEAR : BULK_COPY;
    if (callee && callee->is_system && g_str_has_prefix(callee->qualified, "std::") &&
        node->kid_count == 3 && word_in(callee->name, "copy copy_n fill fill_n"))
        return callee->name[0] == 'c' ? BULK_COPY : BULK_FILL;
    const IrNode *first = !callee && node->kid_count ? node->kids[0] : node;
    return first && first->kind == IR_CALL && first->function && first->kid_count == 2 &&
                   first->function->effect == IR_EFFECT_MUTATES && !first->is_transfer &&
                   (g_str_has_prefix(first->function->name, "the assignment") ||
                    strcmp(first->function->name, "operator=") == 0) &&
                   (node == first || node->kind == IR_SEQUENCE || node->kind == IR_BLOCK)
               ? BULK_ASSIGN
               : BULK_NONE;
}

static const void *is_users_call(const IrNode *node, G_GNUC_UNUSED void *unused) {
    return node->kind == IR_CALL && !(node->function && node->function->is_system) ? node : NULL;
}

/* A number or a local variable, whose text the loop can repeat. */
static const char *value_of(Legality *legality, const IrNode *call, BulkKind kind) {
    if (kind == BULK_CLEAR)
        return call->kids[1]->kind == IR_INT && call->kids[1]->integer == 0 ? "0" : NULL;
    const IrNode *value = call->kids[2];
    const char *text = sources_text(legality->sources, &value->span);
    const IrNode *named = value->kind == IR_ADDRESS ? value->kids[0] : value;
    const bool is_local =
        named->kind == IR_VAR && var_is_automatic(named->var) && type_is_scalar(named->var->type);
    return is_local || g_regex_match_simple("^-?[\\d.][\\w.+-]*$", text, G_REGEX_RAW, 0) ? text
                                                                                         : NULL;
}

static const Map *add_map(Legality *legality, Kernel *kernel, const Storage *storage,
                          BulkKind kind) {
    Stretch *stretch = kernel->stretch;
    if (storage_check(legality, stretch, storage) || type_has_pointers(storage->type) ||
        !type_is_mappable(storage->type) || stretch_outside_writer(stretch, storage) ||
        (storage->root->root->var &&
         g_hash_table_contains(legality->linked, &storage->root->root->var->key)))
        return NULL;
    const Section section = kind == BULK_ASSIGN ? section_whole(stretch, storage)
                                                : section_touched(stretch, storage, NULL);
    if (!section.length ||
        (kind != BULK_ASSIGN &&
         (section.kind != SECTION_EXACT ||
          (storage->is_written && !section_is_overwritten(stretch, storage, &section)))))
        return NULL;
    Map *map = kernel_add_map(kernel, storage);
    map_set_sections(map, stretch, section);
    map->touched.goes_in = !storage->is_written;
    map->whole = kind == BULK_ASSIGN ? map->touched : map->whole;
    if (storage->holder && storage->holder->parent)
        map->lift = lift_pointer(kernel, storage);
    return map;
}

/* Its arrays are those whose elements it sweeps. It may read anything else, to find them. */
static bool find_arrays(Legality *legality, Kernel *kernel, BulkKind kind) {
    const GPtrArray *storages = kernel->stretch->storages;
    for (guint s = 0; s < storages->len; s++) {
        const Storage *storage = storages->pdata[s];
        const bool is_owner =
            storage->is_object || (storage->type && type_has_pointers(storage->type));
        if (is_owner && storage->is_written && kind != BULK_ASSIGN)
            return false;
        if (is_owner)
            continue;
        const Map **side = storage->is_written ? &kernel->copy.to : &kernel->copy.from;
        if (*side || !(*side = add_map(legality, kernel, storage, kind)))
            return false;
    }
    return kernel->copy.to &&
           (kind == BULK_COPY || kind == BULK_ASSIGN) == (kernel->copy.from != NULL);
}

static bool has_equal_lengths(Kernel *kernel) {
    Symbols *symbols = kernel->stretch->trace->symbols;
    const Section *to = &kernel->copy.to->touched.section,
                  *from = &kernel->copy.from->touched.section;
    return strcmp(to->length, from->length) == 0 ||
           (to->count && from->count &&
            stretch_proves(kernel->stretch, poly_sub(symbols, to->count, from->count)) &&
            stretch_proves(kernel->stretch, poly_sub(symbols, from->count, to->count)));
}

/* An assignment of vectors is a plain copy only if it changes no size. */
static bool sides_match(Legality *legality, Kernel *kernel, BulkKind kind) {
    Map *to = (Map *)kernel->copy.to, *from = (Map *)kernel->copy.from;
    if (to->type->key != from->type->key)
        return false;
    if (stretch_may_overlap(kernel->stretch, to->storage, from->storage)) {
        g_array_append_vals(kernel->overlap_tests, &(OverlapTest){to, from, false, true}, 1);
        to->whole = to->touched;
        from->whole = from->touched;
    }
    if (has_equal_lengths(kernel))
        return true;
    kernel_add_condition(kernel,
                         sources_printf(legality->sources, "%s == %s", to->touched.section.length,
                                        from->touched.section.length));
    return kind == BULK_ASSIGN;
}

Kernel *bulk_copy_kernel(Legality *legality, const IrFunction *function, const IrNode *statement) {
    const StatementRange range = {function, statement, statement};
    const BulkKind kind = kind_of(legality, statement);
    if (!kind || !node_is_statement(statement) || statement->span.begins_in_macro ||
        !statement_is_placed(legality->sources, function, statement) ||
        !function_is_editable(legality, function) || function->pattern ||
        (function->unit->is_cxx && legality->abilities->has_spaces) ||
        directive_around(function, statement, OMP_ANY) || offload_check_place(legality, range) ||
        threads_check(legality, function))
        return NULL;
    for (unsigned k = 0; kind != BULK_ASSIGN && k < statement->kid_count; k++)
        if (node_find(statement->kids[k], is_users_call, NULL))
            return NULL;
    Kernel *kernel = kernel_new(NULL, range);
    kernel->stretch = stretch_new(legality->extents, function, statement, statement);
    if (kind == BULK_CLEAR || kind == BULK_FILL)
        kernel->copy.value = value_of(legality, statement, kind);
    if (!kernel->stretch->trace->effects->len && find_arrays(legality, kernel, kind) &&
        (kernel->copy.from ? sides_match(legality, kernel, kind)
                           : kernel->copy.value &&
                                 type_of_elements(kernel->copy.to->type)->kind != IR_TYPE_RECORD))
        return kernel;
    kernel_free(kernel);
    return NULL;
}

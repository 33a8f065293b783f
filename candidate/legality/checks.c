/* Two things are tested before a launch: a conditional loop's assumptions, and that the mapped
 * sections do not overlap, which no device's run-time allows. */
#include "candidate/legality/checks.h"

#include "analysis/dependence/vouch.h"

#include "candidate/legality/listed.h"

#include <string.h>

/* Pairs that may be one array are tested one by one, so with more than this none may. */
enum { MOST_PAIRS_TESTED_ALONE = 6 };

static bool add_list_test(Kernel *kernel, const Assumption *assumption) {
    const Path *element = assumption->room ? assumption->second : assumption->first;
    const char *most = assumption->room ? stretch_number(kernel->stretch, assumption->room) : NULL;
    const char *name = element->depth == 1 && element->index && (most || !assumption->room)
                           ? stretch_place(kernel->stretch, element->parent)
                           : NULL;
    for (guint m = 0; name && m < kernel->maps->len; m++) {
        Map *map = kernel->maps->pdata[m];
        if (map->kind != MAP_ARRAY || strcmp(map->storage->name, name) != 0 ||
            map->storage->is_written || !map->touched.section.count ||
            map->type->kind != IR_TYPE_INT || map->type->size_bytes > 8)
            continue;
        const ListTest test = {map, most, strcmp(assumption->kind, "ascending") == 0};
        g_array_append_val(kernel->list_tests, test);
        return true;
    }
    return false;
}

static bool is_scalar_variable(const Map *map) {
    return map->storage->root->root->var && type_is_scalar(map->storage->root->type);
}

/* Whether a test of sections can decide an assumption that two things do not overlap. */
static bool is_about_sections(const Kernel *kernel, const Assumption *assumption) {
    const Path *parties[] = {assumption->first, assumption->second};
    for (int side = 0; side < 2; side++) {
        const Path *path = parties[side];
        const IrVar *var = path->root->var;
        if ((var && (type_is_scalar(var->type) || kernel_privatises(kernel, var))) ||
            (!kernel->is_listed && ((path->field && path->parent->type->is_container) ||
                                    (path->type && path->type->kind == IR_TYPE_POINTER))))
            return false;
    }
    unsigned arrays = 0;
    for (guint m = 0; m < kernel->maps->len; m++) {
        const Map *map = kernel->maps->pdata[m];
        if (!map->touched.section.kind)
            return false;
        arrays += !is_scalar_variable(map);
    }
    return arrays > 1;
}

static bool is_one_row(const Storage *rows) {
    for (guint a = 0; a < rows->accesses->len; a++)
        if (((const TraceAccess *)rows->accesses->pdata[a])->path->root != rows->root->root)
            return false;
    return !rows->holder->scope;
}

/* Rows of one block cannot be told apart unless it is known how much of each is touched. */
static bool can_test_rows(const Kernel *kernel) {
    for (guint m = 0; m < kernel->maps->len; m++) {
        const Map *map = kernel->maps->pdata[m];
        if (map->storage->table && map->storage->is_written && !map->row.kind &&
            !map->is_scattered && !is_one_row(map->storage))
            return false;
    }
    return kernel->is_listed;
}

/* A pointer that leads to a scalar variable has just one element, and no noted allocation. */
static bool add_scalar_test(Legality *legality, Kernel *kernel, const Assumption *assumption) {
    const IrVar *first = assumption->first->root->var, *second = assumption->second->root->var;
    const bool is_first = first && type_is_scalar(first->type);
    const char *label =
        root_label(legality, path_prefix(is_first ? assumption->second : assumption->first, 0));
    for (guint s = 0; (is_first || (second && type_is_scalar(second->type))) &&
                      s < kernel->stretch->storages->len;
         s++) {
        const Storage *storage = kernel->stretch->storages->pdata[s];
        const Map *map = kernel_map(kernel, storage);
        if (!storage->holder || storage->is_object ||
            strcmp(root_label(legality, storage->root), label) != 0)
            continue;
        const Section section = section_of(kernel->stretch, storage);
        if (section.length &&
            !(section.count &&
              stretch_proves(kernel->stretch,
                             poly_plus(kernel->stretch->trace->symbols, section.count, -2))))
            kernel_add_condition(kernel,
                                 sources_printf(legality->sources, "%s != 1", section.length));
        return section.length || (map && map_is_loose(map));
    }
    return false;
}

/* Adds those about overlap to `apart`. */
static const Refusal *assumption_check(Legality *legality, Kernel *kernel,
                                       const Assumption *assumption, GPtrArray *apart) {
    const char *condition =
        assumption->at_least_zero ? stretch_test(kernel->stretch, assumption->at_least_zero) : NULL;
    if (condition)
        kernel_add_condition(kernel, condition);
    else if (strcmp(assumption->kind, "no-overlap") == 0 && is_about_sections(kernel, assumption))
        g_ptr_array_add(apart, (gpointer)assumption);
    else if (strcmp(assumption->kind, "no-overlap") == 0 &&
             add_scalar_test(legality, kernel, assumption))
        return NULL;
    else if (strcmp(assumption->kind, "distinct-rows") == 0 && can_test_rows(kernel))
        kernel->must_be_apart = true;
    else if (!(assumption->room || word_in(assumption->kind, "ascending no-repeats")) ||
             !add_list_test(kernel, assumption))
        return refuse(legality, "assumption",
                      "it is parallel only if %s, which cannot be checked at run time. If it is "
                      "so, say it in a comment above the loop: `oss: assume %s`",
                      assumption->text, assumption->kind);
    return NULL;
}

static bool have_same_section(const Map *a, const Map *b) {
    const Section *first = &a->touched.section, *second = &b->touched.section;
    return a->type->key == b->type->key && g_strcmp0(first->lower, second->lower) == 0 &&
           g_strcmp0(first->length, second->length) == 0;
}

/* Whether the verdict says of these two arrays, by their names, that they may be one. */
static bool may_coincide(Legality *legality, const GPtrArray *apart, const Map *a, const Map *b) {
    const char *names[] = {root_label(legality, a->storage->root),
                           root_label(legality, b->storage->root)};
    bool may = false;
    for (guint i = 0; i < apart->len && have_same_section(a, b); i++) {
        const Assumption *assumption = apart->pdata[i];
        const char *first = root_label(legality, assumption->first),
                   *second = root_label(legality, assumption->second);
        const bool is_swapped = strcmp(first, names[1]) == 0;
        if (strcmp(first, names[is_swapped]) != 0 || strcmp(second, names[!is_swapped]) != 0)
            continue;
        if (!assumption->may_coincide)
            return false;
        may = true;
    }
    return may;
}

/* Two maps of the very same section do no harm if they copy it in the same ways. */
static bool can_be_one(Kernel *kernel, const Map *a, const Map *b) {
    Stretch *stretch = kernel->stretch;
    const bool is_written = a->touched.comes_out || b->touched.comes_out;
    const Map *pair[] = {a, b};
    for (int side = 0; is_written && side < 2; side++)
        if (stretch_may_be_constant(stretch, pair[side]->storage) ||
            stretch_outside_writer(stretch, pair[side]->storage))
            return false;
    return a->kind == MAP_ARRAY && b->kind == MAP_ARRAY && have_same_section(a, b) &&
           stretch_is_same_or_apart(stretch, a->storage, b->storage);
}

/* The verdict may know an array by what its pointer was set from. So if it assumes any two to be
 * apart, all are compared, but for those that the function's callers keep apart. */
static const Refusal *add_overlap_tests(Legality *legality, Kernel *kernel,
                                        const GPtrArray *apart) {
    const GPtrArray *maps = kernel->maps;
    for (guint m = 0; m < maps->len; m++)
        for (guint o = 0; o < m; o++) {
            Map *a = maps->pdata[o], *b = maps->pdata[m];
            const bool is_assumed = apart->len && !is_scalar_variable(a) &&
                                    !is_scalar_variable(b) &&
                                    (a->storage->is_written || b->storage->is_written);
            if (a->storage == b->storage ||
                (!is_assumed && (a->kind == MAP_LIFTED || b->kind == MAP_LIFTED)) ||
                !stretch_may_overlap(kernel->stretch, a->storage, b->storage))
                continue;
            if (map_is_loose(a) || map_is_loose(b)) {
                kernel->must_be_apart |= is_assumed;
                if (is_assumed &&
                    stretch_is_seen_to_overlap(kernel->stretch, a->storage, b->storage))
                    return refuse(legality, "assumption",
                                  "%s and %s are parts of one allocation, and it is not known how "
                                  "much of each the loop touches. If they are apart, say it in a "
                                  "comment above the loop: `oss: assume no-overlap`",
                                  root_label(legality, a->storage->root),
                                  root_label(legality, b->storage->root));
                continue;
            }
            if ((kernel->is_listed || legality->study->device->is_unified) && !is_assumed)
                continue;
            const OverlapTest test = {a, b, is_assumed && may_coincide(legality, apart, a, b),
                                      is_assumed};
            if ((is_assumed && !test.may_coincide) || !can_be_one(kernel, a, b)) {
                g_array_append_val(kernel->overlap_tests, test);
            } else {
                a->touched.goes_in = b->touched.goes_in = true;
                a->touched.comes_out = b->touched.comes_out |= a->touched.comes_out;
            }
            a->whole = a->touched;
            b->whole = b->touched;
        }
    for (guint t = 0; t < kernel->overlap_tests->len; t++)
        g_array_index(kernel->overlap_tests, OverlapTest, t).may_coincide &=
            kernel->overlap_tests->len <= MOST_PAIRS_TESTED_ALONE;
    return NULL;
}

static const void *is_unique(const IrNode *node, G_GNUC_UNUSED void *unused) {
    return node->kind == IR_LABEL || node->kind == IR_STRING ||
                   (node->kind == IR_DECLARE && node->var->storage == IR_STATIC_LOCAL)
               ? node
               : NULL;
}

const Refusal *checks_add(Legality *legality, Kernel *kernel) {
    g_autoptr(GPtrArray) apart = g_ptr_array_new();
    for (guint l = 0; l < kernel->loops->len; l++) {
        const KernelLoop *part = KERNEL_LOOP(kernel, l);
        const GArray *assumptions = part->verdict->assumptions;
        for (guint a = 0; a < assumptions->len; a++) {
            const Assumption *assumption = &g_array_index(assumptions, Assumption, a);
            const Refusal *refusal = assumption_is_vouched(part->loop, assumption)
                                         ? NULL
                                         : assumption_check(legality, kernel, assumption, apart);
            if (refusal)
                return refusal;
        }
    }
    const Refusal *refusal = add_overlap_tests(legality, kernel, apart);
    if (refusal)
        return refusal;
    return kernel_is_versioned(kernel) && !legality->abilities->outlines &&
                   kernel_find(kernel, is_unique, NULL)
               ? refuse(legality, "assumption",
                        "its run-time check needs a second copy of the loop, and it has a label, a "
                        "string or a static variable")
               : NULL;
}

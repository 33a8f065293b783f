/* References: each access as an array and a byte address that is linear in the loop counters.
 *
 * The rows behind a table of pointers are one array, laid out far apart. A periodic or clamped
 * subscript is replaced by the plain one that it equals away from the edges. */
#include "analysis/count/survey.h"

#include <stdlib.h>

enum { ROW_SHIFT = 30, PLANE_SHIFT = 44, SMALL_MODULUS = 32, UNKNOWN_ROW_LENGTH = 4096 };

/* The place that holds the pointer to a root, or NULL. */
static const Path *holder_of(const Path *path) {
    const Root *root = path->root;
    return root->kind == ROOT_POINTEE && root->atom->kind == ATOM_LOAD ? root->atom->path : NULL;
}

/* With zero for every subscript that is not a constant. */
static const Path *first_row(Symbols *symbols, const Path *path) {
    if (path->step == STEP_ROOT) {
        const Path *holder = holder_of(path), *first = holder ? first_row(symbols, holder) : NULL;
        return first == holder ? path : path_pointee(symbols, atom_load(symbols, first, 0, NULL));
    }
    const Path *parent = first_row(symbols, path->parent);
    if (path->step == STEP_INDEX && !poly_is_int(path->index, NULL))
        return path_index(symbols, parent, path->type, poly_int(symbols, 0), path->length, false);
    if (parent == path->parent)
        return path;
    if (path->step == STEP_INDEX)
        return path_index(symbols, parent, path->type, path->index, path->length, false);
    return path->field ? path_field(symbols, parent, path->field)
                       : path_anywhere(symbols, parent, path->type);
}

/* Whether a pointer leads to an array, and not to one object. */
static bool is_indexed(Survey *survey, const Path *root) {
    GArray *accesses = survey->trace->accesses;
    for (guint i = 0; !survey->has_marked_roots && i < accesses->len; i++) {
        const Path *first = path_prefix(g_array_index(accesses, TraceAccess, i).path, 1);
        if (first->step == STEP_INDEX && first->index->count)
            *MEMO(survey, MEMO_INDEXED, first->parent, 0) = survey;
    }
    survey->has_marked_roots = true;
    return *MEMO(survey, MEMO_INDEXED, root, 0) || first_row(survey->symbols, root) != root;
}

/* The part of a path that names its array, or NULL. */
static const Path *array_prefix(Survey *survey, const Path *path) {
    const Path *array = NULL;
    if (path->root->kind == ROOT_CONSTANT || path->root->kind == ROOT_CHOICE)
        return NULL;
    while (path->step == STEP_ANYWHERE)
        path = path->parent;
    if (!path->type || path->type->kind == IR_TYPE_ARRAY)
        array = path;
    for (; path->parent; path = path->parent)
        if (path->step == STEP_INDEX &&
            (path->parent->type || path->index->count ||
             (path->type && path->type->kind == IR_TYPE_ARRAY) || is_indexed(survey, path->parent)))
            array = path->parent;
    return array;
}

const Path *survey_array_of(Survey *survey, const Path *path) {
    const Path *prefix = array_prefix(survey, path);
    return prefix ? first_row(survey->symbols, prefix) : NULL;
}

static const Poly *row_offset(Symbols *symbols, const Path *array) {
    const Poly *offset = poly_int(symbols, 0);
    int shift = ROW_SHIFT;
    for (const Path *holder = holder_of(array); holder; holder = holder_of(holder))
        for (const Path *step = holder; step->parent; step = step->parent)
            if (step->index && !poly_is_int(step->index, NULL)) {
                offset = poly_add(symbols, offset,
                                  poly_scale(symbols, step->index, INT64_C(1) << shift, 1));
                shift = PLANE_SHIFT;
            }
    return offset;
}

const Poly *path_stride(Symbols *symbols, const Path *step, const Path *leaf) {
    if (step->type->size_bytes > 0 || step == leaf)
        return poly_int(symbols, MAX(step->type->size_bytes, 1));
    const Path *inner = path_prefix(leaf, step->depth + 1);
    const Poly *length = inner->length ? inner->length : poly_int(symbols, UNKNOWN_ROW_LENGTH);
    return poly_mul(symbols, length, path_stride(symbols, inner, leaf));
}

const Poly *path_offset(Symbols *symbols, const Path *path, const Path *owner) {
    const Poly *offset = poly_int(symbols, 0);
    for (const Path *step = path; step != owner; step = step->parent)
        if (step->step == STEP_FIELD)
            offset = poly_plus(symbols, offset, MAX(step->field->offset_bytes, 0));
        else if (step->step == STEP_INDEX)
            offset = poly_add(symbols, offset,
                              poly_mul(symbols, step->index, path_stride(symbols, step, path)));
    return offset;
}

static const Poly *path_address(Survey *survey, const Path *path) {
    const Path *array = array_prefix(survey, path);
    return poly_add(survey->symbols, row_offset(survey->symbols, array),
                    path_offset(survey->symbols, path, array));
}

const Poly *array_allocated_bytes(Survey *survey, const Array *array) {
    const Path *path = array->path;
    if (path->type && path->type->size_bytes > 0)
        return poly_int(survey->symbols, path->type->size_bytes);
    const Poly *bytes = path->step == STEP_ROOT ? path->root->bytes : NULL;
    return bytes && !poly_depends_on_data(bytes) && !poly_is_lost(bytes) ? bytes : NULL;
}

static bool note_counter(const Atom *atom, void *bits) {
    if (atom->kind == ATOM_COUNTER && atom->scope->depth <= NEST_MAX_DEPTH)
        *(unsigned *)bits |= 1U << atom->scope->depth;
    return false;
}

typedef struct {
    Symbols *symbols;
    Reference *reference;
} Straightening;

/* What a periodic, clamped or divided subscript is close to, or NULL. */
static const Poly *nearby_subscript(Symbols *symbols, const Atom *atom) {
    int64_t constant = 0;
    bool is_constant = atom->right && poly_is_int(atom->right, &constant) && constant > 0;
    if (atom->kind == ATOM_MOD && is_constant && constant < SMALL_MODULUS)
        return poly_map(symbols, poly_atom(symbols, atom), first_iteration, symbols);
    if (atom->kind == ATOM_MOD && is_constant) {
        int64_t turns = (poly_constant_term(atom->left) + constant / 2) / constant;
        return poly_plus(symbols, atom->left, -turns * constant);
    }
    if (atom->kind == ATOM_MOD && atom->right && !atom->right->scope) {
        const Poly *turns = NULL, *rest = NULL;
        poly_divide(symbols, atom->left, atom->right, &turns, &rest);
        return rest;
    }
    if ((atom->kind == ATOM_FLOOR || atom->kind == ATOM_DIV) && is_constant)
        return poly_scale(symbols, atom->left, 1, constant);
    if (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX || atom->kind == ATOM_SELECT)
        return poly_has_counter(atom->left) || !poly_has_counter(atom->right) ? atom->left
                                                                              : atom->right;
    return NULL;
}

static bool is_computed(const Atom *atom, void *unused) {
    (void)unused;
    return atom->scope &&
           (atom->kind == ATOM_UNKNOWN ||
            (atom->kind == ATOM_LOAD && !atom->path->parent && atom->path->root->born));
}

static const Poly *straighten(const Atom *atom, void *data) {
    const Straightening *work = data;
    const Poly *itself = poly_atom(work->symbols, atom);
    if (!atom->scope || atom->kind == ATOM_COUNTER)
        return itself;
    if (atom->kind == ATOM_WRAP)
        return poly_map(work->symbols, atom->left, straighten, data);
    unsigned bits = 0;
    atom_any(atom, note_counter, &bits);
    bool is_data = poly_depends_on_data(itself);
    if (!bits && !is_data)
        return itself;
    const Poly *nearby = is_data ? NULL : nearby_subscript(work->symbols, atom);
    if (nearby) {
        work->reference->is_rough = true;
        return poly_map(work->symbols, nearby, straighten, data);
    }
    work->reference->is_random |= atom_any(atom, is_computed, NULL);
    work->reference->indirect |= bits ? bits : 1U << MIN(atom->scope->depth, NEST_MAX_DEPTH);
    return poly_int(work->symbols, 0);
}

/* What sets an indirect reference apart from others. Offsets of whole indirect steps do not:
 * `a[k[i] + 1]` reaches much the same elements as `a[k[i]]`, but `a[3 * k[i] + 1]` is apart from
 * `a[3 * k[i]]`. */
static const Poly *indirect_lane(Symbols *symbols, const Reference *reference) {
    const Poly *address = reference->address;
    int64_t step = poly_content(poly_sub(symbols, reference->exact_address, address));
    if (step == 0 || address->denominator != 1)
        return address;
    const Poly *offset = poly_map(symbols, address, first_iteration, symbols);
    return poly_plus(symbols, poly_sub(symbols, address, offset),
                     poly_constant_term(offset) % step);
}

static void place_reference(Survey *survey, Reference *reference) {
    const TraceAccess *access = reference->access;
    reference->address = reference->exact_address = path_address(survey, access->path);
    if (!poly_is_smooth(reference->address))
        reference->address = poly_map(survey->symbols, reference->address, straighten,
                                      &(Straightening){survey->symbols, reference});
    poly_any(reference->address, note_counter, &reference->moves);
    const IrType *type = access->path->type;
    reference->size_bytes = type && !access->is_partial ? MAX(type->size_bytes, 0) : 0;
    if (access->path->step == STEP_ANYWHERE && access->at.loop)
        reference->indirect |= 1U << MIN(access->at.loop->depth, NEST_MAX_DEPTH);
    reference->is_random &=
        !reference->array->path->root->born && array_allocated_bytes(survey, reference->array);
    if (reference->is_random) /* every loop further out gives it new places too */
        reference->indirect |= ((2U << g_bit_nth_msf(reference->indirect, -1)) - 1) & ~1U;
    if (reference->indirect) {
        void **slot = SYMBOLS_SLOT(survey->symbols, MEMO_TWIN, (uintptr_t)reference->array,
                                   (uintptr_t)indirect_lane(survey->symbols, reference),
                                   (uintptr_t)access->at.loop, access->is_write);
        reference->is_twin = *slot != NULL;
        *slot = reference;
    }
}

static Array *find_array(Survey *survey, const Path *path) {
    void **slot = MEMO(survey, MEMO_ARRAY, path, 0);
    if (!*slot) {
        Array *array = *slot = SURVEY_NEW(survey, Array);
        array->path = path;
        array->number = ++survey->array_count;
        array->references = survey_pointers(survey);
    }
    return *slot;
}

static void add_reference(Survey *survey, const TraceAccess *access) {
    const Path *path = access->path;
    if (path->step == STEP_ROOT && path->type && path->type->kind != IR_TYPE_ARRAY)
        return;
    void **slot =
        SYMBOLS_SLOT(survey->symbols, MEMO_REFERENCE, (uintptr_t)path, (uintptr_t)access->at.loop,
                     (uintptr_t)access->at.guard, access->is_write);
    if (*slot)
        return;
    *slot = survey;
    const Path *array = survey_array_of(survey, path);
    if (!array || (access->is_partial && !array->type && !is_indexed(survey, array)))
        return;
    Reference *reference = SURVEY_NEW(survey, Reference);
    *reference = (Reference){.access = access,
                             .array = find_array(survey, array),
                             .block = survey_block(survey, &access->at)};
    place_reference(survey, reference);
    g_ptr_array_add(reference->array->references, reference);
    for (Level *level = reference->block->level; level; level = level->parent) {
        if (level->end_reference == 0)
            level->first_reference = survey->references->len;
        level->end_reference = survey->references->len + 1;
    }
    g_ptr_array_add(survey->references, reference);
}

GPtrArray *survey_references(Survey *survey) {
    if (!survey->references) {
        survey->references = survey_pointers(survey);
        for (guint i = 0; i < survey->trace->accesses->len; i++)
            add_reference(survey, &g_array_index(survey->trace->accesses, TraceAccess, i));
    }
    return survey->references;
}

bool array_is_private(const Array *array, const Level *level) {
    const Root *root = array->path->root;
    return root->born && (!level->loop || scope_varies_in(root->born, level->loop));
}

/* The neighbours that a short inner loop gathers are mostly those of other outer iterations too,
 * so such a loop is taken to add nothing. */
Formula reference_spread(Survey *survey, const Reference *reference, const Level *top) {
    Formula bytes = {poly_int(survey->symbols, reference->size_bytes), ORIGIN_BOUND};
    unsigned inside = top->loop ? ~(level_bit(top) - 1) : ~0U;
    for (Level *level = reference->block->level; level->loop; level = level->parent) {
        unsigned bit = level_bit(level);
        int64_t trips = 0;
        bool is_short = loop_has_open_trips(level->loop) ||
                        (poly_is_int(level->loop->trips, &trips) && trips <= SMALL_MODULUS);
        bool is_shared =
            is_short && !reference->is_random && (reference->indirect & inside & (bit - 1));
        if ((reference->moves & bit) || ((reference->indirect & bit) && !is_shared))
            bytes = sum_over(survey, level, bytes);
        else if (poly_has_counter(bytes.poly))
            bytes = (Formula){level_ends(survey, level, bytes.poly)->high, ORIGIN_ASSUMED};
        if (!(reference->moves & bit) && (reference->indirect & bit) && is_shared)
            bytes.origin = ORIGIN_ASSUMED;
        if (level == top)
            break;
    }
    return bytes;
}

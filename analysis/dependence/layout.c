/* Strides that are variables of their own, as in a[k*plane + j*row + i].
 *
 * Nothing in the source relates such strides, and the solver could only list arbitrary ways to keep
 * iterations apart. The one that is meant is that a step of the loop clears all that the loops
 * inside it cover. */
#include "analysis/dependence/judge.h"

enum { MAX_STRIDES = 8 };

/* A subscript is stride * counter + something from `low` to `high`, if no sign is negative. */
typedef struct {
    const Poly *stride, *low, *high;
    const Poly *signs[MAX_STRIDES];
    unsigned sign_count;
} Slab;

/* Where the body runs at all, a trip count of max(0, n) is n. */
static const Poly *last_iteration(Case *c, const TraceLoop *loop) {
    if (!loop->trips || case_varies(c, loop->trips->scope))
        return NULL;
    const Atom *atom = poly_as_atom(loop->trips);
    bool is_clamped = atom && atom->kind == ATOM_MAX && !atom->left->count;
    return poly_plus(c->symbols, is_clamped ? atom->right : loop->trips, -1);
}

static const Poly *take_stride(Case *c, const Poly **index, const TraceLoop *loop) {
    Symbols *symbols = c->symbols;
    const Poly *stride = poly_coefficient(symbols, *index, loop->counter, 1);
    *index =
        poly_sub(symbols, *index, poly_mul(symbols, stride, poly_atom(symbols, loop->counter)));
    return case_varies(c, stride->scope) ? NULL : stride;
}

static bool is_multiple(Case *c, const Poly *a, const Poly *of) {
    const Poly *times = NULL, *rest = NULL;
    poly_divide(c->symbols, a, of, &times, &rest);
    return times->count;
}

static bool slab_of(Case *c, const Ref *ref, const Poly *index, Slab *slab) {
    Symbols *symbols = c->symbols;
    const Poly *zero = poly_int(symbols, 0);
    *slab = (Slab){take_stride(c, &index, c->focus), zero, zero, {NULL}, 0};
    if (!slab->stride || !slab->stride->weight || slab->stride->terms[0].coefficient < 0 ||
        ref->access->in_header)
        return false;
    for (const TraceLoop *loop = ref->access->at.loop; loop != c->focus; loop = loop->at.loop) {
        const Poly *stride = take_stride(c, &index, loop), *last = last_iteration(c, loop);
        if (stride == zero)
            continue;
        if (!stride || !last || is_multiple(c, stride, slab->stride) ||
            slab->sign_count == MAX_STRIDES)
            return false;
        bool falls = stride->terms[0].coefficient < 0;
        const Poly **end = falls ? &slab->low : &slab->high;
        *end = poly_add(symbols, *end, poly_mul(symbols, stride, last));
        if (stride->weight)
            slab->signs[slab->sign_count++] = poly_scale(symbols, stride, falls ? -1 : 1, 1);
    }
    slab->low = poly_add(symbols, slab->low, index);
    slab->high = poly_add(symbols, slab->high, index);
    return !case_varies(c, index->scope);
}

/* That a step from `ahead` lands beyond all of `behind`, or NULL if no stride is long enough. */
static const Poly *clearance(Case *c, const Slab *ahead, const Slab *behind) {
    const Poly *span = poly_sub(c->symbols, behind->high, ahead->low);
    if (is_multiple(c, span, ahead->stride) || !size_is_checkable(span) ||
        !size_is_checkable(ahead->stride))
        return NULL;
    return poly_plus(c->symbols, poly_sub(c->symbols, ahead->stride, span), -1);
}

bool pair_assume_layout(Case *c, const Pair *pair) {
    const Subscripts *s = &pair->subscripts;
    for (unsigned i = 0; s->is_exact && i < s->count; i++) {
        Slab slabs[2];
        if (!slab_of(c, pair->write, s->left[i], &slabs[0]) ||
            !slab_of(c, pair->other, s->right[i], &slabs[1]) ||
            slabs[0].stride != slabs[1].stride || !(slabs[0].sign_count + slabs[1].sign_count))
            continue;
        const Poly *ways[] = {clearance(c, &slabs[0], &slabs[1]),
                              clearance(c, &slabs[1], &slabs[0])};
        if (!ways[0] || !ways[1])
            continue;
        for (int side = 0; side < 2; side++) {
            size_assume(c, pair, ways[side]);
            for (unsigned k = 0; k < slabs[side].sign_count; k++)
                if (!poly_is_nonnegative(slabs[side].signs[k]))
                    size_assume(c, pair, slabs[side].signs[k]);
        }
        return true;
    }
    return false;
}

/* Sums over a loop's counter, in closed form.
 *
 * Powers of the counter are summed by Faulhaber's formulas. A minimum, maximum or guard that is
 * linear in the counter splits the range in two, so triangles, bands and tiles are exact. */
#include "analysis/count/survey.h"

enum { MAX_SPLITS = 8 };

typedef struct {
    Survey *survey;
    Level *level;
    const Atom *counter;
    Origin origin;
} Summing;

/* Whether a = slope * counter + rest, with the counter in neither. */
static bool split_linear(Symbols *symbols, const Poly *a, const Atom *counter, const Poly **slope,
                         const Poly **rest) {
    *slope = poly_coefficient(symbols, a, counter, 1);
    *rest = poly_sub(symbols, a, poly_mul(symbols, *slope, poly_atom(symbols, counter)));
    return !poly_mentions(*slope, counter) && !poly_mentions(*rest, counter);
}

/* Each counter is replaced by the end of its range that makes `a` least. */
bool is_nonnegative_in(Survey *survey, Level *level, const Poly *a) {
    Symbols *symbols = survey->symbols;
    for (; level->loop && !poly_is_nonnegative(a); level = level->parent) {
        const Poly *slope = NULL, *rest = NULL;
        int64_t step = 0;
        if (!split_linear(symbols, a, level->loop->counter, &slope, &rest) ||
            !poly_is_int(slope, &step))
            return false;
        const Poly *last = poly_plus(symbols, poly_unclamped(level_trips(survey, level).poly), -1);
        a = step < 0 ? poly_add(symbols, rest, poly_mul(symbols, slope, last)) : rest;
        if (poly_is_nonnegative(poly_sub(symbols, a, last)))
            return true;
    }
    return poly_is_nonnegative(a);
}

/* 0^power + 1^power + ... + (end - 1)^power. */
static const Poly *power_sum(Symbols *symbols, unsigned power, const Poly *end) {
    /* The denominator, then the factors of end^(power + 1) down to end^1. */
    static const int64_t rows[POLY_MAX_DEGREE][POLY_MAX_DEGREE + 1] = {
        {1, 1},
        {2, 1, -1},
        {6, 2, -3, 1},
        {4, 1, -2, 1, 0},
        {30, 6, -15, 10, 0, -1},
        {12, 2, -6, 5, 0, -1, 0},
        {42, 6, -21, 21, 0, -7, 0, 1},
        {24, 3, -12, 14, 0, -7, 0, 2, 0}};
    if (power >= POLY_MAX_DEGREE)
        return poly_unknown(symbols, NULL);
    const Poly *sum = poly_int(symbols, 0);
    for (unsigned i = 1; i <= power + 1; i++)
        sum = poly_mul(symbols, poly_plus(symbols, sum, rows[power][i]), end);
    return poly_scale(symbols, sum, 1, rows[power][0]);
}

static const Poly *sum_powers(Summing *summing, const Poly *weight, const Poly *begin,
                              const Poly *end) {
    Symbols *symbols = summing->survey->symbols;
    const Poly *sum = poly_int(symbols, 0);
    for (unsigned power = 0; weight->count && power <= weight->terms[0].degree; power++) {
        const Poly *factor = poly_coefficient(symbols, weight, summing->counter, power);
        if (factor->count == 0)
            continue;
        const Poly *powers =
            poly_sub(symbols, power_sum(symbols, power, end), power_sum(symbols, power, begin));
        sum = poly_add(symbols, sum, poly_mul(symbols, factor, powers));
    }
    return sum;
}

/* An atom that has the counter inside it, and no other such atom. */
static const Atom *find_obstacle(const Poly *a, const Atom *counter) {
    for (const Term *term = a->terms; a->scope && term < a->terms + a->count; term++)
        for (unsigned i = 0; i < term->degree; i++) {
            const Atom *atom = term->factors[i], *inner = NULL;
            if (atom == counter || !atom->scope || !atom_any(atom, atom_is, (void *)counter))
                continue;
            const Poly *parts[] = {atom->condition ? atom->condition->test : NULL, atom->left,
                                   atom->right};
            for (size_t part = 0; part < G_N_ELEMENTS(parts) && !inner; part++)
                inner = parts[part] ? find_obstacle(parts[part], counter) : NULL;
            return inner ? inner : atom;
        }
    return NULL;
}

/* The atom is sides[1] where the result is at least zero (or is zero, if it tests for that), and
 * sides[0] elsewhere. */
static const Poly *branch_test(Symbols *symbols, const Atom *atom, const Poly *sides[2]) {
    if (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX) {
        sides[atom->kind == ATOM_MAX] = atom->left;
        sides[atom->kind != ATOM_MAX] = atom->right;
        return poly_sub(symbols, atom->left, atom->right);
    }
    if (atom->kind != ATOM_SELECT)
        return NULL;
    sides[1] = poly_select(symbols, atom->condition->yes, atom->left, atom->right);
    sides[0] = poly_select(symbols, atom->condition->no, atom->left, atom->right);
    return atom->condition->test;
}

/* What stands in for an atom that cannot be summed exactly. */
static const Poly *approximate(Summing *summing, const Atom *atom, const Poly *begin,
                               const Poly *end) {
    Symbols *symbols = summing->survey->symbols;
    int64_t divisor = 0;
    if (atom->kind == ATOM_WRAP)
        return atom->left;
    if ((atom->kind == ATOM_FLOOR || atom->kind == ATOM_DIV) &&
        poly_is_int(atom->right, &divisor) && divisor > 0) {
        summing->origin = MAX(summing->origin, ORIGIN_BOUND);
        return poly_scale(symbols, atom->left, 1, divisor);
    }
    summing->origin = MAX(summing->origin, ORIGIN_ASSUMED);
    const Poly *middle =
        poly_apply(symbols, ATOM_FLOOR, poly_add(symbols, begin, end), poly_int(symbols, 2));
    return poly_substitute(symbols, poly_atom(symbols, atom), summing->counter, middle);
}

static const Poly *clamp(Summing *summing, const Poly *a, const Poly *low, const Poly *high) {
    Survey *survey = summing->survey;
    Level *outside = summing->level->parent;
    if (!is_nonnegative_in(survey, outside, poly_sub(survey->symbols, a, low)))
        a = poly_apply(survey->symbols, ATOM_MAX, low, a);
    if (!is_nonnegative_in(survey, outside, poly_sub(survey->symbols, high, a)))
        a = poly_apply(survey->symbols, ATOM_MIN, high, a);
    return a;
}

static const Poly *sum_range(Summing *summing, const Poly *weight, const Poly *begin,
                             const Poly *end, unsigned splits);

/* 1 where `a` is not negative, and 0 elsewhere. */
static const Poly *step_at_zero(Summing *summing, const Poly *a) {
    Survey *survey = summing->survey;
    bool is_sure = is_nonnegative_in(survey, summing->level->parent, a);
    return poly_indicator(survey->symbols,
                          is_sure ? COND_TRUE : cond_at_least_zero(survey->symbols, a));
}

/* The test of an atom, as step * counter + rest, and the weight on each side of it. */
typedef struct {
    int64_t step;
    const Poly *rest, *weights[2];
} Branch;

/* An equality holds in one iteration at most. */
static const Poly *sum_around_point(Summing *summing, Branch branch, const Poly *begin,
                                    const Poly *end, unsigned splits) {
    Symbols *symbols = summing->survey->symbols;
    const Poly *scaled = poly_scale(symbols, branch.rest, branch.step < 0 ? 1 : -1, 1);
    const Poly *point =
        poly_apply(symbols, ATOM_FLOOR, scaled, poly_int(symbols, ABS(branch.step)));
    const Poly *extra = poly_substitute(
        symbols, poly_sub(symbols, branch.weights[1], branch.weights[0]), summing->counter, point);
    const Poly *missed = poly_sub(symbols, scaled, poly_scale(symbols, point, ABS(branch.step), 1));
    extra = poly_mul(symbols, extra, poly_indicator(symbols, cond_is_zero(symbols, missed)));
    extra = poly_mul(symbols, extra, step_at_zero(summing, poly_sub(symbols, point, begin)));
    extra = poly_mul(symbols, extra,
                     step_at_zero(summing, poly_sub(symbols, poly_plus(symbols, end, -1), point)));
    return poly_add(symbols, extra, sum_range(summing, branch.weights[0], begin, end, splits));
}

static const Poly *sum_both_sides(Summing *summing, Branch branch, const Poly *begin,
                                  const Poly *end, unsigned splits) {
    Symbols *symbols = summing->survey->symbols;
    int64_t step = branch.step;
    /* The first iteration in which the test has changed. */
    const Poly *turn = step > 0 ? poly_sub(symbols, poly_int(symbols, step - 1), branch.rest)
                                : poly_plus(symbols, branch.rest, -step);
    turn = clamp(summing, poly_apply(symbols, ATOM_FLOOR, turn, poly_int(symbols, ABS(step))),
                 begin, end);
    const Poly *before = sum_range(summing, branch.weights[step < 0], begin, turn, splits);
    return poly_is_lost(before)
               ? before
               : poly_add(symbols, before,
                          sum_range(summing, branch.weights[step > 0], turn, end, splits));
}

/* What an atom is throughout the loop, if its test always goes the same way; otherwise NULL. */
static const Poly *settled_side(Summing *summing, const Poly *test, bool is_equality,
                                const Poly *sides[2]) {
    Survey *survey = summing->survey;
    Symbols *symbols = survey->symbols;
    if (is_nonnegative_in(survey, summing->level, poly_plus(symbols, test, -is_equality)))
        return sides[!is_equality];
    const Poly *opposite = poly_sub(symbols, poly_int(symbols, -1), test);
    if (is_nonnegative_in(survey, summing->level, opposite))
        return sides[0];
    if (poly_mentions(test, summing->counter))
        return NULL;
    const Poly *holds =
        poly_indicator(symbols, (is_equality ? cond_is_zero : cond_at_least_zero)(symbols, test));
    return poly_add(symbols, sides[0],
                    poly_mul(symbols, holds, poly_sub(symbols, sides[1], sides[0])));
}

static const Poly *sum_range(Summing *summing, const Poly *weight, const Poly *begin,
                             const Poly *end, unsigned splits) {
    Symbols *symbols = summing->survey->symbols;
    if (begin == end)
        return poly_int(symbols, 0);
    for (const Atom *atom;
         !poly_is_lost(weight) && (atom = find_obstacle(weight, summing->counter));) {
        const Poly *sides[2], *slope = NULL, *test = branch_test(symbols, atom, sides);
        bool is_equality = atom->condition && atom->condition->is_equality;
        Branch branch = {0};
        test = test ? poly_scale(symbols, test, test->denominator, 1) : NULL;
        const Poly *simpler = test ? settled_side(summing, test, is_equality, sides) : NULL;
        if (test && !simpler && splits < MAX_SPLITS &&
            split_linear(symbols, test, summing->counter, &slope, &branch.rest) &&
            poly_is_int(slope, &branch.step) && branch.step) {
            for (int side = 0; side < 2; side++)
                branch.weights[side] = poly_substitute(symbols, weight, atom, sides[side]);
            return (is_equality ? sum_around_point : sum_both_sides)(summing, branch, begin, end,
                                                                     splits + 1);
        }
        weight = poly_substitute(symbols, weight, atom,
                                 simpler ? simpler : approximate(summing, atom, begin, end));
        if (poly_mentions(weight, atom))
            return poly_unknown(symbols, NULL);
    }
    return poly_is_lost(weight) ? poly_unknown(symbols, NULL)
                                : sum_powers(summing, weight, begin, end);
}

/* The sum of max(0, min(size, extent - size * counter)): the length of a tile. NULL otherwise. */
static const Poly *sum_tiles(Summing *summing, const Poly *length, const Poly *trips) {
    Symbols *symbols = summing->survey->symbols;
    const Atom *edge = find_obstacle(length, summing->counter);
    if (!edge || edge->kind != ATOM_MIN ||
        poly_coefficient(symbols, length, edge, 1) != poly_int(symbols, 1))
        return NULL;
    const Poly *size = poly_substitute(symbols, length, edge, edge->left);
    const Poly *left = poly_substitute(symbols, length, edge, edge->right), *slope, *extent;
    if (poly_mentions(size, summing->counter)) {
        const Poly *other = size;
        size = left;
        left = other;
    }
    if (!split_linear(symbols, left, summing->counter, &slope, &extent) ||
        poly_add(symbols, slope, size)->count)
        return NULL;
    const Poly *zero = poly_int(symbols, 0);
    const Poly *padded = poly_plus(symbols, poly_add(symbols, extent, size), -1);
    AtomKind division = poly_is_int(size, NULL) ? ATOM_FLOOR : ATOM_DIV;
    if (trips != poly_apply(symbols, ATOM_MAX, zero, poly_apply(symbols, division, padded, size)))
        extent = poly_apply(symbols, ATOM_MIN, extent, poly_mul(symbols, size, trips));
    return poly_apply(symbols, ATOM_MAX, zero, extent);
}

/* Moves the terms of `weight` that are a multiple of a tile's length into their sum. */
static const Poly *take_tiles(Summing *summing, const Poly **weight, const Poly *trips) {
    Symbols *symbols = summing->survey->symbols;
    const Poly *sum = poly_int(symbols, 0), *whole = *weight;
    for (const Term *term = whole->terms; whole->scope && term < whole->terms + whole->count;
         term++)
        for (unsigned i = 0; i < term->degree; i++) {
            const Atom *atom = term->factors[i];
            if (!atom->scope || !atom->right)
                continue;
            const Poly *factor = poly_coefficient(symbols, *weight, atom, 1);
            const Poly *length = poly_atom(symbols, atom);
            const Poly *tiles = factor->count && !poly_mentions(factor, summing->counter)
                                    ? sum_tiles(summing, poly_unclamped(length), trips)
                                    : NULL;
            if (tiles && length != poly_unclamped(length)) {
                sum = poly_add(symbols, sum, poly_mul(symbols, factor, tiles));
                *weight = poly_sub(symbols, *weight, poly_mul(symbols, factor, length));
            }
        }
    return sum;
}

Formula sum_over(Survey *survey, Level *level, Formula weight) {
    if (!level->loop)
        return weight;
    Formula trips = level_trips(survey, level);
    Symbols *symbols = survey->symbols;
    if (!weight.poly->scope || !poly_mentions(weight.poly, level->loop->counter))
        return (Formula){poly_mul(symbols, weight.poly, trips.poly),
                         MAX(weight.origin, trips.origin)};
    void **slot = MEMO(survey, MEMO_SUM, level, weight.poly);
    if (!*slot) {
        Summing summing = {survey, level, level->loop->counter, trips.origin};
        const Poly *rest = weight.poly, *tiles = take_tiles(&summing, &rest, trips.poly);
        rest = sum_range(&summing, rest, poly_int(symbols, 0), trips.poly, 0);
        Formula *sum = *slot = SURVEY_NEW(survey, Formula);
        *sum = (Formula){poly_add(symbols, tiles, rest), summing.origin};
    }
    const Formula *sum = *slot;
    return (Formula){sum->poly, MAX(sum->origin, weight.origin)};
}

const Poly *telescoped_trips(Survey *survey, Level *level) {
    const TraceLoop *loop = level->loop, *parent = loop->at.loop;
    if (!loop->trips || loop->leaves_early || !parent || loop_has_open_trips(parent) ||
        parent->leaves_early || loop->at.guard != COND_TRUE)
        return NULL;
    Symbols *symbols = survey->symbols;
    const Poly *length = poly_unclamped(loop->trips);
    if (length->count != 2 || length->terms[1].degree != 1)
        return NULL;
    const Atom *first = length->terms[length->terms[0].coefficient > 0].factors[0];
    if (first->kind != ATOM_LOAD || first->version || first->written_in)
        return NULL;
    const Poly *begin = poly_atom(symbols, first);
    const Poly *next = poly_plus(symbols, poly_atom(symbols, parent->counter), 1);
    if (length != poly_sub(symbols, poly_substitute(symbols, begin, parent->counter, next), begin))
        return NULL;
    return poly_sub(symbols,
                    poly_substitute(symbols, begin, parent->counter, poly_unclamped(parent->trips)),
                    poly_substitute(symbols, begin, parent->counter, poly_int(symbols, 0)));
}

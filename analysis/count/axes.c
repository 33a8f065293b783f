/* Recovers the axes of an array from its byte addresses, so that `a[i * n + j]` and `a[i][j]` are
 * the same box. A stride becomes the pitch of an axis if, in every reference, what is left of the
 * address stays within it. */
#include "analysis/count/region.h"

#include <math.h>
#include <string.h>

enum { MAX_CANDIDATES = 12 };

Bound bound_of(Survey *survey, const Poly *poly) {
    return (Bound){poly, survey_number(survey, poly)};
}

const Ends *level_ends(Survey *survey, Level *level, const Poly *a) {
    void **slot = MEMO(survey, MEMO_ENDS, level, a);
    if (*slot)
        return *slot;
    Symbols *symbols = survey->symbols;
    const Atom *counter = level->loop->counter;
    Ends ends = {a, a, 0};
    if (a->scope && poly_mentions(a, counter)) {
        const Poly *last = poly_plus(symbols, poly_unclamped(level_trips(survey, level).poly), -1);
        ends.low = poly_substitute(symbols, a, counter, poly_int(symbols, 0));
        ends.high = poly_substitute(symbols, a, counter, last);
        const Poly *second = poly_substitute(symbols, a, counter, poly_int(symbols, 1));
        ends.step = survey_number(survey, poly_sub(symbols, second, ends.low));
        double rise = survey_number(survey, ends.high) - survey_number(survey, ends.low);
        /* At the means of outer counters a triangular loop may look empty, so a slope comes first.
         */
        if (ends.step < 0 || (ends.step == 0 && rise < 0))
            ends = (Ends){ends.high, ends.low, -ends.step};
    }
    *(Ends *)(*slot = SURVEY_NEW(survey, Ends)) = ends;
    return *slot;
}

/* Splits an address into whole pitches and the rest, which is inside one pitch on average. */
static const Poly *take_pitches(Survey *survey, const Poly **address, const Poly *pitch) {
    Symbols *symbols = survey->symbols;
    const Poly *whole = poly_int(symbols, 0), *rest = *address;
    int64_t bytes = 0;
    if (!poly_is_int(pitch, &bytes))
        poly_divide(symbols, *address, pitch, &whole, &rest);
    for (unsigned i = 0; bytes > 0 && i < rest->count && rest->terms[i].degree; i++) {
        Term part = rest->terms[i];
        int64_t unit = bytes * rest->denominator, half = (unit - 1) / 2;
        part.coefficient = (part.coefficient + (part.coefficient < 0 ? -half : half)) / unit;
        whole = poly_add(symbols, whole, poly_term(symbols, &part));
    }
    rest = poly_sub(symbols, *address, poly_mul(symbols, whole, pitch));
    double shift = floor(survey_number(survey, rest) / survey_number(survey, pitch));
    int64_t pitches = fabs(shift) < 0x1p40 ? (int64_t)shift : 0;
    *address = pitches ? poly_sub(symbols, rest, poly_scale(symbols, pitch, pitches, 1)) : rest;
    return poly_plus(symbols, whole, pitches);
}

/* How far apart the lowest and highest values are, over all the loops around a level. */
static double span_of(Survey *survey, Level *level, const Poly *a) {
    const Poly *low = a, *high = a;
    for (; level->loop && (low->scope || high->scope); level = level->parent) {
        low = level_ends(survey, level, low)->low;
        high = level_ends(survey, level, high)->high;
    }
    return survey_number(survey, high) - survey_number(survey, low);
}

static void add_candidate(Survey *survey, GArray *candidates, const Poly *stride) {
    Bound bound = bound_of(survey, stride);
    if (bound.value < 0)
        bound = (Bound){poly_scale(survey->symbols, stride, -1, 1), -bound.value};
    if (bound.value <= 1 || poly_has_counter(stride) || stride->denominator != 1)
        return;
    guint at = 0;
    while (at < candidates->len && g_array_index(candidates, Bound, at).value > bound.value)
        at++;
    if (candidates->len < MAX_CANDIDATES &&
        (at == candidates->len || g_array_index(candidates, Bound, at).value != bound.value))
        g_array_insert_val(candidates, at, bound);
}

static bool has_long_step(const TraceLoop *loop) {
    for (unsigned i = 0; i < loop->induction_count; i++) {
        int64_t step = 0;
        if (loop->inductions[i].controls &&
            !(poly_is_int(loop->inductions[i].step, &step) && ABS(step) == 1))
            return true;
    }
    return false;
}

static bool shapes_inner_loop(Survey *survey, const Level *level, Level *inner) {
    for (; inner != level; inner = inner->parent)
        if (poly_mentions(level_trips(survey, inner).poly, level->loop->counter))
            return true;
    return false;
}

/* Declared rows are the axes where there are any; otherwise the strides of the loops may be. */
static void add_candidates(Survey *survey, const Reference *reference, GArray *candidates) {
    const Path *path = reference->access->path;
    unsigned varying = 0;
    for (const Path *step = path; step->depth > reference->array->path->depth; step = step->parent)
        if (step->step == STEP_INDEX &&
            (step->index->count || step->parent->type || step == path)) {
            add_candidate(survey, candidates, path_stride(survey->symbols, step, path));
            varying++;
        }
    for (Level *level = reference->block->level; level->loop; level = level->parent) {
        bool shapes = shapes_inner_loop(survey, level, reference->block->level);
        if (shapes && has_long_step(level->loop)) /* from tile to tile */
            continue;
        reference->array->is_skewed |= shapes;
        if ((reference->moves & level_bit(level)) &&
            (varying < 2 || path->root != reference->array->path->root))
            add_candidate(
                survey, candidates,
                poly_coefficient(survey->symbols, reference->address, level->loop->counter, 1));
    }
}

/* The stride of a diagonal is the sum of two pitches, and is not one itself. */
static bool is_diagonal(GArray *candidates, guint at) {
    const Bound *strides = (Bound *)candidates->data;
    for (guint row = at + 1; row < candidates->len; row++)
        for (guint column = row + 1; column < candidates->len; column++)
            if (strides[row].value + strides[column].value == strides[at].value &&
                strides[row].value > 4 * strides[column].value)
                return true;
    return false;
}

static bool is_placed(const Reference *reference) {
    return !reference->indirect && reference->size_bytes;
}

/* Takes the pitch out of every address in `rests`, if all that remains fits inside it. */
static bool try_pitch(Survey *survey, const Array *array, const Poly **rests, Bound pitch) {
    guint count = array->references->len;
    g_autofree const Poly **after = g_memdup2(rests, count * sizeof *rests);
    for (guint i = 0; i < count; i++) {
        const Reference *reference = array->references->pdata[i];
        if (!is_placed(reference))
            continue;
        take_pitches(survey, &after[i], pitch.poly);
        double span = span_of(survey, reference->block->level, after[i]);
        if (span + (double)reference->size_bytes > pitch.value)
            return false;
    }
    memcpy(rests, after, count * sizeof *rests);
    return true;
}

static void find_axes(Survey *survey, Array *array) {
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Bound));
    g_autofree const Poly **rests = g_new(const Poly *, array->references->len);
    for (guint i = 0; i < array->references->len; i++) {
        const Reference *reference = array->references->pdata[i];
        rests[i] = reference->address;
        if (is_placed(reference))
            add_candidates(survey, reference, candidates);
    }
    for (guint i = 0; i < candidates->len && array->pitch_count < MAX_AXES - 1; i++) {
        Bound pitch = g_array_index(candidates, Bound, i);
        if (!is_diagonal(candidates, i) && try_pitch(survey, array, rests, pitch))
            array->pitches[array->pitch_count++] = pitch.poly;
    }
    array->is_skewed &= array->pitch_count >= 2;
    array->has_axes = true;
}

unsigned array_side_count(const Array *array) {
    return 1 + array->pitch_count + array->is_skewed;
}

Region region_of(Survey *survey, const Reference *reference) {
    Array *array = reference->array;
    if (!array->has_axes)
        find_axes(survey, array);
    const TraceAccess *access = reference->access;
    Region region = {.array = array,
                     .address = reference->address,
                     .guard = access->at.guard,
                     .time = access->at.time,
                     .done_time = access->at.time,
                     .is_write = access->is_write,
                     .has_gaps = reference->is_rough,
                     .origin = reference->is_rough ? ORIGIN_ASSUMED : ORIGIN_EXACT};
    const Poly *rest = reference->address;
    unsigned last = array->pitch_count;
    for (unsigned axis = 1; axis <= last; axis++)
        region.low[axis] = region.high[axis] =
            bound_of(survey, take_pitches(survey, &rest, array->pitches[axis - 1]));
    region.low[0] = bound_of(survey, rest);
    region.high[0] = bound_of(survey, poly_plus(survey->symbols, rest, reference->size_bytes - 1));
    if (array->is_skewed)
        region.low[last + 1] = region.high[last + 1] = bound_of(
            survey, poly_sub(survey->symbols, region.low[last].poly, region.low[last - 1].poly));
    return region;
}

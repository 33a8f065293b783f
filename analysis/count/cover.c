/* The size of a union of regions. Each side in turn is cut at every bound on it, so that the same
 * regions cover the whole of each cell. */
#include "analysis/count/region.h"

#include <stdlib.h>

typedef struct {
    Survey *survey;
    const Array *array;
    Bound cell[MAX_AXES + 1][2]; /* on each side, where the cell begins and where the next does */
    bool is_order_open;          /* some element may be written before it is read, or after */
} Sweep;

static int compare_bounds(const void *a, const void *b) {
    double first = ((const Bound *)a)->value, second = ((const Bound *)b)->value;
    return (first > second) - (first < second);
}

static unsigned cell_kinds(Sweep *sweep, const Region *const *regions, unsigned count) {
    const Region *read = NULL;
    unsigned first_filled = G_MAXUINT, kinds = 1U << COVER_ALL;
    for (unsigned i = 0; i < count; i++) {
        const Region *region = regions[i];
        kinds |= region->is_write ? 1U << COVER_OUT : 0;
        if (!region->is_write && (!read || region->time < read->time))
            read = region;
        else if (region->is_write && !region->has_gaps)
            first_filled = MIN(first_filled, region->done_time);
    }
    if (!read || first_filled < read->time)
        return kinds;
    for (unsigned i = 0; i < count; i++)
        sweep->is_order_open |=
            regions[i]->is_write && regions[i]->time < read->done_time &&
            (regions[i]->address != read->address || regions[i]->time < read->time);
    return kinds | 1U << COVER_IN;
}

/* The points of the cell's rows and columns whose column minus row is within its skew: by
 * inclusion and exclusion of the triangles at its corners. */
static const Poly *band_points(const Sweep *sweep) {
    Symbols *symbols = sweep->survey->symbols;
    unsigned column_side = sweep->array->pitch_count;
    const Poly *sum = poly_int(symbols, 0);
    for (unsigned corner = 0; corner < 8; corner++) {
        Bound row = sweep->cell[column_side - 1][corner & 1];
        Bound column = sweep->cell[column_side][(corner >> 1) & 1];
        Bound skew = sweep->cell[column_side + 1][corner >> 2];
        if (skew.value + row.value - column.value <= 1)
            continue;
        const Poly *edge = poly_sub(symbols, poly_add(symbols, skew.poly, row.poly), column.poly);
        const Poly *twice = poly_mul(symbols, edge, poly_plus(symbols, edge, -1));
        sum = (__builtin_parity(corner) ? poly_sub : poly_add)(symbols, sum, twice);
    }
    return poly_scale(symbols, sum, 1, 2);
}

static bool band_is_empty(const Sweep *sweep) {
    const Bound *row = sweep->cell[sweep->array->pitch_count - 1];
    const Bound *column = sweep->cell[sweep->array->pitch_count];
    const Bound *skew = sweep->cell[sweep->array->pitch_count + 1];
    return column[1].value - 1 - row[0].value < skew[0].value ||
           column[0].value - (row[1].value - 1) >= skew[1].value;
}

/* The bounds of one side, in order and without repeats. Returns how many there are. */
static unsigned find_cuts(Symbols *symbols, const Region *const *regions, unsigned count,
                          unsigned side, Bound *cuts) {
    unsigned used = 0;
    for (unsigned i = 0; i < 2 * count; i++) {
        Bound cut = i % 2 ? regions[i / 2]->high[side] : regions[i / 2]->low[side];
        cut.value += i % 2;
        unsigned seen = 0;
        while (seen < used && cuts[seen].value != cut.value)
            seen++;
        if (seen == used)
            cuts[used++] = (Bound){i % 2 ? poly_plus(symbols, cut.poly, 1) : cut.poly, cut.value};
    }
    qsort(cuts, used, sizeof *cuts, compare_bounds);
    return used;
}

static void sweep_side(Sweep *sweep, const Region *const *regions, unsigned count, unsigned side,
                       const Poly *sizes[COVER_KINDS]) {
    Symbols *symbols = sweep->survey->symbols;
    const Array *array = sweep->array;
    if (side == array_side_count(array)) {
        unsigned kinds =
            array->is_skewed && band_is_empty(sweep) ? 0 : cell_kinds(sweep, regions, count);
        const Poly *points = array->is_skewed && kinds ? band_points(sweep) : poly_int(symbols, 1);
        for (unsigned kind = 0; kind < COVER_KINDS; kind++)
            sizes[kind] = (kinds >> kind) & 1 ? points : NULL;
        return;
    }
    Bound cuts[2 * MAX_COVERED];
    unsigned cut_count = find_cuts(symbols, regions, count, side, cuts);
    sizes[COVER_ALL] = sizes[COVER_IN] = sizes[COVER_OUT] = NULL;
    for (unsigned cut = 0; cut + 1 < cut_count; cut++) {
        const Region *inside[MAX_COVERED];
        unsigned inside_count = 0;
        for (unsigned i = 0; i < count; i++)
            if (regions[i]->low[side].value <= cuts[cut].value &&
                cuts[cut].value < regions[i]->high[side].value + 1)
                inside[inside_count++] = regions[i];
        if (inside_count == 0)
            continue;
        const Poly *inner[COVER_KINDS];
        sweep->cell[side][0] = cuts[cut];
        sweep->cell[side][1] = cuts[cut + 1];
        sweep_side(sweep, inside, inside_count, side + 1, inner);
        bool is_in_band = array->is_skewed && side + 1 >= array->pitch_count;
        const Poly *length =
            is_in_band ? NULL : poly_sub(symbols, cuts[cut + 1].poly, cuts[cut].poly);
        for (unsigned kind = 0; kind < COVER_KINDS; kind++) {
            const Poly *part =
                inner[kind] && length ? poly_mul(symbols, inner[kind], length) : inner[kind];
            if (part)
                sizes[kind] = sizes[kind] ? poly_add(symbols, sizes[kind], part) : part;
        }
    }
}

bool regions_cover(Survey *survey, const Region *regions, unsigned count,
                   const Poly *bytes[COVER_KINDS]) {
    const Region *all[MAX_COVERED];
    for (unsigned i = 0; i < count; i++)
        all[i] = &regions[i];
    bytes[COVER_ALL] = bytes[COVER_IN] = bytes[COVER_OUT] = NULL;
    Sweep sweep = {.survey = survey, .array = count ? regions->array : NULL};
    if (count)
        sweep_side(&sweep, all, count, 0, bytes);
    for (unsigned kind = 0; kind < COVER_KINDS; kind++)
        bytes[kind] = bytes[kind] ? bytes[kind] : poly_int(survey->symbols, 0);
    return !sweep.is_order_open;
}

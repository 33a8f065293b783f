/* Regions: the part of an array that some accesses touch, as a box that may be cut diagonally.
 *
 * Each bound has a formula and that formula's value. Bounds are ordered by their values, so a
 * result's formula is the one that holds for sizes like the present ones. */
#ifndef OSS_ANALYSIS_COUNT_REGION_H
#define OSS_ANALYSIS_COUNT_REGION_H

#include "analysis/count/survey.h"

typedef struct {
    const Poly *poly;
    double value;
} Bound;

/* In a skewed array, the side after the last axis bounds its column minus its row. */
typedef struct {
    Array *array;
    Bound low[MAX_AXES + 1], high[MAX_AXES + 1]; /* both inclusive */
    const Poly *address;                         /* of its accesses, if they all have the same */
    const Cond *guard;
    unsigned time;      /* of its first access */
    unsigned done_time; /* by which all of it has been touched */
    bool is_write;
    bool has_gaps; /* some of it may be left untouched */
    Origin origin;
} Region;

/* axes.c */

/* The sides of the array's regions. Side 0 is the byte in an element; the others run from the
 * slowest axis to the fastest. */
unsigned array_side_count(const Array *array);

/* What one access touches. */
Region region_of(Survey *survey, const Reference *reference);
Bound bound_of(Survey *survey, const Poly *poly);

/* cover.c */

typedef enum { COVER_ALL, COVER_IN, COVER_OUT, COVER_KINDS } CoverKind;

enum { MAX_COVERED = 40 };

/* The bytes in the union of up to MAX_COVERED regions of one array: all, those read before they are
 * written, and those written. Returns whether those that are read first surely are. */
bool regions_cover(Survey *survey, const Region *regions, unsigned count,
                   const Poly *bytes[COVER_KINDS]);

#endif

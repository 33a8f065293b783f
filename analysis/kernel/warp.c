/* Works out the 32 addresses that a warp asks for, and so how well they coalesce. Numbers are used
 * instead of strides so that two-dimensional blocks, divisions and remainders need no cases. */
#include "analysis/kernel/warp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WARP = 32, SECTOR_BYTES = 32, USUAL_BLOCK = 256, USUAL_SIZE = 1024 };

IndexKind warp_index_of(const Atom *atom, unsigned *axis) {
    static const char *const names[] = {"", "threadIdx", "blockIdx", "blockDim", "gridDim"};
    const Path *path = atom->kind == ATOM_LOAD ? atom->path : NULL;
    if (!path || path->step != STEP_FIELD || path->root->kind != ROOT_VARIABLE ||
        !path->root->var->span.file->is_system)
        return INDEX_NONE;
    for (IndexKind kind = INDEX_THREAD; kind <= INDEX_GRID_SIZE; kind++) {
        if (strcmp(path->root->var->name, names[kind]) == 0) {
            *axis = (unsigned)CLAMP(path->field->name[0] - 'x', 0, 2);
            return kind;
        }
    }
    return INDEX_NONE;
}

typedef struct {
    const Counts *counts;
    int64_t block_size[3], thread[3];
    bool is_indirect;
} Lane;

static bool differs_in_warp(const Atom *atom, void *data) {
    const Lane *lane = data;
    unsigned axis = 0;
    int64_t before = 1;
    if (warp_index_of(atom, &axis) != INDEX_THREAD)
        return atom->kind == ATOM_UNKNOWN;
    for (unsigned i = 0; i < axis; i++)
        before *= lane->block_size[i];
    return before < WARP && lane->block_size[axis] > 1;
}

static bool is_gathered(const Atom *atom, void *lane) {
    unsigned axis = 0;
    return atom->kind == ATOM_LOAD && !warp_index_of(atom, &axis) &&
           (path_any(atom->path, differs_in_warp, lane) ||
            (atom->path->root->kind == ROOT_POINTEE &&
             atom_any(atom->path->root->atom, differs_in_warp, lane)));
}

/* The second block and the second iteration are used, since a factor of zero would hide a stride.
 */
static double value_in_lane(const Atom *atom, void *data) {
    Lane *lane = data;
    unsigned axis = 0;
    switch (warp_index_of(atom, &axis)) {
    case INDEX_THREAD:
        return (double)lane->thread[axis];
    case INDEX_BLOCK:
        return 1;
    case INDEX_BLOCK_SIZE:
        return (double)lane->block_size[axis];
    case INDEX_GRID_SIZE:
        return USUAL_SIZE;
    default:
        break;
    }
    if (atom->kind == ATOM_COUNTER)
        return 1;
    if (atom->kind == ATOM_UNKNOWN || is_gathered(atom, lane)) {
        lane->is_indirect |= atom_any(atom, is_gathered, lane);
        return NAN;
    }
    double value = count_value(lane->counts, poly_atom(lane->counts->trace->symbols, atom)).value;
    return value > 1 ? round(value) : USUAL_SIZE;
}

static double address_in_lane(const Path *path, Lane *lane) {
    switch (path->step) {
    case STEP_ROOT:
        return path->root->kind == ROOT_POINTEE ? 0 * value_in_lane(path->root->atom, lane) : 0;
    case STEP_FIELD:
        return address_in_lane(path->parent, lane) + (double)MAX(path->field->offset_bytes, 0);
    case STEP_INDEX:
        return address_in_lane(path->parent, lane) + poly_value(path->index, value_in_lane, lane) *
                                                         (path->type && path->type->size_bytes > 0
                                                              ? (double)path->type->size_bytes
                                                              : NAN);
    default:
        return NAN;
    }
}

static int compare_addresses(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The addresses are in order. Each run of neighbouring elements is taken to start a sector. */
static void judge(const double *addresses, double size, KernelAccess *access) {
    double useful = size, runs = 1, covered = addresses[0];
    access->sectors = 0;
    for (unsigned i = 0; i < WARP; i++) {
        double gap = i ? addresses[i] - addresses[i - 1] : 0;
        useful += fmin(gap, size);
        runs += gap > size;
        covered = fmax(covered, addresses[i]);
        double more = ceil(fmax(addresses[i] + size - covered, 0) / SECTOR_BYTES);
        access->sectors += more;
        covered += more * SECTOR_BYTES;
    }
    access->pattern = useful == size                               ? PATTERN_UNIFORM
                      : runs == 1 || useful / runs >= SECTOR_BYTES ? PATTERN_COALESCED
                                                                   : PATTERN_STRIDED;
}

void warp_classify(const Counts *counts, const int64_t block_size[3], const TraceAccess *traced,
                   KernelAccess *access) {
    Lane lane = {.counts = counts};
    for (unsigned axis = 0; axis < 3; axis++)
        lane.block_size[axis] = block_size[axis] ? block_size[axis] : axis ? 1 : USUAL_BLOCK;
    const int64_t *size = lane.block_size;
    double addresses[WARP], sum = 0;
    for (int64_t i = 0; i < WARP; i++) {
        lane.thread[0] = i % size[0];
        lane.thread[1] = i / size[0] % size[1];
        lane.thread[2] = i / size[0] / size[1] % size[2];
        sum += addresses[i] = address_in_lane(traced->path, &lane);
    }
    access->stride_bytes = access->sectors = NAN;
    if (isnan(sum) || traced->is_partial || !traced->path->type) {
        access->pattern = lane.is_indirect ? PATTERN_INDIRECT : PATTERN_UNKNOWN;
        return;
    }
    double stride = 0;
    for (unsigned i = 1; i < WARP && stride == 0; i++)
        stride = addresses[i] - addresses[0];
    qsort(addresses, WARP, sizeof *addresses, compare_addresses);
    judge(addresses, (double)traced->path->type->size_bytes, access);
    access->stride_bytes = access->pattern == PATTERN_UNIFORM ? NAN : stride;
}

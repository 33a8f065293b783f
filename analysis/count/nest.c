/* Turns levels, blocks and references into the plain numbers of nest.h. */
#include "analysis/count/survey.h"

#include <math.h>

/* The ratio of two counts over the whole trace, or `otherwise` if the trace never gets there. */
static double ratio(Survey *survey, Block *part, Block *whole, double otherwise) {
    double all = whole ? block_reached(survey, whole, survey->top).value : 1;
    return all > 0 ? block_reached(survey, part, survey->top).value / all : otherwise;
}

static Block *plain_block(Survey *survey, const Level *level) {
    return survey_block(survey, &(TraceEvent){.loop = level->loop, .guard = COND_TRUE});
}

static double mean_share(Survey *survey, Block *block) {
    const Poly *share = block_share(survey, block).poly;
    double plain = survey_number(survey, share);
    return poly_has_counter(share) ? ratio(survey, block, plain_block(survey, block->level), plain)
                                   : plain;
}

static NestAccess describe_access(Survey *survey, const Reference *reference) {
    Symbols *symbols = survey->symbols;
    const Root *root = reference->array->path->root;
    NestAccess access = {.access = reference->access,
                         .reference = reference,
                         .array = reference->array->path,
                         .share = mean_share(survey, reference->block),
                         .size_bytes = (double)reference->size_bytes,
                         .indirect = reference->indirect,
                         .is_twin = reference->is_twin,
                         .is_random = reference->is_random,
                         .is_rough = reference->is_rough,
                         .is_local = root->kind == ROOT_VARIABLE && root->born};
    const Poly *address = reference->address;
    for (const Term *term = address->terms; term < address->terms + address->count; term++) {
        double scale = (double)term->coefficient / (double)address->denominator;
        const Atom *counter = NULL;
        for (unsigned i = 0; i < term->degree; i++)
            if (term->factors[i]->kind == ATOM_COUNTER && !counter)
                counter = term->factors[i];
            else
                scale *= survey_number(survey, poly_atom(symbols, term->factors[i]));
        if (!counter)
            access.offset_bytes += scale;
        else if (counter->scope->depth <= NEST_MAX_DEPTH)
            access.strides[counter->scope->depth] += scale;
    }
    return access;
}

static NestLoop *describe_level(Survey *survey, Level *level) {
    if (level->nest)
        return level->nest;
    NestLoop *nest = level->nest = SURVEY_NEW(survey, NestLoop);
    nest->loop = level->loop;
    nest->depth = level->loop ? level->loop->depth : 0;
    nest->share = level->block ? mean_share(survey, level->block) : 1;
    nest->trips = survey_number(survey, level_trips(survey, level).poly);
    if (level->block && (poly_has_counter(level_trips(survey, level).poly) || survey->loop))
        nest->trips = ratio(survey, plain_block(survey, level), level->block, nest->trips);
    nest->accesses = survey_array(survey, sizeof(NestAccess));
    nest->inner = survey_pointers(survey);
    level_balance(survey, level);
    for (guint i = 0; i < level->blocks->len; i++) {
        Block *block = level->blocks->pdata[i];
        double share = block->is_lighter ? 0 : mean_share(survey, block);
        operations_add(&nest->operations, &block->operations, share);
        nest->has_branches |= block->guard->scope && block->guard->scope == level->loop;
    }
    for (unsigned i = level->first_reference; i < level->end_reference; i++) {
        const Reference *reference = survey->references->pdata[i];
        if (reference->block->level != level || !reference->size_bytes ||
            reference->block->is_lighter)
            continue;
        NestAccess access = describe_access(survey, reference);
        if (access.share > 0)
            g_array_append_val(nest->accesses, access);
    }
    for (guint i = 0; i < level->children->len; i++) {
        Level *child = level->children->pdata[i];
        NestLoop *inner = describe_level(survey, child);
        if (!child->block->is_lighter && inner->share > 0 && inner->trips > 0)
            g_ptr_array_add(nest->inner, inner);
    }
    return nest;
}

const NestLoop *nest_of(const Counts *counts) {
    survey_references(counts->survey);
    return describe_level(counts->survey, survey_level(counts->survey, counts->loop));
}

bool nest_is_repeated(const Counts *counts) {
    Survey *survey = counts->survey;
    if (!counts->loop || counts->loop->at.loop)
        return counts->loop != NULL;
    for (guint i = 0; survey_outer(survey) && i < survey->instances->len; i++)
        if (((Level *)survey->instances->pdata[i])->loop->at.loop)
            return true;
    return false;
}

typedef struct {
    Survey *survey;
    const double *iterations;
} Point;

static double value_at_point(const Atom *atom, void *data) {
    const Point *point = data;
    if (atom->kind == ATOM_COUNTER)
        return atom->scope->depth <= NEST_MAX_DEPTH ? point->iterations[atom->scope->depth] : 0;
    Survey *survey = point->survey;
    void **slot = MEMO(survey, MEMO_ROUNDED, atom, 0);
    if (!*slot) {
        const Poly *itself = poly_atom(survey->symbols, atom);
        const double value =
            poly_depends_on_data(itself) ? NAN : round(survey_number(survey, itself));
        *(double *)(*slot = SURVEY_NEW(survey, double)) = value;
    }
    return *(double *)*slot;
}

double nest_address(const Counts *counts, const NestAccess *access, const double *iterations) {
    const Reference *reference = access->reference;
    return poly_value(reference->exact_address, value_at_point,
                      &(Point){counts->survey, iterations});
}

double nest_trips(const Counts *counts, const NestLoop *loop, const double *iterations) {
    const Poly *trips = level_trips(counts->survey, survey_level(counts->survey, loop->loop)).poly;
    return poly_has_counter(trips)
               ? poly_value(trips, value_at_point, &(Point){counts->survey, iterations})
               : round(loop->trips);
}

double nest_spread_bytes(const Counts *counts, const NestAccess *access, const NestLoop *loop,
                         double scale) {
    Survey *survey = counts->survey;
    const Reference *reference = access->reference;
    const Poly *spread = reference_spread(survey, reference, survey_level(survey, loop->loop)).poly;
    const Poly *allocated = array_allocated_bytes(survey, reference->array);
    double bytes = poly_is_lost(spread) ? INFINITY : scale * survey_number(survey, spread);
    return allocated ? fmin(bytes, survey_number(survey, allocated)) : bytes;
}

/* Default values for symbols that nothing binds, chosen by the part that each plays in its nests.
 *
 * The aim is a problem of the size that people bring to a GPU: about 2^24 elements in an array,
 * however many dimensions it has, and no more than 2^36 iterations in a sweep. */
#include "analysis/count/survey.h"

#include <math.h>

enum { ELEMENTS_LOG2 = 24, ITERATIONS_LOG2 = 36, DEFAULT_REPEATS = 100, DEFAULT_SHORT_TRIPS = 16 };

typedef struct {
    unsigned data_degree, work_degree; /* the highest among the nests that it bounds */
    bool is_upper, is_lower, is_divisor, is_stride;
} Role;

static unsigned degree_of(const Poly *a) {
    unsigned highest = 0;
    for (const Term *term = a->terms; term < a->terms + a->count; term++) {
        unsigned degree = 0;
        for (unsigned i = 0; i < term->degree; i++) {
            const Atom *atom = term->factors[i];
            if (atom_is_symbol(atom) || !atom->left)
                degree++;
            else if (atom->kind == ATOM_MIN)
                degree += MIN(degree_of(atom->left), degree_of(atom->right));
            else
                degree += MAX(degree_of(atom->left), atom->right ? degree_of(atom->right) : 0);
        }
        highest = MAX(highest, degree);
    }
    return highest;
}

static bool divides_by(const Atom *atom, void *symbol) {
    return (atom->kind == ATOM_DIV || atom->kind == ATOM_MOD) && poly_mentions(atom->right, symbol);
}

/* Whether the symbol is an upper bound of the loop. */
static bool note_bound(Survey *survey, const TraceLoop *loop, const Atom *symbol, Role *role) {
    if (loop_has_open_trips(loop) || !poly_mentions(loop->trips, symbol))
        return false;
    int64_t sign = 0;
    poly_is_int(poly_coefficient(survey->symbols, poly_unclamped(loop->trips), symbol, 1), &sign);
    bool is_divisor = poly_any(loop->trips, divides_by, (void *)symbol);
    role->is_divisor |= is_divisor;
    role->is_lower |= sign < 0;
    role->is_upper |= sign >= 0 && !is_divisor;
    return sign >= 0 && !is_divisor;
}

/* The loops around a level that move some reference in it. */
static unsigned moving_loops(Survey *survey, const Level *level) {
    GPtrArray *references = survey_references(survey);
    unsigned moves = 0;
    for (unsigned i = level->first_reference; i < level->end_reference; i++) {
        const Reference *reference = references->pdata[i];
        moves |= reference->moves | reference->indirect;
    }
    return moves;
}

static void note_nest(Survey *survey, const Level *inner, const Atom *symbol, Role *role) {
    GPtrArray *references = survey_references(survey);
    unsigned moves = moving_loops(survey, inner), degrees[NEST_MAX_DEPTH + 1] = {0}, work = 0;
    bool is_bounded = false;
    for (const Level *level = inner; level->loop; level = level->parent) {
        bool bounds = note_bound(survey, level->loop, symbol, role);
        if (!(moves & level_bit(level)) || loop_has_open_trips(level->loop))
            continue;
        is_bounded |= bounds;
        work += degrees[level->loop->depth] = degree_of(level->loop->trips);
    }
    for (unsigned i = inner->first_reference; i < inner->end_reference; i++) {
        const Reference *reference = references->pdata[i];
        unsigned data = 0;
        for (unsigned depth = 1; depth <= NEST_MAX_DEPTH; depth++)
            data += (reference->moves >> depth) & 1 ? degrees[depth] : 0;
        bool is_stride = false;
        const Poly *address = reference->address;
        for (const Term *term = address->terms; term < address->terms + address->count; term++)
            for (unsigned f = 0; term->degree > 1 && f < term->degree; f++)
                is_stride |= term->factors[f] == symbol;
        role->is_stride |= is_stride;
        if (is_bounded || is_stride) {
            role->data_degree = MAX(role->data_degree, MAX(data, 1));
            role->work_degree = MAX(role->work_degree, MAX(work, 1));
        }
    }
}

static double trips_default(Survey *survey, const Level *level) {
    unsigned moves = moving_loops(survey, level), bit = level_bit(level);
    if (moves & (bit - 1))
        return DEFAULT_SHORT_TRIPS;
    return moves & bit && level->children->len == 0 ? exp2(ELEMENTS_LOG2) : DEFAULT_REPEATS;
}

double symbol_default(Survey *survey, const Atom *symbol) {
    const Level *counted = symbol_level(survey, symbol);
    if (counted)
        return trips_default(survey, counted);
    Role role = {0};
    bool is_open_bound = false;
    for (guint i = 0; i < survey->trace->loops->len; i++) {
        const Level *level = survey_level(survey, survey->trace->loops->pdata[i]);
        if (level->children->len == 0)
            note_nest(survey, level, symbol, &role);
        is_open_bound |=
            level->loop->trips && poly_as_atom(poly_unclamped(level->loop->trips)) == symbol;
    }
    if (role.is_divisor && !role.is_upper)
        return 1;
    if (role.data_degree && (role.is_upper || role.is_stride))
        return exp2(floor(fmin((double)ELEMENTS_LOG2 / role.data_degree,
                               (double)ITERATIONS_LOG2 / role.work_degree)));
    return role.is_upper || is_open_bound ? DEFAULT_REPEATS : role.is_lower ? 0 : 1;
}

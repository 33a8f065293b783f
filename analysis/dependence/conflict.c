/* Whether two accesses reach one element from different iterations, and what would rule that out.
 */
#include "analysis/dependence/judge.h"

enum { MAX_LOADS = 6, MAX_WAYS_OUT = 12, MANY = 1 << 20 };

/* The write in one iteration, and the other access in its twin. */
typedef struct {
    Formula *f;
    const char *where;          /* both happen */
    const char *meet;           /* and at one element */
    const char *first, *second; /* the two counters */
} Question;

static void question_clear(Question *q) {
    formula_free(q->f);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Question, question_clear)

/* The stride of a subscript that is linear in the loop's counter, and has nothing else that varies.
 */
static int64_t plain_stride(Case *c, const Poly *index) {
    int64_t stride = 0;
    for (const Term *term = index->terms; term < index->terms + index->count; term++)
        for (unsigned i = 0; i < term->degree; i++)
            if (term->degree == 1 && term->factors[0] == c->focus->counter)
                stride = term->coefficient;
            else if (case_varies(c, term->factors[i]->scope))
                return 0;
    return stride;
}

bool subscript_separates(Case *c, const Poly *index) {
    return plain_stride(c, index) != 0;
}

bool pair_is_plainly_apart(Case *c, const Pair *pair) {
    const Subscripts *s = &pair->subscripts;
    for (unsigned i = 0; i < s->count; i++) {
        const Poly *left = s->left[i], *right = s->right[i];
        if (!left->weight && !right->weight && left != right)
            return true;
        int64_t stride = plain_stride(c, left), gap = 0;
        if (stride && left == right)
            return true;
        bool is_comparable = left != right && left->weight == right->weight &&
                             (stride || !case_varies(c, left->scope));
        if (is_comparable && poly_is_int(poly_sub(c->symbols, left, right), &gap) &&
            (!stride || gap % stride))
            return true;
    }
    return s->is_apart;
}

static const Atom *division_in(const Poly *index, AtomKind kind) {
    const Atom *atom = poly_as_atom(index);
    return atom && atom->kind == kind ? atom : NULL;
}

/* a[i / n][i % n] is as distinct as i is. */
static const char *meet_by_parts(Case *c, Formula *f, const Subscripts *s, const char *text) {
    for (unsigned i = 0; i < s->count; i++)
        for (unsigned j = 0; j < s->count; j++) {
            const Atom *whole = division_in(s->left[i], ATOM_DIV),
                       *rest = division_in(s->left[j], ATOM_MOD);
            if (whole && rest && whole->left == rest->left && whole->right == rest->right &&
                !case_varies(c, whole->right->scope) && s->left[i] == s->right[i] &&
                s->left[j] == s->right[j])
                text = formula_format(f, "%s and %s = %s", text, formula_poly(f, whole->left),
                                      formula_poly(f, formula_twin(c, whole->left, c->focus)));
        }
    return text;
}

static Question question_for(Case *c, const Pair *pair, Equality kind) {
    Question q = {.f = formula_new(c)};
    const Poly *counter = poly_atom(c->symbols, c->focus->counter);
    q.first = formula_poly(q.f, counter);
    q.second = formula_poly(q.f, formula_twin(c, counter, c->focus));
    const char *written = formula_reached(q.f, &pair->write->access->at, NULL, false);
    q.where = formula_format(q.f, "%s and %s and %s != %s", written,
                             formula_reached(q.f, &pair->other->access->at, c->focus, false),
                             q.first, q.second);
    const Subscripts *s = &pair->subscripts;
    q.meet = meet_by_parts(c, q.f, s, q.where);
    for (unsigned i = 0; i < s->count; i++) {
        const Poly *gap = poly_sub(c->symbols, s->left[i], formula_twin(c, s->right[i], c->focus));
        if (gap->count)
            q.meet = formula_format(q.f, "%s and %s", q.meet,
                                    subscript_is_zero(c, q.f, gap, q.where, kind));
    }
    return q;
}

static Answer meets_if(const Question *q, const char *condition) {
    return formula_holds_somewhere(q->f, formula_format(q->f, "%s and %s", q->meet, condition));
}

/* Every iteration reaches one place. That needs no solver, unless the loop may be too short. */
static bool is_plain_conflict(Case *c, const Pair *pair) {
    const TraceEvent *events[] = {&pair->write->access->at, &pair->other->access->at};
    int64_t trips = 2;
    if (c->focus->trips)
        poly_is_int(c->focus->trips, &trips);
    for (int i = 0; i < 2; i++)
        for (const TraceEvent *at = events[i]; at != &c->focus->at; at = &at->loop->at)
            if (at->guard->test && !cond_any(at->guard, case_is_data, c))
                return false;
    return trips > 1 && pair->write->path == pair->other->path &&
           !case_varies(c, pair->write->path->scope);
}

Answer pair_conflicts(Case *c, const Pair *pair) {
    if (pair_is_plainly_apart(c, pair))
        return ANSWER_NO;
    if (is_plain_conflict(c, pair))
        return ANSWER_YES;
    g_auto(Question) q = question_for(c, pair, EQUAL_PERHAPS);
    return formula_holds_somewhere(q.f, q.meet);
}

static bool any_subscript(const Pair *pair, AtomTest test, void *data) {
    const Subscripts *s = &pair->subscripts;
    for (unsigned i = 0; i < s->count; i++)
        if (poly_any(s->left[i], test, data) || poly_any(s->right[i], test, data))
            return true;
    return false;
}

bool pair_depends_on_data(Case *c, const Pair *pair) {
    return any_subscript(pair, case_is_data, c);
}

static bool is_inexact(const Atom *atom, void *c) {
    bool divides = atom->kind == ATOM_DIV || atom->kind == ATOM_MOD;
    return case_is_data(atom, c) || (divides && atom->right->weight && case_varies(c, atom->scope));
}

bool pair_is_proved(Case *c, const Pair *pair, bool write_first) {
    if (!pair->subscripts.is_exact)
        return false;
    if (is_plain_conflict(c, pair))
        return true;
    /* With the same subscripts in every iteration, it does not matter what they are. */
    bool is_repeated = pair->write->path == pair->other->path && ref_is_steady(c, pair->write) &&
                       ref_is_steady(c, pair->other);
    if (!is_repeated && any_subscript(pair, is_inexact, c))
        return false;
    g_auto(Question) q = question_for(c, pair, EQUAL_SURELY);
    return meets_if(&q, formula_format(q.f, "%s %s %s", q.first, write_first ? "<" : ">",
                                       q.second)) == ANSWER_YES;
}

int64_t pair_distance(Case *c, const Pair *pair) {
    const Subscripts *s = &pair->subscripts;
    for (unsigned i = 0; i < s->count; i++) {
        const Poly *stride = poly_coefficient(c->symbols, s->left[i], c->focus->counter, 1),
                   *steps = NULL, *rest = NULL;
        poly_divide(c->symbols, poly_sub(c->symbols, s->left[i], s->right[i]), stride, &steps,
                    &rest);
        int64_t distance = 0;
        if (!poly_is_int(steps, &distance) || !distance)
            continue;
        g_auto(Question) q = question_for(c, pair, EQUAL_SURELY);
        const char *elsewhere =
            formula_format(q.f, "%s - %s != %s", q.second, q.first, formula_poly(q.f, steps));
        return meets_if(&q, elsewhere) == ANSWER_NO ? distance : 0;
    }
    return 0;
}

/* That each loop around an access runs long, if its bounds allow it to. */
static const char *runs_long(Case *c, const Question *q, const Pair *pair, const char *text) {
    for (int side = 0; side < 2; side++)
        for (const TraceLoop *loop = (side ? pair->other : pair->write)->access->at.loop;
             case_varies(c, loop); loop = loop->at.loop) {
            const Poly *counter =
                formula_twin(c, poly_atom(c->symbols, loop->counter), side ? c->focus : NULL);
            const char *longer =
                formula_format(q->f, "%s and %s >= %d", text, formula_poly(q->f, counter),
                               pair->subscripts.is_merged ? 1 : MANY);
            if (formula_holds_somewhere(q->f, longer) == ANSWER_YES)
                text = longer;
        }
    return text;
}

static bool note_symbol(const Atom *atom, void *symbols) {
    if (atom->kind == ATOM_LOAD && !g_ptr_array_find(symbols, atom, NULL))
        g_ptr_array_add(symbols, (gpointer)atom);
    return atom->kind == ATOM_UNKNOWN || atom->kind == ATOM_SELECT;
}

/* Whether a person could check it, and programs with ordinary sizes could meet it. */
static bool is_reasonable(Case *c, const Question *q, const Poly *way, const char *busy) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    if (poly_any(way, note_symbol, symbols))
        return false;
    const char *text = formula_format(q->f, "%s and %s >= 0", busy, formula_poly(q->f, way));
    for (const Term *term = way->terms; term < way->terms + way->count && term->degree; term++) {
        Term size = *term;
        size.coefficient = 1;
        text = formula_format(q->f, "%s and %s >= 0", text,
                              formula_poly(q->f, poly_term(c->symbols, &size)));
    }
    return formula_holds_somewhere(q->f, text) == ANSWER_YES;
}

static const char *size_text(Case *c, const Poly *way) {
    const Poly *sides[2] = {poly_int(c->symbols, 0), poly_int(c->symbols, 0)};
    for (const Term *term = way->terms; term < way->terms + way->count; term++) {
        bool is_right = term->coefficient < 0;
        sides[is_right] =
            poly_add(c->symbols, sides[is_right],
                     poly_scale(c->symbols, poly_term(c->symbols, term), is_right ? -1 : 1, 1));
    }
    bool flips = !sides[0]->weight;
    return case_text(c, "%s %s %s", case_keep(c, poly_text(c->symbols, sides[flips])),
                     flips ? "<=" : ">=", case_keep(c, poly_text(c->symbols, sides[!flips])));
}

static bool is_size(const Atom *atom, void *c) {
    return !case_varies(c, atom->scope);
}

/* What is already assumed about sizes. */
static const char *sizes_so_far(Case *c, const Question *q) {
    const char *text = "true";
    for (unsigned i = 0; i < c->verdict->assumptions->len; i++) {
        const Poly *way = g_array_index(c->verdict->assumptions, Assumption, i).at_least_zero;
        if (way)
            text = formula_format(q->f, "%s and %s >= 0", text, formula_poly(q->f, way));
    }
    return text;
}

static void assume_size(Case *c, const Pair *pair, const Poly *way) {
    case_assume(c, (Assumption){"size", size_text(c, way), pair->write->path, NULL, way});
}

bool pair_assume_size(Case *c, const Pair *pair) {
    bool moves = any_subscript(pair, atom_is, (void *)c->focus->counter);
    if (!pair->subscripts.is_exact || pair_depends_on_data(c, pair) ||
        (!pair->subscripts.is_merged && !any_subscript(pair, is_size, c)) ||
        (!moves && pair->write->path == pair->other->path))
        return false;
    g_auto(Question) q = question_for(c, pair, EQUAL_PERHAPS);
    const char *known = sizes_so_far(c, &q);
    if (meets_if(&q, known) == ANSWER_NO)
        return true;
    const char *busy = runs_long(c, &q, pair, formula_format(q.f, "%s and %s", q.where, known));
    g_autoptr(GPtrArray) ways =
        formula_ways_out(q.f, formula_format(q.f, "%s and %s", q.meet, known));
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    for (unsigned i = 0; i < ways->len && usable->len < MAX_WAYS_OUT; i++) {
        if (!is_reasonable(c, &q, ways->pdata[i], busy))
            continue;
        if (meets_if(&q, formula_format(q.f, "%s and %s >= 0", known,
                                        formula_poly(q.f, ways->pdata[i]))) == ANSWER_NO) {
            assume_size(c, pair, ways->pdata[i]);
            return true;
        }
        g_ptr_array_add(usable, ways->pdata[i]);
    }
    for (unsigned i = 0; i < usable->len; i++)
        for (unsigned j = 0; j < i; j++) {
            const char *two = formula_format(q.f, "%s and %s >= 0 and %s >= 0", known,
                                             formula_poly(q.f, usable->pdata[i]),
                                             formula_poly(q.f, usable->pdata[j]));
            if (meets_if(&q, two) == ANSWER_NO &&
                formula_holds_somewhere(q.f, formula_format(q.f, "%s and %s", busy, two)) ==
                    ANSWER_YES) {
                assume_size(c, pair, usable->pdata[j]);
                assume_size(c, pair, usable->pdata[i]);
                return true;
            }
        }
    return false;
}

typedef struct {
    Case *c;
    const Atom *atoms[MAX_LOADS];
    unsigned count;
} Loads;

/* The one subscript of a load that varies, or NULL. */
static const Path *varying_step(const Case *c, const Atom *load) {
    const Path *found = NULL, *step = load->path;
    for (; step->parent; step = step->parent)
        if (step->index && case_varies(c, step->index->scope)) {
            if (found)
                return NULL;
            found = step;
        }
    return case_varies(c, step->scope) ? NULL : found;
}

static bool note_load(const Atom *atom, void *data) {
    Loads *loads = data;
    if (atom->kind != ATOM_LOAD || atom->version || !case_varies(loads->c, atom->scope) ||
        !varying_step(loads->c, atom))
        return false;
    for (unsigned i = 0; i < loads->count; i++)
        if (loads->atoms[i] == atom)
            return false;
    if (loads->count < MAX_LOADS)
        loads->atoms[loads->count++] = atom;
    return false;
}

static Loads loads_of(Case *c, const Ref *ref, const Poly *const *subscripts, unsigned count,
                      bool with_bounds) {
    Loads loads = {.c = c};
    for (unsigned i = 0; i < count; i++)
        poly_any(subscripts[i], note_load, &loads);
    for (const TraceLoop *loop = ref->access->at.loop; with_bounds && loop != c->focus;
         loop = loop->at.loop)
        cond_any(loop->domain, note_load, &loads);
    return loads;
}

static bool are_of_one_list(const Case *c, const Atom *a, const Atom *b) {
    const Path *x = a->path, *y = b->path, *varying = varying_step(c, a);
    for (; x != varying && x->depth == y->depth; x = x->parent, y = y->parent)
        if (x->index != y->index ||
            (x->field ? x->field->key : 0) != (y->field ? y->field->key : 0))
            return false;
    return y == varying_step(c, b) && x->parent == y->parent;
}

/* Assumes that the lists in the subscripts are ascending, or else that they have no repeats. */
static bool assume_of_lists(Case *c, const Pair *pair, bool ascend) {
    const Subscripts *s = &pair->subscripts;
    Loads left = loads_of(c, pair->write, s->left, s->count, ascend);
    Loads right = loads_of(c, pair->other, s->right, s->count, ascend);
    if (!left.count || !right.count || (ascend && left.count < 2))
        return false;
    g_auto(Question) q = question_for(c, pair, EQUAL_PERHAPS);
    const char *facts = "true";
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    for (unsigned i = 0; i < left.count; i++)
        for (unsigned j = 0; j < right.count; j++) {
            const Atom *a = left.atoms[i], *b = right.atoms[j];
            if (!are_of_one_list(c, a, b))
                continue;
            const char *x = formula_poly(q.f, poly_atom(c->symbols, a)),
                       *at = formula_poly(q.f, varying_step(c, a)->index);
            const char *y = formula_poly(q.f, formula_twin(c, poly_atom(c->symbols, b), c->focus));
            const char *bt =
                formula_poly(q.f, formula_twin(c, varying_step(c, b)->index, c->focus));
            facts = ascend ? formula_format(q.f,
                                            "%s and ((%s < %s and %s <= %s) or (%s = %s and %s = "
                                            "%s) or (%s > %s and %s >= %s))",
                                            facts, at, bt, x, y, at, bt, x, y, at, bt, x, y)
                           : formula_format(
                                 q.f, "%s and (%s or %s != %s)", facts,
                                 subscript_is_zero(
                                     c, q.f,
                                     poly_sub(c->symbols, varying_step(c, a)->index,
                                              formula_twin(c, varying_step(c, b)->index, c->focus)),
                                     q.where, EQUAL_PERHAPS),
                                 x, y);
            g_ptr_array_add(lists, (gpointer)a->path);
        }
    if (!lists->len || meets_if(&q, facts) != ANSWER_NO)
        return false;
    for (unsigned i = 0; i < lists->len; i++) {
        const char *name = case_array(c, lists->pdata[i]);
        case_assume(c, (Assumption){ascend ? "ascending" : "no-repeats",
                                    ascend ? case_text(c, "the values in %s never decrease", name)
                                           : case_text(c, "no value is in %s twice", name),
                                    lists->pdata[i], NULL, NULL});
    }
    return true;
}

bool pair_assume_ascending(Case *c, const Pair *pair) {
    return pair->subscripts.is_exact && assume_of_lists(c, pair, true);
}

static bool is_computed(const Atom *atom, void *c) {
    return case_is_data(atom, c) && (atom->kind != ATOM_LOAD || atom->version);
}

/* A subscript that is looked up from the counter in lists that the loop does not change. */
static bool is_looked_up(Case *c, const Poly *index) {
    bool looks_up = false;
    for (const Term *term = index->terms; term < index->terms + index->count; term++)
        for (unsigned i = 0; i < term->degree; i++) {
            const Atom *atom = term->factors[i];
            if (atom->kind != ATOM_LOAD && atom->kind != ATOM_COUNTER &&
                case_varies(c, atom->scope))
                return false;
            looks_up |=
                atom->kind == ATOM_LOAD && atom_any(atom, atom_is, (void *)c->focus->counter);
        }
    return looks_up && !poly_any(index, is_computed, c);
}

bool pair_assume_no_repeats(Case *c, const Pair *pair) {
    const Subscripts *s = &pair->subscripts;
    if (!s->is_exact || assume_of_lists(c, pair, false))
        return s->is_exact;
    bool is_listed = false;
    for (unsigned i = 0; i < s->count; i++) {
        if (s->left[i] != s->right[i])
            return false;
        Loads loads = loads_of(c, pair->write, &s->left[i], 1, false);
        is_listed |= is_looked_up(c, s->left[i]) && (!poly_as_atom(s->left[i]) || loads.count != 1);
    }
    if (is_listed)
        case_assume(c, (Assumption){"no-repeats",
                                    case_text(c, "no two iterations reach the same %s",
                                              case_path(c, pair->write->path)),
                                    pair->write->path, NULL, NULL});
    return is_listed;
}

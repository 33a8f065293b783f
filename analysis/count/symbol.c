/* Symbols: which atoms need a value from outside, and which of those depend on data. */
#include "analysis/count/survey.h"

static bool is_counter(const Atom *atom, void *unused) {
    (void)unused;
    return atom->kind == ATOM_COUNTER;
}

bool poly_has_counter(const Poly *a) {
    return a->scope && poly_any(a, is_counter, NULL);
}

static bool is_rough(const Atom *atom, void *unused) {
    (void)unused;
    return atom->scope && atom->kind != ATOM_COUNTER;
}

bool poly_is_smooth(const Poly *a) {
    return !a->scope || !poly_any(a, is_rough, NULL);
}

const Poly *first_iteration(const Atom *atom, void *symbols) {
    return atom->kind == ATOM_COUNTER ? poly_int(symbols, 0) : NULL;
}

const Cond *cond_first_test(Symbols *symbols, const Cond *cond) {
    return (cond->is_equality ? cond_is_zero : cond_at_least_zero)(symbols, cond->test);
}

const Poly *poly_indicator(Symbols *symbols, const Cond *cond) {
    return poly_select(symbols, cond, poly_int(symbols, 1), poly_int(symbols, 0));
}

static bool is_indicator(const Atom *atom) {
    int64_t yes = 0, no = 0;
    return poly_is_int(atom->left, &yes) && poly_is_int(atom->right, &no) && yes == 1 && no == 0;
}

/* A choice such as `argc > 1 ? atoi(argv[1]) : 100` is one symbol, since it is measured as one. */
bool atom_is_symbol(const Atom *atom) {
    if (atom->kind == ATOM_SELECT)
        return !is_indicator(atom) && !(atom->scope && atom_any(atom, is_counter, NULL));
    return atom->kind == ATOM_LOAD || atom->kind == ATOM_UNKNOWN;
}

static bool is_subscripted(const Path *path) {
    for (; path->parent; path = path->parent)
        if (path->step == STEP_ANYWHERE || (path->index && path->index->count))
            return true;
    return false;
}

/* A plain variable that a loop may have changed still has a useful mean, so it stays a symbol. */
static bool is_data(const Atom *atom, void *unused) {
    (void)unused;
    if (atom->kind == ATOM_LOAD)
        return atom->scope && (atom->path->scope || is_subscripted(atom->path));
    return atom->kind == ATOM_UNKNOWN && atom->scope;
}

static bool is_lost(const Atom *atom, void *unused) {
    (void)unused;
    return atom->kind == ATOM_UNKNOWN && !atom->node && !atom->type && !atom->left && !atom->path;
}

bool poly_depends_on_data(const Poly *a) {
    return a->scope && poly_any(a, is_data, NULL);
}

bool poly_is_lost(const Poly *a) {
    for (const Term *term = a->terms; term < a->terms + a->count; term++)
        for (unsigned i = 0; i < term->degree; i++) {
            const Atom *atom = term->factors[i];
            if (is_lost(atom, NULL) || (!atom_is_symbol(atom) && atom->right &&
                                        (poly_is_lost(atom->left) || poly_is_lost(atom->right))))
                return true;
        }
    return false;
}

static void cond_find_symbols(const Cond *cond, GPtrArray *found) {
    if (!cond->test)
        return;
    poly_find_symbols(cond->test, found);
    cond_find_symbols(cond->yes, found);
    cond_find_symbols(cond->no, found);
}

void poly_find_symbols(const Poly *a, GPtrArray *found) {
    for (const Term *term = a->terms; term < a->terms + a->count; term++)
        for (unsigned i = 0; i < term->degree; i++) {
            const Atom *atom = term->factors[i];
            if (atom_is_symbol(atom)) {
                if (!g_ptr_array_find(found, atom, NULL))
                    g_ptr_array_add(found, (gpointer)atom);
                continue;
            }
            if (atom->condition)
                cond_find_symbols(atom->condition, found);
            if (atom->left)
                poly_find_symbols(atom->left, found);
            if (atom->right)
                poly_find_symbols(atom->right, found);
        }
}

const TraceRead *symbol_first_read(Survey *survey, const Atom *symbol) {
    void **is_done = MEMO(survey, MEMO_FIRST_READ, NULL, 0);
    GArray *reads = survey->trace->reads;
    for (guint i = 0; !*is_done && i < reads->len; i++) {
        TraceRead *read = &g_array_index(reads, TraceRead, i);
        const Atom *atom = poly_as_atom(read->value);
        void **slot =
            atom && atom->kind != ATOM_COUNTER ? MEMO(survey, MEMO_FIRST_READ, atom, 0) : NULL;
        if (slot && !*slot)
            *slot = read;
    }
    *is_done = survey;
    return *MEMO(survey, MEMO_FIRST_READ, symbol, 0);
}

const Poly *trips_symbol(Survey *survey, Level *level) {
    static const IrType count_type = {.kind = IR_TYPE_INT, .name = "size_t", .size_bytes = 8};
    void **slot = MEMO(survey, MEMO_TRIPS_SYMBOL, level->loop->at.node, 0);
    if (!*slot) {
        const Atom *atom = atom_unknown(survey->symbols, NULL, &count_type, level->loop->at.node);
        *MEMO(survey, MEMO_SYMBOL_LEVEL, atom, 0) = level;
        *slot = (void *)poly_atom(survey->symbols, atom);
    }
    return *slot;
}

Level *symbol_level(Survey *survey, const Atom *symbol) {
    return symbol->kind == ATOM_UNKNOWN ? *MEMO(survey, MEMO_SYMBOL_LEVEL, symbol, 0) : NULL;
}

/* Questions on sets of integers, within a budget for each loop. isl gets those that linear.h leaves
 * undecided. Nothing is kept from one loop to the next, so their order does not matter. */
#include "analysis/dependence/judge.h"
#include "analysis/dependence/linear.h"

#include <isl/constraint.h>
#include <isl/ctx.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>
#include <string.h>

/* isl counts its allocations and pivots. This many take about a second. */
enum { OPERATIONS_PER_LOOP = 3000000, MAX_COEFFICIENT = 1 << 30 };

/* In rows handled, of which some millions take a second. */
enum { WORK_PER_LOOP = 3000000, WORK_PER_QUESTION = 100000, MOST_PIECES = 24 };

/* What is left to a loop whose questions only add reasons to a verdict. */
enum { WORK_WHEN_BLOCKED = 30000, OPERATIONS_WHEN_BLOCKED = 10000 };

struct Solver {
    isl_ctx *context;
    GHashTable *answers;
    uint64_t work, work_limit;
    bool is_cut, has_run_out;
};

Solver *solver_new(void) {
    Solver *solver = g_new0(Solver, 1);
    solver->context = isl_ctx_alloc();
    isl_options_set_on_error(solver->context, ISL_ON_ERROR_CONTINUE);
    solver->answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return solver;
}

void solver_free(Solver *solver) {
    isl_ctx_free(solver->context);
    g_hash_table_unref(solver->answers);
    g_free(solver);
}

void solver_renew_budget(Solver *solver, unsigned effort) {
    isl_ctx_reset_operations(solver->context);
    isl_ctx_set_max_operations(solver->context, (size_t)OPERATIONS_PER_LOOP / EFFORT_FULL * effort);
    g_hash_table_remove_all(solver->answers);
    solver->work = 0;
    solver->work_limit = (uint64_t)WORK_PER_LOOP / EFFORT_FULL * effort;
    solver->is_cut = solver->has_run_out = false;
}

bool solver_has_run_out(const Solver *solver) {
    if (solver->is_cut)
        return solver->has_run_out;
    /* isl tells that its operations are spent only by refusing the next. */
    isl_val *probe = isl_val_zero(solver->context);
    const bool is_spent = !probe || solver->work > solver->work_limit;
    isl_val_free(probe);
    return is_spent;
}

void solver_cut_budget(Solver *solver) {
    if (solver->is_cut)
        return;
    solver->has_run_out = solver_has_run_out(solver);
    solver->is_cut = true;
    isl_ctx_reset_operations(solver->context);
    isl_ctx_set_max_operations(solver->context, OPERATIONS_WHEN_BLOCKED);
    solver->work_limit = MIN(solver->work_limit, solver->work + WORK_WHEN_BLOCKED);
}

static uint64_t most_work(const Solver *solver) {
    return MIN(solver->work + WORK_PER_QUESTION, solver->work_limit);
}

static isl_set *read_set(Solver *solver, const char *text) {
    isl_ctx_reset_error(solver->context);
    return isl_set_read_from_str(solver->context, text);
}

/* The end of the conjunct that starts here, or NULL if an `or` binds less tightly than it. */
static const char *conjunct_end(const char *at, const char *end) {
    for (int depth = 0; at < end; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && g_str_has_prefix(at, " and "))
            return at;
        if (depth == 0 && g_str_has_prefix(at, " or "))
            return NULL;
    }
    return end;
}

/* Texts of sets whose intersection is the given one: first all that offers no choice, then
 * each choice. What is subtracted stays with the first, where it cuts fewer pieces. */
static GPtrArray *split_set(const char *text) {
    GPtrArray *factors = g_ptr_array_new_with_free_func(g_free);
    const char *body = strchr(text, ':') + 1, *end = strrchr(text, '}');
    GString *plain = g_string_append(g_string_new_len(text, body - text), " true");
    for (const char *at = body, *next = NULL; at < end; at = next + strlen(" and")) {
        next = conjunct_end(at, end);
        if (!next) {
            g_string_free(plain, TRUE);
            g_ptr_array_set_size(factors, 0);
            g_ptr_array_add(factors, g_strdup(text));
            return factors;
        }
        int length = (int)(next - at);
        bool is_choice = g_strstr_len(at, length, " or ") || g_strstr_len(at, length, "!=");
        if (is_choice && !g_str_has_prefix(at, " not "))
            g_ptr_array_add(factors,
                            g_strdup_printf("%.*s%.*s }", (int)(body - text), text, length, at));
        else
            g_string_append_printf(plain, " and%.*s", length, at);
    }
    g_ptr_array_insert(factors, 0, g_string_free(g_string_append(plain, " }"), FALSE));
    return factors;
}

/* Whether no piece of each factor can be picked so that they meet `chosen`, which may be NULL.
 * Read whole, isl would multiply all the choices out; this stops at the first that has a point. */
static isl_bool is_empty_from(GPtrArray *factors, unsigned first, isl_basic_set *chosen) {
    isl_basic_set_list *pieces = factors->pdata[first];
    isl_size count = isl_basic_set_list_size(pieces);
    isl_bool is_empty = count < 0 ? isl_bool_error : isl_bool_true;
    for (int i = 0; i < count && is_empty == isl_bool_true; i++) {
        isl_basic_set *piece = isl_basic_set_list_get_at(pieces, i);
        if (chosen)
            piece = isl_basic_set_intersect(piece, isl_basic_set_copy(chosen));
        is_empty = isl_basic_set_is_empty(piece);
        if (is_empty == isl_bool_false && first + 1 < factors->len)
            is_empty = is_empty_from(factors, first + 1, piece);
        isl_basic_set_free(piece);
    }
    return is_empty;
}

static void pieces_free(gpointer pieces) {
    isl_basic_set_list_free(pieces);
}

static isl_bool has_no_points(Solver *solver, const char *text) {
    g_autoptr(GPtrArray) texts = split_set(text);
    g_autoptr(GPtrArray) factors = g_ptr_array_new_with_free_func(pieces_free);
    for (unsigned i = 0; i < texts->len; i++) {
        isl_set *set = i ? isl_set_read_from_str(solver->context, texts->pdata[i])
                         : read_set(solver, texts->pdata[i]);
        g_ptr_array_add(factors, isl_set_get_basic_set_list(set));
        isl_set_free(set);
    }
    return is_empty_from(factors, 0, NULL);
}

static Answer decide(Solver *solver, const char *text) {
    const uint64_t most = most_work(solver);
    const LinearAnswer answer = query_decide(text, &solver->work, most);
    if (answer != LINEAR_UNDECIDED)
        return answer == LINEAR_EMPTY ? ANSWER_NO : ANSWER_YES;
    if (solver->work > most)
        return ANSWER_UNKNOWN;
    isl_bool is_empty = has_no_points(solver, text);
    if (is_empty == isl_bool_error || isl_ctx_last_error(solver->context) != isl_error_none)
        return ANSWER_UNKNOWN;
    return is_empty ? ANSWER_NO : ANSWER_YES;
}

Answer solver_has_points(Solver *solver, const char *text) {
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(solver->answers, text, NULL, &known))
        return (Answer)GPOINTER_TO_INT(known);
    Answer answer = decide(solver, text);
    g_hash_table_insert(solver->answers, g_strdup(text), GINT_TO_POINTER(answer));
    return answer;
}

/* Where only a wrap around 2^64 gives points, isl would take long to confirm them. */
Answer solver_may_have_points(Solver *solver, const char *text) {
    g_autoptr(Query) wide = strstr(text, " mod ") ? query_read(text, READ_WIDE) : NULL;
    const LinearAnswer answer =
        wide && !wide->is_exact ? query_search(wide, NULL, NULL, &solver->work, most_work(solver))
                                : LINEAR_UNDECIDED;
    return answer == LINEAR_UNDECIDED ? solver_has_points(solver, text)
           : answer == LINEAR_EMPTY   ? ANSWER_NO
                                      : ANSWER_YES;
}

static bool take_number(isl_val *value, int64_t *number) {
    bool fits = isl_val_is_int(value) == isl_bool_true &&
                isl_val_cmp_si(value, MAX_COEFFICIENT) < 0 &&
                isl_val_cmp_si(value, -MAX_COEFFICIENT) > 0;
    *number = fits ? isl_val_get_num_si(value) : 0;
    isl_val_free(value);
    return fits;
}

static isl_stat add_rows(isl_constraint *constraint, void *data) {
    GArray *rows = data;
    unsigned count = g_array_get_element_size(rows) / sizeof(int64_t) - 1;
    g_autofree int64_t *row = g_new(int64_t, count + 1);
    bool fits = take_number(isl_constraint_get_constant_val(constraint), &row[count]);
    for (unsigned i = 0; i < count; i++)
        fits &= take_number(isl_constraint_get_coefficient_val(constraint, isl_dim_param, (int)i),
                            &row[i]);
    if (fits)
        g_array_append_vals(rows, row, 1);
    if (fits && isl_constraint_is_equality(constraint) == isl_bool_true) {
        for (unsigned i = 0; i <= count; i++)
            row[i] = -row[i];
        g_array_append_vals(rows, row, 1);
    }
    isl_constraint_free(constraint);
    return isl_stat_ok;
}

static isl_stat add_piece(isl_basic_set *piece, void *rows) {
    isl_basic_set_foreach_constraint(piece, add_rows, rows);
    isl_basic_set_free(piece);
    return isl_stat_ok;
}

/* The values that the parameters take in a query's pieces. */
typedef struct {
    Solver *solver;
    unsigned width, parameters;
    GHashTable *seen; /* of GBytes */
    isl_set *values;
} Shadow;

static isl_basic_set *piece_of(const Shadow *shadow, const GArray *bounds) {
    isl_ctx *context = shadow->solver->context;
    const unsigned columns = shadow->parameters + 1;
    isl_mat *rows = isl_mat_alloc(context, bounds->len, columns);
    const int64_t *cells = (const int64_t *)(const void *)bounds->data;
    for (unsigned i = 0; i < bounds->len * columns; i++)
        rows = isl_mat_set_element_val(rows, (int)(i / columns), (int)(i % columns),
                                       isl_val_int_from_si(context, cells[i]));
    return isl_basic_set_from_constraint_matrices(
        isl_set_get_space(shadow->values), isl_mat_alloc(context, 0, columns), rows, isl_dim_cst,
        isl_dim_param, isl_dim_set, isl_dim_div);
}

static bool add_shadow(const GPtrArray *rows, void *data) {
    Shadow *shadow = data;
    g_autoptr(GArray) bounds =
        linear_project(rows, shadow->width, shadow->parameters + 1, &shadow->solver->work);
    if (bounds && g_hash_table_add(shadow->seen,
                                   g_bytes_new(bounds->data, (size_t)bounds->len *
                                                                 g_array_get_element_size(bounds))))
        shadow->values = isl_set_union_disjoint(isl_set_from_basic_set(piece_of(shadow, bounds)),
                                                shadow->values);
    return g_hash_table_size(shadow->seen) < MOST_PIECES;
}

static isl_set *parameter_values(Solver *solver, const char *text, unsigned parameters) {
    g_autoptr(Query) query = query_read(text, READ_NARROW);
    if (!query)
        return isl_set_remove_divs(isl_set_params(read_set(solver, text)));
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Shadow shadow = {solver, query->width, parameters, seen,
                     isl_set_empty(isl_space_params_alloc(solver->context, parameters))};
    query_search(query, add_shadow, &shadow, &solver->work, most_work(solver));
    return shadow.values;
}

GArray *solver_parameter_bounds(Solver *solver, const char *text, unsigned parameters) {
    GArray *rows = g_array_new(FALSE, FALSE, (parameters + 1) * sizeof(int64_t));
    isl_set *values =
        isl_set_coalesce(isl_set_remove_redundancies(parameter_values(solver, text, parameters)));
    isl_set_foreach_basic_set(values, add_piece, rows);
    isl_set_free(values);
    return rows;
}

/* Questions to isl, within a budget. Loops are much alike, so answers are kept. */
#include "analysis/dependence/judge.h"

#include <isl/constraint.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/val.h>

enum { MAX_OPERATIONS = 300000, MAX_COEFFICIENT = 1 << 30, MAX_ANSWERS = 100000 };

struct Solver {
    isl_ctx *context;
    GHashTable *answers;
};

Solver *solver_new(void) {
    Solver *solver = g_new0(Solver, 1);
    solver->context = isl_ctx_alloc();
    isl_options_set_on_error(solver->context, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(solver->context, MAX_OPERATIONS);
    solver->answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return solver;
}

void solver_free(Solver *solver) {
    isl_ctx_free(solver->context);
    g_hash_table_unref(solver->answers);
    g_free(solver);
}

static isl_set *read_set(Solver *solver, const char *text) {
    isl_ctx_reset_error(solver->context);
    isl_ctx_reset_operations(solver->context);
    return isl_set_read_from_str(solver->context, text);
}

Answer solver_has_points(Solver *solver, const char *text) {
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(solver->answers, text, NULL, &known))
        return (Answer)GPOINTER_TO_INT(known);
    isl_set *set = read_set(solver, text);
    isl_bool is_empty = isl_set_is_empty(set);
    isl_set_free(set);
    bool has_failed =
        is_empty == isl_bool_error || isl_ctx_last_error(solver->context) != isl_error_none;
    Answer answer = has_failed ? ANSWER_UNKNOWN : is_empty ? ANSWER_NO : ANSWER_YES;
    if (g_hash_table_size(solver->answers) == MAX_ANSWERS)
        g_hash_table_remove_all(solver->answers);
    g_hash_table_insert(solver->answers, g_strdup(text), GINT_TO_POINTER(answer));
    return answer;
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

GArray *solver_parameter_bounds(Solver *solver, const char *text, unsigned parameters) {
    GArray *rows = g_array_new(FALSE, FALSE, (parameters + 1) * sizeof(int64_t));
    isl_set *values = isl_set_coalesce(isl_set_remove_divs(isl_set_params(read_set(solver, text))));
    isl_set_foreach_basic_set(values, add_piece, rows);
    isl_set_free(values);
    return rows;
}

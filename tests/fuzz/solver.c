/* The small solver against isl: the bytes choose a random set, and the two must agree on whether
 * it has points. */
#include "analysis/dependence/linear.h"
#include "tests/fuzz/fuzz.h"

#include <isl/options.h>
#include <isl/set.h>

enum { VARIABLES = 4, MOST_OPERATIONS = 200000 };

static int pick(GRand *random, int count) {
    return g_rand_int_range(random, 0, count);
}

static void add_sum(GRand *random, GString *text) {
    static const gint64 factors[] = {1, 1, 1, -1, -1, -1, 2, -2, 3, -3, 5, -7, 12, 4294967296};
    g_string_append_printf(text, "%d", pick(random, 13) - 6);
    for (int terms = pick(random, 3); terms > 0; terms--) {
        const gint64 factor = factors[pick(random, G_N_ELEMENTS(factors))];
        g_string_append_printf(text, " %+" G_GINT64_FORMAT "v%d", factor, pick(random, VARIABLES));
    }
    if (pick(random, 8) == 0)
        g_string_append_printf(text, " - 2*(1v0 -%d)", pick(random, 4));
}

/* A conversion to a 64-bit type, or a comparison with the end of its range. */
static void add_wrap(GRand *random, GString *text) {
    static const char *const half = "9223372036854775808", *const whole = "18446744073709551616";
    const int kind = pick(random, 4), variable = pick(random, VARIABLES);
    if (kind == 0) {
        add_sum(random, text);
        g_string_append_printf(text, " %s %s", pick(random, 2) ? "=" : ">", half);
        return;
    }
    g_string_append_printf(text, "(-%s <= v%d < %s and (", kind == 1 ? half : "0", variable,
                           kind == 1 ? half : whole);
    add_sum(random, text);
    g_string_append_printf(text, " - v%d) mod %s = 0)", variable, whole);
}

static void add_claim(GRand *random, GString *text, int depth) {
    static const char *const relations[] = {" < ", " <= ", " > ", " >= ", " = ", " != "};
    const int kind = pick(random, depth < 2 ? 12 : 10);
    if (kind >= 10) {
        for (int i = 0; i < 3; i++) {
            g_string_append(text, !i ? "(" : pick(random, 2) ? " or " : " and ");
            add_claim(random, text, depth + 1);
        }
        g_string_append(text, ")");
    } else if (kind == 9) {
        add_sum(random, g_string_append(text, "("));
        g_string_append_printf(text, ") mod %d = 0", 2 + pick(random, 5));
    } else if (kind == 7 && pick(random, 2)) {
        add_wrap(random, text);
    } else if (kind == 8 && depth) {
        g_string_append(text, pick(random, 2) ? "true" : "false");
    } else {
        add_sum(random, text);
        add_sum(random, g_string_append(text, relations[pick(random, kind ? 6 : 2)]));
        if (!kind)
            add_sum(random, g_string_append(text, " <= "));
    }
}

static isl_bool is_empty_to_isl(const char *text) {
    isl_ctx *context = isl_ctx_alloc();
    isl_options_set_on_error(context, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context, MOST_OPERATIONS);
    isl_set *set = isl_set_read_from_str(context, text);
    isl_bool is_empty = isl_set_is_empty(set);
    is_empty = isl_ctx_last_error(context) == isl_error_none ? is_empty : isl_bool_error;
    isl_set_free(set);
    isl_ctx_free(context);
    return is_empty;
}

bool fuzz_solver(const char *bytes, size_t size) {
    g_autoptr(GBytes) input = g_bytes_new_static(bytes, size);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_bytes_hash(input));
    g_autoptr(GString) text = g_string_new("[v2] -> { [v0, v1, v3] : true");
    for (int claims = 3 + pick(random, 5); claims > 0; claims--)
        add_claim(random, g_string_append(text, " and "), 0);
    g_autoptr(Query) query = query_read(g_string_append(text, " }")->str, READ_WIDE);
    g_assert_nonnull(query);
    uint64_t work = 0;
    const LinearAnswer answer = query_decide(text->str, &work, G_MAXUINT32);
    const isl_bool is_empty = is_empty_to_isl(text->str);
    if (answer == LINEAR_UNDECIDED || is_empty == isl_bool_error)
        return false;
    if ((answer == LINEAR_EMPTY) != (is_empty == isl_bool_true))
        g_error("isl disagrees on %s", text->str);
    return true;
}

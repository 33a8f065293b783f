/* Formulas as text. Terms and factors are sorted by name, so that the text does not depend on the
 * order in which a trace met them. */
#include "analysis/count/survey.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static char *without_spaces(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++)
        if (!g_ascii_isspace(*from))
            *to++ = *from;
    *to = '\0';
    return text;
}

/* A callee may read a global that a parameter of the traced function hides. */
static bool is_hidden_global(const Survey *survey, const Path *path) {
    const IrVar *var = path->root->var;
    if (path->root->kind != ROOT_VARIABLE || var->storage != IR_GLOBAL)
        return false;
    for (unsigned i = 0; i < survey->function->parameter_count; i++)
        if (strcmp(survey->function->parameters[i]->name, var->name) == 0)
            return true;
    return false;
}

static char *symbol_text(Survey *survey, const Atom *symbol) {
    if (symbol_level(survey, symbol))
        return g_strdup_printf("trips_%u", symbol->node->span.line);
    if (symbol->kind == ATOM_LOAD && symbol->version == 0) {
        g_autofree char *text = without_spaces(path_text(survey->symbols, symbol->path));
        return g_strconcat(is_hidden_global(survey, symbol->path) ? "::" : "", text, NULL);
    }
    const TraceRead *read = symbol_first_read(survey, symbol);
    if (read && !symbol->home)
        return without_spaces(path_text(survey->symbols, read->path));
    char *text = without_spaces(poly_text(survey->symbols, poly_atom(survey->symbols, symbol)));
    if (strcmp(text, "?") != 0)
        return text;
    g_free(text);
    return g_strdup_printf("value_%u", symbol->node ? symbol->node->span.line : 0);
}

static char *operand_text(Survey *survey, const Poly *a, bool keeps_clamps) {
    g_autofree char *text = formula_text(survey, a, keeps_clamps);
    bool is_simple = poly_is_int(a, NULL) || poly_as_atom(a);
    return g_strdup_printf(is_simple ? "%s" : "(%s)", text);
}

static char *cond_text(Survey *survey, const Cond *cond, bool keeps_clamps) {
    if (!cond->test)
        return g_strdup(cond == COND_TRUE ? "1" : "0");
    int64_t constant = poly_constant_term(cond->test);
    g_autofree char *left =
        formula_text(survey, poly_plus(survey->symbols, cond->test, -constant), keeps_clamps);
    if (!cond->yes->test && !cond->no->test) {
        const char *relations[2][2] = {{"<", ">="}, {"!=", "=="}};
        return g_strdup_printf("(%s%s%" PRId64 ")", left,
                               relations[cond->is_equality][cond->yes == COND_TRUE], -constant);
    }
    g_autofree char *yes = cond_text(survey, cond->yes, keeps_clamps);
    g_autofree char *no = cond_text(survey, cond->no, keeps_clamps);
    return g_strdup_printf("(%s%s%" PRId64 "?%s:%s)", left,
                           cond->is_equality ? "==" : ">=", -constant, yes, no);
}

static char *atom_text(Survey *survey, const Atom *atom, bool keeps_clamps) {
    if (atom_is_symbol(atom))
        return g_strdup(atom_name(survey, atom));
    if (atom->kind == ATOM_COUNTER) {
        const Poly *counter = poly_atom(survey->symbols, atom);
        g_autofree char *text = without_spaces(poly_text(survey->symbols, counter));
        return g_strdup_printf(strpbrk(text, "+-*/") ? "(%s)" : "%s", text);
    }
    if (atom->kind == ATOM_WRAP)
        return operand_text(survey, atom->left, keeps_clamps);
    if (atom->kind == ATOM_MAX && atom->left->count == 0 && !keeps_clamps)
        return operand_text(survey, atom->right, false);
    bool is_call = atom->kind == ATOM_MIN || atom->kind == ATOM_MAX;
    g_autofree char *left =
        (is_call ? formula_text : operand_text)(survey, atom->left, keeps_clamps);
    g_autofree char *right =
        (is_call ? formula_text : operand_text)(survey, atom->right, keeps_clamps);
    if (is_call)
        return g_strdup_printf("%s(%s,%s)", atom->kind == ATOM_MIN ? "min" : "max", left, right);
    if (atom->kind != ATOM_SELECT)
        return g_strdup_printf(atom->kind == ATOM_MOD ? "(%s%%%s)" : "floor(%s/%s)", left, right);
    g_autofree char *test = cond_text(survey, atom->condition, keeps_clamps);
    bool is_indicator = strcmp(left, "1") == 0 && strcmp(right, "0") == 0;
    return is_indicator ? g_strdup(test) : g_strdup_printf("(%s?%s:%s)", test, left, right);
}

const char *atom_name(Survey *survey, const Atom *atom) {
    void **slot = MEMO(survey, MEMO_NAME, atom, 0);
    if (!*slot)
        *slot =
            (void *)survey_keep_text(survey, atom_is_symbol(atom) ? symbol_text(survey, atom)
                                                                  : atom_text(survey, atom, true));
    return *slot;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *factors_text(Survey *survey, const Term *term, bool keeps_clamps) {
    char *names[POLY_MAX_DEGREE];
    for (unsigned i = 0; i < term->degree; i++)
        names[i] = atom_text(survey, term->factors[i], keeps_clamps);
    qsort(names, term->degree, sizeof *names, compare_texts);
    GString *out = g_string_new(NULL);
    for (unsigned i = 0, power = 1; i < term->degree; i++, power++) {
        if (i + 1 == term->degree || strcmp(names[i], names[i + 1]) != 0) {
            g_string_append_printf(out, "%s%s", out->len ? "*" : "", names[i]);
            if (power > 1)
                g_string_append_printf(out, "^%u", power);
            power = 0;
        }
        g_free(names[i]);
    }
    return g_string_free(out, FALSE);
}

const char *product_name(Survey *survey, const Term *term) {
    return survey_keep_text(survey, factors_text(survey, term, true));
}

typedef struct {
    const Term *term;
    char *factors;
} Written;

static int compare_written(const void *first, const void *second) {
    const Written *a = first, *b = second;
    if (a->term->degree != b->term->degree)
        return a->term->degree > b->term->degree ? -1 : 1;
    if ((a->term->coefficient < 0) != (b->term->coefficient < 0))
        return a->term->coefficient < 0 ? 1 : -1;
    return strcmp(a->factors, b->factors);
}

char *formula_text(Survey *survey, const Poly *a, bool keeps_clamps) {
    g_autofree Written *terms = g_new(Written, a->count + 1);
    for (unsigned i = 0; i < a->count; i++)
        terms[i] = (Written){&a->terms[i], factors_text(survey, &a->terms[i], keeps_clamps)};
    qsort(terms, a->count, sizeof *terms, compare_written);
    bool has_brackets = a->denominator != 1 && a->count > 1;
    GString *out = g_string_new(a->count == 0 ? "0" : has_brackets ? "(" : "");
    for (unsigned i = 0; i < a->count; i++) {
        const Term *term = terms[i].term;
        g_string_append(out, term->coefficient < 0 ? "-" : i ? "+" : "");
        if (llabs(term->coefficient) != 1 || term->degree == 0)
            g_string_append_printf(out, "%lld%s", llabs(term->coefficient),
                                   term->degree ? "*" : "");
        g_string_append(out, terms[i].factors);
        g_free(terms[i].factors);
    }
    if (a->denominator != 1)
        g_string_append_printf(out, "%s/%" PRId64, has_brackets ? ")" : "", a->denominator);
    return g_string_free(out, FALSE);
}

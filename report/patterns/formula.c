#include "report/patterns/formula.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 200, MOST_OPERANDS = 3 };

typedef enum {
    OR,
    AND,
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    LESS,
    MORE,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MODULO,
    NOT,
    ABS,
    LOG2,
    POW,
    XOR,
    WRAP,
    NUMBER,
    VARIABLE
} Operator;

/* A binary operator has its precedence, and a function the number of its arguments. */
static const struct {
    const char *text;
    unsigned rank;
} OPERATORS[NUMBER] = {{"or", 1},   {"and", 2}, {"==", 4},  {"!=", 4},  {"<=", 4},
                       {">=", 4},   {"<", 4},   {">", 4},   {"+", 5},   {"-", 5},
                       {"*", 6},    {"/", 6},   {"%", 6},   {"not", 3}, {"abs", 1},
                       {"log2", 1}, {"pow", 2}, {"xor", 2}, {"wrap", 3}};

enum { SIGN_RANK = 7 };

struct Formula {
    Operator operation;
    int64_t number; /* or a variable's slot */
    const Formula *operands[MOST_OPERANDS];
};

void scanner_fail(Scanner *scanner, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!scanner->problem)
        scanner->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    scanner->at = "";
}

/* Skips blanks, and returns the length of the word or number that comes next. */
static size_t word_length(Scanner *scanner) {
    scanner->at += strspn(scanner->at, " \t");
    return strspn(scanner->at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
}

bool scanner_takes(Scanner *scanner, const char *text) {
    const size_t word = word_length(scanner), length = strlen(text);
    const bool is_there = g_ascii_strncasecmp(scanner->at, text, length) == 0 &&
                          word == (g_ascii_isalpha(*text) ? length : 0);
    scanner->at += is_there ? length : 0;
    return is_there;
}

static void fail_for(Scanner *scanner, const char *wanted) {
    scanner_fail(scanner,
                 *scanner->at ? "%s must come before `%.20s`" : "%s is missing at the end%s",
                 wanted, scanner->at);
}

void scanner_expect(Scanner *scanner, const char *text) {
    g_autofree char *quoted = g_strdup_printf("`%s`", text);
    if (!scanner_takes(scanner, text))
        fail_for(scanner, quoted);
}

unsigned scanner_declare(Scanner *scanner) {
    const size_t length = word_length(scanner);
    g_autofree char *name = g_strndup(scanner->at, length);
    if (!length || g_ascii_isdigit(*name))
        fail_for(scanner, "a name");
    else if (g_ptr_array_find_with_equal_func(scanner->names, name, g_str_equal, NULL))
        scanner_fail(scanner, "%s has a meaning already", name);
    else if (scanner->names->len == MOST_VARIABLES)
        scanner_fail(scanner, "a pattern may have %d names", MOST_VARIABLES);
    if (scanner->problem)
        return 0;
    scanner->at += length;
    g_ptr_array_add(scanner->names, g_steal_pointer(&name));
    return scanner->names->len - 1;
}

static const Formula *made(Scanner *scanner, Formula formula) {
    Formula *copy = g_memdup2(&formula, sizeof formula);
    g_ptr_array_add(scanner->owned, copy);
    return copy;
}

static const Formula *read_above(Scanner *scanner, unsigned rank);

static const Formula *read_word(Scanner *scanner) {
    const size_t length = word_length(scanner);
    g_autofree char *word = g_strndup(scanner->at, length);
    guint slot = 0;
    gint64 number = 0;
    if (!length)
        fail_for(scanner, "a number or a name");
    scanner->at += length;
    if (g_ptr_array_find_with_equal_func(scanner->names, word, g_str_equal, &slot)) {
        if (scanner->hidden >> slot & 1)
            scanner_fail(scanner, "%s is of one rank, so only a `send` line can use it", word);
        return made(scanner, (Formula){VARIABLE, .number = slot});
    }
    if (!g_ascii_string_to_signed(word, 10, 0, G_MAXINT, &number, NULL))
        scanner_fail(scanner,
                     g_ascii_isdigit(*word) ? "%s is no number up to 2147483647"
                                            : "%s is not declared",
                     word);
    return made(scanner, (Formula){NUMBER, .number = number});
}

static const Formula *read_operand(Scanner *scanner) {
    if (scanner_takes(scanner, "(")) {
        const Formula *inner = read_above(scanner, 0);
        scanner_expect(scanner, ")");
        return inner;
    }
    if (scanner_takes(scanner, "-"))
        return made(scanner,
                    (Formula){SUBTRACT, .operands = {made(scanner, (Formula){.operation = NUMBER}),
                                                     read_above(scanner, SIGN_RANK)}});
    if (scanner_takes(scanner, "not"))
        return made(scanner,
                    (Formula){NOT, .operands = {read_above(scanner, OPERATORS[NOT].rank)}});
    for (Operator function = ABS; function < NUMBER; function++) {
        Formula call = {.operation = function};
        if (!scanner_takes(scanner, OPERATORS[function].text))
            continue;
        for (unsigned a = 0; a < OPERATORS[function].rank; a++) {
            scanner_expect(scanner, a ? "," : "(");
            call.operands[a] = read_above(scanner, 0);
        }
        scanner_expect(scanner, ")");
        return made(scanner, call);
    }
    return read_word(scanner);
}

/* Precedence climbing. */
static const Formula *read_above(Scanner *scanner, unsigned rank) {
    if (++scanner->depth > MOST_DEPTH)
        scanner_fail(scanner, "a line may have %d terms", MOST_DEPTH);
    const Formula *left = read_operand(scanner);
    for (Operator next = OR; next < NOT;)
        if (OPERATORS[next].rank > rank && scanner_takes(scanner, OPERATORS[next].text)) {
            left = made(
                scanner,
                (Formula){next, .operands = {left, read_above(scanner, OPERATORS[next].rank)}});
            next = OR;
        } else {
            next++;
        }
    return left;
}

const Formula *formula_read(Scanner *scanner) {
    return read_above(scanner, 0);
}

static int64_t modulo(int64_t a, int64_t b) {
    return b > 0 ? (a % b + b) % b : NO_VALUE;
}

static int64_t power(int64_t base, int64_t exponent) {
    int64_t result = exponent >= 0 && exponent < 64 ? 1 : NO_VALUE;
    while (result != NO_VALUE && exponent-- > 0)
        if (__builtin_mul_overflow(result, base, &result))
            return NO_VALUE;
    return result;
}

/* No operand is beyond 2^31, so only a power can overflow. */
static int64_t apply(Operator operation, int64_t a, int64_t b, int64_t c) {
    switch (operation) {
    case EQUAL:
        return a == b;
    case UNEQUAL:
        return a != b;
    case AT_MOST:
        return a <= b;
    case AT_LEAST:
        return a >= b;
    case LESS:
        return a < b;
    case MORE:
        return a > b;
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return b > 0 ? (a - modulo(a, b)) / b : NO_VALUE;
    case MODULO:
        return modulo(a, b);
    case NOT:
        return !a;
    case ABS:
        return llabs(a);
    case LOG2:
        return a > 0 ? (int64_t)g_bit_storage((gulong)a) - 1 : NO_VALUE;
    case POW:
        return power(a, b);
    case XOR:
        return a ^ b;
    case WRAP:
        return c ? modulo(a, b) : a;
    default:
        return b != 0; /* the second operand of `and` or `or` */
    }
}

int64_t formula_value(const Formula *formula, const int64_t *variables) {
    const Operator operation = formula->operation;
    int64_t values[MOST_OPERANDS] = {0};
    if (operation >= NUMBER)
        return operation == NUMBER ? formula->number : variables[formula->number];
    for (unsigned o = 0; o < MOST_OPERANDS && formula->operands[o]; o++) {
        if ((values[o] = formula_value(formula->operands[o], variables)) == NO_VALUE)
            return NO_VALUE;
        if (operation <= AND && (values[0] != 0) == (operation == OR))
            return operation == OR;
    }
    const int64_t result = apply(operation, values[0], values[1], values[2]);
    return result >= -G_MAXINT && result <= G_MAXINT ? result : NO_VALUE;
}

bool formula_holds(const Formula *formula, const int64_t *variables) {
    const int64_t value = formula ? formula_value(formula, variables) : 1;
    return value && value != NO_VALUE;
}

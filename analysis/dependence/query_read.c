/* Reads the part of isl's notation that formula.c writes: `[v1] -> { [v0] : v0 < v1 and ... }`. */
#include "analysis/dependence/linear.h"

#include <string.h>

enum { MOST_NAMES = 1024 };

#define LARGEST ((int64_t)1 << 60)

/* The range of a 64-bit type fits no row. So 2^63 is read as a variable, known to be this large. */
#define LEAST_HUGE ((int64_t)1 << 36)

typedef struct {
    Query *query;
    const char *at;
    uint8_t columns[MOST_NAMES]; /* of v0, v1, ...; 0 if it is not declared */
    Reading reading;
    unsigned huge; /* the column that stands for 2^63; 0 until there is one */
    bool has_failed;
} Reader;

static bool take(Reader *r, const char *word) {
    while (*r->at == ' ')
        r->at++;
    size_t length = *r->at == *word ? strlen(word) : 0;
    bool is_there = length && strncmp(r->at, word, length) == 0;
    r->at += is_there ? length : 0;
    return is_there;
}

static int64_t checked(Reader *r, int64_t sum, int64_t a, int64_t b) {
    int64_t product = 0;
    r->has_failed |= __builtin_mul_overflow(a, b, &product) ||
                     __builtin_add_overflow(sum, product, &sum) || sum <= -LARGEST ||
                     sum >= LARGEST;
    return r->has_failed ? 0 : sum;
}

static int64_t read_number(Reader *r) {
    int64_t number = 0;
    r->has_failed |= !g_ascii_isdigit(*r->at);
    for (; g_ascii_isdigit(*r->at); r->at++)
        number = checked(r, *r->at - '0', number, 10);
    return number;
}

static unsigned new_column(Reader *r) {
    r->has_failed |= r->query->width == LINEAR_COLUMNS;
    return r->has_failed ? 0 : r->query->width++;
}

/* How many times 2^63 the number here is: 0 unless it is that or 2^64. */
static int take_huge(Reader *r) {
    static const char *const numbers[] = {"9223372036854775808", "18446744073709551616"};
    for (int n = 0; n < 2; n++) {
        if (take(r, numbers[n])) {
            r->has_failed |= g_ascii_isalnum(*r->at);
            r->huge = r->huge ? r->huge : new_column(r);
            r->query->is_exact = false;
            return n + 1;
        }
    }
    return 0;
}

/* After its `v`. */
static uint8_t *read_name(Reader *r) {
    int64_t number = read_number(r);
    r->has_failed |= number >= MOST_NAMES;
    return &r->columns[r->has_failed ? 0 : number];
}

static void read_sum(Reader *r, Row *row, int64_t factor);

/* Adds `factor` times a number, a variable, a sum in parentheses, or a multiple of one of these. */
static void read_term(Reader *r, Row *row, int64_t factor) {
    int huges = 0;
    if (take(r, "-")) {
        read_term(r, row, -factor);
    } else if ((huges = take_huge(r))) {
        row->at[r->huge] = checked(r, row->at[r->huge], factor, huges);
    } else if (take(r, "(")) {
        read_sum(r, row, factor);
        r->has_failed |= !take(r, ")");
    } else if (take(r, "v")) {
        unsigned column = *read_name(r);
        r->has_failed |= !column;
        row->at[column] = checked(r, row->at[column], factor, 1);
    } else {
        int64_t multiple = checked(r, 0, factor, read_number(r));
        if (!r->has_failed && (*r->at == 'v' || take(r, "*")))
            read_term(r, row, multiple);
        else
            row->at[0] = checked(r, row->at[0], multiple, 1);
    }
}

static void read_sum(Reader *r, Row *row, int64_t factor) {
    read_term(r, row, factor);
    for (bool adds = false; !r->has_failed && ((adds = take(r, "+")) || take(r, "-"));)
        read_term(r, row, adds ? factor : -factor);
}

/* Puts a new claim at the front of another's parts, unless that is NULL. */
static Claim *add_claim(Reader *r, Claim *whole, int kind) {
    Claim *claim = g_malloc(sizeof(Claim) + (kind == CLAIM_ROW ? sizeof(Row) : 0));
    g_ptr_array_add(r->query->memory, claim);
    *claim = (Claim){kind, kind == CLAIM_ROW ? (Row *)(claim + 1) : NULL, NULL,
                     whole ? whole->first : NULL};
    if (whole)
        whole->first = claim;
    return claim;
}

/* Makes a row imply what it says of 2^63: a bound by it is drawn in, and a need for it fails. */
static void narrow(Reader *r, Row *row) {
    if (row->at[r->huge] < 0 || row->is_equality)
        *row = (Row){.at = {-1}};
    row->at[0] = checked(r, row->at[0], row->at[r->huge], LEAST_HUGE);
    row->at[r->huge] = 0;
}

/* That high - low is at least `gap`, or else exactly that. */
static void add_row(Reader *r, Claim *whole, const Row *high, const Row *low, int64_t gap,
                    bool is_equality) {
    Row *row = add_claim(r, whole, CLAIM_ROW)->row;
    *row = *high;
    for (unsigned k = 0; k < r->query->width; k++)
        row->at[k] = checked(r, row->at[k], low->at[k], -1);
    row->at[0] -= gap;
    row->is_equality = is_equality;
    if (r->reading == READ_NARROW && r->huge && row->at[r->huge])
        narrow(r, row);
}

/* That `sum` is a multiple of the number here. Past the first of a huge one, only its size is
 * known. */
static void read_modulus(Reader *r, Claim *all, const Row *sum) {
    Row multiple = {0};
    const int huges = take_huge(r);
    if (huges) {
        all = add_claim(r, all, CLAIM_ANY);
        add_row(r, all, sum, &(Row){0}, 0, true);
        if (r->reading == READ_NARROW)
            return;
        for (int times = 1; times <= 2; times++) {
            multiple.at[r->huge] = (int64_t)times * huges;
            add_row(r, all, sum, &multiple, 0, times == 1);
            multiple.at[r->huge] *= -1;
            add_row(r, all, &multiple, sum, 0, times == 1);
        }
    } else {
        const int64_t modulus = read_number(r);
        multiple.at[new_column(r)] = modulus;
        add_row(r, all, sum, &multiple, 0, true);
        r->has_failed |= !modulus;
    }
}

/* Returns false if no relation follows `left`. */
static bool read_relation(Reader *r, Claim *all, const Row *left, Row *right) {
    enum { AT_MOST, AT_LEAST, OTHER, LESS, MORE, SAME, NONE } kind = AT_MOST;
    static const char *const signs[NONE] = {"<=", ">=", "!=", "<", ">", "="};
    while (kind < NONE && !take(r, signs[kind]))
        kind++;
    if (kind == NONE)
        return false;
    *right = (Row){0};
    read_sum(r, right, 1);
    Claim *whole = kind == OTHER ? add_claim(r, all, CLAIM_ANY) : all;
    if (kind == AT_MOST || kind == LESS || kind == OTHER)
        add_row(r, whole, right, left, kind != AT_MOST, false);
    if (kind != AT_MOST && kind != LESS)
        add_row(r, whole, left, right, kind == MORE || kind == OTHER, kind == SAME);
    return true;
}

/* `a < b <= c`, or `(a) mod 4 = 0`. */
static void read_comparison(Reader *r, Claim *all) {
    Row sides[2] = {0};
    bool is_bracketed = *r->at == '(';
    const char *start = r->at;
    read_sum(r, &sides[0], 1);
    const char *end = r->at;
    if (take(r, "mod ")) {
        /* `mod` binds tightly, so all that is before it must be one term. */
        const char *rest = r->at;
        r->at = start;
        read_term(r, &(Row){0}, 1);
        r->has_failed |= !is_bracketed || r->at + strspn(r->at, " ") != end;
        r->at = rest;
        read_modulus(r, all, &sides[0]);
        r->has_failed |= !take(r, "= 0");
        return;
    }
    unsigned count = 0;
    while (!r->has_failed && read_relation(r, all, &sides[count % 2], &sides[(count + 1) % 2]))
        count++;
    r->has_failed |= count == 0;
}

/* Whether the parentheses that open here hold a claim, and not a sum. */
static bool opens_claim(const char *at) {
    for (int depth = 0; *at && (depth += (*at == '(') - (*at == ')')) > 0; at++)
        if (strchr("<>=e", *at))
            return true;
    return false;
}

static void read_alternatives(Reader *r, Claim *all);

static void read_conjunct(Reader *r, Claim *all) {
    if (take(r, "true"))
        return;
    if (take(r, "false")) {
        add_claim(r, all, CLAIM_ANY);
    } else if (opens_claim(r->at) && take(r, "(")) {
        read_alternatives(r, all);
        r->has_failed |= !take(r, ")");
    } else {
        read_comparison(r, all);
    }
}

static void read_alternatives(Reader *r, Claim *all) {
    Claim *any = add_claim(r, all, CLAIM_ANY);
    do {
        Claim *one = add_claim(r, any, CLAIM_ALL);
        do
            read_conjunct(r, one);
        while (!r->has_failed && take(r, "and"));
    } while (!r->has_failed && take(r, "or"));
    if (!any->first->next)
        any->kind = CLAIM_ALL;
}

static void read_names(Reader *r) {
    r->has_failed |= !take(r, "[");
    while (!r->has_failed && (take(r, "v") || take(r, ", v"))) {
        uint8_t *column = read_name(r);
        *column = (uint8_t)new_column(r);
    }
    r->has_failed |= !take(r, "]");
}

Query *query_read(const char *text, Reading reading) {
    g_autoptr(Query) query = g_new(Query, 1);
    *query = (Query){NULL, 1, true, g_ptr_array_new_with_free_func(g_free)};
    Reader r = {.query = query, .at = text, .reading = reading};
    read_names(&r);
    r.has_failed |= !take(&r, "-> {");
    read_names(&r);
    r.has_failed |= !take(&r, ":");
    Claim *all = add_claim(&r, NULL, CLAIM_ALL);
    query->claim = all;
    read_alternatives(&r, all);
    if (r.huge && reading == READ_WIDE) {
        Row huge = {0};
        huge.at[r.huge] = 1;
        add_row(&r, all, &huge, &(Row){0}, LEAST_HUGE, false);
    }
    return !r.has_failed && take(&r, "}") ? g_steal_pointer(&query) : NULL;
}

void query_free(Query *query) {
    if (query)
        g_ptr_array_unref(query->memory);
    g_free(query);
}

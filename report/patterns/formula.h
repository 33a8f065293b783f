/* The integer formulas of the pattern language, and the reading of one line's tokens. */
#ifndef OSS_REPORT_PATTERNS_FORMULA_H
#define OSS_REPORT_PATTERNS_FORMULA_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_VARIABLES = 32 };

typedef struct Formula Formula;

/* One line. After the first fault `problem` is set, and what is read means nothing. */
typedef struct {
    const char *at;
    GPtrArray *names; /* of the variables that are in scope; a variable's index is its slot */
    GPtrArray *owned; /* gets the formulas */
    char *problem;
    unsigned depth;
    uint32_t hidden; /* a bit for each slot that only a `send` line may use */
} Scanner;

void scanner_fail(Scanner *scanner, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes this word, in any case, or these signs, if they come next. */
bool scanner_takes(Scanner *scanner, const char *text);
void scanner_expect(Scanner *scanner, const char *text);

/* Reads a name, and brings it into scope. Returns its slot. */
unsigned scanner_declare(Scanner *scanner);

const Formula *formula_read(Scanner *scanner);

/* What has no value, such as a division by 0 or an overflow, is NO_VALUE. */
#define NO_VALUE INT64_MIN
int64_t formula_value(const Formula *formula, const int64_t *variables);

/* NULL holds. */
bool formula_holds(const Formula *formula, const int64_t *variables);

#endif

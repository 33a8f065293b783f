/* A table of typed cells. A view fills one, and every output format is rendered from it.
 *
 * Rows are filled cell by cell, always in the same order, and the first row defines the columns. */
#ifndef OSS_OSSPROF_SHEET_H
#define OSS_OSSPROF_SHEET_H

#include <glib.h>
#include <stdbool.h>

typedef enum {
    CELL_TEXT,
    CELL_LABEL, /* text that may be shortened to fit a terminal */
    CELL_INTEGER,
    CELL_COUNT, /* an amount, which need not be whole */
    CELL_BYTES,
    CELL_SECONDS,
    CELL_CHANGE, /* seconds, shown with a sign */
    CELL_PERCENT,
    CELL_RATIO
} CellType;

typedef struct {
    const char *key;     /* in CSV and JSON; NULL if it is for people only */
    const char *heading; /* in text and HTML; NULL if it is for programs only */
    CellType type;
    bool is_counter; /* text gives these a table of their own */
} Column;

/* What was not measured is NULL or NAN. */
typedef union {
    const char *text;
    double number;
} Cell;

typedef struct {
    GArray *columns; /* of Column */
    GArray *cells;   /* of Cell, row by row */
    unsigned rows;
    GStringChunk *strings;
} Sheet;

Sheet *sheet_new(void);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* The sheet copies all strings. */
void sheet_begin_row(Sheet *sheet);
void sheet_text(Sheet *sheet, const char *key, const char *heading, const char *text);
void sheet_label(Sheet *sheet, const char *heading, const char *text);
void sheet_number(Sheet *sheet, const char *key, const char *heading, CellType type, double number);
void sheet_counter(Sheet *sheet, const char *key, const char *heading, double number);

/* Takes the rows away, and leaves the columns. */
void sheet_clear(Sheet *sheet);

/* Appends a table of the first `rows` rows, and says how many are left out. */
void sheet_to_text(const Sheet *sheet, GString *out, unsigned rows);

void sheet_to_csv(const Sheet *sheet, GString *out);

/* `head` is an object, which gets the member "rows" and is then freed. */
struct json_t;
void sheet_to_json(const Sheet *sheet, GString *out, struct json_t *head);
struct json_t *sheet_rows_json(const Sheet *sheet);

/* A whole page, with `preface` as plain text above the table. */
void sheet_to_html(const Sheet *sheet, GString *out, const char *preface);

/* The width of the terminal, or a generous one if the output is not a terminal. */
unsigned sheet_width(void);

struct json_t *json_visible_string(const char *text);

#endif

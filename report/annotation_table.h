/* A text table whose columns are as wide as their cells. */
#ifndef OSS_REPORT_ANNOTATION_TABLE_H
#define OSS_REPORT_ANNOTATION_TABLE_H

#include <glib.h>

typedef struct Table Table;

/* `layout` has a letter for each column: `l` and `r` align it, and `s` is an `l` whose cells are
 * shortened when the table is too wide. A column with nothing below its heading is left out. */
Table *table_new(const char *layout);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Copies one cell for each column. The first row is the heading. `note`, which may be NULL, goes on
 * lines of its own under the row. */
void table_row(Table *table, const char *const *cells, const char *note);

void table_print(const Table *table, GString *out, unsigned width);

#endif

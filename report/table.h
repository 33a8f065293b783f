/* A text table whose columns are as wide as their cells. */
#ifndef OSS_REPORT_TABLE_H
#define OSS_REPORT_TABLE_H

#include <glib.h>
#include <stdbool.h>

typedef struct Table Table;

/* `layout` has a letter for each column: `l` and `r` align it. When the table is too wide, the
 * cells of an `s`, which is an `l`, are shortened, and then an `o`, which is an `r`, is dropped. A
 * column with nothing below its heading is left out. */
Table *table_new(const char *layout);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Copies one cell for each column. The first row is the heading. `note`, which may be NULL, goes on
 * lines of its own under the row. */
void table_row(Table *table, const char *const *cells, const char *note);

void table_print(const Table *table, GString *out, unsigned width, bool has_colour);

#endif

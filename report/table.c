/* Lays out text tables. */
#include "report/table.h"

#include "report/words.h"

#include <string.h>

enum { MAX_COLUMNS = 16, GAP = 2, SHORTEST = 12 };

struct Table {
    const char *layout;
    unsigned columns;
    unsigned widths[MAX_COLUMNS];
    bool is_used[MAX_COLUMNS];
    GPtrArray *cells; /* row by row, each followed by its note */
};

Table *table_new(const char *layout) {
    Table *table = g_new0(Table, 1);
    table->layout = layout;
    table->columns = (unsigned)strlen(layout);
    g_assert(table->columns <= MAX_COLUMNS);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    return table;
}

void table_free(Table *table) {
    if (!table)
        return;
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void table_row(Table *table, const char *const *cells, const char *note) {
    const bool is_heading = table->cells->len == 0;
    for (unsigned c = 0; c < table->columns; c++) {
        char *cell = words_visible(cells[c] ? cells[c] : "", false);
        table->widths[c] = MAX(table->widths[c], words_width(cell));
        table->is_used[c] |= !is_heading && *cell;
        g_ptr_array_add(table->cells, cell);
    }
    g_ptr_array_add(table->cells, g_strdup(note));
}

static void print_cell(GString *out, const char *cell, char alignment, unsigned width,
                       bool has_colour) {
    g_autoptr(GString) text = g_string_new(cell);
    if (words_width(cell) > width) {
        while (words_width(text->str) + 2 > width)
            g_string_truncate(text, (gsize)(g_utf8_prev_char(text->str + text->len) - text->str));
        g_string_append(text, "..");
    }
    const bool is_right = alignment == 'r' || alignment == 'o';
    const int padding = (int)(width - words_width(text->str));
    g_string_append_printf(out, "%*s", GAP + (is_right ? padding : 0), "");
    words_append_coloured(out, text->str, has_colour);
    g_string_append_printf(out, "%*s", is_right ? 0 : padding, "");
}

void table_print(const Table *table, GString *out, unsigned width, bool has_colour) {
    unsigned widths[MAX_COLUMNS], total = 0;
    bool is_shown[MAX_COLUMNS];
    for (unsigned c = 0; c < table->columns; c++) {
        widths[c] = table->widths[c];
        is_shown[c] = table->is_used[c];
        total += table->is_used[c] ? GAP + widths[c] : 0;
    }
    for (unsigned c = 0; c < table->columns; c++)
        for (; table->layout[c] == 's' && total > width && widths[c] > SHORTEST; total--)
            widths[c]--;
    for (unsigned c = table->columns; c-- > 0 && total > width;) {
        if (table->layout[c] == 'o' && is_shown[c]) {
            is_shown[c] = false;
            total -= GAP + widths[c];
        }
    }

    for (guint at = 0; at < table->cells->len; at += table->columns + 1) {
        char **row = (char **)&table->cells->pdata[at];
        for (unsigned c = 0; c < table->columns; c++)
            if (is_shown[c])
                print_cell(out, row[c], table->layout[c], widths[c], has_colour);
        while (out->len > 0 && out->str[out->len - 1] == ' ')
            g_string_truncate(out, out->len - 1);
        g_string_append_c(out, '\n');
        if (row[table->columns] && *row[table->columns])
            words_paragraph(out, width, "       ", "%s", row[table->columns]);
    }
}

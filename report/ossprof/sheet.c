/* Fills sheets, and renders them as text, CSV, JSON and HTML. */
#include "report/ossprof/sheet.h"

#include "report/table.h"
#include "report/words.h"

#include <jansson.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { COUNTERS_PER_TABLE = 5, WIDTH_OF_A_FILE = 200 };

Sheet *sheet_new(void) {
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){g_array_new(false, false, sizeof(Column)),
                     g_array_new(false, false, sizeof(Cell)), 0, g_string_chunk_new(4096)};
    return sheet;
}

void sheet_free(Sheet *sheet) {
    if (!sheet)
        return;
    g_array_unref(sheet->columns);
    g_array_unref(sheet->cells);
    g_string_chunk_free(sheet->strings);
    g_free(sheet);
}

void sheet_begin_row(Sheet *sheet) {
    g_assert(sheet->cells->len == sheet->rows * sheet->columns->len);
    sheet->rows++;
}

void sheet_clear(Sheet *sheet) {
    g_array_set_size(sheet->cells, 0);
    sheet->rows = 0;
}

static const Column *column_at(const Sheet *sheet, unsigned index) {
    return &g_array_index(sheet->columns, Column, index);
}

static Cell cell_at(const Sheet *sheet, unsigned row, unsigned column) {
    return g_array_index(sheet->cells, Cell, (size_t)row * sheet->columns->len + column);
}

static const char *copy(Sheet *sheet, const char *text) {
    return text ? g_string_chunk_insert_const(sheet->strings, text) : NULL;
}

/* The user names counters, and may pick the name of another column. */
static const char *unique_key(Sheet *sheet, const char *key) {
    key = copy(sheet, key);
    for (unsigned i = 0; key && i < sheet->columns->len; i++)
        if (column_at(sheet, i)->key == key) {
            g_autofree char *longer = g_strconcat("counter:", key, NULL);
            return unique_key(sheet, longer);
        }
    return key;
}

static void add_cell(Sheet *sheet, Column column, Cell cell) {
    if (sheet->rows == 1) {
        column.key = unique_key(sheet, column.key);
        column.heading = copy(sheet, column.heading);
        g_array_append_val(sheet->columns, column);
    }
    g_array_append_val(sheet->cells, cell);
}

void sheet_text(Sheet *sheet, const char *key, const char *heading, const char *text) {
    add_cell(sheet, (Column){key, heading, CELL_TEXT, false}, (Cell){.text = copy(sheet, text)});
}

void sheet_label(Sheet *sheet, const char *heading, const char *text) {
    add_cell(sheet, (Column){NULL, heading, CELL_LABEL, false}, (Cell){.text = copy(sheet, text)});
}

void sheet_number(Sheet *sheet, const char *key, const char *heading, CellType type,
                  double number) {
    add_cell(sheet, (Column){key, heading, type, false}, (Cell){.number = number});
}

void sheet_counter(Sheet *sheet, const char *key, const char *heading, double number) {
    add_cell(sheet, (Column){key, heading, CELL_COUNT, true}, (Cell){.number = number});
}

static bool is_text(const Column *column) {
    return column->type == CELL_TEXT || column->type == CELL_LABEL;
}

static bool is_whole(double number) {
    return number == rint(number) && fabs(number) < 0x1p63;
}

/* The cell as people read it; empty if it is unknown. The caller frees it. */
static char *cell_words(const Column *column, Cell cell) {
    if (is_text(column))
        return g_strdup(cell.text ? cell.text : "");
    if (!isfinite(cell.number))
        return g_strdup("");
    switch (column->type) {
    case CELL_INTEGER:
        return g_strdup_printf("%.0f", cell.number);
    case CELL_BYTES:
        return g_strdup(words_bytes(cell.number).text);
    case CELL_SECONDS:
        return g_strdup(words_seconds(cell.number).text);
    case CELL_CHANGE:
        return g_strconcat(cell.number > 0 ? "+" : "", words_seconds(cell.number).text, NULL);
    case CELL_PERCENT:
        return g_strdup_printf("%.1f%%", cell.number);
    case CELL_RATIO:
        return g_strdup_printf("%.2fx", cell.number);
    default:
        return g_strdup(words_count(cell.number).text);
    }
}

unsigned sheet_width(void) {
    struct winsize size = {0};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                       : WIDTH_OF_A_FILE;
}

/* True if the column is in table `part`: the main one at 0, and then those of the counters. */
static bool is_in_part(const Column *column, unsigned part, unsigned counters_before) {
    if (!column->heading)
        return false;
    if (column->is_counter)
        return part == 1 + counters_before / COUNTERS_PER_TABLE;
    return part == 0 || is_text(column);
}

/* False if there is no such part. */
static bool print_part(const Sheet *sheet, GString *out, unsigned rows, unsigned part) {
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(unsigned));
    g_autoptr(GString) layout = g_string_new(NULL);
    g_autoptr(GPtrArray) headings = g_ptr_array_new();
    for (unsigned i = 0, counters = 0; i < sheet->columns->len; i++) {
        const Column *column = column_at(sheet, i);
        if (is_in_part(column, part, counters)) {
            g_array_append_val(chosen, i);
            g_ptr_array_add(headings, (gpointer)column->heading);
            g_string_append(layout, column->type == CELL_LABEL ? "s" : is_text(column) ? "l" : "r");
        }
        counters += column->is_counter;
    }
    if (part > 0 && !strchr(layout->str, 'r'))
        return false;
    g_autoptr(Table) table = table_new(layout->str);
    table_row(table, (const char *const *)headings->pdata, NULL);
    for (unsigned row = 0; row < rows; row++) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
        for (unsigned i = 0; i < chosen->len; i++) {
            unsigned index = g_array_index(chosen, unsigned, i);
            g_ptr_array_add(cells, cell_words(column_at(sheet, index), cell_at(sheet, row, index)));
        }
        table_row(table, (const char *const *)cells->pdata, NULL);
    }
    g_string_append_c(out, '\n');
    table_print(table, out, sheet_width(), false);
    return true;
}

void sheet_to_text(const Sheet *sheet, GString *out, unsigned rows) {
    rows = MIN(rows, sheet->rows);
    unsigned part = 0;
    while (rows && print_part(sheet, out, rows, part))
        part++;
    if (rows < sheet->rows)
        g_string_append_printf(out, "  and %u more\n", sheet->rows - rows);
}

/* A leading apostrophe keeps a spreadsheet from running the text as a formula. */
static void csv_text(GString *out, const char *text) {
    g_autofree char *visible = words_visible(text ? text : "", false);
    g_autoptr(GString) field = g_string_new(visible);
    if (*visible && strchr("=+-@", *visible))
        g_string_prepend_c(field, '\'');
    const char *quote = strpbrk(visible, ",;\"") ? "\"" : "";
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(out, "%s%s%s", quote, field->str, quote);
}

static void csv_cell(GString *out, const Column *column, Cell cell) {
    if (is_text(column))
        csv_text(out, cell.text);
    else if (isfinite(cell.number))
        g_string_append_printf(out, is_whole(cell.number) ? "%.0f" : "%.12g", cell.number);
}

void sheet_to_csv(const Sheet *sheet, GString *out) {
    for (unsigned line = 0; sheet->columns->len && line <= sheet->rows; line++) {
        for (unsigned i = 0; i < sheet->columns->len; i++) {
            const Column *column = column_at(sheet, i);
            if (!column->key)
                continue;
            if (line == 0)
                csv_text(out, column->key);
            else
                csv_cell(out, column, cell_at(sheet, line - 1, i));
            g_string_append_c(out, ',');
        }
        out->str[out->len - 1] = '\n';
    }
}

/* JSON can carry control characters, but not bytes that are not UTF-8. */
json_t *json_visible_string(const char *text) {
    if (g_utf8_validate(text, -1, NULL))
        return json_string(text);
    g_autofree char *visible = words_visible(text, true);
    return json_string(visible);
}

static json_t *json_cell(const Column *column, Cell cell) {
    if (is_text(column))
        return cell.text ? json_visible_string(cell.text) : json_null();
    if (!isfinite(cell.number))
        return json_null();
    return is_whole(cell.number) ? json_integer((json_int_t)cell.number) : json_real(cell.number);
}

json_t *sheet_rows_json(const Sheet *sheet) {
    json_t *rows = json_array();
    for (unsigned row = 0; row < sheet->rows; row++) {
        json_t *object = json_object();
        for (unsigned i = 0; i < sheet->columns->len; i++) {
            const Column *column = column_at(sheet, i);
            g_autofree char *key = column->key ? words_visible(column->key, true) : NULL;
            if (key)
                json_object_set_new(object, key, json_cell(column, cell_at(sheet, row, i)));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}

void sheet_to_json(const Sheet *sheet, GString *out, json_t *head) {
    json_object_set_new(head, "rows", sheet_rows_json(sheet));
    g_autofree char *text = json_dumps(head, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
    g_string_append_printf(out, "%s\n", text);
    json_decref(head);
}

static void html_element(GString *out, const char *name, const char *class, const char *text) {
    g_autofree char *visible = words_visible(text, true);
    g_autofree char *escaped = g_markup_escape_text(visible, -1);
    g_string_append_printf(out, "<%s class=\"%s\">%s</%s>", name, class, escaped, name);
}

static bool is_empty(const Sheet *sheet, unsigned index) {
    for (unsigned row = 0; row < sheet->rows; row++) {
        Cell cell = cell_at(sheet, row, index);
        if (is_text(column_at(sheet, index)) ? cell.text && *cell.text : isfinite(cell.number))
            return false;
    }
    return true;
}

void sheet_to_html(const Sheet *sheet, GString *out, const char *preface) {
    g_string_append(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                         "<title>ossprof</title><style>:root{color-scheme:light dark;"
                         "font-family:sans-serif}td,th{padding:0 .6em;white-space:pre}"
                         ".text{text-align:left}.number{text-align:right}</style></head><body>\n");
    html_element(out, "pre", "text", preface);
    g_string_append(out, "\n<table>\n");
    g_autofree bool *shown = g_new(bool, sheet->columns->len);
    for (unsigned i = 0; i < sheet->columns->len; i++)
        shown[i] = column_at(sheet, i)->heading && !is_empty(sheet, i);
    for (unsigned line = 0; line <= sheet->rows; line++) {
        g_string_append(out, "<tr>");
        for (unsigned i = 0; i < sheet->columns->len; i++) {
            const Column *column = column_at(sheet, i);
            g_autofree char *words = line ? cell_words(column, cell_at(sheet, line - 1, i)) : NULL;
            if (shown[i])
                html_element(out, line ? "td" : "th", is_text(column) ? "text" : "number",
                             line ? words : column->heading);
        }
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</table></body></html>\n");
}

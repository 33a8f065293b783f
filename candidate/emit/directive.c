#include "candidate/emit/directive.h"

#include <string.h>

const char *directive_lines(Emitter *emitter, const GPtrArray *clauses, const char *indent) {
    const size_t room = (size_t)MAX(COLUMNS - 2 - (int)strlen(indent), LEAST_COLUMNS);
    g_autoptr(GString) text = g_string_new("#pragma");
    size_t start = 0;
    for (guint c = 0; c < clauses->len; c++) {
        g_auto(GStrv) items = g_strsplit(clauses->pdata[c], "\t", -1);
        for (char **item = items; *item; item++) {
            const size_t wanted =
                item == items ? MIN(strlen(clauses->pdata[c]), room - 4) : strlen(*item);
            if (c && text->len - start + 1 + wanted > room) {
                g_string_append(text, " \\\n");
                start = text->len;
                g_string_append(text, item == items ? "   " : "       ");
            }
            g_string_append_printf(text, " %s", *item);
        }
    }
    return TEXT(emitter, "%s\n", text->str);
}

static const char *clause_opening(const Dialect *dialect, DataKind kind, const Item *item) {
    if (kind >= DATA_TO_HOST)
        return kind == DATA_TO_HOST ? dialect->update_to_host : dialect->update_to_device;
    if (kind == DATA_EXIT && !item->comes_out)
        return dialect->release;
    return dialect
        ->maps[(item->goes_in && kind != DATA_EXIT) + 2 * (item->comes_out && kind != DATA_ENTER)];
}

/* An object comes before what its pointers lead to. */
void directive_add_maps(Emitter *emitter, GPtrArray *clauses, DataKind kind, const GArray *items) {
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (int is_holder = 1; is_holder >= 0; is_holder--)
        for (guint i = 0; i < items->len; i++)
            if (g_array_index(items, Item, i).is_holder == is_holder)
                g_ptr_array_add(left, &g_array_index(items, Item, i));
    while (left->len) {
        const char *opening = clause_opening(emitter->dialect, kind, left->pdata[0]);
        g_autoptr(GString) clause = g_string_new(NULL);
        for (guint i = 0; i < left->len; i++) {
            const Item *item = left->pdata[i];
            const bool belongs = clause_opening(emitter->dialect, kind, item) == opening;
            if (!belongs && item->is_holder)
                break;
            if (!belongs)
                continue;
            g_string_append_printf(clause, "%s%s", clause->len ? ",\t" : opening, item->base);
            if (item->length)
                g_string_append_printf(clause, "[%s:%s]", item->lower, item->length);
            g_ptr_array_remove_index(left, i--);
        }
        g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "%s)", clause->str));
    }
}

const char *directive_way(const Item *item, bool may_go_in, bool may_come_out) {
    static const char *const ways[] = {"ALLOC", "TO", "FROM", "TOFROM"};
    return ways[(item->goes_in && may_go_in) + 2 * (item->comes_out && may_come_out)];
}

const char *directive_section(Emitter *emitter, const Item *item) {
    return item->length ? TEXT(emitter, "%s, %s, %s", item->base, item->lower, item->length)
                        : TEXT(emitter, "&%s, 0, 1", item->base);
}

/* An outlining dialect has calls in place of data directives. */
static const char *data_calls(Emitter *emitter, DataKind kind, const GArray *items) {
    const char *lines = "";
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        lines = TEXT(emitter, "%sOSS_%s(%s, %s);\n", lines,
                     kind == DATA_ENTER  ? "ENTER"
                     : kind == DATA_EXIT ? "EXIT"
                                         : "UPDATE",
                     kind == DATA_TO_HOST ? "FROM"
                     : kind == DATA_TO_DEVICE
                         ? "TO"
                         : directive_way(item, kind == DATA_ENTER, kind == DATA_EXIT),
                     directive_section(emitter, item));
    }
    return lines;
}

static const char *data_lines(Emitter *emitter, DataKind kind, const GArray *items,
                              const char *condition, const char *indent) {
    static const char *const names[] = {"data", "enter data", "exit data", "update", "update"};
    const Dialect *dialect = emitter->dialect;
    g_autoptr(GPtrArray) clauses = g_ptr_array_new();
    if (!items->len)
        return "";
    g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "%s %s", dialect->data, names[kind]));
    if (condition)
        g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "if(%s)", condition));
    directive_add_maps(emitter, clauses, kind, items);
    if (kind >= DATA_TO_HOST && dialect->update_ending)
        g_ptr_array_add(clauses, (gpointer)dialect->update_ending);
    return directive_lines(emitter, clauses, indent);
}

/* An item stands alone if its length must be tested first. So does a second section of one array,
 * which gcc takes in no directive. */
const char *directive_data(Emitter *emitter, DataKind kind, const GArray *items,
                           const char *condition, const char *indent) {
    g_autoptr(GArray) together = g_array_new(FALSE, FALSE, sizeof(Item));
    const char *alone = "";
    if (emitter->dialect->language)
        return data_calls(emitter, kind, items);
    for (guint i = 0; i < items->len; i++) {
        Item *item = &g_array_index(items, Item, i);
        const bool is_tested =
            kind >= DATA_EXIT && emitter->dialect->refuses_empty_sections && item->may_be_empty;
        bool is_second = false;
        for (guint t = 0; t < together->len; t++)
            is_second |= strcmp(g_array_index(together, Item, t).base, item->base) == 0;
        if (!is_tested && !is_second) {
            g_array_append_vals(together, item, 1);
            continue;
        }
        alone =
            TEXT(emitter, "%s%s", alone,
                 data_lines(emitter, kind, &(GArray){(gchar *)item, 1},
                            is_tested ? TEXT(emitter, "%s > 0", item->length) : condition, indent));
    }
    return TEXT(emitter, "%s%s", data_lines(emitter, kind, together, condition, indent), alone);
}

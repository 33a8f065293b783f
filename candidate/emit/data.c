#include "candidate/emit/data.h"

#include "candidate/emit/directive.h"
#include "candidate/emit/names.h"
#include "candidate/emit/support.h"
#include "candidate/plan/holding.h"

static const char *const VERBS[] = {"READS", "UPDATES", "OVERWRITES", "MOVES", "FREES"};

/* With `must_last`, the item is used again after the statements, and must mean the same there. */
static Item directive_item(Preamble *preamble, const Storage *storage, const Copied *copied,
                           bool must_last, bool follows_name) {
    const char *base = storage->name;
    if (storage->holder && !storage->is_object &&
        (storage_needs_alias(storage) ||
         (must_last && !follows_name && text_may_change(preamble->stretch, base))))
        base = preamble_pointer(preamble, storage->holder, base,
                                storage_precondition(preamble->stretch, storage));
    const Item item = preamble_item(preamble, storage->root, base, copied, must_last);
    return type_is_mappable(storage->type) ? item : preamble_bytes(preamble, storage->root, item);
}

static void write_directives(Emitter *emitter, const DataRegion *region) {
    const StatementRange range = region->range;
    const char *indent = statement_indent(emitter->sources, range.first);
    g_auto(Preamble) preamble = preamble_new(emitter, region->stretch, range.first);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    const Outline *outline =
        sources_outline(emitter->sources, range.function, range.first->span.file);
    /* A loop whose braces are under a conditional may be no single statement in another build. */
    bool is_structured = !emitter->dialect->language && range.first == range.last &&
                         range.first->kind != IR_DECLARE &&
                         outline_branch_at(outline, range.first->span.begin) ==
                             outline_branch_at(outline, range.last->span.end - 1);
    for (guint a = 0; a < region->arrays->len; a++)
        is_structured &= !((const Resident *)region->arrays->pdata[a])->follows_name;
    for (guint a = 0; a < region->arrays->len; a++) {
        const Resident *array = region->arrays->pdata[a];
        if (array->is_refused)
            continue;
        const Item item = directive_item(&preamble, array->storage, &array->held, !is_structured,
                                         array->follows_name);
        g_array_append_val(items, item);
    }
    if (emitter->dialect->language)
        support_need(emitter, range.function, SUPPORT_PRESENT);
    const char *above =
        directive_data(emitter, is_structured ? DATA_REGION : DATA_ENTER, items, NULL, indent);
    statement_wrap(
        emitter->sources, emitter->edits, range,
        (Wrapping){LAYER_REGION, TEXT(emitter, "%s%s", preamble.lines->str, above),
                   is_structured ? NULL : directive_data(emitter, DATA_EXIT, items, NULL, indent),
                   !is_structured || preamble.lines->len});
}

static void write_scope(Emitter *emitter, Stretch *stretch, Layer layer, const char *macro,
                        const char *stem) {
    g_auto(Preamble) preamble = preamble_new(emitter, stretch, stretch->first);
    const char *name = preamble_name(&preamble, stem, NULL);
    support_need(emitter, stretch->function, SUPPORT_TABLE);
    statement_wrap(
        emitter->sources, emitter->edits, stretch_range(stretch),
        (Wrapping){layer, TEXT(emitter, "%s(%s);\n", macro, name),
                   stretch->last->kind == IR_RETURN ? NULL : TEXT(emitter, "OSS_END(%s);\n", name),
                   true});
}

void emit_region(Emitter *emitter, const DataRegion *region) {
    for (guint a = 0; emitter->residency->uses_table && a < region->arrays->len; a++) {
        const Resident *array = region->arrays->pdata[a];
        if (array->id.root->born && !array->is_refused)
            support_need(emitter, region->range.function, SUPPORT_SPARES);
    }
    if (emitter->residency->uses_table)
        write_scope(emitter, region->stretch, LAYER_REGION, "OSS_KEEP", "on_device");
    else
        write_directives(emitter, region);
}

static void write_updates(Emitter *emitter, const HostSite *site) {
    const char *indent = statement_indent(emitter->sources, site->statement);
    g_auto(Preamble) preamble = preamble_new(emitter, site->stretch, site->statement);
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(Item)),
                      after = g_array_new(FALSE, FALSE, sizeof(Item));
    for (guint u = 0; u < site->uses->len; u++) {
        const HostUse *use = &g_array_index(site->uses, HostUse, u);
        const bool writes = use->kind != HOST_READS;
        const Item item = directive_item(&preamble, use->storage,
                                         &(Copied){.section = use->section}, writes, false);
        if (use->may_be_stale && use->kind != HOST_OVERWRITES)
            g_array_append_val(before, item);
        if (writes)
            g_array_append_val(after, item);
    }
    if (emitter->dialect->language)
        support_need(emitter, site->function, SUPPORT_PRESENT);
    statement_wrap(emitter->sources, emitter->edits,
                   (StatementRange){site->function, site->statement, site->statement},
                   (Wrapping){LAYER_UPDATE,
                              TEXT(emitter, "%s%s", preamble.lines->str,
                                   directive_data(emitter, DATA_TO_HOST, before, NULL, indent)),
                              directive_data(emitter, DATA_TO_DEVICE, after, NULL, indent), true});
}

/* The table takes a count below zero for none, so a length needs no test of its own. */
static const char *table_length(Emitter *emitter, const char *length) {
    g_autoptr(GRegex) clamped =
        g_regex_new("^\\(([^?]+) > 0 \\? \\1 : 0\\)$", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain =
        length ? g_regex_replace(clamped, length, -1, 0, "\\1", 0, NULL) : NULL;
    return plain ? TEXT(emitter, "%s", plain) : NULL;
}

/* Appends the loops over the rows of a table, and returns C for the row that they have come to. */
static const char *row_loops(Preamble *preamble, const Storage *rows, GString *loops) {
    Emitter *emitter = preamble->emitter;
    if (!rows->table)
        return rows->name;
    const char *table = row_loops(preamble, rows->table, loops),
               *index = preamble_name(preamble, "row", NULL);
    const Section section = section_of(preamble->stretch, rows->table);
    const bool is_first = strcmp(section.lower, "0") == 0;
    g_string_append_printf(loops, "for (long %s = 0; %s < (long)(%s); %s++)\n    ", index, index,
                           table_length(emitter, section.length), index);
    return TEXT(emitter, "%s[%s%s%s]%s%s", table, is_first ? "" : section.lower,
                is_first ? "" : " + ", index, rows->row_member,
                rows->has_vector_rows ? ".data()" : "");
}

static const char *rows_lines(Emitter *emitter, const HostSite *site, const HostUse *use) {
    g_auto(Preamble) preamble = preamble_new(emitter, site->stretch, site->statement);
    const char *row = row_loops(&preamble, use->storage, preamble.lines);
    return TEXT(emitter, "%sOSS_HOST(OSS_%s_ALL_OF(%s));\n", preamble.lines->str, VERBS[use->kind],
                row);
}

static const char *table_use(Emitter *emitter, Stretch *stretch, const HostUse *use) {
    const char *verb = VERBS[use->kind];
    if (use->reach == REACH_EVERYTHING)
        return TEXT(emitter, "OSS_%s_ANYTHING", verb);
    if (use->reach == REACH_MEMBER)
        return support_use(emitter, verb, &(Item){.base = stretch_place(stretch, use->member)});
    g_assert(use->storage);
    const char *base =
        value_if(emitter, storage_precondition(stretch, use->storage), use->storage->name);
    return use->reach == REACH_ALLOCATION
               ? TEXT(emitter, "OSS_%s_ALL_OF(%s)", verb, base)
               : support_use(emitter, verb,
                             &(Item){.base = base,
                                     .lower = use->section.lower,
                                     .length = table_length(emitter, use->section.length)});
}

static void write_table_line(Emitter *emitter, const HostSite *site) {
    const IrNode *statement = site->statement ? site->statement : site->node->parent;
    const char *indent = statement_indent(emitter->sources, statement);
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    const char *rows = "";
    for (guint u = 0; u < site->uses->len; u++) {
        const HostUse *use = &g_array_index(site->uses, HostUse, u);
        if (use->storage && use->storage->table && use->reach == REACH_ALLOCATION)
            rows = TEXT(emitter, "%s%s", rows, rows_lines(emitter, site, use));
        else
            g_ptr_array_add(uses, (gpointer)table_use(emitter, site->stretch, use));
    }
    const char *call =
        site->pause ? "OSS_STOP()" : support_call(emitter, "OSS_HOST", uses, "         ", indent);
    support_need(emitter, site->function, SUPPORT_TABLE);
    if (site->statement) {
        statement_wrap(
            emitter->sources, emitter->edits,
            (StatementRange){site->function, statement, statement},
            (Wrapping){LAYER_UPDATE,
                       uses->len || site->pause ? TEXT(emitter, "%s;\n%s", call, rows) : rows, NULL,
                       !statement_is_braced(statement)});
        return;
    }
    g_autofree char *prefix = text_indented(TEXT(emitter, "%s, ", call), indent);
    edits_replace(emitter->edits, site->node->span.file, site->node->span.begin,
                  site->node->span.begin, prefix);
}

void emit_host_site(Emitter *emitter, const HostSite *site) {
    if (!emitter->residency->uses_table)
        write_updates(emitter, site);
    else if (site->pause == PAUSE_AROUND)
        write_scope(emitter, site->stretch, LAYER_UPDATE, "OSS_PAUSE", "on_host");
    else
        write_table_line(emitter, site);
}

void emit_local(Emitter *emitter, const LocalArray *local) {
    support_need(emitter, local->function, SUPPORT_TABLE);
    statement_wrap(
        emitter->sources, emitter->edits,
        (StatementRange){local->function, local->statement, local->statement},
        (Wrapping){LAYER_UPDATE,
                   TEXT(emitter, "OSS_LOCAL%s(%s);\n",
                        local->var->type->is_container ? "_VECTOR" : "", local->var->name),
                   NULL, false});
}

#include "candidate/emit/body.h"

#include "candidate/legality/outlining.h"

#include "candidate/emit/directive.h"
#include "candidate/transform/fuse.h"
#include "candidate/transform/nest.h"

#include <string.h>

const char *body_enumeration(Emitter *emitter, const IrUnit *unit, const Lift *lift) {
    if (!unit->is_cxx || lift->kind != LIFT_VALUE || lift->type->kind != IR_TYPE_INT)
        return NULL;
    const FileScope *scope = legality_scope(emitter->legality, unit);
    const char *member = lift->value + strlen(lift->value);
    while (member > lift->value && (g_ascii_isalnum(member[-1]) || member[-1] == '_'))
        member--;
    for (unsigned f = 0; *member && f < unit->file_count; f++) {
        const char *text = unit->files[f]->text;
        const uint32_t size = text && strstr(text, member) ? unit->files[f]->size : 0;
        for (Token before = {0}, token = token_next_code(text, size, 0); token.kind != TOKEN_END;
             before = token, token = token_next_code(text, size, token.end)) {
            const char *type =
                token_is(text, token, member)
                    ? TEXT(emitter, "%.*s", (int)(before.end - before.begin), text + before.begin)
                    : "";
            const GPtrArray *named = file_scope_named(scope, type);
            if (named->len &&
                g_regex_match_simple(
                    "^(typedef\\s+)?enum\\b",
                    sources_text(emitter->sources, &((const ScopeEntry *)named->pdata[0])->span),
                    G_REGEX_RAW, 0))
                return type;
        }
    }
    return NULL;
}

static const char *declare_lift(Preamble *preamble, const Lift *lift) {
    Emitter *emitter = preamble->emitter;
    const char *stem = path_bare_name(lift->place);
    if (lift->kind == LIFT_POINTER || lift->kind == LIFT_ARRAY)
        return preamble_pointer(preamble, lift->place, lift->value, lift->precondition);
    if (lift->kind == LIFT_SIZE)
        return preamble_constant(
            preamble, "const auto ", stem, "size",
            value_if(emitter, lift->precondition, TEXT(emitter, "%s.size()", lift->value)));
    const char *enumeration = body_enumeration(emitter, preamble->stretch->function->unit, lift),
               *type = enumeration ? TEXT(emitter, "%s ", enumeration)
                                   : preamble_type(preamble, lift->type, lift->value),
               *value = value_if(emitter, lift->precondition, lift->value);
    if (lift->kind == LIFT_VALUE)
        return preamble_constant(preamble, TEXT(emitter, "const %s", type), stem,
                                 stretch_name_is_free(preamble->stretch, stem) ? NULL : "value",
                                 value);
    const char *name =
        preamble_name(preamble, lift->place->field ? stem : lift->value,
                      word_in(lift->operation, "min max") ? lift->operation : "total");
    g_string_append_printf(preamble->lines, "%s%s = %s;\n", type, name, value);
    return name;
}

/* `for (T x : v) ...` becomes `for (size_t i = 0; i < v_size; i++) { T x = v_data[i]; ...`. */
static void write_range_loop(Preamble *preamble, const RangeLoop *range, GHashTable *names,
                             GPtrArray *inside) {
    Emitter *emitter = preamble->emitter;
    const IrNode *node = range->loop->node, *block = node->kids[IR_LOOP_BODY],
                 *body = block->kids[block->kid_count - 1];
    const IrSpan header = loop_header(range->loop);
    const char *index = preamble_name(preamble, range->loop->name + strlen("for"), "index"),
               *indent = statement_indent(emitter->sources, node);
    const bool is_braced = header.file->text[body->span.begin] == '{';
    g_hash_table_insert(names, (gpointer)range->loop, (gpointer)index);
    edits_replace(inside, header.file, header.begin, header.end,
                  TEXT(emitter, "for (std::size_t %s = 0; %s < %s; %s++)%s", index, index,
                       (const char *)g_hash_table_lookup(names, range->size), index,
                       is_braced ? "" : " {"));
    edits_below(inside, header.file, is_braced ? body->span.begin + 1 : header.end,
                TEXT(emitter, "%s%s", indent, statement_step(emitter->sources, node)),
                statement_rank(body, LAYER_BRACES),
                TEXT(emitter, "%s = %s[%s];\n", range->element,
                     (const char *)g_hash_table_lookup(names, range->data), index));
    if (!is_braced)
        edits_below(inside, header.file, statement_end(body), indent,
                    statement_rank(body, LAYER_BRACES), "}\n");
}

GHashTable *body_write_lifts(Preamble *preamble, const Kernel *kernel, GPtrArray *inside) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    for (guint l = 0; l < kernel->lifts->len; l++) {
        const Lift *lift = kernel->lifts->pdata[l];
        const char *name = declare_lift(preamble, lift);
        g_hash_table_insert(names, (gpointer)lift, (gpointer)name);
        for (guint u = 0; u < lift->uses->len; u++) {
            const IrSpan *use = &g_array_index(lift->uses, IrSpan, u);
            edits_replace(inside, use->file, use->begin, use->end, name);
        }
    }
    for (guint r = 0; r < kernel->range_loops->len; r++)
        write_range_loop(preamble, &g_array_index(kernel->range_loops, RangeLoop, r), names,
                         inside);
    return names;
}

const char *body_stores(Emitter *emitter, const Kernel *kernel, GHashTable *names) {
    const char *stores = "";
    for (guint l = 0; l < kernel->lifts->len; l++) {
        const Lift *lift = kernel->lifts->pdata[l];
        if (lift->kind == LIFT_SUM)
            stores = TEXT(emitter, "%s%s%s = %s;\n", stores,
                          *lift->precondition
                              ? TEXT(emitter, "if (%s)\n%s", lift->precondition,
                                     statement_step(emitter->sources, kernel->range.first))
                              : "",
                          lift->value, (const char *)g_hash_table_lookup(names, lift));
    }
    return stores;
}

void body_write_atomics(Emitter *emitter, const Kernel *kernel, GPtrArray *inside) {
    for (guint d = 0; d < kernel->dropped->len; d++) {
        const IrSpan *span = &((const IrDirective *)kernel->dropped->pdata[d])->span;
        edits_remove(inside, span->file, span->begin, span->end);
    }
    for (guint r = 0; r < kernel->removed->len; r++) {
        const IrSpan *span = &g_array_index(kernel->removed, IrSpan, r);
        edits_remove(span_contains(&kernel->range.first->span, span) ? inside : emitter->edits,
                     span->file, span->begin, span->end);
    }
    for (guint a = 0; a < kernel->atomics->len; a++) {
        const Atomic *atomic = &g_array_index(kernel->atomics, Atomic, a);
        const IrNode *statement = atomic->statement;
        const bool is_own =
            atomic->function == kernel->range.function && range_holds(kernel->range, statement);
        GPtrArray *edits = is_own ? inside : emitter->edits;
        emitter->needs_libatomic |= atomic->size_bytes < 4;
        if (atomic->existing && emitter->dialect->abilities.keeps_omp_directives)
            continue;
        if (atomic->existing)
            edits_remove(edits, atomic->existing->span.file, atomic->existing->span.begin,
                         atomic->existing->span.end);
        edits_above(edits, statement->span.file, statement->span.begin,
                    statement_indent(emitter->sources, statement),
                    statement_rank(statement, LAYER_KERNEL),
                    TEXT(emitter, "#pragma %s atomic %s\n", emitter->dialect->word,
                         atomic->is_store ? "write" : "update"));
    }
}

void body_write_threads(Emitter *emitter, const Kernel *kernel, GPtrArray *inside) {
    for (guint l = 0; l < kernel->threaded->len; l++) {
        const IrLoop *loop = kernel->threaded->pdata[l];
        const GArray *needed = study_proof(emitter->legality->study, loop)->clauses;
        const char *indent = statement_indent(emitter->sources, loop->node), *privates = "";
        g_autoptr(GPtrArray) clauses = g_ptr_array_new();
        g_ptr_array_add(clauses,
                        (gpointer)TEXT(emitter, "%s%s", emitter->dialect->threads, emitter->lanes));
        for (guint c = 0; c < needed->len; c++) {
            const Clause *clause = &g_array_index(needed, Clause, c);
            if (strcmp(clause->kind, "reduction") == 0)
                g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "reduction(%s: %s)",
                                                        clause->operation, clause->variable));
            else if (strcmp(clause->kind, "private") == 0)
                privates =
                    TEXT(emitter, "%s%s%s", privates, *privates ? ",\t" : "", clause->variable);
        }
        emitter->needs_libatomic |= clauses->len > 2 && emitter->dialect->merges_by_libatomic;
        if (*privates)
            g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "private(%s)", privates));
        edits_above(inside, loop->node->span.file, loop->node->span.begin, indent,
                    statement_rank(loop->node, LAYER_KERNEL),
                    directive_lines(emitter, clauses, indent));
    }
}

static void write_interchange(const Kernel *kernel, GPtrArray *inside) {
    const IrSpan headers[] = {
        loop_header(kernel->interchanged),
        loop_header(loop_at_depth(KERNEL_LOOP(kernel, 0)->loop, kernel->depth - 1))};
    char *texts[2];
    for (int h = 0; h < 2; h++)
        texts[h] =
            edits_text(inside, headers[h].file, headers[h].begin + 1, headers[h].end - 1, true);
    for (int h = 0; h < 2; h++) {
        edits_replace(inside, headers[h].file, headers[h].begin + 1, headers[h].end - 1, texts[!h]);
        g_free(texts[!h]);
    }
}

static bool is_braced(const IrLoop *loop) {
    const IrSpan *body = &loop->node->kids[IR_LOOP_BODY]->span;
    return body->file->text[body->begin] == '{';
}

/* The first loop keeps its openings and the last its closings, which are made to match. */
static void write_fusion(Emitter *emitter, const Kernel *kernel, GPtrArray *inside) {
    const IrLoop *head = KERNEL_LOOP(kernel, 0)->loop,
                 *tail = KERNEL_LOOP(kernel, kernel->loops->len - 1)->loop;
    const IrFile *file = head->node->span.file;
    const IrNode *first = NULL, *end = NULL, *start = NULL, *last = NULL;
    for (guint i = 1; i < kernel->loops->len; i++) {
        body_ends(loop_at_depth(KERNEL_LOOP(kernel, i - 1)->loop, kernel->depth - 1), &first, &end);
        body_ends(loop_at_depth(KERNEL_LOOP(kernel, i)->loop, kernel->depth - 1), &start, &last);
        const uint32_t line = text_line_start(file, start->span.begin);
        const bool starts_line =
            line + strlen(statement_indent(emitter->sources, start)) == start->span.begin;
        edits_replace(inside, file, statement_end(end), starts_line ? line : start->span.begin,
                      starts_line ? "\n" : " ");
    }
    for (unsigned level = 0; level < kernel->depth; level++) {
        const IrLoop *opening = loop_at_depth(head, level), *closing = loop_at_depth(tail, level);
        const bool needs_braces =
            level + 1 == kernel->depth || is_braced(opening) || is_braced(closing);
        const IrNode *body = closing->node->kids[IR_LOOP_BODY];
        if (needs_braces && !is_braced(opening))
            edits_replace(inside, file, loop_header(opening).end, loop_header(opening).end, " {");
        if (needs_braces && !is_braced(closing))
            edits_below(inside, file, statement_end(body),
                        statement_indent(emitter->sources, opening->node),
                        statement_rank(body, LAYER_BRACES), "}\n");
    }
}

void body_write_shape(Emitter *emitter, const Kernel *kernel, GPtrArray *inside) {
    if (kernel->interchanged)
        write_interchange(kernel, inside);
    if (kernel->loops->len > 1)
        write_fusion(emitter, kernel, inside);
}

static const char *element_of(Emitter *emitter, const Item *item, const char *index,
                              const char *columns) {
    return strcmp(item->lower, "0") == 0
               ? TEXT(emitter, "%s[%s]%s", item->base, index, columns)
               : TEXT(emitter, "%s[%s + %s]%s", item->base, item->lower, index, columns);
}

const char *body_of_bulk_copy(Preamble *preamble, const Kernel *kernel, const Item *to,
                              const Item *from, unsigned *depth) {
    Emitter *emitter = preamble->emitter;
    const Map *target = kernel->copy.to;
    const char *step = statement_step(emitter->sources, kernel->range.first), *indent = "",
               *index = preamble_name(preamble, "element", NULL), *columns = "",
               *row = TEXT(emitter, "%s[0]", to->base), *count = to->length;
    if (!text_is_word(count))
        count = preamble_constant(preamble, "const long ", path_bare_name(target->storage->root),
                                  "length", count);
    const char *loops =
        TEXT(emitter, "for (long %s = 0; %s < %s; %s++)\n", index, index, count, index);
    *depth = 1;
    for (const IrType *type = target->type; type->kind == IR_TYPE_ARRAY; type = type->target) {
        const char *column = preamble_name(preamble, "column", NULL);
        indent = TEXT(emitter, "%s%s", indent, step);
        loops = TEXT(emitter, "%s%sfor (size_t %s = 0; %s < sizeof %s / sizeof %s[0]; %s++)\n",
                     loops, indent, column, column, row, row, column);
        columns = TEXT(emitter, "%s[%s]", columns, column);
        row = TEXT(emitter, "%s[0]", row);
        (*depth)++;
    }
    return TEXT(emitter, "%s%s%s%s = %s;", loops, indent, step,
                element_of(emitter, to, index, columns),
                from ? element_of(emitter, from, index, columns) : kernel->copy.value);
}

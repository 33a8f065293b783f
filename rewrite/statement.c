#include "rewrite/statement.h"

#include "analysis/ir/directive.h"
#include "analysis/ir/gap.h"
#include "analysis/ir/walk.h"
#include "analysis/symexec/inquiry.h"
#include "rewrite/edits.h"

#include <string.h>

static Token token_after(const IrSpan *span) {
    return token_next_code(span->file->text, span->file->size, span->end);
}

uint32_t statement_end(const IrNode *statement) {
    const IrSpan *span = &statement->span;
    const bool is_closed =
        strchr(";}", span->file->text[span->end - 1]) && statement->kind >= IR_OPAQUE;
    return !is_closed && token_is(span->file->text, token_after(span), ";") ? token_after(span).end
                                                                            : span->end;
}

/* PolyBench's markers, and those that steer warnings, are not about the next statement. */
static bool is_bound_pragma(const Outline *outline, const Line *line) {
    const char *text = outline->file->text + line->keyword.end;
    g_autofree char *rest = g_strndup(text, line->end - line->keyword.end);
    return line->kind == LINE_PRAGMA &&
           !g_regex_match_simple(
               "^\\s*(scop|endscop|(GCC|clang)\\s+diagnostic|message|(end)?region|"
               "omp\\s+(barrier|flush|taskwait))\\b",
               rest, G_REGEX_RAW, 0);
}

uint32_t statement_lead(Sources *sources, const IrFunction *function, const IrNode *statement) {
    const IrSpan *span = &statement->span;
    const Outline *outline = sources_outline(sources, function, span->file);
    const Branch *own = outline_branch_at(outline, span->begin);
    const IrDirective *directive = directive_on(function, statement, OMP_ANY);
    const uint32_t begin = directive && directive->form != IR_DIRECTIVE_PRAGMA
                               ? MIN(directive->span.begin, span->begin)
                               : span->begin;
    for (unsigned l = outline_index(outline, gap_before(statement));
         l < outline_index(outline, begin); l++) {
        const Line *line = OUTLINE_LINE(outline, l);
        const Branch *branch = line->branch;
        while (branch != own && branch->parent && branch->parent != own)
            branch = branch->parent;
        if (is_bound_pragma(outline, line) && branch_holds(own, branch))
            return branch == own ? line->begin : branch->first->begin;
    }
    return begin;
}

/* The `#if` line of a conditional that has one branch; otherwise NULL. */
static const Line *lone_condition(const Outline *outline, const Branch *branch) {
    for (guint b = 0; b < outline->branches->len; b++) {
        const Branch *other = outline->branches->pdata[b];
        if (other != branch && other->first == branch->first)
            return NULL;
    }
    return branch->parent ? outline_line_at(outline, branch->first->begin) : NULL;
}

bool branches_go_together(const Outline *outline, const Branch *a, const Branch *b) {
    if (a == b)
        return true;
    const Line *first = lone_condition(outline, a), *second = lone_condition(outline, b);
    return first && second && a->parent == b->parent &&
           spans_have_same_tokens(
               &(IrSpan){.file = outline->file, .begin = first->begin, .end = first->end},
               &(IrSpan){.file = outline->file, .begin = second->begin, .end = second->end});
}

bool statement_is_placed(Sources *sources, const IrFunction *function, const IrNode *statement) {
    const IrSpan *span = &statement->span;
    const IrNode *around = statement->parent;
    if (!around || !span->file || !span->file->text || span->file != function->span.file ||
        (around->span.begin >= span->begin && around->kind != IR_BLOCK) ||
        around->span.begins_in_macro ||
        !(strchr(";}", span->file->text[statement_end(statement) - 1]) ||
          (statement->kind == IR_LOOP && span->ends_in_macro && around->span.end > span->end)))
        return false;
    const Neighbours near = node_neighbours(statement);
    for (unsigned k = near.first; k < near.end; k++) {
        const IrNode *other = around->kids[k];
        if (other && other != statement && other->span.begin < span->end &&
            span->begin < other->span.end && other->span.begin >= around->span.begin)
            return false;
    }
    const Outline *outline = sources_outline(sources, function, span->file);
    const uint32_t before = gap_before(statement);
    const Branch *branch = outline_branch_at(outline, span->begin);
    const IrDirective *directive = directive_on(function, statement, OMP_ANY);
    return before > 0 &&
           (!directive || directive->form == IR_DIRECTIVE_PRAGMA ||
            (directive->is_replaceable &&
             !(directive->parent && directive->parent->statement == directive->statement))) &&
           branches_go_together(outline, branch, outline_branch_at(outline, span->end - 1)) &&
           (statement_is_braced(statement) || branch == outline_branch_at(outline, before - 1));
}

bool statement_is_braced(const IrNode *statement) {
    const IrSpan *around = &statement->parent->span;
    return statement->parent->kind == IR_BLOCK && around->file->text[around->begin] == '{' &&
           around->begin < statement->span.begin;
}

static const void *is_later_landing(const IrNode *node, void *statement) {
    return (node->kind == IR_LABEL || node->kind == IR_CASE) &&
                   node->order > ((const IrNode *)statement)->order &&
                   (node->kind == IR_LABEL || node->parent == ((const IrNode *)statement)->parent)
               ? node
               : NULL;
}

bool statement_may_be_jumped(const IrNode *statement) {
    return statement->parent && statement->parent->holds_label &&
           node_find(statement->parent, is_later_landing, (void *)statement);
}

const char *statement_indent(Sources *sources, const IrNode *statement) {
    g_autofree char *indent = text_indent(statement->span.file, statement->span.begin);
    return sources_printf(sources, "%s", indent);
}

const char *statement_step(Sources *sources, const IrNode *statement) {
    const char *own = statement_indent(sources, statement), *text = statement->span.file->text;
    const size_t width = strlen(own);
    for (uint32_t at = statement->span.begin; at < statement->span.end; at++) {
        const size_t deeper = text[at] == '\n' ? strspn(text + at + 1, " \t") : 0;
        if (deeper > width && deeper <= width + 4 && strncmp(text + at + 1, own, width) == 0)
            return sources_printf(sources, "%.*s", (int)(deeper - width), text + at + 1 + width);
    }
    return *own == '\t' ? "\t" : "    ";
}

int statement_rank(const IrNode *statement, Layer layer) {
    int depth = 1;
    for (; statement->parent; statement = statement->parent)
        depth++;
    return depth * LAYER_COUNT + (int)layer;
}

static void statement_brace(Sources *sources, GPtrArray *edits, const IrNode *statement) {
    const IrFile *file = statement->span.file;
    const uint32_t before = gap_before(statement);
    g_autofree char *indent = text_indent(file, before - 1);
    const bool is_own_head =
        statement->parent->span.begin < before && statement->parent->kind == IR_LOOP;
    edits_replace(edits, file, before, before, " {");
    edits_below(edits, file, statement_end(statement),
                is_own_head ? statement_indent(sources, statement->parent) : indent,
                statement_rank(statement, LAYER_BRACES), "}\n");
}

void statement_wrap(Sources *sources, GPtrArray *edits, StatementRange range, Wrapping wrapping) {
    const IrNode *first = range.first, *last = range.last;
    const char *indent = statement_indent(sources, first);
    if (wrapping.needs_block &&
        (!statement_is_braced(first) ||
         (first == last && first->kind != IR_DECLARE && statement_may_be_jumped(first))))
        statement_brace(sources, edits, first);
    edits_above(edits, first->span.file, statement_lead(sources, range.function, first), indent,
                statement_rank(first, wrapping.layer), wrapping.above ? wrapping.above : "");
    edits_below(edits, last->span.file, statement_end(last), indent,
                statement_rank(last, wrapping.layer), wrapping.below ? wrapping.below : "");
}

IrSpan range_span(StatementRange range) {
    return (IrSpan){.file = range.first->span.file,
                    .begin = range.first->span.begin,
                    .end = range.last->span.end};
}

bool range_holds(StatementRange range, const IrNode *node) {
    return node && node->order >= range.first->order && node->order <= range.last->last_order;
}

static const void *is_jump(const IrNode *node, void *range) {
    const IrNode *target = node->parent;
    if (node->kind == IR_RETURN || node->kind == IR_LABEL || node->kind == IR_GOTO ||
        node->kind == IR_THROW)
        return node;
    if (node->kind != IR_BREAK && node->kind != IR_CONTINUE && node->kind != IR_CASE)
        return NULL;
    while (target && !(target->kind == IR_LOOP && node->kind != IR_CASE) &&
           !(target->kind == IR_SWITCH && node->kind != IR_CONTINUE))
        target = target->parent;
    return range_holds(*(const StatementRange *)range, target) ? NULL : node;
}

const IrNode *statements_jump(const IrNode *first, const IrNode *last) {
    const IrNode *found = NULL;
    for (const IrNode *statement = first; statement && !found;
         statement = statement_next(statement, last))
        found = node_find(statement, is_jump, &(StatementRange){NULL, first, last});
    return found;
}

IrSpan loop_header(const IrLoop *loop) {
    IrSpan header = loop->node->span;
    const char *text = header.file->text;
    int depth = 0;
    for (Token token = token_next(text, header.end, header.begin); token.kind != TOKEN_END;
         token = token_next(text, header.end, token.end)) {
        depth += token_is(text, token, "(");
        if (token_is(text, token, ")") && --depth == 0)
            header.end = token.end;
    }
    return header;
}

bool node_is_statement(const IrNode *node) {
    const IrNode *around = node->parent;
    if (around->kind == IR_LOOP || around->kind == IR_IF || around->kind == IR_SWITCH)
        return around->kind == IR_LOOP ? node == around->kids[IR_LOOP_BODY]
                                       : node != around->kids[0];
    return around->kind == IR_BLOCK || (node == around->kids[around->kid_count - 1] &&
                                        (around->kind == IR_CASE || around->kind == IR_LABEL));
}

bool spans_have_same_tokens(const IrSpan *a, const IrSpan *b) {
    const char *text = a->file->text;
    for (Token x = token_next(text, a->end, a->begin), y = token_next(text, b->end, b->begin);
         x.kind != TOKEN_END || y.kind != TOKEN_END;
         x = token_next(text, a->end, x.end), y = token_next(text, b->end, y.end))
        if (x.end - x.begin != y.end - y.begin ||
            memcmp(text + x.begin, text + y.begin, x.end - x.begin) != 0)
            return false;
    return true;
}

uint32_t declaration_end(const IrFile *file, uint32_t offset, bool may_have_braces) {
    for (Token token = token_next_code(file->text, file->size, offset); token.kind != TOKEN_END;
         token = token_next_code(file->text, file->size, token.end)) {
        if (token_is(file->text, token, ";"))
            return token.end;
        if (!may_have_braces && token_is(file->text, token, "{"))
            break;
    }
    return 0;
}

GArray *function_prototypes(const IrUnit *unit, const IrFunction *function) {
    GArray *prototypes = g_array_new(FALSE, FALSE, sizeof(IrSpan));
    for (unsigned f = 0; f < unit->file_count; f++) {
        const IrFile *file = unit->files[f];
        int depth = 0;
        for (Token token = token_next_code(file->text, file->size, 0); token.kind != TOKEN_END;
             token = token_next_code(file->text, file->size, token.end)) {
            depth += token_is(file->text, token, "{") - token_is(file->text, token, "}");
            const bool names_it =
                !depth && token_is(file->text, token, function->name) &&
                token_is(file->text, token_next_code(file->text, file->size, token.end), "(");
            const IrSpan span = {.file = file,
                                 .begin = token.begin,
                                 .end = names_it ? declaration_end(file, token.end, false) : 0};
            if (span.end)
                g_array_append_val(prototypes, span);
        }
    }
    return prototypes;
}

IrSpan parentheses_after(const IrFile *file, uint32_t offset) {
    IrSpan inside = {.file = file};
    int depth = 0;
    for (Token token = token_next_code(file->text, file->size, offset); token.kind != TOKEN_END;
         token = token_next_code(file->text, file->size, token.end)) {
        if (token_is(file->text, token, "(") && depth++ == 0)
            inside.begin = token.end;
        if (token_is(file->text, token, ")") && --depth == 0) {
            inside.end = token.begin;
            break;
        }
    }
    return inside;
}

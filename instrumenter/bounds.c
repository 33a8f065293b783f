/* Where a statement can be wrapped in braces: above the hints that must stay with it, past its
 * semicolon, and never inside a macro invocation. */
#include "instrumenter/job.h"

#include <string.h>

#define NOWHERE UINT32_MAX

static bool is_one_of(const Outline *outline, Token token, const char *const *words) {
    while (*words && !outline_token_is(outline, token, *words))
        words++;
    return *words != NULL;
}

/* The kids of a node that stand next to one of them: all, unless it is a long block. */
static void neighbours(const IrNode *node, unsigned *first, unsigned *end) {
    enum { REACH = 8 };
    const IrNode *parent = node->parent;
    unsigned index = 0;
    for (unsigned step = 1U << 30; parent->kind == IR_BLOCK && step > 0; step /= 2)
        if (index + step < parent->kid_count && parent->kids[index + step]->order <= node->order)
            index += step;
    *first = index > REACH ? index - REACH : 0;
    *end = parent->kind == IR_BLOCK ? MIN(index + REACH, parent->kid_count) : parent->kid_count;
}

/* Whether a sibling comes from the macro invocation that holds this byte of the node. */
static bool shares_macro(const IrNode *node, uint32_t offset) {
    unsigned first, end;
    neighbours(node, &first, &end);
    for (unsigned i = first; i < end; i++) {
        const IrNode *other = node->parent->kids[i];
        if (other && other != node && other->kind != IR_CLEANUP &&
            other->span.file == node->span.file && other->span.begin <= offset &&
            offset < other->span.end && (other->span.begins_in_macro || other->span.ends_in_macro))
            return true;
    }
    return false;
}

/* Whether the node is not written, but stands for what its statement declares or destroys. */
static bool is_made_up(const IrNode *parent, const IrNode *node) {
    return parent->kind == IR_BLOCK && parent->parent && !node->span.begins_in_macro &&
           parent->span.begin == node->span.begin;
}

/* An offset above the statement from which only its parent's tokens and its hints follow. */
static uint32_t find_floor(const Outline *outline, const IrNode *node) {
    const IrNode *parent = node->parent;
    if (parent->span.file != node->span.file)
        return 0;
    uint32_t floor = parent->span.begin;
    if (parent->span.begins_in_macro) {
        Token word = outline_token(outline, floor), next = outline_token(outline, word.end);
        floor =
            outline_token_is(outline, next, "(") ? outline_bracket_end(outline, next) : word.end;
    }
    unsigned first, end;
    neighbours(node, &first, &end);
    for (unsigned i = first; i < end; i++) {
        const IrNode *other = parent->kids[i];
        if (other && other->span.file == node->span.file && other->span.end <= node->span.begin)
            floor = MAX(floor, other->span.end);
    }
    return MIN(floor, node->span.begin);
}

/* A probe goes below the directives that take any statement, or none. */
static uint32_t pass_directives(const IrUnit *unit, const IrNode *node, uint32_t floor) {
    const unsigned tight = OMP_ON_LOOP | OMP_TARGET | OMP_TEAMS | OMP_METADIRECTIVE | OMP_OTHER |
                           OMP_ATOMIC | OMP_SECTIONS;
    unsigned end = directives_from(unit, node->span.file, node->span.begin);
    for (unsigned i = directives_from(unit, node->span.file, floor); i < end; i++) {
        const IrDirective *directive = unit->directives[i];
        if (!directive->stands_alone && (directive->constructs & tight))
            return MIN(floor, directive->span.begin);
        floor = directive->span.end;
    }
    return floor;
}

/* Pragmas that say nothing about the next statement. Any other may have to stay with it. */
static bool is_hint(const Outline *outline, const Line *line) {
    static const char *const loose[] = {
        "pomp",       "scop", "endscop", "STDC",          "message",    "region",
        "endregion",  "mark", "pack",    "float_control", "push_macro", "pop_macro",
        "diagnostic", "fp",   "warning", "inst",          NULL};
    Token first = outline_line_token(outline, line, line->keyword.end);
    return line->kind == LINE_PRAGMA && !is_one_of(outline, first, loose) &&
           !is_one_of(outline, outline_line_token(outline, line, first.end), loose);
}

/* The end of the attribute, or of the macro that makes no code, at this token; 0 if it is code. */
static uint32_t hint_end(const Outline *outline, Token token) {
    static const char *const keywords[] = {"else", "do",      "for", "while", "if",        "switch",
                                           "case", "default", "try", "catch", "constexpr", NULL};
    Token next = outline_code_token(outline, token.end);
    if (outline_token_is(outline, token, "[") && outline_token_is(outline, next, "["))
        return outline_bracket_end(outline, token);
    if (token.kind != TOKEN_WORD || is_one_of(outline, token, keywords))
        return 0;
    return outline_token_is(outline, next, "(") ? outline_bracket_end(outline, next) : token.end;
}

/* Goes above the conditionals around a hint, where they hold no code. */
static uint32_t hoist(const Outline *outline, uint32_t offset, uint32_t floor, const Branch *goal) {
    for (const Branch *branch = outline_branch_at(outline, offset); !branch_holds(branch, goal);
         branch = branch->parent) {
        if (branch->first->has_code || branch->first->begin < floor)
            return branch->is_skipped ? NOWHERE : offset;
        offset = branch->first->begin;
    }
    return offset;
}

static uint32_t first_hint(const Outline *outline, uint32_t floor, uint32_t begin) {
    const Branch *goal = outline_branch_at(outline, begin);
    uint32_t open = NOWHERE;
    for (Token token = outline_token(outline, floor); token.begin < begin;
         token = outline_token(outline, token.end)) {
        const Line *line = outline_line_at(outline, token.begin);
        if (line) {
            if (is_hint(outline, line))
                open = MIN(open, hoist(outline, line->begin, floor, goal));
            token.end = line->end;
        } else if (!outline_branch_at(outline, token.begin)->is_skipped) {
            uint32_t end = hint_end(outline, token);
            open = end || outline_token_is(outline, token, "(") ? MIN(open, token.begin) : NOWHERE;
            token.end = MIN(MAX(end, token.end), begin);
        }
    }
    return MIN(open, begin);
}

const char *bounds_open(Job *job, const IrNode *statement, uint32_t *open) {
    const IrNode *node = statement;
    while (node->parent && is_made_up(node->parent, node))
        node = node->parent;
    IrSpan span = node->span;
    if (!node->parent || !span.file->text)
        return "it is not written in a file of the project";
    if (span.begins_in_macro &&
        (node->parent->span.begin == span.begin || shares_macro(node, span.begin)))
        return IN_MACRO;
    const Outline *outline = job_outline(job, span.file);
    if (outline_branch_at(outline, span.begin)->is_skipped)
        return "its file is included several times, in different ways";
    *open = first_hint(outline, pass_directives(job->unit, node, find_floor(outline, node)),
                       span.begin);
    return NULL;
}

/* The end of the statement's semicolon, which a value's span leaves out. */
static uint32_t find_end(const Outline *outline, const IrNode *statement) {
    uint32_t end = statement->span.end;
    if (strchr(";}", outline->file->text[end - 1]) && statement->kind >= IR_BLOCK)
        return end;
    Token token = outline_code_token(outline, end);
    while (outline_token_is(outline, token, ")"))
        token = outline_code_token(outline, token.end);
    if (outline_token_is(outline, token, ";"))
        return token.end;
    return statement->span.ends_in_macro || strchr(";}", outline->file->text[end - 1]) ? end : 0;
}

/* Whether the invocation that ends a statement goes on to make something else. */
static bool ends_amid_macro(const IrNode *statement) {
    IrSpan span = statement->span;
    for (const IrNode *node = statement; node->parent; node = node->parent) {
        const IrNode *parent = node->parent;
        unsigned first, end;
        neighbours(node, &first, &end);
        for (unsigned i = first; i < end && parent->kind != IR_LOOP; i++) {
            const IrNode *later = parent->kids[i];
            if (later && later->order > node->order && later->kind != IR_CLEANUP &&
                later->span.begins_in_macro && later->span.file == span.file &&
                later->span.begin < span.end)
                return true;
        }
        if (parent->span.end > span.end)
            return false;
        bool closes_itself =
            parent->kind == IR_BLOCK
                ? !is_made_up(parent, node)
                : parent->kind == IR_LOOP && (!parent->loop || parent->loop->form == IR_DO);
        if (closes_itself && span.ends_in_macro)
            return true;
    }
    return false;
}

const char *bounds_close(Job *job, const IrNode *statement, uint32_t open, uint32_t *close) {
    const Outline *outline = job_outline(job, statement->span.file);
    if (statement->span.end <= statement->span.begin || !(*close = find_end(outline, statement)))
        return "its end cannot be found";
    if (ends_amid_macro(statement))
        return IN_MACRO;
    const Branch *start = outline_branch_at(outline, open);
    for (const Branch *branch = outline_branch_at(outline, *close); !branch_holds(branch, start);
         branch = branch->parent) {
        IrSpan rest = {.file = outline->file, .begin = *close, .end = branch->first->end};
        if (outline_code_token(outline, *close).begin < rest.end ||
            constructs_within(job->unit, rest))
            return "it ends in the middle of an #if branch that it does not begin in";
        *close = rest.end;
    }
    return NULL;
}

const char *bounds_of_statement(Job *job, const IrNode *statement, uint32_t *open,
                                uint32_t *close) {
    const char *problem = bounds_open(job, statement, open);
    return problem ? problem : bounds_close(job, statement, *open, close);
}

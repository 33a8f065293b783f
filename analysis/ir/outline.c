/* Finds a file's preprocessor lines and conditional branches. */
#include "analysis/ir/outline.h"

#include <string.h>

struct Outlines {
    const IrUnit *unit;
    GHashTable *by_file;
    GHashTable *skipped; /* for each file, a GPtrArray of IrSpan */
};

Token outline_token(const Outline *outline, uint32_t offset) {
    return token_next(outline->file->text, outline->file->size, offset);
}

Token outline_line_token(const Outline *outline, const Line *line, uint32_t offset) {
    return token_next(outline->file->text, line->end, offset);
}

bool outline_token_is(const Outline *outline, Token token, const char *spelling) {
    return token_is(outline->file->text, token, spelling);
}

static bool starts_with(const Outline *outline, Token token, const char *prefix) {
    return token.end - token.begin >= strlen(prefix) &&
           memcmp(outline->file->text + token.begin, prefix, strlen(prefix)) == 0;
}

static LineKind line_kind(const Outline *outline, Token keyword) {
    static const struct {
        const char *prefix;
        LineKind kind;
    } kinds[] = {{"if", LINE_IF},           {"el", LINE_ELSE},        {"endif", LINE_ENDIF},
                 {"pragma", LINE_PRAGMA},   {"import", LINE_INCLUDE}, {"line", LINE_NUMBER},
                 {"include", LINE_INCLUDE}, {"embed", LINE_INCLUDE}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (starts_with(outline, keyword, kinds[i].prefix))
            return kinds[i].kind;
    return keyword.kind == TOKEN_NUMBER ? LINE_NUMBER : LINE_OTHER;
}

/* Whether a condition names a compiler's own macro, or compares the version of OpenMP. */
static bool asks_compiler(const Outline *outline, const Line *line) {
    static const char *const prefixes[] = {"__clang", "__llvm",  "__GNUC",     "__GNUG", "__INTEL",
                                           "__ICC",   "__NV",    "__PGI",      "__ibm",  "_CRAYC",
                                           "__has_c", "__has_b", "__has_attr", "__has_f"};
    bool names_openmp = false, compares = false;
    for (Token token = line->keyword; token.kind != TOKEN_END;
         token = outline_line_token(outline, line, token.end)) {
        for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
            if (starts_with(outline, token, prefixes[i]))
                return true;
        names_openmp |= outline_token_is(outline, token, "_OPENMP");
        compares |=
            token.kind == TOKEN_PUNCTUATION && strchr("<>=", outline->file->text[token.begin]);
    }
    return names_openmp && compares;
}

/* Reads the line that begins at `hash`, up to a line end that is in no comment or splice. */
static Line read_line(const Outline *outline, Token hash) {
    Line line = {.begin = hash.begin, .end = hash.end};
    Token token = outline_token(outline, hash.end);
    for (; token.kind != TOKEN_END && !token.starts_line; token = outline_token(outline, token.end))
        line.end = token.end;
    const char *text = outline->file->text;
    for (line.next = line.end; line.next < token.begin;) {
        char last = text[line.next++];
        if (strchr("\r\n", last) && (last == '\n' || text[line.next] != '\n') &&
            token_next(text, line.next, line.end).starts_line)
            break;
    }
    line.keyword = outline_line_token(outline, &line, hash.end);
    line.kind = line_kind(outline, line.keyword);
    return line;
}

static Branch *add_branch(Outline *outline, const Branch *parent, Branch *first) {
    Branch *branch = g_new0(Branch, 1);
    branch->parent = parent;
    branch->first = first ? first : branch;
    g_ptr_array_add(outline->branches, branch);
    return branch;
}

/* The branch that follows a line. */
static const Branch *follow(Outline *outline, const Branch *branch, const Line *line) {
    if (line->kind == LINE_IF) {
        branch = add_branch(outline, branch, NULL);
        branch->first->begin = line->begin;
    } else if (line->kind == LINE_ELSE && branch->parent) {
        branch = add_branch(outline, branch->parent, branch->first);
    } else if (line->kind == LINE_ENDIF && branch->parent) {
        branch->first->end = line->next;
        branch->parent->first->has_code |= branch->first->has_code;
        return branch->parent;
    } else {
        branch->first->has_code |= line->kind == LINE_INCLUDE;
        return branch;
    }
    branch->first->asks_compiler |= asks_compiler(outline, line);
    return branch;
}

/* A skipped range runs from the line that opens a branch into the one that ends the skipping. In a
 * file that is included several times, a branch counts as skipped if it ever was, but for the
 * include guard, which holds all of the file. */
static void mark_skipped(Outline *outline, const IrSpan *range) {
    unsigned first = outline_index(outline, range->begin),
             last = outline_index(outline, range->end);
    if (first == 0 && last == outline->lines->len && last > 2 &&
        outline_token_is(outline, OUTLINE_LINE(outline, 1)->keyword, "define"))
        return;
    for (unsigned i = first; i + 1 < last; i++)
        ((Branch *)OUTLINE_LINE(outline, i)->branch)->is_skipped = true;
}

static Outline *outline_new(const IrFile *file, const GPtrArray *skipped) {
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){file, g_array_new(false, false, sizeof(Line)),
                         g_ptr_array_new_with_free_func(g_free)};
    const Branch *branch = add_branch(outline, NULL, NULL);
    for (Token token = outline_token(outline, 0); token.kind != TOKEN_END;
         token = outline_token(outline, token.end)) {
        if (!token.starts_line || !outline_token_is(outline, token, "#")) {
            branch->first->has_code = true;
            continue;
        }
        Line line = read_line(outline, token);
        line.branch = branch = follow(outline, branch, &line);
        g_array_append_val(outline->lines, line);
        token.end = line.end;
    }
    for (unsigned i = 0; skipped && i < skipped->len; i++)
        mark_skipped(outline, skipped->pdata[i]);
    return outline;
}

static void outline_free(void *data) {
    Outline *outline = data;
    g_array_unref(outline->lines);
    g_ptr_array_unref(outline->branches);
    g_free(outline);
}

Outlines *outlines_new(const IrUnit *unit) {
    Outlines *outlines = g_new(Outlines, 1);
    *outlines =
        (Outlines){unit, g_hash_table_new_full(NULL, NULL, NULL, outline_free),
                   g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    for (unsigned i = 0; i < unit->skipped_count; i++) {
        void *file = (void *)unit->skipped[i].file;
        if (!g_hash_table_contains(outlines->skipped, file))
            g_hash_table_insert(outlines->skipped, file, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(outlines->skipped, file), (void *)&unit->skipped[i]);
    }
    return outlines;
}

void outlines_free(Outlines *outlines) {
    if (!outlines)
        return;
    g_hash_table_unref(outlines->by_file);
    g_hash_table_unref(outlines->skipped);
    g_free(outlines);
}

const Outline *outline_of(Outlines *outlines, const IrFile *file) {
    Outline *outline = g_hash_table_lookup(outlines->by_file, file);
    if (!outline) {
        outline = outline_new(file, g_hash_table_lookup(outlines->skipped, file));
        g_hash_table_insert(outlines->by_file, (void *)file, outline);
    }
    return outline;
}

unsigned outline_index(const Outline *outline, uint32_t offset) {
    unsigned before = 0;
    for (unsigned count = outline->lines->len; count > 0;) {
        unsigned half = count / 2;
        bool is_before = OUTLINE_LINE(outline, before + half)->begin < offset;
        before += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return before;
}

const Line *outline_line_at(const Outline *outline, uint32_t offset) {
    unsigned index = outline_index(outline, offset + 1);
    return index && offset < OUTLINE_LINE(outline, index - 1)->end
               ? OUTLINE_LINE(outline, index - 1)
               : NULL;
}

const Branch *outline_branch_at(const Outline *outline, uint32_t offset) {
    unsigned index = outline_index(outline, offset);
    return index ? OUTLINE_LINE(outline, index - 1)->branch : outline->branches->pdata[0];
}

bool branch_is_fickle(const Branch *branch) {
    while (branch && !branch->first->asks_compiler)
        branch = branch->parent;
    return branch != NULL;
}

bool branch_holds(const Branch *outer, const Branch *inner) {
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

Token outline_code_token(const Outline *outline, uint32_t offset) {
    for (;;) {
        Token token = token_next_code(outline->file->text, outline->file->size, offset);
        if (token.kind == TOKEN_END || !token.starts_line ||
            !outline_branch_at(outline, token.begin)->is_skipped)
            return token;
        unsigned index = outline_index(outline, token.begin);
        offset =
            index < outline->lines->len ? OUTLINE_LINE(outline, index)->end : outline->file->size;
    }
}

uint32_t outline_bracket_end(const Outline *outline, Token open) {
    const char *text = outline->file->text;
    char opening = text[open.begin], closing = (char)(opening + (opening == '(' ? 1 : 2));
    int depth = 0;
    for (Token token = open; token.kind != TOKEN_END;
         token = outline_code_token(outline, token.end)) {
        if (token.kind == TOKEN_PUNCTUATION)
            depth += (text[token.begin] == opening) - (text[token.begin] == closing);
        if (depth == 0)
            return token.end;
    }
    return 0;
}

/* Reads a directive's text: the words of its name, then its clauses. */
#include "analysis/frontend/directives.h"

#include <stdlib.h>
#include <string.h>

Token text_token(const char *text, uint32_t offset) {
    return token_next(text, offset + (uint32_t)strlen(text + offset), offset);
}

uint32_t text_group_end(const char *text, Token open) {
    uint32_t size = (uint32_t)strlen(text);
    int depth = 0;
    for (Token token = open; token.kind != TOKEN_END; token = token_next(text, size, token.end)) {
        depth += token_is(text, token, "(") - token_is(text, token, ")");
        if (depth == 0)
            return token.end;
    }
    return 0;
}

enum { ALONE = 1, COMBINES = 2 };

/* Names of several words come before those that they start with. */
static const struct Name {
    const char *words;
    unsigned constructs, traits;
} names[] = {
    {"parallel", OMP_PARALLEL, COMBINES},
    {"for", OMP_FOR, COMBINES},
    {"simd", OMP_SIMD, COMBINES},
    {"loop", OMP_LOOP, COMBINES},
    {"distribute", OMP_DISTRIBUTE, COMBINES},
    {"taskloop", OMP_TASKLOOP, COMBINES},
    {"sections", OMP_SECTIONS, COMBINES},
    {"master", OMP_MASKED, COMBINES},
    {"masked", OMP_MASKED, COMBINES},
    {"teams", OMP_TEAMS, COMBINES},
    {"single", OMP_SINGLE, COMBINES},
    {"target data", OMP_TARGET_DATA, 0},
    {"target_data", OMP_TARGET_DATA, 0},
    {"target enter data", OMP_TARGET_DATA, ALONE},
    {"target exit data", OMP_TARGET_DATA, ALONE},
    {"target update", OMP_TARGET_DATA, ALONE},
    {"target", OMP_TARGET, COMBINES},
    {"tile", OMP_TRANSFORM, 0},
    {"unroll", OMP_TRANSFORM, 0},
    {"interchange", OMP_TRANSFORM, 0},
    {"reverse", OMP_TRANSFORM, 0},
    {"stripe", OMP_TRANSFORM, 0},
    {"split", OMP_TRANSFORM, 0},
    {"fuse", OMP_TRANSFORM, 0},
    {"section", OMP_SECTION, 0},
    {"scope", OMP_SCOPE, 0},
    {"critical", OMP_CRITICAL, 0},
    {"atomic", OMP_ATOMIC, 0},
    {"ordered", OMP_ORDERED, 0},
    {"barrier", OMP_BARRIER, ALONE},
    {"task", OMP_TASK, 0},
    {"taskgroup", OMP_TASKGROUP, 0},
    {"taskwait", OMP_TASKWAIT, ALONE},
    {"cancel", OMP_CANCEL, ALONE},
    {"cancellation point", OMP_CANCEL, ALONE},
    {"scan", OMP_SCAN, ALONE},
    {"flush", OMP_FLUSH, ALONE},
    {"metadirective", OMP_METADIRECTIVE, 0},
    {"begin metadirective", OMP_METADIRECTIVE, 0},
    {"threadprivate", OMP_THREADPRIVATE, ALONE},
    {"begin declare target", OMP_DECLARATIVE, ALONE},
    {"begin declare variant", OMP_DECLARATIVE, ALONE},
    {"end declare target", OMP_DECLARATIVE, ALONE},
    {"end declare variant", OMP_DECLARATIVE, ALONE},
    {"declare target", OMP_DECLARATIVE, ALONE},
    {"declare simd", OMP_DECLARATIVE, ALONE},
    {"declare reduction", OMP_DECLARATIVE, ALONE},
    {"declare variant", OMP_DECLARATIVE, ALONE},
    {"declare mapper", OMP_DECLARATIVE, ALONE},
    {"declare_target", OMP_DECLARATIVE, ALONE},
    {"declare", OMP_DECLARATIVE, ALONE},
    {"begin", OMP_DECLARATIVE, ALONE},
    {"end", OMP_DECLARATIVE, ALONE},
    {"requires", OMP_DECLARATIVE, ALONE},
    {"allocate", OMP_DECLARATIVE, ALONE},
    {"assumes", OMP_DECLARATIVE, ALONE},
    {"groupprivate", OMP_DECLARATIVE, ALONE},
    {"taskyield", OMP_OTHER, ALONE},
    {"depobj", OMP_OTHER, ALONE},
    {"interop", OMP_OTHER, ALONE},
    {"error", OMP_OTHER, ALONE},
    {"nothing", OMP_OTHER, ALONE},
    {"inst", OMP_OTHER, ALONE},
};

typedef struct {
    IrDirective *directive;
    Arena *arena;
    Macros *macros;
    GArray *clauses;
} Reader;

static const char *copy_trimmed(Reader *reader, const char *text, uint32_t begin, uint32_t end) {
    return g_strstrip(arena_copy(reader->arena, text + begin, end - begin));
}

/* The first `separator` outside brackets from `begin` on, or `end`. A colon is not one if it is
 * half of `::` or answers a `?`. */
static uint32_t find_separator(const char *text, uint32_t begin, uint32_t end, char separator) {
    int depth = 0, questions = 0;
    for (Token token = token_next(text, end, begin); token.kind != TOKEN_END;
         token = token_next(text, end, token.end)) {
        char c = (char)(token.kind == TOKEN_PUNCTUATION ? text[token.begin] : ' ');
        depth += (strchr("([{", c) != NULL) - (strchr(")]}", c) != NULL);
        if (c == ':' && text[token.end] == ':')
            token.end++;
        else if (depth == 0 && (c == '?' || (c == ':' && questions > 0)))
            questions += c == '?' ? 1 : -1;
        else if (depth == 0 && c == separator)
            return token.begin;
    }
    return end;
}

/* The first name in an item, without its qualifiers or `this->`. */
static const char *variable_of(Reader *reader, const char *item) {
    Token token = text_token(item, 0);
    for (;; token = text_token(item, token.end)) {
        const char *rest = item + text_token(item, token.end).begin;
        if (token.kind == TOKEN_WORD && !token_is(item, token, "this") &&
            !g_str_has_prefix(rest, "::"))
            return copy_trimmed(reader, item, token.begin, token.end);
        if (token.kind != TOKEN_WORD && token.kind != TOKEN_PUNCTUATION)
            return arena_strdup(reader->arena, "");
    }
}

static void read_items(Reader *reader, IrClause *clause) {
    g_autofree char *text =
        macros_expand(reader->macros, clause->argument, strlen(clause->argument));
    uint32_t begin = 0, end = (uint32_t)strlen(text), colon = find_separator(text, 0, end, ':');
    bool list_first = !strcmp(clause->name, "linear") || !strcmp(clause->name, "aligned");
    if (colon < end) {
        clause->modifier =
            copy_trimmed(reader, text, list_first ? colon + 1 : 0, list_first ? end : colon);
        *(list_first ? &end : &begin) = list_first ? colon : colon + 1;
    }
    g_autoptr(GPtrArray) items = g_ptr_array_new(), variables = g_ptr_array_new();
    while (begin < end) {
        uint32_t comma = find_separator(text, begin, end, ',');
        const char *item = copy_trimmed(reader, text, begin, comma);
        g_ptr_array_add(items, (void *)item);
        g_ptr_array_add(variables, (void *)variable_of(reader, item));
        begin = comma + 1;
    }
    clause->items = arena_pointers(reader->arena, items);
    clause->variables = arena_pointers(reader->arena, variables);
    clause->item_count = items->len;
}

/* Splits the text into words, each with its parentheses. `origin` is the macro invocation that the
 * text is the expansion of, or NULL. */
static void read_clauses(Reader *reader, const char *text, const char *origin) {
    for (Token word = text_token(text, 0); word.kind != TOKEN_END;
         word = text_token(text, word.end)) {
        if (token_is(text, word, ","))
            continue;
        Token open = text_token(text, word.end);
        uint32_t end = token_is(text, open, "(") ? text_group_end(text, open) : word.end;
        if (word.kind != TOKEN_WORD || !end) {
            reader->directive->is_exact = false;
            return;
        }
        IrClause clause = {.name = copy_trimmed(reader, text, word.begin, word.end),
                           .written =
                               origin ? origin : copy_trimmed(reader, text, word.begin, end)};
        if (end > word.end)
            clause.argument = copy_trimmed(reader, text, open.end, end - 1);
        word.end = end;
        g_autofree char *bare = g_strconcat(clause.name, clause.argument ? "()" : "", NULL);
        g_autofree char *tried = macros_expand(origin ? NULL : reader->macros, bare, strlen(bare));
        if (strcmp(tried, bare) != 0) {
            g_autofree char *made =
                macros_expand(reader->macros, clause.written, strlen(clause.written));
            reader->directive->is_exact &= !macros_were_unsure(reader->macros);
            read_clauses(reader, made, clause.written);
            continue;
        }
        if (clause.argument)
            read_items(reader, &clause);
        g_array_append_val(reader->clauses, clause);
    }
}

/* How many of the words from `first` on spell this name; 0 if they do not. */
static unsigned match(const GArray *clauses, unsigned first, const char *words) {
    for (unsigned i = first; i < clauses->len; i++) {
        const char *word = g_array_index(clauses, IrClause, i).name;
        size_t length = strcspn(words, " ");
        if (strlen(word) != length || memcmp(word, words, length) != 0)
            return 0;
        if (!words[length])
            return i + 1 - first;
        words += length + 1;
    }
    return 0;
}

/* Returns how many words the name has. */
static unsigned read_name(Reader *reader) {
    IrDirective *directive = reader->directive;
    unsigned used = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        unsigned count =
            !used || names[i].traits & COMBINES ? match(reader->clauses, used, names[i].words) : 0;
        if (!count)
            continue;
        used += count;
        directive->constructs |= names[i].constructs;
        directive->stands_alone = names[i].traits & ALONE;
        if (!(names[i].traits & COMBINES))
            break;
        i = (size_t)-1; /* the next word may be any that combines */
    }
    if (!used)
        directive->constructs = OMP_OTHER;
    return used ? used : MIN(1, reader->clauses->len);
}

/* The loops that a clause ties to the directive. Only a literal can be counted here. */
static unsigned loops_of(IrDirective *directive, const char *name) {
    const IrClause *clause = directive_clause(directive, name);
    if (!clause || !clause->item_count)
        return 1;
    const char *digits = clause->items[0] + strspn(clause->items[0], "( ");
    char *rest;
    unsigned long count = strtoul(digits, &rest, 0);
    bool is_literal = rest > digits && !rest[strspn(rest, "uUlL) ")] && count > 0;
    directive->is_exact &= is_literal;
    return is_literal ? (unsigned)count : 1;
}

void directive_parse(IrDirective *directive, Arena *arena, Macros *macros) {
    g_autoptr(GArray) clauses = g_array_new(false, false, sizeof(IrClause));
    Reader reader = {directive, arena, macros, clauses};
    directive->is_exact = true;
    read_clauses(&reader, directive->text, NULL);
    unsigned words = read_name(&reader);
    const IrClause *all =
        arena_copy(arena, clauses->len ? clauses->data : "", clauses->len * sizeof(IrClause));
    directive->name = words ? all[0].name : arena_strdup(arena, "");
    for (unsigned i = 1; i < words; i++)
        directive->name = arena_printf(arena, "%s %s", directive->name, all[i].name);
    directive->list =
        words ? all[words - 1] : (IrClause){.name = directive->name, .written = directive->name};
    directive->clauses = all + words;
    directive->clause_count = clauses->len - words;

    if (directive->constructs & OMP_ORDERED)
        directive->stands_alone =
            directive_clause(directive, "depend") || directive_clause(directive, "doacross");
    if (directive->constructs & OMP_ON_LOOP) {
        unsigned collapsed = loops_of(directive, "collapse"),
                 ordered = loops_of(directive, "ordered");
        const IrClause *sizes = directive_clause(directive, "sizes");
        directive->depth = sizes ? MAX(1, sizes->item_count) : MAX(collapsed, ordered);
    }
}

#include "rewrite/scope.h"

#include "rewrite/declarator.h"
#include "rewrite/edits.h"

#include <string.h>

struct FileScope {
    Sources *sources;
    GHashTable *by_name, *by_file; /* of GPtrArray; the second owns the entries */
    GPtrArray *none;
};

typedef struct {
    FileScope *scope;
    const Outline *outline;
    const char *text;
    uint32_t end;
    bool is_skipped; /* what is read lies between the declarations that the parser saw */
    bool is_cxx;
} Reader;

static Token next_token(const Reader *r, uint32_t offset) {
    return r->is_skipped ? token_next_code(r->text, r->end, offset)
                         : outline_code_token(r->outline, offset);
}

static Token closing(const Reader *r, Token open) {
    const uint32_t end = r->is_skipped ? 0 : outline_bracket_end(r->outline, open);
    return end ? (Token){TOKEN_PUNCTUATION, end - 1, end, false}
               : token_closing(r->text, r->end, open);
}

static const char *word_of(Sources *sources, const char *text, Token token) {
    return sources_printf(sources, "%.*s", (int)(token.end - token.begin), text + token.begin);
}

static bool is_one_of(const Reader *r, Token token, const char *words) {
    g_autofree char *word = g_strndup(r->text + token.begin, token.end - token.begin);
    return token.kind == TOKEN_WORD && word_in(word, words);
}

static void add_name(const Reader *r, ScopeEntry *entry, Token name) {
    const char *word = word_of(r->scope->sources, r->text, name);
    GPtrArray *named = g_hash_table_lookup(r->scope->by_name, word);
    if (!named)
        g_hash_table_insert(r->scope->by_name, (gpointer)word, named = g_ptr_array_new());
    g_ptr_array_add(named, entry);
}

/* The comment lines that lead up to an offset with no blank line between, and not before `from`. */
static uint32_t lead_of(const Reader *r, uint32_t from, uint32_t begin) {
    const unsigned above = outline_index(r->outline, begin);
    uint32_t lead = begin;
    bool is_apart = true;
    from = above ? MAX(from, OUTLINE_LINE(r->outline, above - 1)->end) : from;
    for (uint32_t at = from, breaks = from ? 0 : 2; at < begin;) {
        const char *here = r->text + at;
        if (here[0] != '/') {
            breaks += here[0] == '\n';
            is_apart |= breaks > 1;
            lead = breaks > 1 ? begin : lead;
            at++;
            continue;
        }
        lead = is_apart && breaks ? at : lead;
        is_apart &= !breaks;
        breaks = 0;
        const char *end = here[1] == '*' ? strstr(here + 2, "*/") : strchr(here, '\n');
        at = end ? (uint32_t)(end - r->text) + 2 * (here[1] == '*') : begin;
    }
    return lead;
}

static ScopeEntry *add_entry(const Reader *r, uint32_t begin) {
    ScopeEntry *entry = g_new(ScopeEntry, 1);
    *entry = (ScopeEntry){.span = {.file = r->outline->file, .begin = begin},
                          .lead = begin,
                          .is_skipped = outline_branch_at(r->outline, begin)->is_skipped};
    g_ptr_array_add(g_hash_table_lookup(r->scope->by_file, r->outline->file), entry);
    return entry;
}

static void add_enumerators(const Reader *r, ScopeEntry *entry, Token open, uint32_t end) {
    for (Token token = open; token.kind != TOKEN_END && token.end < end;
         token = next_token(r, token.end))
        if (token_among(r->text, token, "{,") && next_token(r, token.end).kind == TOKEN_WORD)
            add_name(r, entry, next_token(r, token.end));
}

/* Returns the brace of `namespace a {` or `extern "C" {`, or a closing one; otherwise TOKEN_END. */
static Token frame_end(const Reader *r, Token first) {
    Token token = first;
    if (token_is(r->text, first, "extern") && next_token(r, first.end).kind == TOKEN_LITERAL)
        token = next_token(r, next_token(r, first.end).end);
    else if (token_is(r->text, first, "namespace"))
        while (token.kind == TOKEN_WORD || token_among(r->text, token, ":"))
            token = next_token(r, token.end);
    return token_among(r->text, token, token.begin == first.begin ? "}" : "{")
               ? token
               : (Token){.kind = TOKEN_END};
}

/* What the tokens of one declaration have shown so far. */
typedef struct {
    bool is_type, is_enum, is_const, is_extern, is_frame;
    bool has_parameters, has_value, in_value, has_variable;
} Signs;

static EntryKind kind_of(Signs signs) {
    if (signs.is_frame || signs.is_type)
        return signs.is_frame ? ENTRY_FRAME : ENTRY_TYPE;
    if (signs.has_parameters || (signs.is_extern && !signs.has_value))
        return ENTRY_DECLARED;
    if (!signs.has_variable)
        return ENTRY_TYPE;
    return signs.is_const && signs.has_value ? ENTRY_CONSTANT : ENTRY_VARIABLE;
}

static void note_word(const Reader *r, ScopeEntry *entry, Signs *signs, Token before, Token word) {
    const Token next = next_token(r, word.end);
    const bool is_tag = is_one_of(r, before, "struct class union enum");
    signs->is_type |= is_one_of(r, word, "typedef using");
    signs->is_frame |= token_is(r->text, word, "namespace");
    signs->is_enum |= token_is(r->text, word, "enum");
    signs->is_const |= is_one_of(r, word, "const constexpr");
    signs->is_extern |= token_is(r->text, word, "extern");
    if (signs->in_value || signs->has_parameters ||
        !(token_among(r->text, next, is_tag ? "{:;" : "[=,;(") ||
          (!is_tag && (token_is(r->text, next, "__attribute__") ||
                       (r->is_cxx && signs->is_const && token_among(r->text, next, "{"))))))
        return;
    signs->has_variable |= !is_tag;
    signs->has_value |= !is_tag && token_among(r->text, next, "{");
    add_name(r, entry, word);
}

/* Reads one declaration from its first token, and returns its last. */
static Token read_declaration(const Reader *r, ScopeEntry *entry, Token first) {
    Signs signs = {0};
    Token token = first, before = {0};
    for (; token.kind != TOKEN_END && !token_among(r->text, token, ";");
         before = token, token = next_token(r, token.end)) {
        const Token next = next_token(r, token.end);
        if (is_one_of(r, token, "template") && token_among(r->text, next, "<")) {
            token = token_closing(r->text, r->end, next);
        } else if (is_one_of(r, token, "__attribute__ alignas __declspec")) {
            token = closing(r, next);
        } else if (is_one_of(r, token, "operator")) {
            while (next_token(r, token.end).kind != TOKEN_END &&
                   !token_among(r->text, next_token(r, token.end), "("))
                token = next_token(r, token.end);
        } else if (token.kind == TOKEN_WORD) {
            note_word(r, entry, &signs, before, token);
        } else if (token_among(r->text, token, "=,")) {
            signs.in_value = token_among(r->text, token, "=") && !signs.has_parameters;
            signs.has_value |= signs.in_value;
        } else if (token_among(r->text, token, "([{")) {
            const Token open = token;
            token = closing(r, open);
            if (token_among(r->text, open, "{") &&
                (signs.has_parameters || open.begin == first.begin)) {
                entry->kind = ENTRY_FUNCTION;
                return token;
            }
            if (token_among(r->text, open, "{") && signs.is_enum)
                add_enumerators(r, entry, open, token.end);
            if (token_among(r->text, open, "(") && token_among(r->text, next, "*") &&
                !signs.in_value && next_token(r, next.end).kind == TOKEN_WORD)
                add_name(r, entry, next_token(r, next.end));
            signs.has_parameters |= token_among(r->text, open, "(") && !signs.in_value &&
                                    !signs.is_type && !token_among(r->text, next, "*");
        }
    }
    entry->kind = kind_of(signs);
    return token;
}

static void read_declarations(const Reader *r, uint32_t from) {
    for (Token first = next_token(r, from);; first = next_token(r, from)) {
        if (!r->is_skipped) {
            Reader between = *r;
            between.is_skipped = true;
            between.end = first.kind == TOKEN_END ? r->end : first.begin;
            read_declarations(&between, from);
        }
        if (first.kind == TOKEN_END)
            return;
        ScopeEntry *entry = add_entry(r, first.begin);
        Token last = frame_end(r, first);
        entry->kind = ENTRY_FRAME;
        last = last.kind == TOKEN_END ? read_declaration(r, entry, first) : last;
        entry->lead = lead_of(r, from, first.begin);
        entry->span.end = from = last.kind == TOKEN_END ? r->end : last.end;
    }
}

static void read_macros(const Reader *r) {
    for (unsigned l = 0; l < r->outline->lines->len; l++) {
        const Line *line = OUTLINE_LINE(r->outline, l);
        const Token name = outline_line_token(r->outline, line, line->keyword.end);
        if (!is_one_of(r, line->keyword, "define undef") || name.kind != TOKEN_WORD)
            continue;
        ScopeEntry *entry = add_entry(r, line->begin);
        entry->span.end = line->end;
        add_name(r, entry, name);
    }
}

static int by_place(const void *a, const void *b) {
    const uint32_t left = (*(ScopeEntry *const *)a)->span.begin,
                   right = (*(ScopeEntry *const *)b)->span.begin;
    return (left > right) - (left < right);
}

FileScope *file_scope_new(Sources *sources, const IrUnit *unit) {
    FileScope *scope = g_new(FileScope, 1);
    *scope = (FileScope){
        sources,
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new()};
    for (unsigned f = 0; f < unit->file_count; f++) {
        const IrFile *file = unit->files[f];
        GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(scope->by_file, (gpointer)file, entries);
        const Reader reader = {scope,      sources_outline(sources, unit->functions[0], file),
                               file->text, file->size,
                               false,      unit->is_cxx};
        read_macros(&reader);
        read_declarations(&reader, text_line_start(file, 0));
        g_ptr_array_sort(entries, by_place);
    }
    return scope;
}

void file_scope_free(gpointer data) {
    FileScope *scope = data;
    g_hash_table_unref(scope->by_name);
    g_hash_table_unref(scope->by_file);
    g_ptr_array_unref(scope->none);
    g_free(scope);
}

const GPtrArray *file_scope_named(const FileScope *scope, const char *name) {
    const GPtrArray *named = g_hash_table_lookup(scope->by_name, name);
    return named ? named : scope->none;
}

const GPtrArray *file_scope_entries(const FileScope *scope, const IrFile *file) {
    const GPtrArray *entries = g_hash_table_lookup(scope->by_file, file);
    return entries ? entries : scope->none;
}

const ScopeEntry *file_scope_around(const FileScope *scope, const IrSpan *span) {
    const GPtrArray *entries = file_scope_entries(scope, span->file);
    for (guint e = 0; e < entries->len; e++) {
        const ScopeEntry *entry = entries->pdata[e];
        if (entry->kind != ENTRY_MACRO && entry->span.begin <= span->begin &&
            span->begin < entry->span.end)
            return entry;
    }
    return NULL;
}

void file_scope_words(const FileScope *scope, const char *text, GHashTable *words) {
    const uint32_t size = (uint32_t)strlen(text);
    for (Token token = token_next(text, size, 0); token.kind != TOKEN_END;
         token = token_next(text, size, token.end)) {
        g_autofree char *word = g_strndup(text + token.begin, token.end - token.begin);
        if (token.kind != TOKEN_WORD || g_hash_table_contains(words, word))
            continue;
        g_hash_table_add(words, (gpointer)word_of(scope->sources, text, token));
        const GPtrArray *named = file_scope_named(scope, word);
        for (guint e = 0; e < named->len; e++)
            if (((const ScopeEntry *)named->pdata[e])->kind == ENTRY_MACRO)
                file_scope_words(
                    scope, sources_text(scope->sources, &((ScopeEntry *)named->pdata[e])->span),
                    words);
    }
}

/* The texts between the commas of a list in parentheses. The caller frees it. */
static GPtrArray *arguments_of(Sources *sources, const char *text, Token open, Token close) {
    GPtrArray *arguments = g_ptr_array_new();
    uint32_t from = open.end;
    for (Token token = token_next(text, close.end, from); token.kind != TOKEN_END;
         token = token_next(text, close.end, token.end)) {
        if (token_among(text, token, "(")) {
            token = token_closing(text, close.end, token);
        } else if (token_among(text, token, ",)")) {
            g_autofree char *argument = g_strndup(text + from, token.begin - from);
            g_ptr_array_add(arguments,
                            (gpointer)sources_printf(sources, "%s", g_strstrip(argument)));
            from = token.end;
        }
    }
    return arguments;
}

/* `definition` goes from the macro's parameters to its end. NULL if it pastes or quotes. */
static const char *substituted(Sources *sources, const char *definition, const GPtrArray *values) {
    const uint32_t size = (uint32_t)strlen(definition);
    const Token open = token_next(definition, size, 0),
                close = token_closing(definition, size, open);
    g_autoptr(GPtrArray) names = arguments_of(sources, definition, open, close);
    g_autoptr(GString) text = g_string_new(NULL);
    if (*definition != '(' || names->len != values->len || strchr(definition, '#'))
        return NULL;
    Token token = token_next(definition, size, close.end);
    for (uint32_t done = token.begin; token.kind != TOKEN_END;
         done = token.end, token = token_next(definition, size, done)) {
        const char *word = word_of(sources, definition, token);
        guint index = 0;
        g_string_append_printf(text, "%s%s", token.begin > done ? " " : "",
                               g_ptr_array_find_with_equal_func(names, word, g_str_equal, &index)
                                   ? (const char *)values->pdata[index]
                                   : word);
    }
    return sources_printf(sources, "%s", text->str);
}

static const ScopeEntry *only_compiled(const GPtrArray *entries) {
    const ScopeEntry *found = NULL;
    for (guint e = 0; e < entries->len; e++) {
        const ScopeEntry *entry = entries->pdata[e];
        if (found && !entry->is_skipped)
            return NULL;
        found = entry->is_skipped ? found : entry;
    }
    return found;
}

const char *file_scope_expand(const FileScope *scope, const char *text, const char *name) {
    const uint32_t size = (uint32_t)strlen(text);
    for (Token token = token_next(text, size, 0); token.kind != TOKEN_END;
         token = token_next(text, size, token.end)) {
        const Token open = token_next(text, size, token.end),
                    close = token_among(text, open, "(") ? token_closing(text, size, open) : open;
        const GPtrArray *named = file_scope_named(scope, word_of(scope->sources, text, token));
        const ScopeEntry *macro = only_compiled(named);
        if (!macro || macro->kind != ENTRY_MACRO || !tokens_have(text, open.end, close.end, name))
            continue;
        const char *definition = sources_text(scope->sources, &macro->span);
        g_autoptr(GPtrArray) values = arguments_of(scope->sources, text, open, close);
        const char *parameters = strchr(definition, '('),
                   *body = parameters ? substituted(scope->sources, parameters, values) : NULL;
        return body ? sources_printf(scope->sources, "%.*s%s%s", (int)token.begin, text, body,
                                     text + close.end)
                    : NULL;
    }
    return NULL;
}

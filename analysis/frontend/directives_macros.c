/* A small macro expander, for the text of directives and of the invocations that make them.
 *
 * It works on strings: an invocation is replaced by its body, and the result is scanned again
 * together with what follows, with the macro's own name barred until its replacement is passed. */
#include "analysis/frontend/directives.h"

#include <string.h>

enum { MOST_STEPS = 2000, LONGEST_EXPANSION = 1 << 16 };

struct Macros {
    Parse *parse;
    Outlines *outlines;
    const GArray *record;
    GHashTable *definitions; /* name to a GArray of indices in the record */
    GHashTable *bodies;      /* index to the definition's text */
    IrSpan place;
    GPtrArray *barred;
    unsigned steps;
    bool unsure;
};

static CXCursor entity(const Macros *macros, unsigned index) {
    return g_array_index(macros->record, CXCursor, index);
}

Macros *macros_new(Parse *parse, Outlines *outlines, const GArray *record) {
    Macros *macros = g_new0(Macros, 1);
    *macros = (Macros){.parse = parse,
                       .outlines = outlines,
                       .record = record,
                       .definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                            (GDestroyNotify)g_array_unref),
                       .bodies = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .barred = g_ptr_array_new_with_free_func(g_free)};
    for (unsigned i = 0; i < record->len; i++) {
        if (entity(macros, i).kind != CXCursor_MacroDefinition)
            continue;
        CXString name = clang_getCursorSpelling(entity(macros, i));
        GArray *indices = g_hash_table_lookup(macros->definitions, clang_getCString(name));
        if (!indices) {
            indices = g_array_new(false, false, sizeof(unsigned));
            g_hash_table_insert(macros->definitions, g_strdup(clang_getCString(name)), indices);
        }
        g_array_append_val(indices, i);
        clang_disposeString(name);
    }
    return macros;
}

void macros_free(Macros *macros) {
    if (!macros)
        return;
    g_hash_table_unref(macros->definitions);
    g_hash_table_unref(macros->bodies);
    g_ptr_array_unref(macros->barred);
    g_free(macros);
}

void macros_move_to(Macros *macros, IrSpan place) {
    macros->place = place;
    macros->steps = 0;
    macros->unsure = false;
}

bool macros_were_unsure(const Macros *macros) {
    return macros && macros->unsure;
}

static const IrFile *locate(const Macros *macros, unsigned index, unsigned *offset) {
    CXFile file;
    clang_getFileLocation(clang_getCursorLocation(entity(macros, index)), &file, NULL, NULL,
                          offset);
    return source_file(macros->parse, file);
}

/* Of several definitions, the last above the place in its own file, or else the last in another
 * file; which of several in other files is in force is not known. -1 if all come later. */
static int choose(Macros *macros, const GArray *indices) {
    int elsewhere = -1;
    for (unsigned i = indices->len; i-- > 0;) {
        unsigned index = g_array_index(indices, unsigned, i), offset;
        if (locate(macros, index, &offset) != macros->place.file) {
            macros->unsure |= elsewhere >= 0;
            elsewhere = MAX(elsewhere, (int)index);
        } else if (offset < macros->place.begin) {
            macros->unsure |= elsewhere >= 0;
            return (int)index;
        }
    }
    return elsewhere;
}

/* What follows the name in a definition. It starts with `(` only if there are parameters. */
static char *read_definition(const Macros *macros, CXCursor cursor) {
    CXToken *tokens;
    unsigned count, last_end = 0;
    CXTranslationUnit tu = macros->parse->tu;
    clang_tokenize(tu, clang_getCursorExtent(cursor), &tokens, &count);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        unsigned begin, before = last_end;
        CXSourceRange extent = clang_getTokenExtent(tu, tokens[i]);
        clang_getSpellingLocation(clang_getRangeStart(extent), NULL, NULL, NULL, &begin);
        clang_getSpellingLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &last_end);
        CXString spelling = clang_getTokenSpelling(tu, tokens[i]);
        if (i > 0)
            g_string_append_printf(text, "%s%s", begin > before ? " " : "",
                                   clang_getCString(spelling));
        clang_disposeString(spelling);
    }
    clang_disposeTokens(tu, tokens, count);
    g_autofree char *written = g_string_free(text, false);
    g_autofree char *clean = macros_expand(NULL, written, strlen(written));
    return g_strconcat(written[0] == '(' ? "" : " ", clean, NULL);
}

static const char *definition_of(Macros *macros, const char *name) {
    const GArray *indices = g_hash_table_lookup(macros->definitions, name);
    if (!indices || g_ptr_array_find_with_equal_func(macros->barred, name, g_str_equal, NULL))
        return NULL;
    int index = choose(macros, indices);
    if (index < 0)
        return NULL;
    unsigned offset;
    const IrFile *file = locate(macros, (unsigned)index, &offset);
    if (file->text)
        macros->unsure |=
            branch_is_fickle(outline_branch_at(outline_of(macros->outlines, file), offset));
    void *key = GINT_TO_POINTER(index);
    if (!g_hash_table_contains(macros->bodies, key))
        g_hash_table_insert(macros->bodies, key,
                            read_definition(macros, entity(macros, (unsigned)index)));
    return g_hash_table_lookup(macros->bodies, key);
}

/* Splits what is in the parentheses at `open` into at most `most` parts. */
static GPtrArray *split_arguments(const char *text, Token open, uint32_t end, unsigned most) {
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    uint32_t begin = open.end;
    for (Token token = text_token(text, begin); token.end < end;
         token = text_token(text, token.end)) {
        if (token_is(text, token, "(")) {
            token.end = text_group_end(text, token);
        } else if (token_is(text, token, ",") && parts->len + 1 < most) {
            g_ptr_array_add(parts, macros_expand(NULL, text + begin, token.begin - begin));
            begin = token.end;
        }
    }
    g_ptr_array_add(parts, macros_expand(NULL, text + begin, end - 1 - begin));
    return parts;
}

static const char *argument_for(const GPtrArray *names, const GPtrArray *values, const char *text,
                                Token token) {
    for (unsigned i = 0; token.kind == TOKEN_WORD && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *bare = g_strndup(name, strcspn(name, ". "));
        if (token_is(text, token, name[0] == '.' ? "__VA_ARGS__" : bare))
            return values && i < values->len ? values->pdata[i] : "";
    }
    return NULL;
}

static void substitute(Macros *macros, const char *body, const GPtrArray *names,
                       const GPtrArray *values, GString *out) {
    uint32_t done = 0;
    unsigned hashes = 0; /* that come just before the token */
    for (Token token = text_token(body, 0); token.kind != TOKEN_END;
         token = text_token(body, token.end)) {
        if (token_is(body, token, "#")) {
            hashes++;
            continue;
        }
        if (hashes != 2 && token.begin > done)
            g_string_append_c(out, ' ');
        const char *value = argument_for(names, values, body, token);
        bool is_pasted =
            hashes == 2 || g_str_has_prefix(body + text_token(body, token.end).begin, "##");
        g_autofree char *made =
            !value        ? g_strndup(body + token.begin, token.end - token.begin)
            : hashes == 1 ? g_strescape(value, NULL)
                          : macros_expand(is_pasted ? NULL : macros, value, strlen(value));
        g_string_append_printf(out, hashes == 1 ? "\"%s\"" : "%s", made);
        done = token.end;
        hashes = 0;
    }
}

/* If an invocation starts at `word`, moves the word's end past it, and returns its replacement. */
static char *replace(Macros *macros, const char *text, Token *word, const char *name) {
    const char *body = definition_of(macros, name);
    if (!body)
        return NULL;
    g_autoptr(GPtrArray) names = NULL, values = NULL;
    if (body[0] == '(') {
        Token open = text_token(text, word->end), own = text_token(body, 0);
        uint32_t end = token_is(text, open, "(") ? text_group_end(text, open) : 0;
        uint32_t own_end = text_group_end(body, own);
        if (!end || !own_end)
            return NULL;
        names = split_arguments(body, own, own_end, G_MAXUINT);
        values = split_arguments(text, open, end, names->len);
        word->end = end;
        body += own_end;
    } else {
        names = g_ptr_array_new();
    }
    GString *out = g_string_new(NULL);
    substitute(macros, body, names, values, out);
    return g_string_free(out, false);
}

static void expand_in_place(Macros *macros, GString *text) {
    g_autoptr(GArray) rests =
        g_array_new(false, false, sizeof(size_t)); /* after each barred name */
    unsigned base = macros->barred->len;
    for (Token token = text_token(text->str, 0); token.kind != TOKEN_END;
         token = text_token(text->str, token.end)) {
        while (rests->len &&
               text->len - token.begin <= g_array_index(rests, size_t, rests->len - 1))
            g_array_set_size(rests, rests->len - 1);
        g_ptr_array_set_size(macros->barred, (int)(base + rests->len));
        if (token.kind != TOKEN_WORD)
            continue;
        if (macros->steps > MOST_STEPS || text->len > LONGEST_EXPANSION) {
            macros->unsure = true;
            break;
        }
        g_autofree char *name = g_strndup(text->str + token.begin, token.end - token.begin);
        macros->steps += g_hash_table_contains(macros->definitions, name);
        g_autofree char *made = replace(macros, text->str, &token, name);
        if (!made)
            continue;
        size_t rest = text->len - token.end;
        g_array_append_val(rests, rest);
        g_ptr_array_add(macros->barred, g_steal_pointer(&name));
        g_string_erase(text, token.begin, token.end - token.begin);
        g_string_insert(text, token.begin, made);
        token.end = token.begin;
    }
    g_ptr_array_set_size(macros->barred, (int)base);
}

char *macros_expand(Macros *macros, const char *text, size_t size) {
    GString *out = g_string_new(NULL);
    uint32_t done = 0;
    for (Token token = token_next(text, (uint32_t)size, 0); token.kind != TOKEN_END;
         token = token_next(text, (uint32_t)size, token.end)) {
        bool only_splice =
            token.begin - done == (text[done] == '\\' && text[done + 1] == '\r' ? 3 : 2) &&
            text[done] == '\\';
        if (out->len && token.begin > done && !only_splice)
            g_string_append_c(out, ' ');
        g_string_append_len(out, text + token.begin, token.end - token.begin);
        done = token.end;
    }
    if (macros)
        expand_in_place(macros, out);
    return g_strstrip(g_string_free(out, false));
}

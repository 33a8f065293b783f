#include "rewrite/declarator.h"

#include <string.h>

bool token_among(const char *text, Token token, const char *characters) {
    return token.kind == TOKEN_PUNCTUATION && strchr(characters, text[token.begin]);
}

Token token_closing(const char *text, uint32_t size, Token open) {
    const bool is_angle = token_among(text, open, "<");
    Token token = open;
    for (int depth = 1; depth > 0 && token.kind != TOKEN_END;) {
        token = token_next_code(text, size, token.end);
        depth += token_among(text, token, is_angle ? "<" : "([{") -
                 token_among(text, token, is_angle ? ">" : ")]}");
    }
    return token;
}

bool tokens_have(const char *text, uint32_t begin, uint32_t end, const char *word) {
    for (Token token = token_next(text, end, begin); token.kind != TOKEN_END;
         token = token_next(text, end, token.end))
        if (token_is(text, token, word))
            return true;
    return false;
}

char *text_without(const char *text, const char *words) {
    const uint32_t size = (uint32_t)strlen(text);
    GString *rest = g_string_new(NULL);
    uint32_t done = 0;
    for (Token token = token_next(text, size, 0); token.kind != TOKEN_END;
         token = token_next(text, size, token.end)) {
        g_autofree char *word = g_strndup(text + token.begin, token.end - token.begin);
        if (token.kind != TOKEN_WORD || !word_in(word, words))
            continue;
        g_string_append_len(rest, text + done, token.begin - done);
        done = token.end + (uint32_t)strspn(text + token.end, " \t\r\n");
    }
    return g_string_free(g_string_append(rest, text + done), FALSE);
}

/* Reads up to the value, the comma or the end, and returns that token. A word is the name until
 * another follows it. */
static Token read_declarator(const char *text, uint32_t end, Token token, Declarator *declarator) {
    bool has_begun = declarator->begin != 0, is_named = false;
    for (; token.kind != TOKEN_END && !token_among(text, token, ",;=");
         token = token_next_code(text, end, token.end)) {
        const Token next = token_next_code(text, end, token.end);
        const bool opens = token_among(text, token, "*&") ||
                           (token_among(text, token, "(") && token_among(text, next, "*&"));
        if (token_is(text, token, "__attribute__") || token_is(text, token, "alignas")) {
            token = token_closing(text, end, next);
            continue;
        }
        if (opens && !is_named) {
            declarator->begin = has_begun ? declarator->begin : token.begin;
            declarator->stars += token_among(text, token, "*");
            declarator->name.kind = TOKEN_END;
            has_begun = true;
        } else if (token_among(text, token, "({")) {
            declarator->name.kind = TOKEN_END;
            return (Token){.kind = TOKEN_END};
        } else if (token_among(text, token, "[<")) {
            is_named |= token_among(text, token, "[");
            token = token_closing(text, end, token);
        } else if (token.kind == TOKEN_WORD && !is_named) {
            declarator->name = token;
        }
        declarator->end = token.end;
    }
    declarator->begin = has_begun ? declarator->begin : declarator->name.begin;
    return token;
}

GArray *declarators_of(const char *text, uint32_t begin, uint32_t end) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Declarator));
    for (Token token = token_next_code(text, end, begin);;) {
        Declarator declarator = {.begin = all->len ? token.begin : 0};
        token = read_declarator(text, end, token, &declarator);
        if (declarator.name.kind != TOKEN_WORD)
            return g_array_set_size(all, 0);
        for (declarator.value_end = declarator.end;
             token.kind != TOKEN_END && !token_among(text, token, ",;");
             token = token_next_code(text, end, token.end)) {
            token = token_among(text, token, "([{") ? token_closing(text, end, token) : token;
            declarator.value_end = token.end;
        }
        g_array_append_val(all, declarator);
        if (!token_among(text, token, ","))
            return all;
        token = token_next_code(text, end, token.end);
    }
}

bool declarator_of(const IrVar *var, Declarator *declarator, uint32_t *specifiers_end) {
    const IrSpan *span = &var->span;
    if (!span->file || !span->file->text)
        return false;
    g_autoptr(GArray) all = declarators_of(span->file->text, span->begin, span->end);
    if (!all->len)
        return false;
    *declarator = g_array_index(all, Declarator, all->len - 1);
    *specifiers_end = g_array_index(all, Declarator, 0).begin;
    return token_is(span->file->text, declarator->name, var->name) && *specifiers_end > span->begin;
}

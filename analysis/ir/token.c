/* Splits source text into tokens. */
#include "analysis/ir/token.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *text;
    uint32_t size, at;
} Scanner;

static char peek(const Scanner *s, uint32_t ahead) {
    return (char)(s->at + ahead < s->size ? s->text[s->at + ahead] : 0);
}

/* A line ends with LF, CR LF or CR. */
static bool ends_line(const Scanner *s, uint32_t ahead) {
    return peek(s, ahead) == '\n' || (peek(s, ahead) == '\r' && peek(s, ahead + 1) != '\n');
}

/* Compilers let blanks follow the backslash. */
static bool skip_splice(Scanner *s) {
    if (peek(s, 0) != '\\')
        return false;
    uint32_t length = 1;
    while (!ends_line(s, length) && g_ascii_isspace(peek(s, length)))
        length++;
    if (!ends_line(s, length))
        return false;
    s->at += length + 1;
    return true;
}

static void skip_past(Scanner *s, const char *closing) {
    const char *found = memmem(s->text + s->at, s->size - s->at, closing, strlen(closing));
    s->at = found ? (uint32_t)(found - s->text + strlen(closing)) : s->size;
}

/* Returns whether a line ended. */
static bool skip_blanks(Scanner *s) {
    bool ended = false;
    while (s->at < s->size) {
        char c = peek(s, 0);
        if (g_ascii_isspace(c) || c == '\v') {
            ended |= ends_line(s, 0);
            s->at++;
        } else if (c == '/' && peek(s, 1) == '/') {
            while (s->at < s->size && !ends_line(s, 0))
                s->at += !skip_splice(s);
        } else if (c == '/' && peek(s, 1) == '*') {
            s->at += 2;
            skip_past(s, "*/");
        } else if (!skip_splice(s)) {
            break;
        }
    }
    return ended;
}

static bool is_word_character(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* An unclosed literal, as in `#error don't`, ends with its line. */
static void skip_literal(Scanner *s) {
    char quote = s->text[s->at++];
    while (s->at < s->size && peek(s, 0) != quote && !ends_line(s, 0))
        if (!skip_splice(s))
            s->at += peek(s, 0) == '\\' ? 2 : 1;
    s->at = MIN(s->at + (peek(s, 0) == quote), s->size);
}

static void skip_raw_string(Scanner *s) {
    enum { LONGEST_DELIMITER = 16 };
    char closing[LONGEST_DELIMITER + 3] = ")";
    size_t length = 1;
    for (s->at++; length <= LONGEST_DELIMITER && s->at < s->size && peek(s, 0) != '('; s->at++)
        closing[length++] = peek(s, 0);
    closing[length] = '"';
    skip_past(s, closing);
}

static void skip_number(Scanner *s) {
    for (s->at++;; s->at++) {
        char c = peek(s, 0), before = g_ascii_tolower(s->text[s->at - 1]);
        bool is_exponent_sign = (c == '+' || c == '-') && (before == 'e' || before == 'p');
        bool is_separator = c == '\'' && g_ascii_isalnum(peek(s, 1));
        if (!is_word_character(c) && c != '.' && !is_exponent_sign && !is_separator)
            return;
    }
}

static TokenKind skip_word(Scanner *s) {
    Token word = {.begin = s->at};
    while (is_word_character(peek(s, 0)))
        s->at++;
    word.end = s->at;
    static const char *const raw_prefixes[] = {"R", "LR", "uR", "UR", "u8R"};
    for (size_t i = 0; peek(s, 0) == '"' && i < G_N_ELEMENTS(raw_prefixes); i++)
        if (token_is(s->text, word, raw_prefixes[i])) {
            skip_raw_string(s);
            return TOKEN_LITERAL;
        }
    return TOKEN_WORD;
}

Token token_next(const char *text, uint32_t size, uint32_t offset) {
    Scanner s = {text, size, MIN(offset, size)};
    if (offset == 0 && size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0)
        s.at = 3;
    Token token = {.starts_line = skip_blanks(&s) || offset == 0};
    token.begin = s.at;
    char c = peek(&s, 0);
    if (s.at == size) {
        token.kind = TOKEN_END;
    } else if (g_ascii_isdigit(c) || (c == '.' && g_ascii_isdigit(peek(&s, 1)))) {
        token.kind = TOKEN_NUMBER;
        skip_number(&s);
    } else if (is_word_character(c)) {
        token.kind = skip_word(&s);
    } else if (c == '"' || c == '\'') {
        token.kind = TOKEN_LITERAL;
        skip_literal(&s);
    } else {
        token.kind = TOKEN_PUNCTUATION;
        s.at++;
    }
    token.end = s.at;
    return token;
}

Token token_next_code(const char *text, uint32_t size, uint32_t offset) {
    Token token = token_next(text, size, offset);
    while (token.starts_line && token_is(text, token, "#")) {
        do
            token = token_next(text, size, token.end);
        while (token.kind != TOKEN_END && !token.starts_line);
    }
    return token;
}

bool token_is(const char *text, Token token, const char *spelling) {
    size_t length = strlen(spelling);
    return token.end - token.begin == length && memcmp(text + token.begin, spelling, length) == 0;
}

bool word_in(const char *word, const char *list) {
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

/* A lexer for C and C++ text as it is written: no macro is expanded and no directive obeyed.
 * It steps over white space, comments and line splices, and knows raw strings. */
#ifndef OSS_ANALYSIS_TOKEN_H
#define OSS_ANALYSIS_TOKEN_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_LITERAL,    /* a string or a character */
    TOKEN_PUNCTUATION /* always one character, so `+=` is two tokens */
} TokenKind;

typedef struct {
    TokenKind kind;
    uint32_t begin, end;
    bool starts_line; /* a line ended, outside comments and splices, between `offset` and it */
} Token;

/* The first token at or after `offset` in the first `size` bytes of `text`. */
Token token_next(const char *text, uint32_t size, uint32_t offset);

/* The same, but it also steps over preprocessor directives. */
Token token_next_code(const char *text, uint32_t size, uint32_t offset);

bool token_is(const char *text, Token token, const char *spelling);

/* Whether the word is in a list that is separated by spaces. */
bool word_in(const char *word, const char *list);

#endif

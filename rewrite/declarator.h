/* The parts of one declaration of variables, members or a parameter, found in its tokens. */
#ifndef OSS_REWRITE_DECLARATOR_H
#define OSS_REWRITE_DECLARATOR_H

#include "analysis/ir/ir.h"
#include "analysis/ir/token.h"

#include <glib.h>

/* `double *const rows[3] = {...}` has `*const ` before its name, `[3]` after it, and then a value.
 * All are offsets in the text. */
typedef struct {
    uint32_t begin; /* past the specifiers, or past the comma before it */
    Token name;
    uint32_t end, value_end; /* the same if it has no value */
    unsigned stars;          /* before the name */
} Declarator;

/* Of Declarator, for the text from `begin` to `end` or to its semicolon. The specifiers end where
 * the first begins. It is empty if a macro, a function or a class's body is in the way. The caller
 * frees it. */
GArray *declarators_of(const char *text, uint32_t begin, uint32_t end);

/* The last declarator of a variable's own text, if that has its name. */
bool declarator_of(const IrVar *var, Declarator *declarator, uint32_t *specifiers_end);

/* Whether the text from `begin` to `end` has the word, outside comments and strings. */
bool tokens_have(const char *text, uint32_t begin, uint32_t end, const char *word);

/* The token that closes the bracket `open`, or TOKEN_END. */
Token token_closing(const char *text, uint32_t size, Token open);

/* Whether a token is one of these punctuation characters. */
bool token_among(const char *text, Token token, const char *characters);

/* The text without these words, which are separated by spaces. The caller frees it. */
char *text_without(const char *text, const char *words);

#endif

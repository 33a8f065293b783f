/* Finds a parse's OpenMP directives, and what else the preprocessor did. Private to the front end.
 */
#ifndef OSS_ANALYSIS_FRONTEND_DIRECTIVES_H
#define OSS_ANALYSIS_FRONTEND_DIRECTIVES_H

#include "analysis/frontend/parse.h"
#include "analysis/ir/directive.h"
#include "analysis/ir/outline.h"

/* Fills the unit's directives, alternatives, skipped ranges and includes. Its functions must be
 * complete. */
void directives_collect(Parse *parse);

/* directives_macros.c. libclang expands no macro in a directive that it ignores, so this does. */
typedef struct Macros Macros;

/* `record` holds the CXCursors of the preprocessing record, in order, and must outlive the result.
 */
Macros *macros_new(Parse *parse, Outlines *outlines, const GArray *record);
void macros_free(Macros *macros);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Macros, macros_free)

/* Later expansions use the definitions in force here. */
void macros_move_to(Macros *macros, IrSpan place);

/* The text on one line, without comments, and with macros expanded unless `macros` is NULL. */
char *macros_expand(Macros *macros, const char *text, size_t size);

/* Whether an expansion since the last move was given up, or may differ with another compiler. */
bool macros_were_unsure(const Macros *macros);

/* directives_clauses.c. Fills in all that the directive's `text` says. */
void directive_parse(IrDirective *directive, Arena *arena, Macros *macros);

/* The token of a string that follows `offset`; and the end of the parentheses that `open` begins,
 * or 0 if they are not closed. */
Token text_token(const char *text, uint32_t offset);
uint32_t text_group_end(const char *text, Token open);

/* directives_statements.c */
typedef struct {
    IrDirective *directive;
    /* Where it is in the expansion, if a macro makes code as well. */
    enum { IN_NO_CODE, IN_CODE_FIRST, IN_CODE_BRACES, IN_CODE_ON_FOR, IN_CODE_ELSEWHERE } position;
    unsigned skips; /* the braces, or the `for` loops, that come before it there */
    bool is_alternative;
} Found;

/* Sets the function, statement and parent of each Found, which are in source order. */
void directives_attach(const IrUnit *unit, Outlines *outlines, GArray *found);

#endif

/* Statements and declarations as text: where they begin and end, and what can be put around them.
 */
#ifndef OSS_REWRITE_STATEMENT_H
#define OSS_REWRITE_STATEMENT_H

#include "rewrite/edits.h"
#include "rewrite/sources.h"

/* The statements from `first` to `last` of one block of `function`. */
typedef struct {
    const IrFunction *function;
    const IrNode *first, *last;
} StatementRange;

/* From its first statement to its last; only the file and the offsets are set. */
IrSpan range_span(StatementRange range);

/* For a node of the range's own function. */
bool range_holds(StatementRange range, const IrNode *node);

/* Whether a node stands where a statement does, and is not part of an expression or a header. */
bool node_is_statement(const IrNode *node);

/* The offset after a statement's closing brace or semicolon. */
uint32_t statement_end(const IrNode *statement);

/* Where lines must go to be ahead of a statement and of the pragmas that belong to it. */
uint32_t statement_lead(Sources *sources, const IrFunction *function, const IrNode *statement);

/* Whether lines can be put around it. They cannot if a macro makes it together with its neighbour,
 * or if the preprocessor may keep one of its ends without the other. */
bool statement_is_placed(Sources *sources, const IrFunction *function, const IrNode *statement);

/* Whether every build compiles both branches or neither. That is so for the two `#ifdef REPEAT`s
 * that hold the opening and the closing brace of an optional loop. */
bool branches_go_together(const Outline *outline, const Branch *a, const Branch *b);

/* Whether it is directly in a block with braces of its own. */
bool statement_is_braced(const IrNode *statement);

/* Whether a goto or a switch could jump past a declaration that is put before it. */
bool statement_may_be_jumped(const IrNode *statement);

/* A jump out of the statements from `first` to `last`, or a label or a case in them; or NULL. */
const IrNode *statements_jump(const IrNode *first, const IrNode *last);

const char *statement_indent(Sources *sources, const IrNode *statement);

/* One more level of indentation, as the code in a statement has it. */
const char *statement_step(Sources *sources, const IrNode *statement);

/* The rank, as in edits_above, that nests one layer of a statement properly among all others. */
int statement_rank(const IrNode *statement, Layer layer);

typedef struct {
    Layer layer;
    const char *above, *below; /* whole lines, or NULL */
    bool needs_block;          /* they hold statements, so the body of an `if` needs braces */
} Wrapping;

void statement_wrap(Sources *sources, GPtrArray *edits, StatementRange range, Wrapping wrapping);

/* From `for` to the closing parenthesis. */
IrSpan loop_header(const IrLoop *loop);

/* For two spans of one file. */
bool spans_have_same_tokens(const IrSpan *a, const IrSpan *b);

/* The end of the declaration that goes on at an offset, or 0 if a function's body comes first. */
uint32_t declaration_end(const IrFile *file, uint32_t offset, bool may_have_braces);

/* Of IrSpan, each from the name to the semicolon: the prototypes that a unit has at file scope for
 * a function's name. The caller frees it. */
GArray *function_prototypes(const IrUnit *unit, const IrFunction *function);

/* The text inside the first pair of parentheses after an offset. Its `end` is 0 if there is none.
 */
IrSpan parentheses_after(const IrFile *file, uint32_t offset);

#endif

/* The text before and between statements: white space, comments, preprocessor lines and braces. */
#ifndef OSS_ANALYSIS_GAP_H
#define OSS_ANALYSIS_GAP_H

#include "analysis/ir/ir.h"

/* The index in its parent's kids of the first that comes after a node, or else `kid_count`. */
unsigned index_after(const IrNode *node);

/* The indices among which to look for siblings whose text is next to a node's, or meets it. */
typedef struct {
    unsigned first, end;
} Neighbours;
Neighbours node_neighbours(const IrNode *node);

/* Where the last token of code before a statement ends. That is the statement's own beginning if it
 * is not in a user's file, or shares its beginning with what is around it. */
uint32_t gap_before(const IrNode *statement);

/* Whether every brace that opens before a span has closed again. */
bool span_is_outside_braces(const IrSpan *span);

#endif

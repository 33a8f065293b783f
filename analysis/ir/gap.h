/* The text before and between statements: white space, comments, preprocessor lines and braces. */
#ifndef OSS_ANALYSIS_GAP_H
#define OSS_ANALYSIS_GAP_H

#include "analysis/ir/ir.h"

/* Where the last token of code before a statement ends. That is the statement's own beginning if it
 * is not in a user's file, or shares its beginning with what is around it. */
uint32_t gap_before(const IrNode *statement);

/* Whether every brace that opens before a span has closed again. */
bool span_is_outside_braces(const IrSpan *span);

#endif

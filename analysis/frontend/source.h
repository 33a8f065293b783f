/* The files of one parse, and spans in them: the part that only lowering needs. See parse.h. */
#ifndef OSS_ANALYSIS_FRONTEND_SOURCE_H
#define OSS_ANALYSIS_FRONTEND_SOURCE_H

#include "analysis/frontend/parse.h"

/* Fills `parse->sources`, and the unit's files. */
void sources_load(Parse *parse);

IrSpan source_span(Parse *parse, CXSourceRange range);

/* With the semicolon that follows, if one does. */
IrSpan source_with_semicolon(Parse *parse, IrSpan span);

#endif

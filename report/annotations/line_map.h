/* Follows the lines of a text through edits. */
#ifndef OSS_REPORT_ANNOTATIONS_LINE_MAP_H
#define OSS_REPORT_ANNOTATIONS_LINE_MAP_H

#include "report/annotations/source.h"

typedef struct {
    unsigned line; /* in the new text, from 1; for a line that is gone, where it was */
    bool is_kept;
} MappedLine;

/* One entry for each line of `before`, at its number; entry 0 is unused. The caller frees it. */
MappedLine *line_map_new(const SourceText *before, const SourceText *after);

#endif

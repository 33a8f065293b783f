/* Reads the text before a statement: the last token there, and the braces still open. */
#include "analysis/ir/gap.h"

#include "analysis/ir/token.h"

uint32_t gap_before(const IrNode *statement) {
    const IrSpan *span = &statement->span;
    const IrNode *around = statement->parent;
    if (!around || !span->file || !span->file->text || around->span.file != span->file ||
        around->span.begin > span->begin)
        return span->begin;
    uint32_t end = around->span.begin;
    for (unsigned k = 0; k < around->kid_count && around->kids[k] != statement; k++) {
        const IrNode *earlier = around->kids[k];
        if (earlier && earlier->span.file == span->file && earlier->span.end <= span->begin &&
            earlier->span.end > end)
            end = earlier->span.end;
    }
    for (Token token = token_next_code(span->file->text, span->begin, end); token.kind != TOKEN_END;
         token = token_next_code(span->file->text, span->begin, token.end))
        end = token.end;
    return end;
}

bool span_is_outside_braces(const IrSpan *span) {
    const char *text = span->file->text;
    int depth = 0;
    for (Token token = token_next_code(text, span->begin, 0); token.kind != TOKEN_END;
         token = token_next_code(text, span->begin, token.end))
        depth += token_is(text, token, "{") - token_is(text, token, "}");
    return depth == 0;
}

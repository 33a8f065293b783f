/* Reads the text before a statement: the last token there, and the braces still open. */
#include "analysis/ir/gap.h"

#include "analysis/ir/token.h"

/* A block's statements are in the order of their text, apart from a few that nobody wrote. */
enum { NEAR_SIBLINGS = 64 };

unsigned index_after(const IrNode *node) {
    const IrNode *around = node->parent;
    unsigned after = around->kid_count;
    for (unsigned low = 0, high = after; low < high;) {
        const unsigned middle = (low + high) / 2;
        unsigned at = middle;
        while (at + 1 < high && !around->kids[at])
            at++;
        if (around->kids[at] && around->kids[at]->order <= node->order) {
            low = at + 1;
        } else {
            after = around->kids[at] ? at : after;
            high = middle;
        }
    }
    return after;
}

Neighbours node_neighbours(const IrNode *node) {
    const unsigned after = index_after(node), end = after + NEAR_SIBLINGS;
    return (Neighbours){after > NEAR_SIBLINGS ? after - NEAR_SIBLINGS : 0,
                        end < node->parent->kid_count ? end : node->parent->kid_count};
}

uint32_t gap_before(const IrNode *statement) {
    const IrSpan *span = &statement->span;
    const IrNode *around = statement->parent;
    if (!around || !span->file || !span->file->text || around->span.file != span->file ||
        around->span.begin > span->begin)
        return span->begin;
    uint32_t end = around->span.begin;
    const Neighbours near = node_neighbours(statement);
    for (unsigned k = near.first; k < near.end && around->kids[k] != statement; k++) {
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

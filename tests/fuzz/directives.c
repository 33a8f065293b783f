/* Source text: its preprocessor lines lie in order within it, and each can be read as a directive
 * whose parts are all there. */
#include "analysis/frontend/directives.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void check_clause(const IrClause *clause, const char *text) {
    g_assert_true(clause->name && clause->written && strstr(text, clause->name));
    for (unsigned i = 0; i < clause->item_count; i++)
        g_assert_true(clause->items[i] && strstr(clause->items[i], clause->variables[i]));
}

/* Returns whether it is a known directive, read exactly. */
static bool check_directive(Arena *arena, const char *bytes, size_t size) {
    g_autofree char *text = macros_expand(NULL, bytes, size);
    IrDirective directive = {.text = text};
    directive_parse(&directive, arena, NULL);
    g_assert_true(directive.name && (directive.depth > 0 || !(directive.constructs & OMP_ON_LOOP)));
    for (unsigned i = 0; i < directive.clause_count; i++)
        check_clause(&directive.clauses[i], text);
    directive_listing(&directive, NULL, "a");
    return directive.is_exact && directive.constructs != OMP_OTHER;
}

bool fuzz_directives(const char *bytes, size_t size) {
    g_autoptr(Arena) arena = arena_new();
    const IrFile file = {.path = "a.c", .spelled = "a.c", .text = bytes, .size = (uint32_t)size};
    const IrUnit unit = {.main_file = &file};
    g_autoptr(Outlines) outlines = outlines_new(&unit);
    const Outline *outline = outline_of(outlines, &file);
    bool has_directive = false;
    for (unsigned i = 0, done = 0; i < outline->lines->len; i++) {
        const Line *line = OUTLINE_LINE(outline, i);
        g_assert_true(done <= line->begin && line->begin < line->end && line->end <= line->next);
        g_assert_true(line->next <= size && outline_line_at(outline, line->begin) == line);
        done = line->end;
        const Token omp = outline_line_token(outline, line, line->keyword.end);
        if (line->kind == LINE_PRAGMA && omp.kind != TOKEN_END)
            has_directive |= check_directive(arena, bytes + omp.end, line->end - omp.end);
        const Token next = outline_code_token(outline, line->end);
        if (outline_token_is(outline, next, "{"))
            g_assert_true(outline_bracket_end(outline, next) <= size);
    }
    return has_directive;
}

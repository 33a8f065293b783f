/* Finds OpenMP directives from the marks that each active `omp` token leaves (see parse.h). */
#include "analysis/frontend/directives.h"

#include <string.h>

typedef struct {
    Parse *parse;
    GArray *record; /* of CXCursor: macro definitions, and invocations in the user's files */
    GArray *includes;
    Outlines *outlines;
    Macros *macros; /* made on first use */
    GArray *found;
    GHashTable *seen;        /* the places that have been read */
    bool defines_attributes; /* some macro's body has `omp::` */
} Finder;

static Macros *macros_at(Finder *finder, IrSpan place) {
    if (!finder->macros)
        finder->macros = macros_new(finder->parse, finder->outlines, finder->record);
    macros_move_to(finder->macros, place);
    return finder->macros;
}

static Found *add(Finder *finder, IrSpan span, IrDirectiveForm form, const char *text,
                  size_t size) {
    Arena *arena = finder->parse->arena;
    g_autofree char *clean = macros_expand(NULL, text, size);
    IrDirective *directive = ARENA_NEW(arena, IrDirective, 1);
    *directive = (IrDirective){.span = span, .form = form, .text = arena_strdup(arena, clean)};
    directive_parse(directive, arena, macros_at(finder, span));
    directive->is_replaceable = form == IR_DIRECTIVE_PRAGMA;
    Found found = {.directive = directive};
    g_array_append_val(finder->found, found);
    return &g_array_index(finder->found, Found, finder->found->len - 1);
}

static Found *add_pragma(Finder *finder, const Outline *outline, const Line *line) {
    Token omp = outline_line_token(outline, line, line->keyword.end);
    if (line->kind != LINE_PRAGMA || !outline_token_is(outline, omp, "omp"))
        return NULL;
    IrSpan span = source_span_at(finder->parse, outline->file, line->begin, line->end);
    return add(finder, span, IR_DIRECTIVE_PRAGMA, outline->file->text + omp.end,
               line->end - omp.end);
}

/* Adds the directives of the `_Pragma(...)` or `[[...]]` at `token`, and returns its end, or 0 if
 * it is something else. */
static uint32_t read_hint(Finder *finder, IrSpan span, bool in_macro, const char *text,
                          Token token) {
    Token next = text_token(text, token.end);
    if (token_is(text, token, "_Pragma") && token_is(text, next, "(")) {
        Token literal = text_token(text, next.end);
        const char *quote = strchr(text + literal.begin, '"');
        if (literal.kind == TOKEN_LITERAL && quote && quote + 1 < text + literal.end) {
            g_autofree char *escaped =
                g_strndup(quote + 1, (size_t)(text + literal.end - quote - 2));
            g_autofree char *pragma = g_strcompress(escaped);
            Token omp = text_token(pragma, 0);
            if (token_is(pragma, omp, "omp"))
                add(finder, span, in_macro ? IR_DIRECTIVE_MACRO : IR_DIRECTIVE_OPERATOR,
                    pragma + omp.end, strlen(pragma + omp.end));
        }
        return text_group_end(text, next);
    }
    if (!token_is(text, token, "[") || !token_is(text, next, "["))
        return 0;
    bool is_omp = false;
    for (token = next; token.kind != TOKEN_END && !token_is(text, token, "]"); token = next) {
        next = text_token(text, token.end);
        is_omp |= token_is(text, token, "omp");
        if (!token_is(text, next, "(") || token_is(text, token, "sequence"))
            continue;
        uint32_t end = text_group_end(text, next);
        if (!end)
            return 0;
        if (is_omp && token_is(text, token, "directive"))
            add(finder, span, in_macro ? IR_DIRECTIVE_MACRO : IR_DIRECTIVE_ATTRIBUTE,
                text + next.end, end - 1 - next.end);
        next = text_token(text, end);
    }
    return text_token(text, token.end).end;
}

/* Adds the directives in an operator, an attribute or a macro invocation, and notes where each is
 * among the code that comes with it. */
static void read_span(Finder *finder, IrSpan span, bool in_macro) {
    Macros *macros = macros_at(finder, span);
    bool is_attribute = span.file->text[span.begin] == '[';
    g_autofree char *text = macros_expand(is_attribute ? NULL : macros,
                                          span.file->text + span.begin, span.end - span.begin);
    bool is_sure = !macros_were_unsure(macros), only_braces = true;
    unsigned first = finder->found->len, placed = first, hints = 0, code = 0, braces = 0, fors = 0;
    for (Token token = text_token(text, 0); token.kind != TOKEN_END;
         token = text_token(text, token.end)) {
        uint32_t end = read_hint(finder, span, in_macro, text, token);
        if (end) {
            token.end = end;
            hints++;
            continue;
        }
        bool is_for = token_is(text, token, "for"), is_brace = token_is(text, token, "{");
        for (; placed < finder->found->len; placed++) {
            Found *found = &g_array_index(finder->found, Found, placed);
            found->position = !code         ? IN_CODE_FIRST
                              : is_for      ? IN_CODE_ON_FOR
                              : only_braces ? IN_CODE_BRACES
                                            : IN_CODE_ELSEWHERE;
            found->skips = is_for ? fors : braces;
        }
        code++;
        fors += is_for;
        braces += is_brace;
        only_braces &= is_brace || token_is(text, token, "do");
    }
    bool has_others =
        is_attribute &&
        !g_regex_match_simple(
            "^\\[ ?\\[ ?(using )?omp ?::? ?directive ?(\\((?:[^()]|(?2))*\\)) ?\\] ?\\]$", text,
            G_REGEX_RAW, 0);
    if (finder->found->len == first + 1)
        g_array_index(finder->found, Found, first).directive->is_replaceable =
            is_sure && hints == 1 && !code && !has_others;
}

static bool is_new(Finder *finder, const IrFile *file, uint32_t offset) {
    return g_hash_table_add(finder->seen, (void *)(file->text + offset));
}

/* The `[[` before an `omp` token is the nearest one, but for any in an earlier directive. */
static void read_attribute(Finder *finder, const Outline *outline, uint32_t offset) {
    enum { FARTHEST = 4096 };
    for (uint32_t back = 1; back <= offset && back < FARTHEST; back++) {
        uint32_t begin = offset - back;
        Token open = {TOKEN_PUNCTUATION, begin, begin + 1, false};
        if (!outline_token_is(outline, open, "[") ||
            !outline_token_is(outline, outline_token(outline, open.end), "["))
            continue;
        uint32_t end = outline_bracket_end(outline, open);
        if (end > offset && is_new(finder, outline->file, begin))
            read_span(finder, source_span_at(finder->parse, outline->file, begin, end), false);
        return;
    }
}

/* What follows the `omp` of a _Pragma, from the scratch buffer in which clang made it. NULL if the
 * mark is not in one. */
static char *scratch_text(CXTranslationUnit tu, CXSourceLocation location) {
    CXFile file;
    unsigned first_line, line, count;
    clang_getSpellingLocation(location, &file, &first_line, NULL, NULL);
    if (file)
        return NULL;
    GString *text = g_string_new(NULL);
    for (bool more = true, is_first = true; more; is_first = false) {
        CXToken *tokens;
        clang_tokenize(tu, clang_getRange(location, location), &tokens, &count);
        if (count)
            clang_getSpellingLocation(clang_getTokenLocation(tu, *tokens), NULL, &line, NULL, NULL);
        more = count && line == first_line;
        if (more) {
            CXString word = clang_getTokenSpelling(tu, *tokens);
            bool is_apart = !clang_equalLocations(location, clang_getTokenLocation(tu, *tokens));
            if (!is_first)
                g_string_append_printf(text, "%s%s", is_apart ? " " : "", clang_getCString(word));
            clang_disposeString(word);
            location = clang_getRangeEnd(clang_getTokenExtent(tu, *tokens));
        }
        clang_disposeTokens(tu, tokens, count);
    }
    return g_string_free(text, false);
}

/* Our own expansion tells what else the macro makes, but clang's has the last word on the first
 * directive's text. */
static void check_against_scratch(Finder *finder, IrSpan span, unsigned first,
                                  CXSourceLocation mark) {
    g_autofree char *text = scratch_text(finder->parse->tu, mark);
    if (!text || !*text)
        return;
    if (first < finder->found->len) {
        const char *ours = g_array_index(finder->found, Found, first).directive->text;
        Token a = text_token(ours, 0), b = text_token(text, 0);
        while (a.kind != TOKEN_END && a.end - a.begin == b.end - b.begin &&
               memcmp(ours + a.begin, text + b.begin, a.end - a.begin) == 0) {
            a = text_token(ours, a.end);
            b = text_token(text, b.end);
        }
        if (a.kind == TOKEN_END && b.kind == TOKEN_END)
            return;
    }
    g_array_set_size(finder->found, first);
    add(finder, span, IR_DIRECTIVE_MACRO, text, strlen(text))->directive->is_exact = false;
}

static void read_invocation(Finder *finder, const IrFile *file, uint32_t offset,
                            CXSourceLocation mark) {
    const Outline *outline = outline_of(finder->outlines, file);
    IrSpan span = source_macro_at(finder->parse, file, offset);
    Token word = outline_token(outline, span.file ? span.begin : offset);
    bool is_operator = outline_token_is(outline, word, "_Pragma");
    Token open = outline_token(outline, span.file && !is_operator ? span.end : word.end);
    /* A macro may stand for the name of one that takes arguments. */
    if (outline_token_is(outline, open, "(") &&
        (is_operator || !span.file || span.end == word.end)) {
        uint32_t end = outline_bracket_end(outline, open);
        span = source_span_at(finder->parse, file, word.begin, MAX(end, word.end));
    }
    if (!span.file || !is_new(finder, file, span.begin))
        return;
    unsigned first = finder->found->len;
    read_span(finder, span, !is_operator);
    check_against_scratch(finder, span, first, mark);
}

static void read_mark(Finder *finder, CXSourceLocation location) {
    CXFile place;
    unsigned offset;
    clang_getExpansionLocation(location, &place, NULL, NULL, &offset);
    const IrFile *file = source_file(finder->parse, place);
    if (!file->text)
        return;
    const Outline *outline = outline_of(finder->outlines, file);
    const Line *line = outline_line_at(outline, offset);
    Token token = outline_token(outline, offset);
    bool before_colon = outline_token_is(outline, outline_token(outline, token.end), ":");
    if (line) {
        finder->defines_attributes |= line->kind == LINE_OTHER && before_colon;
        if (is_new(finder, file, line->begin))
            add_pragma(finder, outline, line);
    } else if (!outline_token_is(outline, token, "omp") ||
               source_macro_at(finder->parse, file, offset).file) {
        read_invocation(finder, file, offset, location);
    } else if (before_colon) {
        read_attribute(finder, outline, offset);
    }
}

/* An attribute leaves its mark where its macro is defined, not where that is used. */
static void read_all_invocations(Finder *finder) {
    for (unsigned i = 0; i < finder->record->len; i++) {
        CXCursor cursor = g_array_index(finder->record, CXCursor, i);
        if (cursor.kind == CXCursor_MacroExpansion)
            read_mark(finder, clang_getCursorLocation(cursor));
    }
}

/* Adds the skipped #pragma lines of fickle branches that have no code below them. */
static void read_alternatives(Finder *finder, const IrSpan *range) {
    const Outline *outline = outline_of(finder->outlines, range->file);
    for (unsigned i = outline_index(outline, range->begin); i < outline_index(outline, range->end);
         i++) {
        const Line *line = OUTLINE_LINE(outline, i);
        if (!line->branch->is_skipped || !branch_is_fickle(line->branch) ||
            line->branch->first->has_code || !is_new(finder, range->file, line->begin))
            continue;
        Found *found = add_pragma(finder, outline, line);
        if (found)
            found->is_alternative = true;
    }
}

static enum CXChildVisitResult note_entity(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    Finder *finder = data;
    if (cursor.kind == CXCursor_MacroDefinition ||
        (cursor.kind == CXCursor_MacroExpansion &&
         !clang_Location_isInSystemHeader(clang_getCursorLocation(cursor))))
        g_array_append_val(finder->record, cursor);
    if (cursor.kind == CXCursor_InclusionDirective) {
        CXFile from;
        IrInclude include = {.file = source_file(finder->parse, clang_getIncludedFile(cursor))};
        clang_getFileLocation(clang_getCursorLocation(cursor), &from, NULL, NULL, &include.offset);
        include.from = source_file(finder->parse, from);
        if (include.from->text || include.file->text)
            g_array_append_val(finder->includes, include);
    }
    return CXChildVisit_Continue;
}

static void note_skipped(Parse *parse) {
    CXSourceRangeList *ranges = clang_getAllSkippedRanges(parse->tu);
    g_autoptr(GArray) spans = g_array_sized_new(false, false, sizeof(IrSpan), 1);
    for (unsigned i = 0; i < ranges->count; i++) {
        CXFile file;
        IrSpan span = {0};
        clang_getFileLocation(clang_getRangeStart(ranges->ranges[i]), &file, NULL, NULL,
                              &span.begin);
        clang_getFileLocation(clang_getRangeEnd(ranges->ranges[i]), NULL, NULL, NULL, &span.end);
        span.file = source_file(parse, file);
        if (span.file->text)
            g_array_append_val(spans, span);
    }
    clang_disposeSourceRangeList(ranges);
    parse->unit->skipped = arena_copy(parse->arena, spans->data, spans->len * sizeof(IrSpan));
    parse->unit->skipped_count = spans->len;
}

static int compare_found(const void *a, const void *b) {
    return directive_compare_places(&((const Found *)a)->directive->span,
                                    &((const Found *)b)->directive->span);
}

static void store(const Finder *finder) {
    g_autoptr(GPtrArray) active = g_ptr_array_new(), alternatives = g_ptr_array_new();
    for (unsigned i = 0; i < finder->found->len; i++) {
        const Found *found = &g_array_index(finder->found, Found, i);
        if (!found->is_alternative || found->directive->statement)
            g_ptr_array_add(found->is_alternative ? alternatives : active, found->directive);
    }
    IrUnit *unit = finder->parse->unit;
    Arena *arena = finder->parse->arena;
    unit->directives = arena_pointers(arena, active);
    unit->directive_count = active->len;
    unit->alternatives = arena_pointers(arena, alternatives);
    unit->alternative_count = alternatives->len;
    unit->includes =
        arena_copy(arena, finder->includes->data, finder->includes->len * sizeof(IrInclude));
    unit->include_count = finder->includes->len;
}

void directives_collect(Parse *parse) {
    note_skipped(parse);
    g_autoptr(Outlines) outlines = outlines_new(parse->unit);
    g_autoptr(GArray) record = g_array_new(false, false, sizeof(CXCursor));
    g_autoptr(GArray) includes = g_array_sized_new(false, false, sizeof(IrInclude), 1);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Found));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Finder finder = {parse, record, includes, outlines, NULL, found, seen, false};
    clang_visitChildren(clang_getTranslationUnitCursor(parse->tu), note_entity, &finder);

    CXDiagnosticSet diagnostics = clang_getDiagnosticSetFromTU(parse->tu);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(diagnostics); i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(diagnostics, i);
        if (parse_is_omp_mark(diagnostic))
            read_mark(&finder, clang_getDiagnosticLocation(diagnostic));
    }
    if (finder.defines_attributes)
        read_all_invocations(&finder);
    for (unsigned i = 0; i < parse->unit->skipped_count; i++)
        read_alternatives(&finder, &parse->unit->skipped[i]);
    g_array_sort(found, compare_found);
    if (found->len)
        directives_attach(parse->unit, outlines, found);
    store(&finder);
    macros_free(finder.macros);
}

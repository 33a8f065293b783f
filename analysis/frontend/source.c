/* Files, lines and macro invocations: turns libclang's locations into spans. */
#include "analysis/frontend/source.h"

#include "analysis/frontend/cursor.h"
#include "analysis/frontend/inputs.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t begin, end;
} Range;

/* The IrFile comes first, so that one leads to the other. Its arrays live only in the child. */
typedef struct {
    IrFile file;
    GArray *lines;  /* of Range */
    GArray *macros; /* of Range: the outermost invocations, in order */
} Source;

struct Sources {
    GHashTable *by_handle, *by_path;
    GPtrArray *users;
};

static GArray *split_lines(const IrFile *file) {
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Range));
    Range line = {0, 0};
    for (uint32_t at = 0; at < file->size; at++) {
        if (file->text[at] == '\n' || (file->text[at] == '\r' && file->text[at + 1] != '\n')) {
            line.end = at + 1;
            g_array_append_val(lines, line);
            line.begin = line.end;
        }
    }
    line.end = UINT32_MAX;
    return g_array_append_val(lines, line);
}

static Source *source_new(Parse *parse, CXFile handle, const char *spelled, const char *path) {
    Source *source = ARENA_NEW(parse->arena, Source, 1);
    IrFile *file = &source->file;
    file->spelled = arena_strdup(parse->arena, spelled);
    file->path = arena_strdup(parse->arena, path);
    CXSourceLocation start = clang_getLocationForOffset(parse->tu, handle, 0);
    size_t size = 0;
    bool is_user = handle && !clang_Location_isInSystemHeader(start);
    const char *text = is_user ? clang_getFileContents(parse->tu, handle, &size) : NULL;
    file->is_system = !text || g_str_has_prefix(path, PARSE_BUILTIN_FOLDER);
    if (!file->is_system) {
        file->text = text; /* until contents_attach */
        file->digest = digest_of(text, size);
        file->size = (uint32_t)size;
        source->lines = split_lines(file);
        source->macros = g_array_new(FALSE, FALSE, sizeof(Range));
        g_ptr_array_add(parse->sources->users, source);
    }
    return source;
}

const IrFile *source_file(Parse *parse, CXFile file) {
    Sources *sources = parse->sources;
    Source *source = g_hash_table_lookup(sources->by_handle, file);
    if (source)
        return &source->file;
    const char *spelled = file ? cursor_intern(clang_getFileName(file)) : "";
    g_autofree char *real = realpath(spelled, NULL);
    const char *path = real ? real : spelled;
    source = g_hash_table_lookup(sources->by_path, path);
    if (!source) {
        source = source_new(parse, file, spelled, path);
        g_hash_table_insert(sources->by_path, (gpointer)source->file.path, source);
    }
    g_hash_table_insert(sources->by_handle, file, source);
    return &source->file;
}

static int compare_to_range(const void *offset, const void *range) {
    uint32_t at = *(const uint32_t *)offset;
    return (at >= ((const Range *)range)->end) - (at < ((const Range *)range)->begin);
}

static const Range *range_holding(const GArray *ranges, uint32_t offset) {
    return ranges && ranges->len
               ? bsearch(&offset, ranges->data, ranges->len, sizeof(Range), compare_to_range)
               : NULL;
}

static const Range *macro_holding(const IrFile *file, uint32_t offset) {
    return range_holding(((const Source *)file)->macros, offset);
}

IrSpan source_span_at(G_GNUC_UNUSED Parse *parse, const IrFile *file, uint32_t begin,
                      uint32_t end) {
    IrSpan span = {.file = file, .begin = begin, .end = end};
    const GArray *lines = ((const Source *)file)->lines;
    const Range *first = range_holding(lines, begin);
    const Range *last = range_holding(lines, end > begin ? end - 1 : begin);
    if (first && last) {
        span.line = (uint32_t)(first - (const Range *)lines->data) + 1;
        span.end_line = (uint32_t)(last - (const Range *)lines->data) + 1;
        span.column = begin - first->begin + 1;
        if (span.line == 1 && begin >= 3 && g_str_has_prefix(file->text, "\xEF\xBB\xBF"))
            span.column -= 3;
    }
    return span;
}

IrSpan source_macro_at(Parse *parse, const IrFile *file, uint32_t offset) {
    const Range *macro = macro_holding(file, offset);
    if (!macro)
        return (IrSpan){0};
    IrSpan span = source_span_at(parse, file, macro->begin, macro->end);
    span.begins_in_macro = span.ends_in_macro = true;
    return span;
}

/* The end of a range that stops in a macro's argument is a place inside the expansion, which maps
 * to where the invocation begins. Any other end is already one past the last byte. */
static const Range *macro_at_end(const IrFile *file, CXSourceLocation end, CXFile handle,
                                 unsigned offset) {
    const Range *following = macro_holding(file, offset);
    if (following) {
        CXFile spelled_file = NULL;
        unsigned spelled_offset = 0;
        clang_getSpellingLocation(end, &spelled_file, NULL, NULL, &spelled_offset);
        if (spelled_offset != offset || !clang_File_isEqual(spelled_file, handle))
            return following;
    }
    return macro_holding(file, offset - 1);
}

IrSpan source_span(Parse *parse, CXSourceRange range) {
    CXFile handle = NULL, end_handle = NULL;
    unsigned begin = 0, end = 0;
    clang_getExpansionLocation(clang_getRangeStart(range), &handle, NULL, NULL, &begin);
    clang_getExpansionLocation(clang_getRangeEnd(range), &end_handle, NULL, NULL, &end);
    const IrFile *file = source_file(parse, handle);
    if (source_file(parse, end_handle) != file || end < begin)
        end = begin;
    const Range *first = macro_holding(file, begin);
    const Range *last = macro_at_end(file, clang_getRangeEnd(range), handle, end);
    IrSpan span = source_span_at(parse, file, first ? first->begin : begin, last ? last->end : end);
    span.begins_in_macro = first != NULL;
    span.ends_in_macro = last != NULL;
    if (file->is_system) {
        clang_getExpansionLocation(clang_getRangeStart(range), NULL, &span.line, &span.column,
                                   NULL);
        span.end_line = span.line;
    }
    return span;
}

IrSpan source_with_semicolon(Parse *parse, IrSpan span) {
    const IrFile *file = span.file;
    if (!file->text)
        return span;
    Token next = token_next_code(file->text, file->size, span.end);
    if (!token_is(file->text, next, ";"))
        return span;
    IrSpan whole = source_span_at(parse, file, span.begin, next.end);
    whole.begins_in_macro = span.begins_in_macro;
    return whole;
}

/* With `#define F G`, libclang records only the name of `F(x)`, though G takes the parentheses. */
static bool names_macro_with_arguments(CXCursor invocation, GHashTable *takes_arguments) {
    CXCursor definition = clang_getCursorReferenced(invocation);
    return g_hash_table_contains(takes_arguments, cursor_name(definition));
}

static void note_definition(CXCursor definition, GHashTable *takes_arguments) {
    Spelling spelling = spelling_of(definition);
    bool takes = spelling.size > spelling.token.end && spelling.text[spelling.token.end] == '(';
    spelling_advance(&spelling);
    if (!takes && !spelling.token.starts_line) {
        Token first = spelling.token;
        g_autofree char *name = g_strndup(spelling.text + first.begin, first.end - first.begin);
        spelling_advance(&spelling);
        takes = !spelling_is(&spelling, "(") && g_hash_table_contains(takes_arguments, name);
    }
    if (takes)
        g_hash_table_add(takes_arguments, (gpointer)cursor_name(definition));
}

static void note_invocation(Parse *parse, CXCursor invocation, GHashTable *takes_arguments) {
    CXSourceRange extent = clang_getCursorExtent(invocation);
    CXFile handle = NULL;
    Range range = {0, 0};
    clang_getExpansionLocation(clang_getRangeStart(extent), &handle, NULL, NULL, &range.begin);
    clang_getExpansionLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &range.end);
    const IrFile *file = source_file(parse, handle);
    if (file->is_system || range.end <= range.begin)
        return;
    Spelling next = {file->text, file->size, token_next(file->text, file->size, range.end)};
    if (file->text[range.end - 1] != ')' && spelling_is(&next, "(") &&
        names_macro_with_arguments(invocation, takes_arguments)) {
        for (int depth = 0; next.token.kind != TOKEN_END; spelling_advance(&next)) {
            range.end = next.token.end;
            if ((depth += spelling_is(&next, "(") - spelling_is(&next, ")")) == 0)
                break;
        }
    }
    g_array_append_val(((const Source *)file)->macros, range);
}

static int compare_ranges(gconstpointer a, gconstpointer b) {
    const Range *x = a, *y = b;
    return x->begin != y->begin ? (x->begin > y->begin) - (x->begin < y->begin)
                                : (x->end < y->end) - (x->end > y->end);
}

static void keep_outermost(GArray *ranges) {
    g_array_sort(ranges, compare_ranges);
    unsigned kept = 0;
    for (unsigned i = 0; i < ranges->len; i++)
        if (!kept ||
            g_array_index(ranges, Range, i).begin >= g_array_index(ranges, Range, kept - 1).end)
            g_array_index(ranges, Range, kept++) = g_array_index(ranges, Range, i);
    g_array_set_size(ranges, kept);
}

typedef struct {
    Parse *parse;
    GHashTable *takes_arguments; /* names of macros */
} MacroSearch;

static enum CXChildVisitResult visit_macro(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                           CXClientData data) {
    const MacroSearch *search = data;
    if (cursor.kind == CXCursor_MacroExpansion && !cursor_is_system(cursor))
        note_invocation(search->parse, cursor, search->takes_arguments);
    if (cursor.kind == CXCursor_MacroDefinition && !cursor_is_system(cursor))
        note_definition(cursor, search->takes_arguments);
    return CXChildVisit_Continue;
}

static void visit_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth,
                            CXClientData data) {
    Parse *parse = data;
    /* What a system header includes is one too, and finding a file's start is a linear search. */
    if (depth > 1 && clang_Location_isInSystemHeader(stack[0]))
        return;
    if (!clang_Location_isInSystemHeader(clang_getLocationForOffset(parse->tu, file, 0)))
        source_file(parse, file);
}

void sources_load(Parse *parse) {
    Sources *sources = parse->sources = g_new(Sources, 1);
    sources->by_handle = g_hash_table_new(NULL, NULL);
    sources->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    sources->users = g_ptr_array_new();
    parse->unit->main_file = source_file(parse, clang_getFile(parse->tu, parse->command->file));
    clang_getInclusions(parse->tu, visit_inclusion, parse);

    g_autoptr(GHashTable) takes_arguments = g_hash_table_new(g_str_hash, g_str_equal);
    MacroSearch search = {parse, takes_arguments};
    clang_visitChildren(clang_getTranslationUnitCursor(parse->tu), visit_macro, &search);
    for (unsigned i = 0; i < sources->users->len; i++)
        keep_outermost(((Source *)sources->users->pdata[i])->macros);
    parse->unit->files = arena_pointers(parse->arena, sources->users);
    parse->unit->file_count = sources->users->len;
}

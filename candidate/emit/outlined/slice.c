#include "candidate/emit/outlined/slice.h"

#include "candidate/emit/outlined/code.h"
#include "candidate/emit/outlined/text.h"
#include "report/annotations/source.h"
#include "rewrite/declarator.h"

#include <string.h>

/* Who needs a name. It matters in OpenCL, where each side has a compiler of its own. */
typedef enum { FOR_DEVICE = 1, FOR_HOST = 2, FOR_HEADER = 4 } Need;

typedef struct {
    Slice *slice;
    Emitter *emitter;
    const IrUnit *unit;
    const FileScope *scope;
    GHashTable
        *needs; /* of Need, by ScopeEntry, by IrFile, by a conditional's first Branch, by Line */
    GHashTable *walked; /* the files that have been written */
    bool has_spaces;
    GPtrArray *scoped; /* the macros that end with the unit; NULL for the last */
    guint apart_count; /* of those, the first stand for names that are set apart */
} Slicer;

static const char OWN_HEADERS[] =
    "float.h limits.h math.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h";
static const char STANDARD_HEADERS[] =
    "assert.h ctype.h errno.h inttypes.h stdarg.h time.h unistd.h sys/time.h sys/types.h";

static bool entry_matches(const ScopeEntry *entry, const char *pattern) {
    g_autofree char *text =
        g_strndup(entry->span.file->text + entry->span.begin, entry->span.end - entry->span.begin);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

/* It must define nothing twice, and in a C++ compiler it must be C++. */
static bool entry_may_be_included(const Emitter *emitter, const IrUnit *unit,
                                  const ScopeEntry *entry) {
    const bool has_spaces = emitter->dialect->abilities.has_spaces;
    switch (entry->is_skipped ? ENTRY_MACRO : entry->kind) {
    case ENTRY_VARIABLE:
        return false;
    case ENTRY_FUNCTION:
        return unit->is_cxx && entry_matches(entry, "^[^{]*\\b(inline|template|constexpr)\\b");
    case ENTRY_CONSTANT:
        return (unit->is_cxx || entry_matches(entry, "\\bstatic\\b")) &&
               (has_spaces || !entry_matches(entry, "[[{]"));
    case ENTRY_DECLARED:
        return unit->is_cxx || has_spaces ||
               !entry_matches(entry, "\\(\\s*\\)|\\(.*\\[\\s*[a-z]|^\\w+\\s*\\(");
    default:
        return true;
    }
}

static bool includes_at_depth(Emitter *emitter, const IrUnit *unit, const IrFile *file,
                              unsigned depth) {
    const GPtrArray *entries = file_scope_entries(legality_scope(emitter->legality, unit), file);
    for (guint e = 0; e < entries->len; e++)
        if (!entry_may_be_included(emitter, unit, entries->pdata[e]))
            return false;
    for (unsigned i = 0; depth && i < unit->include_count; i++)
        if (unit->includes[i].from == file && unit->includes[i].file->text &&
            !includes_at_depth(emitter, unit, unit->includes[i].file, depth - 1))
            return false;
    return file != unit->main_file;
}

bool slice_includes(Emitter *emitter, const IrUnit *unit, const IrFile *file) {
    enum { DEEPEST = 4 };
    /* Each unit has its own list for the file, so that serves as the key of both. */
    gpointer key = (gpointer)file_scope_entries(legality_scope(emitter->legality, unit), file);
    if (!g_hash_table_contains(emitter->includable, key))
        g_hash_table_insert(emitter->includable, key,
                            GINT_TO_POINTER(includes_at_depth(emitter, unit, file, DEEPEST)));
    return g_hash_table_lookup(emitter->includable, key);
}

static const Outline *outline_for(const Slicer *s, const IrFile *file) {
    return sources_outline(s->emitter->sources, s->unit->functions[0], file);
}

static unsigned need_of(const Slicer *s, const void *thing) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(s->needs, thing));
}

/* Returns whether that is new. */
static bool add_need(const Slicer *s, const void *thing, unsigned need) {
    const unsigned old = need_of(s, thing);
    g_hash_table_insert(s->needs, (gpointer)thing, GUINT_TO_POINTER(old | need));
    return (old | need) != old;
}

static void need_text(const Slicer *s, const char *text, unsigned need, const GPtrArray *own);
static void need_file(const Slicer *s, const IrFile *file);

static bool is_guard(const Outline *outline, const Branch *branch) {
    const Line *first = outline->lines->len > 2 ? OUTLINE_LINE(outline, 0) : NULL;
    return first && first->branch == branch &&
           token_is(outline->file->text, first[1].keyword, "define") &&
           outline_code_token(outline, 0).begin > first->begin &&
           OUTLINE_LINE(outline, outline->lines->len - 1)->begin < branch->end &&
           outline_code_token(outline, branch->end).kind == TOKEN_END &&
           outline->lines->len > 3 - (outline_code_token(outline, 0).kind != TOKEN_END);
}

/* The file of something that is written, and the conditionals around it. */
static void need_place(const Slicer *s, const IrFile *file, uint32_t offset) {
    const Outline *outline = outline_for(s, file);
    need_file(s, file);
    for (const Branch *branch = outline_branch_at(outline, offset); branch->parent;
         branch = branch->parent) {
        if ((file != s->unit->main_file && is_guard(outline, branch->first)) ||
            !add_need(s, branch->first, FOR_HOST))
            continue;
        for (unsigned l = outline_index(outline, branch->first->begin);
             l < outline_index(outline, branch->first->end); l++) {
            const Line *line = OUTLINE_LINE(outline, l);
            if (line->kind <= LINE_ELSE && line->branch->first == branch->first)
                need_text(s, sources_line(s->emitter->sources, outline, line), FOR_HOST, NULL);
        }
    }
}

static void need_file(const Slicer *s, const IrFile *file) {
    if (!file->text || !add_need(s, file, FOR_HOST))
        return;
    if (slice_includes(s->emitter, s->unit, file))
        need_text(s, file->text, FOR_HOST | FOR_HEADER, NULL);
    for (unsigned i = 0; i < s->unit->include_count; i++) {
        const IrInclude *include = &s->unit->includes[i];
        if (include->file != file || !include->from->text)
            continue;
        if (slice_includes(s->emitter, s->unit, include->from))
            need_file(s, include->from);
        else
            need_place(s, include->from, include->offset);
        return;
    }
}

/* A C++ header that is included may use the functions of one that is not, and gets their
 * prototypes. */
static bool is_for_headers(const Slicer *s, const ScopeEntry *entry) {
    for (guint p = 0; p < s->slice->pieces->len; p++) {
        const Piece *piece = &g_array_index(s->slice->pieces, Piece, p);
        if (piece->name &&
            g_ptr_array_find((GPtrArray *)file_scope_named(s->scope, piece->name), entry, NULL))
            return false;
    }
    return s->unit->is_cxx && need_of(s, entry) & FOR_HEADER &&
           entry->span.file != s->unit->main_file && entry->kind != ENTRY_VARIABLE &&
           !entry_matches(entry, "^[^(]*::\\s*~?\\w+\\s*\\(");
}

/* Of a variable whose declaration defines a type too, only that is copied. NULL if nothing is. */
static const char *entry_text(const Slicer *s, const ScopeEntry *entry, GPtrArray *edits) {
    const IrFile *file = entry->span.file;
    const uint32_t lead = entry->kind == ENTRY_MACRO ? entry->span.begin : entry->lead;
    if (entry->kind == ENTRY_VARIABLE && entry_matches(entry, "^[^=]*\\{")) {
        Token open = token_next_code(file->text, entry->span.end, entry->span.begin);
        while (!token_among(file->text, open, "{") && open.kind != TOKEN_END)
            open = token_next_code(file->text, entry->span.end, open.end);
        g_autofree char *text = edits_text(edits, file, entry->span.begin,
                                           token_closing(file->text, file->size, open).end, false),
                        *plain = text_without(text, "static");
        return entry_matches(entry, "^[^{]*\\b(struct|union|enum|class)\\b")
                   ? text_copied(s->emitter, TEXT(s->emitter, "%s;", plain), "")
                   : NULL;
    }
    if (entry->kind > ENTRY_CONSTANT && !is_for_headers(s, entry))
        return NULL;
    if (entry->kind == ENTRY_FUNCTION) {
        const char *whole = sources_text(s->emitter->sources, &entry->span);
        return text_copied(s->emitter, TEXT(s->emitter, "%.*s;", (int)strcspn(whole, "{"), whole),
                           "");
    }
    g_autofree char *text = edits_text(edits, file, lead, entry->span.end, false);
    return text_copied(s->emitter, text, "");
}

static void need_entry(const Slicer *s, const ScopeEntry *entry, unsigned need) {
    const bool is_included = slice_includes(s->emitter, s->unit, entry->span.file);
    const char *text = add_need(s, entry, need) ? entry_text(s, entry, s->slice->edits) : NULL;
    if (!text)
        return;
    if (is_included && !(s->has_spaces && need == FOR_DEVICE && entry->kind != ENTRY_MACRO))
        need_file(s, entry->span.file);
    else
        need_place(s, entry->span.file, entry->span.begin);
    if (entry->kind != ENTRY_MACRO)
        need_text(s, text, need, NULL);
}

static void need_text(const Slicer *s, const char *text, unsigned need, const GPtrArray *own) {
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    file_scope_words(s->scope, text, words);
    g_autoptr(GList) list = g_hash_table_get_keys(words);
    for (const GList *word = list; word; word = word->next) {
        const GPtrArray *entries = file_scope_named(s->scope, word->data);
        g_hash_table_add(s->slice->words, word->data);
        for (guint e = 0; e < entries->len; e++) {
            const ScopeEntry *entry = entries->pdata[e];
            if (entry->kind <= ENTRY_TYPE || !own ||
                !g_ptr_array_find_with_equal_func((GPtrArray *)own, word->data, g_str_equal, NULL))
                need_entry(s, entry, need);
        }
    }
}

static const IrFile *included_at(const Slicer *s, const IrFile *file, const Line *line) {
    for (unsigned i = 0; i < s->unit->include_count; i++)
        if (s->unit->includes[i].from == file && s->unit->includes[i].offset == line->begin)
            return s->unit->includes[i].file;
    return NULL;
}

static gboolean has_prefix(gpointer word, G_GNUC_UNUSED gpointer value, gpointer stem) {
    return g_ascii_strncasecmp(word, stem, strlen(stem)) == 0 && strlen(word) > strlen(stem);
}

/* A library's header is kept if some word begins as its name does, as MPI_Comm does with mpi.h. */
static bool wants_system_header(const Slicer *s, const Outline *outline, const Line *line,
                                bool has_headers) {
    const char *text = sources_line(s->emitter->sources, outline, line),
               *open = strpbrk(text, "<\"");
    g_autofree char *name = open ? g_strndup(open + 1, strcspn(open + 1, ">\"")) : g_strdup(""),
                    *stem = g_strndup(name, strcspn(name, "./_0123456789"));
    if (word_in(name, OWN_HEADERS) || word_in(name, "complex.h tgmath.h stdatomic.h threads.h") ||
        !*stem)
        return false;
    if (!strchr(name, '.') || word_in(name, STANDARD_HEADERS))
        return has_headers || s->unit->is_cxx;
    return g_hash_table_find(s->slice->words, has_prefix, stem) != NULL;
}

static void need_headers(const Slicer *s) {
    bool has_headers = false;
    for (unsigned f = 0; f < s->unit->file_count; f++) {
        const IrFile *file = s->unit->files[f];
        has_headers |= need_of(s, file) && slice_includes(s->emitter, s->unit, file);
    }
    for (unsigned f = 0; f < s->unit->file_count; f++) {
        const IrFile *file = s->unit->files[f];
        const Outline *outline = outline_for(s, file);
        for (unsigned l = 0; !slice_includes(s->emitter, s->unit, file) && l < outline->lines->len;
             l++) {
            const Line *line = OUTLINE_LINE(outline, l);
            const IrFile *target = line->kind == LINE_INCLUDE ? included_at(s, file, line) : NULL;
            if (line->kind == LINE_INCLUDE && !line->branch->is_skipped &&
                (target ? !target->text
                        : strchr(sources_line(s->emitter->sources, outline, line), '<') != NULL) &&
                wants_system_header(s, outline, line, has_headers) && add_need(s, line, FOR_HOST))
                need_place(s, file, line->begin);
        }
    }
}

static void write_apart(const Slicer *s, const char *text) {
    GString *out = s->slice->text;
    g_string_append_printf(out, "%s%s\n", g_str_has_suffix(out->str, "\n\n") ? "" : "\n", text);
}

static const char *as_code(const Slicer *s, const char *macro, const char *text) {
    return s->has_spaces ? TEXT(s->emitter, "%s(\n%s%s)\n", macro, text,
                                g_str_has_suffix(text, "\n") ? "" : "\n")
                         : TEXT(s->emitter, "%s%s", text, g_str_has_suffix(text, "\n") ? "" : "\n");
}

static bool is_new(const Slicer *s, const char *text) {
    return g_hash_table_add(s->slice->done, (gpointer)text);
}

/* Has a macro get its old meaning back after this unit. Returns whether that is new. */
static bool scope_macro(const Slicer *s, const char *name) {
    if (!s->scoped || g_ptr_array_find_with_equal_func(s->scoped, name, g_str_equal, NULL))
        return false;
    g_ptr_array_add(s->scoped, (gpointer)name);
    return true;
}

/* Gives what is private to the unit's source file a name of its own, if a later unit has that name
 * too. */
static void set_apart(const Slicer *s, const char *name) {
    bool clashes = false;
    for (guint p = 0; s->scoped && p < s->slice->pieces->len; p++) {
        const IrUnit *other = g_array_index(s->slice->pieces, Piece, p).unit;
        clashes |= other != s->unit &&
                   file_scope_named(legality_scope(s->emitter->legality, other), name)->len;
    }
    if (clashes && scope_macro(s, name)) {
        g_autofree char *stem = g_strcanon(g_path_get_basename(s->unit->main_file->path),
                                           G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
        g_string_append_printf(s->slice->text, "#undef %s\n#define %s %s_of_%s\n", name, name, name,
                               stem);
    }
}

/* What is set apart is written once for each unit, and the rest once in all. */
static bool is_new_here(const Slicer *s, const char *text) {
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_own = false;
    file_scope_words(s->scope, text, words);
    for (guint n = 0; s->scoped && n < s->apart_count; n++)
        is_own |= g_hash_table_contains(words, s->scoped->pdata[n]);
    return is_new(s, is_own ? TEXT(s->emitter, "%s %s", s->unit->main_file->path, text) : text);
}

/* The device's compiler must be told where a constant array lives. */
static const char *device_text(const Slicer *s, const ScopeEntry *entry) {
    g_autoptr(GPtrArray) edits = edits_new();
    const IrSpan *span = &entry->span;
    if (entry->kind != ENTRY_CONSTANT && !s->has_spaces)
        return entry_text(s, entry, s->slice->edits);
    if (entry->kind != ENTRY_CONSTANT)
        code_adapt_type(s->emitter, span, edits);
    else if (s->has_spaces || entry_matches(entry, "[[{]"))
        edits_replace(edits, span->file, span->begin, span->begin,
                      s->has_spaces ? "__constant " : "__device__ ");
    return entry_text(s, entry, edits);
}

static void write_entry(const Slicer *s, const ScopeEntry *entry, bool is_included) {
    const unsigned need = need_of(s, entry);
    const char *plain = need ? entry_text(s, entry, s->slice->edits) : NULL;
    if (!plain || (is_included && (!s->has_spaces || entry->kind == ENTRY_MACRO)))
        return;
    if (entry->kind == ENTRY_MACRO) {
        const uint32_t size = (uint32_t)strlen(plain);
        const Token name = token_next(
            plain, size, token_next(plain, size, (uint32_t)(strchr(plain, '#') + 1 - plain)).end);
        scope_macro(s, TEXT(s->emitter, "%.*s", (int)(name.end - name.begin), plain + name.begin));
        g_string_append_printf(s->slice->text, "%s\n", plain);
        return;
    }
    if (!is_new_here(s, TEXT(s->emitter, "%s %s",
                             entry->is_skipped ? TEXT(s->emitter, "%u", entry->span.begin) : "",
                             plain)))
        return;
    const char *device = device_text(s, entry);
    const bool for_host = s->has_spaces && !is_included && need & FOR_HOST,
               for_device = !s->has_spaces || need & FOR_DEVICE,
               is_alike = for_host && for_device && strcmp(plain, device) == 0;
    if (for_host && !is_alike)
        write_apart(s, TEXT(s->emitter, "%s\n", plain));
    if (for_device)
        write_apart(s, as_code(s, is_alike ? "OSS_BOTH" : "OSS_CODE", device));
}

static bool is_declared_in_header(const Slicer *s, const IrUnit *unit, const char *name) {
    const GPtrArray *entries = file_scope_named(legality_scope(s->emitter->legality, unit), name);
    for (guint e = 0; e < entries->len; e++)
        if (slice_includes(s->emitter, unit, ((const ScopeEntry *)entries->pdata[e])->span.file))
            return true;
    return false;
}

/* A copy would clash with a prototype in any unit's header, or with what the language has itself.
 * The macro ends with the unit, so that it does not rename a later header's prototype too. */
static void rename_callee(const Slicer *s, const Piece *callee) {
    bool clashes = g_regex_match_simple(
        TEXT(s->emitter, "^(%s)$", s->emitter->dialect->language->builtins), callee->name, 0, 0);
    for (guint p = 0; !s->has_spaces && p < s->slice->pieces->len; p++)
        clashes |=
            is_declared_in_header(s, g_array_index(s->slice->pieces, Piece, p).unit, callee->name);
    const char *line =
        TEXT(s->emitter, "#define %s(...) device_%s(__VA_ARGS__)\n", callee->name, callee->name);
    if (clashes && (s->scoped ? scope_macro(s, callee->name) : is_new(s, line)))
        write_apart(s, line);
}

static void write_piece(const Slicer *s, const Piece *piece) {
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    if (!is_new_here(s, piece->device))
        return;
    file_scope_words(s->scope, piece->device, words);
    for (guint p = 0; p < s->slice->pieces->len; p++) {
        const Piece *callee = &g_array_index(s->slice->pieces, Piece, p);
        if (!callee->name || !g_hash_table_contains(words, callee->name) ||
            (callee->is_static && callee->unit != s->unit))
            continue;
        rename_callee(s, callee);
        if (*callee->prototype && is_new_here(s, callee->prototype) && callee != piece)
            write_apart(s, as_code(s, "OSS_CODE", callee->prototype));
    }
    write_apart(s, as_code(s, "OSS_CODE", piece->device));
    if (piece->host)
        write_apart(s, piece->host);
}

static void write_file(const Slicer *s, const IrFile *file, bool is_included);

static void write_include(const Slicer *s, const Outline *outline, const Line *line,
                          bool is_included) {
    const IrFile *target = included_at(s, outline->file, line);
    const char *text = sources_line(s->emitter->sources, outline, line);
    if (!target || !target->text) {
        if (need_of(s, line) && is_new(s, text))
            g_string_append_printf(s->slice->text, "%s\n", text);
        return;
    }
    if (!need_of(s, target))
        return;
    const bool is_whole = is_included || slice_includes(s->emitter, s->unit, target);
    if (is_whole && !is_included && is_new(s, target->path)) {
        g_autofree char *folder = g_path_get_dirname(outline->file->path), *near = NULL;
        const char *open = strchr(text, '"');
        if (open && strcmp(folder, s->slice->folder) != 0) {
            g_autofree char *name = g_strndup(open + 1, strcspn(open + 1, "\""));
            near = g_canonicalize_filename(name, folder);
        }
        g_autofree char *path =
            g_strcmp0(near, target->path) == 0 ? source_path_from(s->slice->folder, near) : NULL;
        g_string_append_printf(s->slice->text, path ? "#include \"%s\"\n" : "%s\n",
                               path ? path : text);
    }
    if (is_whole)
        g_hash_table_add(s->slice->done, (gpointer)target->path);
    write_file(s, target, is_whole);
}

/* An unnamed namespace is left out, since launchers must be seen from other files. */
static void write_frame(const Slicer *s, const ScopeEntry *entry, GString *open) {
    const char *text = sources_text(s->emitter->sources, &entry->span);
    bool is_kept = !entry_matches(entry, "^(namespace\\s*|extern\\s*\".*)\\{$");
    if (g_str_has_suffix(text, "{")) {
        g_string_append_c(open, (char)('0' + is_kept));
    } else if (*text == '}') {
        is_kept = open->len && open->str[open->len - 1] == '1';
        g_string_truncate(open, open->len - (open->len > 0));
    }
    g_auto(GStrv) used =
        g_regex_split_simple("^using\\s+namespace\\s+(?!std\\b)(\\w+)\\s*;", text, G_REGEX_RAW, 0);
    if (g_strv_length(used) > 1 && !open->len) /* its header may have been left out */
        text = TEXT(s->emitter, "namespace %s {}\n%s", used[1], text);
    if (is_kept)
        write_apart(s, TEXT(s->emitter, "%s\n", text_copied(s->emitter, text, "")));
}

/* Writes the pieces that begin before an offset. */
static void write_pieces(const Slicer *s, const IrFile *file, uint32_t offset) {
    for (guint p = 0; p < s->slice->pieces->len; p++) {
        const Piece *piece = &g_array_index(s->slice->pieces, Piece, p);
        if (piece->unit == s->unit && (!file || (piece->file == file && piece->offset < offset)))
            write_piece(s, piece);
    }
}

static void write_file(const Slicer *s, const IrFile *file, bool is_included) {
    const Outline *outline = outline_for(s, file);
    const GPtrArray *entries = file_scope_entries(s->scope, file);
    g_autoptr(GString) frames = g_string_new(NULL),
                       conditionals = g_string_new(NULL); /* whether each open one is written */
    if (!g_hash_table_add(s->walked, (gpointer)file))
        return;
    uint32_t copied_end = 0;
    for (guint e = 0, l = 0; e < entries->len || l < outline->lines->len;) {
        const ScopeEntry *entry = e < entries->len ? entries->pdata[e] : NULL;
        const Line *line = l < outline->lines->len ? OUTLINE_LINE(outline, l) : NULL;
        const bool is_entry = entry && (!line || entry->span.begin <= line->begin);
        const uint32_t offset = is_entry ? entry->span.begin : line->begin;
        e += is_entry;
        l += !is_entry;
        write_pieces(s, file, offset);
        if (offset < copied_end)
            continue;
        if (is_entry && entry->kind == ENTRY_FRAME && !is_included && !entry->is_skipped &&
            s->unit->is_cxx) {
            write_frame(s, entry, frames);
        } else if (is_entry) {
            write_entry(s, entry, is_included);
            copied_end = need_of(s, entry) && entry->kind == ENTRY_TYPE ? entry->span.end : 0;
        } else if (line->kind == LINE_INCLUDE) {
            write_include(s, outline, line, is_included);
        } else if (line->kind <= LINE_ENDIF) {
            if (line->kind == LINE_IF)
                g_string_append_c(conditionals, (char)('0' + (need_of(s, line->branch) != 0)));
            if (conditionals->len && conditionals->str[conditionals->len - 1] == '1')
                g_string_append_printf(
                    s->slice->text, "%s\n",
                    text_copied(s->emitter, sources_line(s->emitter->sources, outline, line), ""));
            g_string_truncate(conditionals,
                              conditionals->len - (line->kind == LINE_ENDIF && conditionals->len));
        }
    }
    write_pieces(s, file, file->size);
}

static void set_privates_apart(Slicer *s) {
    g_autoptr(GList) words =
        g_list_sort(g_hash_table_get_keys(s->slice->words), (GCompareFunc)strcmp);
    for (guint p = 0; p < s->slice->pieces->len; p++) {
        const Piece *piece = &g_array_index(s->slice->pieces, Piece, p);
        if (piece->unit == s->unit && piece->is_static)
            set_apart(s, piece->name);
    }
    for (const GList *word = words; word; word = word->next) {
        const GPtrArray *named = file_scope_named(s->scope, word->data);
        const ScopeEntry *entry = named->len ? named->pdata[0] : NULL;
        if (entry && entry->kind == ENTRY_CONSTANT && entry->span.file == s->unit->main_file &&
            need_of(s, entry))
            set_apart(s, word->data);
    }
    s->apart_count = s->scoped ? s->scoped->len : 0;
}

void slice_write(Slice *slice, const IrUnit *unit, bool is_last) {
    g_autoptr(GPtrArray) scoped = is_last ? NULL : g_ptr_array_new();
    const gssize start = (gssize)slice->text->len;
    g_autoptr(GHashTable) needs = g_hash_table_new(NULL, NULL),
                          walked = g_hash_table_new(NULL, NULL);
    Slicer s = {slice,
                slice->emitter,
                unit,
                legality_scope(slice->emitter->legality, unit),
                needs,
                walked,
                slice->emitter->dialect->abilities.has_spaces,
                scoped,
                0};
    for (guint p = 0; p < slice->pieces->len; p++) {
        const Piece *piece = &g_array_index(slice->pieces, Piece, p);
        if (piece->unit != unit)
            continue;
        need_place(&s, piece->file, piece->offset);
        need_text(&s, piece->device, FOR_DEVICE, piece->own);
        need_text(&s, piece->host ? piece->host : "", FOR_HOST, piece->own);
    }
    need_headers(&s);
    set_privates_apart(&s);
    write_file(&s, unit->main_file, false);
    write_pieces(&s, NULL, 0);
    for (guint m = 0; scoped && m < scoped->len; m++) {
        const char *name = scoped->pdata[m];
        g_string_insert(slice->text, start,
                        TEXT(slice->emitter, "#pragma push_macro(\"%s\")\n", name));
        g_string_append_printf(slice->text, "#pragma pop_macro(\"%s\")\n", name);
    }
}

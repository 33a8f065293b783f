/* Notes the files that a parse rests on, and compares them with those on disk. */
#include "analysis/frontend/inputs.h"

#include "analysis/frontend/cursor.h"

#include <string.h>

uint64_t digest_of(const void *data, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const char *)data + at, sizeof word);
        else
            memcpy(&word, (const char *)data + at, size - at);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 29;
    }
    return MAX(hash, INPUT_PRESENT + 1);
}

typedef struct {
    Parse *parse;
    GArray *inputs;
    GHashTable *digests; /* of the paths so far: the index of each, plus one */
} Collector;

static char *path_from(const char *folder, const char *name) {
    return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

static void add_input(Collector *c, const char *path, uint64_t digest) {
    const Input input = {arena_strdup(c->parse->arena, path), digest};
    g_array_append_val(c->inputs, input);
    g_hash_table_insert(c->digests, (gpointer)input.path, GUINT_TO_POINTER(c->inputs->len));
}

static void note_file(CXFile file, G_GNUC_UNUSED CXSourceLocation *stack,
                      G_GNUC_UNUSED unsigned depth, CXClientData data) {
    Collector *c = data;
    g_autofree char *path =
        path_from(c->parse->command->directory, cursor_intern(clang_getFileName(file)));
    size_t size = 0;
    if (g_str_has_prefix(path, PARSE_BUILTIN_FOLDER) || g_hash_table_contains(c->digests, path))
        return;
    const char *text = clang_getFileContents(c->parse->tu, file, &size);
    add_input(c, path, digest_of(text, text ? size : 0));
}

/* Returns whether the folder has a file of this name. */
static bool note_place(Collector *c, const char *folder, const char *name) {
    g_autofree char *base = path_from(c->parse->command->directory, folder);
    g_autofree char *path = path_from(base, name);
    const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(c->digests, path));
    if (known)
        return g_array_index(c->inputs, Input, known - 1).digest != INPUT_ABSENT;
    const bool is_there = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    add_input(c, path, is_there ? INPUT_PRESENT : INPUT_ABSENT);
    return is_there;
}

/* The file's own folder and those of -iquote are not searched for every name, so a file there
 * does not end the search. */
static void note_search(Collector *c, const IrFile *from, const char *name) {
    static const char *const options[] = {"-iquote", "-I", "-isystem", "-idirafter"};
    const GPtrArray *flags = c->parse->command->flags;
    g_autofree char *own = g_path_get_dirname(from->spelled);
    note_place(c, own, name);
    for (size_t o = 0; o < G_N_ELEMENTS(options); o++)
        for (guint f = 0; f < flags->len; f++)
            if (g_str_has_prefix(flags->pdata[f], options[o]) &&
                note_place(c, (char *)flags->pdata[f] + strlen(options[o]), name) && o > 0)
                return;
}

static enum CXChildVisitResult note_directive(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                              CXClientData data) {
    Collector *c = data;
    if (cursor.kind == CXCursor_InclusionDirective && !cursor_is_system(cursor)) {
        CXFile from = NULL;
        clang_getFileLocation(clang_getCursorLocation(cursor), &from, NULL, NULL, NULL);
        note_search(c, source_file(c->parse, from), cursor_name(cursor));
    }
    return CXChildVisit_Continue;
}

static void note_questions(Collector *c, const IrFile *file) {
    for (const char *at = file->text; (at = strstr(at, "__has_include")); at++) {
        const char *open = at + strcspn(at, "<\"\n");
        if (*open != '<' && *open != '"')
            continue;
        g_autofree char *name = g_strndup(open + 1, strcspn(open + 1, ">\"\n"));
        note_search(c, file, name);
    }
}

const Input *inputs_collect(Parse *parse, unsigned *count) {
    g_autoptr(GArray) inputs = g_array_sized_new(FALSE, FALSE, sizeof(Input), 1);
    g_autoptr(GHashTable) digests = g_hash_table_new(g_str_hash, g_str_equal);
    Collector c = {parse, inputs, digests};
    clang_getInclusions(parse->tu, note_file, &c);
    clang_visitChildren(clang_getTranslationUnitCursor(parse->tu), note_directive, &c);
    for (unsigned f = 0; f < parse->unit->file_count; f++)
        note_questions(&c, parse->unit->files[f]);
    *count = inputs->len;
    return arena_copy(parse->arena, inputs->data, inputs->len * sizeof(Input));
}

typedef struct {
    GBytes *text; /* followed by a zero byte; NULL if the file cannot be read */
    uint64_t digest;
} Content;

struct Contents {
    GHashTable *by_path;
};

static void content_free(gpointer data) {
    g_bytes_unref(((Content *)data)->text);
    g_free(data);
}

Contents *contents_new(void) {
    Contents *contents = g_new(Contents, 1);
    contents->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, content_free);
    return contents;
}

void contents_free(Contents *contents) {
    g_hash_table_unref(contents->by_path);
    g_free(contents);
}

static const Content *content_of(Contents *contents, const char *path) {
    Content *content = g_hash_table_lookup(contents->by_path, path);
    if (content)
        return content;
    content = g_new0(Content, 1);
    char *text = NULL;
    gsize size = 0;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, &size, NULL))
        *content = (Content){g_bytes_new_take(text, size), digest_of(text, size)};
    g_hash_table_insert(contents->by_path, g_strdup(path), content);
    return content;
}

bool contents_match(Contents *contents, const Input *inputs, unsigned count) {
    for (const Input *input = inputs; input < inputs + count; input++) {
        const uint64_t digest = content_of(contents, input->path)->digest;
        if (input->digest == INPUT_PRESENT ? digest == INPUT_ABSENT : digest != input->digest)
            return false;
    }
    return true;
}

const IrFile *contents_attach(Contents *contents, const IrUnit *unit, GPtrArray *owners) {
    for (unsigned f = 0; f < unit->file_count; f++) {
        IrFile *file = (IrFile *)unit->files[f];
        const Content *content = content_of(contents, file->path);
        if (content->digest != file->digest)
            return file;
        file->text = g_bytes_get_data(content->text, NULL);
        g_ptr_array_add(owners, g_bytes_ref(content->text));
    }
    return NULL;
}

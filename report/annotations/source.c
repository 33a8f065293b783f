/* Reads source files for the views that show them. */
#include "report/annotations/source.h"

#include "common/write.h"
#include "report/annotations/views.h"
#include "report/words.h"

#include <string.h>

enum { TAB_COLUMNS = 8 };

/* An annotation file spells the bytes that XML cannot hold as \xNN. */
static char *unescaped(const char *text) {
    GString *out = g_string_new(NULL);
    for (; *text; text++) {
        const bool is_byte =
            g_str_has_prefix(text, "\\x") && g_ascii_isxdigit(text[2]) && g_ascii_isxdigit(text[3]);
        g_string_append_c(out, is_byte ? (char)(g_ascii_xdigit_value(text[2]) * 16 +
                                                g_ascii_xdigit_value(text[3]))
                                       : *text);
        text += is_byte ? 3 : 0;
    }
    return g_string_free(out, FALSE);
}

char *source_path(const Annotations *model, const char *path) {
    g_autofree char *directory = g_canonicalize_filename(model->directory, NULL);
    g_autofree char *full = g_canonicalize_filename(path, directory);
    const bool is_escaped = strstr(full, "\\x") && !g_file_test(full, G_FILE_TEST_EXISTS);
    return is_escaped ? unescaped(full) : g_steal_pointer(&full);
}

SourceText *source_from_text(const char *text, size_t size) {
    SourceText *source = g_new0(SourceText, 1);
    source->sha256 = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, size);
    source->mark_bytes = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    GPtrArray *lines = g_ptr_array_new();
    for (const char *line = text + source->mark_bytes, *last = text + size; line < last;) {
        const char *end = line;
        while (end < last && *end != '\n' && *end != '\r')
            end++;
        g_ptr_array_add(lines, g_strndup(line, (gsize)(end - line)));
        line = end + (end + 1 < last && end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    }
    source->count = lines->len;
    g_ptr_array_add(lines, NULL);
    source->lines = (char **)g_ptr_array_free(lines, FALSE);
    return source;
}

SourceText *source_read(const Annotations *model, const char *path) {
    g_autofree char *full = source_path(model, path), *text = NULL;
    gsize size = 0;
    write_protect(full);
    if (g_file_test(full, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(full, &text, &size, NULL))
        return source_from_text(text, size);
    return g_new0(SourceText, 1);
}

void source_free(SourceText *source) {
    if (!source)
        return;
    g_strfreev(source->lines);
    g_free(source->sha256);
    g_free(source);
}

bool source_is_current(const SourceText *source, const AnnotationFile *file) {
    return source->sha256 && annotation_is(file->sha256, source->sha256);
}

unsigned source_utf16_offset(const SourceText *source, unsigned line, unsigned column) {
    const unsigned skipped = 1 + (line == 1 ? source->mark_bytes : 0);
    const size_t bytes = column > skipped ? column - skipped : 0;
    if (line < 1 || line > source->count)
        return (unsigned)bytes;
    const char *text = source->lines[line - 1], *end = text + strnlen(text, bytes);
    unsigned units = 0;
    while (text < end) {
        const gunichar c = g_utf8_get_char_validated(text, -1);
        const bool is_character = c <= 0x10ffff;
        units += is_character && c > 0xffff ? 2 : 1;
        text = is_character ? g_utf8_next_char(text) : text + 1;
    }
    return units;
}

void source_append_line(GString *out, const char *line) {
    g_autofree char *text = g_strchomp(words_visible(line, true));
    g_string_append(out, *text ? " " : "");
    unsigned column = 0;
    for (const char *c = text; *c; c++) {
        const unsigned spaces = TAB_COLUMNS - column % TAB_COLUMNS;
        if (*c == '\t')
            g_string_append_printf(out, "%*s", (int)spaces, "");
        else
            g_string_append_c(out, *c);
        column += *c == '\t' ? spaces : (*c & 0xc0) != 0x80;
    }
    g_string_append_c(out, '\n');
}

void annotations_protect_sources(const Annotations *model) {
    for (guint f = 0; f < model->files->len; f++) {
        g_autofree char *path =
            source_path(model, ((AnnotationFile *)model->files->pdata[f])->path);
        write_protect(path);
    }
}

void annotations_note_changes(Annotations *model) {
    for (guint f = 0; f < model->files->len; f++) {
        AnnotationFile *file = model->files->pdata[f];
        g_autoptr(SourceText) source = source_read(model, file->path);
        if (file->has_changed || !file->sha256 || source_is_current(source, file))
            continue;
        file->has_changed = true;
        AnnotationSite *note = annotation_add(model, model->notes, ANNOTATION_SITE);
        note->text = annotation_printf(
            model,
            source->sha256
                ? "%s has changed since it was analysed, so what is said of it may be out of date."
                : "%s can no longer be read.",
            file->path);
    }
}

char *source_path_from(const char *folder, const char *path) {
    g_autoptr(GString) common = g_string_new(folder);
    GString *name = g_string_new(NULL);
    for (g_string_append(common, g_str_has_suffix(folder, "/") ? "" : "/");
         common->len > 1 && !g_str_has_prefix(path, common->str);) {
        g_string_truncate(
            common,
            (gsize)(g_strrstr_len(common->str, (gssize)common->len - 1, "/") - common->str) + 1);
        g_string_append(name, "../");
    }
    return g_string_free(g_string_append(name, path + common->len), FALSE);
}

/* From edits of bytes to changes of lines, and a unified diff. */
#include "report/annotations/diff.h"

#include "common/write.h"
#include "report/annotations/source.h"
#include "report/words.h"

#include <math.h>
#include <string.h>

enum { CONTEXT_LINES = 3 };

char *edit_encode(const char *text) {
    return g_uri_escape_string(text, " \t\n!\"#$&'()*+,/:;<=>?@[\\]^`{|}", FALSE);
}

static void change_free(gpointer data) {
    g_ptr_array_unref(((Change *)data)->removed);
    g_ptr_array_unref(((Change *)data)->added);
    g_free(data);
}

/* As for `patch`, only a newline ends a line. */
static GPtrArray *lines_of(const char *text, size_t size) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *end = text + size; text < end;) {
        const char *next = memchr(text, '\n', (size_t)(end - text));
        next = next ? next + 1 : end;
        g_ptr_array_add(lines, g_strndup(text, (gsize)(next - text)));
        text = next;
    }
    return lines;
}

static GString *read_source(const Annotations *model, const char *path, GError **error) {
    g_autofree char *full = source_path(model, path), *text = NULL;
    gsize size = 0;
    write_protect(full);
    if (!g_file_get_contents(full, &text, &size, error))
        return NULL;
    g_autoptr(SourceText) source = source_from_text(text, size);
    for (guint f = 0; f < model->files->len; f++) {
        const AnnotationFile *file = model->files->pdata[f];
        if (strcmp(file->path, path) == 0 && source_is_current(source, file) &&
            strlen(text) == size)
            return g_string_new_len(text, (gssize)size);
    }
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                "%s has changed since it was analysed, so the patch no longer fits it", path);
    return NULL;
}

/* Lines that are the same at either end are left out, and changes that touch are joined. */
static void add_change(GPtrArray *changes, Change change) {
    GPtrArray *removed = change.removed, *added = change.added;
    while (removed->len && added->len &&
           strcmp(removed->pdata[removed->len - 1], added->pdata[added->len - 1]) == 0) {
        g_ptr_array_remove_index(removed, removed->len - 1);
        g_ptr_array_remove_index(added, added->len - 1);
    }
    for (; removed->len && added->len && strcmp(removed->pdata[0], added->pdata[0]) == 0;
         change.line++) {
        g_ptr_array_remove_index(removed, 0);
        g_ptr_array_remove_index(added, 0);
    }
    const Change *last = changes->len ? changes->pdata[changes->len - 1] : NULL;
    if (last && strcmp(last->path, change.path) == 0 &&
        last->line + last->removed->len == change.line) {
        g_ptr_array_extend_and_steal(last->removed, removed);
        g_ptr_array_extend_and_steal(last->added, added);
        return;
    }
    g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
}

/* Takes the edits from `*next` on that are in one file. Those that meet in a line go together. */
static bool add_changes(const GPtrArray *edits, guint *next, const GString *text,
                        GPtrArray *changes) {
    const char *path = ((const AnnotationEdit *)edits->pdata[*next])->file;
    size_t counted = 0, at = 0;
    for (unsigned line = 0;
         *next < edits->len &&
         strcmp(((const AnnotationEdit *)edits->pdata[*next])->file, path) == 0;) {
        size_t start = MIN(((const AnnotationEdit *)edits->pdata[*next])->offset, text->len),
               end = start + 1;
        while (start > at && text->str[start - 1] != '\n')
            start--;
        g_autoptr(GString) changed = g_string_new(NULL);
        for (at = MAX(at, start); *next < edits->len; ++*next) {
            const AnnotationEdit *edit = edits->pdata[*next];
            if (strcmp(edit->file, path) != 0 || (edit->offset >= end && changed->len + at > start))
                break;
            g_autofree char *inserted = g_uri_unescape_string(edit->text, NULL);
            if (!inserted || edit->offset < at || (size_t)edit->offset + edit->length > text->len)
                return false;
            g_string_append_len(changed, text->str + at, (gssize)(edit->offset - at));
            g_string_append(changed, inserted);
            at = (size_t)edit->offset + edit->length;
            end = MIN(at + strcspn(text->str + at, "\n") + 1, text->len);
        }
        g_string_append_len(changed, text->str + at, (gssize)(end - at));
        for (at = end; counted < start; counted++)
            line += text->str[counted] == '\n';
        add_change(changes, (Change){path, line, lines_of(text->str + start, end - start),
                                     lines_of(changed->str, changed->len), false});
    }
    return true;
}

/* Takes the edit at `*next`, which creates a file. A unified diff cannot hold an empty one. */
static bool add_creation(const Annotations *model, guint *next, GPtrArray *changes,
                         GError **error) {
    const GPtrArray *edits = model->patch->edits;
    const AnnotationEdit *edit = edits->pdata[(*next)++];
    g_autofree char *full = source_path(model, edit->file);
    if (g_file_test(full, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                    "the patch creates %s, which exists by now: move it away, or analyse the "
                    "program again",
                    edit->file);
        return false;
    }
    unsigned count = 0;
    for (guint e = 0; e < edits->len; e++)
        count += annotation_is(((const AnnotationEdit *)edits->pdata[e])->file, edit->file);
    g_autofree char *text = g_uri_unescape_string(edit->text, NULL);
    if (!text || !*text || edit->offset || edit->length || count > 1) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "the new file %s needs one edit, which holds all its text", edit->file);
        return false;
    }
    const Change change = {edit->file, 0, lines_of("", 0), lines_of(text, strlen(text)), true};
    g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
    return true;
}

GPtrArray *patch_changes(const Annotations *model, GError **error) {
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(change_free);
    for (guint next = 0; model->patch && next < model->patch->edits->len;) {
        const AnnotationEdit *first = model->patch->edits->pdata[next];
        if (first->creates) {
            if (!add_creation(model, &next, changes, error))
                return NULL;
            continue;
        }
        g_autoptr(GString) text = read_source(model, first->file, error);
        if (!text)
            return NULL;
        if (!add_changes(model->patch->edits, &next, text, changes)) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                        "the edits to %s overlap, or lie outside it", first->file);
            return NULL;
        }
    }
    return g_steal_pointer(&changes);
}

static void put_lines(GString *out, char mark, const GPtrArray *lines, guint first, guint end) {
    for (guint l = first; l < end; l++) {
        const char *line = lines->pdata[l];
        g_string_append_printf(out, "%c%s%s", mark, line,
                               g_str_has_suffix(line, "\n") ? ""
                                                            : "\n\\ No newline at end of file\n");
    }
}

/* From the model's directory, whatever that takes. A tab ends a name that has spaces. */
static void put_names(GString *out, const Annotations *model, const Change *change) {
    g_autofree char *full = source_path(model, change->path),
                    *name = source_path_from(model->directory, full);
    g_autofree char *escaped = g_strescape(name, NULL);
    const bool is_quoted = strpbrk(name, "\"\\\t\n\r") != NULL;
    g_string_append(out, change->creates ? "--- /dev/null\n" : "");
    for (const char *side = change->creates ? "+b" : "-a+b"; *side; side += 2)
        g_string_append_printf(out, is_quoted ? "%c%c%c \"%c/%s\"%s\n" : "%c%c%c %c/%s%s\n", *side,
                               *side, *side, side[1], is_quoted ? escaped : name,
                               strchr(name, ' ') ? "\t" : "");
}

/* Takes the changes from `*next` on whose contexts meet. `shift` is what earlier ones added. */
static void put_hunk(GString *out, const GPtrArray *lines, const GPtrArray *changes, guint *next,
                     int *shift) {
    const Change *first = changes->pdata[*next];
    const guint start = first->line - MIN(first->line, CONTEXT_LINES);
    const int before = *shift;
    guint at = start;
    g_autoptr(GString) body = g_string_new(NULL);
    for (; *next < changes->len; ++*next) {
        const Change *change = changes->pdata[*next];
        if (strcmp(change->path, first->path) != 0 || change->line > at + 2 * CONTEXT_LINES)
            break;
        put_lines(body, ' ', lines, at, change->line);
        put_lines(body, '-', change->removed, 0, change->removed->len);
        put_lines(body, '+', change->added, 0, change->added->len);
        at = change->line + change->removed->len;
        *shift += (int)change->added->len - (int)change->removed->len;
    }
    const guint end = MIN(at + CONTEXT_LINES, lines->len);
    put_lines(body, ' ', lines, at, end);
    g_string_append_printf(out, "@@ -%u,%u +%d,%d @@\n%s", start + 1, end - start,
                           (int)start + 1 + before, (int)(end - start) + *shift - before,
                           body->str);
}

GString *annotations_to_diff(const Annotations *model, GError **error) {
    g_autoptr(GPtrArray) changes = patch_changes(model, error);
    g_autoptr(GString) out = changes ? g_string_new(NULL) : NULL;
    for (guint next = 0; changes && next < changes->len;) {
        const Change *first = changes->pdata[next];
        const char *path = first->path;
        put_names(out, model, first);
        if (first->creates) {
            g_string_append_printf(out, "@@ -0,0 +1,%u @@\n", first->added->len);
            put_lines(out, '+', first->added, 0, first->added->len);
            next++;
            continue;
        }
        g_autoptr(GString) text = read_source(model, path, error);
        if (!text)
            return NULL;
        g_autoptr(GPtrArray) lines = lines_of(text->str, text->len);
        for (int shift = 0; next < changes->len &&
                            strcmp(((const Change *)changes->pdata[next])->path, path) == 0;)
            put_hunk(out, lines, changes, &next, &shift);
    }
    return g_steal_pointer(&out);
}

char *patch_summary(const AnnotationPatch *patch) {
    static const char *const names[][2] = {
        {"acc", "OpenACC"}, {"cuda", "CUDA"}, {"hip", "HIP"}, {"opencl", "OpenCL"}};
    const char *name = "OpenMP";
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++)
        name = annotation_is(patch->dialect, names[n][0]) ? names[n][1] : name;
    unsigned count = 0;
    for (guint r = 0; r < patch->rules->len; r++) {
        const AnnotationRule *rule = patch->rules->pdata[r];
        count += annotation_is(rule->name, "offload") && annotation_is(rule->status, "applied");
    }
    return g_strdup_printf("%u loop%s offloaded with %s", count, count == 1 ? "" : "s", name);
}

char *patch_figures(const AnnotationPatch *patch) {
    if (!patch->edits->len || isnan(patch->speedup))
        return NULL;
    return g_strdup_printf(
        "it moves %s of the time in %s launch%s, copies %s to the device and %s "
        "back, and would make the program %s as fast",
        words_share(patch->moved_share).text, words_count(patch->launches).text,
        patch->launches == 1 ? "" : "es", words_bytes(patch->bytes_to_device).text,
        words_bytes(patch->bytes_to_host).text, words_ratio(patch->speedup).text);
}

bool rule_concerns(const AnnotationRule *rule, const char *path, unsigned line, unsigned end_line) {
    bool concerns = annotation_is(rule->file, path) && line <= rule->line && rule->line <= end_line;
    for (guint s = 0; s < rule->sites->len; s++) {
        const AnnotationSite *site = rule->sites->pdata[s];
        concerns |= annotation_is(site->file, path) && line <= site->line && site->line <= end_line;
    }
    return concerns;
}

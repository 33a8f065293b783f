/* Annotation files, and the messages of the language server. */
#include "report/annotations/views.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static Annotations *read_bytes(const char *bytes, size_t size) {
    fuzz_write("annotations.xml", bytes, size);
    GError *error = NULL;
    Annotations *model = annotations_read("annotations.xml", &error);
    fuzz_check_outcome(model, error);
    return model;
}

static void check_json(const GString *text) {
    json_auto_t *root = json_loadb(text->str, text->len, 0, NULL);
    g_assert_nonnull(root);
}

/* Every view of what is taken can be made, and what is written is read back the same. */
bool fuzz_annotations(const char *bytes, size_t size) {
    static View *const views[] = {annotations_to_json,    annotations_to_sarif,
                                  annotations_to_text,    annotations_to_diagnostics,
                                  annotations_to_listing, annotations_to_html};
    const ViewOptions options = {.width = 80};
    g_autoptr(Annotations) model = read_bytes(bytes, size);
    if (!model)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_autoptr(GString) text = views[i](model, &options);
        if (views[i] == annotations_to_json || views[i] == annotations_to_sarif)
            check_json(text);
    }
    for (guint f = 0; f < model->files->len; f++) {
        const AnnotationFile *file = model->files->pdata[f];
        for (guint l = 0; l < file->loops->len; l++)
            g_string_free(annotations_describe(model, file, file->loops->pdata[l], &options), TRUE);
    }
    g_autoptr(GString) written = annotations_to_xml(model, &options);
    g_autoptr(Annotations) again = read_bytes(written->str, written->len);
    g_assert_nonnull(again);
    g_autoptr(GString) rewritten = annotations_to_xml(again, &options);
    g_assert_cmpstr(written->str, ==, rewritten->str);
    return true;
}

/* Each line is one message, and gets its header here. One that starts with `!` is sent as it is,
 * with `|` for the end of a line. */
static GString *framed(const char *bytes, size_t size) {
    GString *stream = g_string_new(NULL);
    for (const char *line = bytes, *end = NULL; line < bytes + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(bytes + size - line));
        end = end ? end : bytes + size;
        if (*line != '!')
            g_string_append_printf(stream, "Content-Length: %td\r\n\r\n", end - line);
        for (const char *at = line + (*line == '!'); at < end; at++)
            if (*line == '!' && *at == '|')
                g_string_append(stream, "\r\n");
            else
                g_string_append_c(stream, *at);
    }
    return stream;
}

/* Returns a copy of what the descriptor was. */
static int redirect(int descriptor, const char *name) {
    const int before = dup(descriptor), file = open(name, O_RDWR | O_CREAT, 0600);
    g_assert(before >= 0 && file >= 0);
    dup2(file, descriptor);
    close(file);
    return before;
}

static void restore(int descriptor, int before) {
    dup2(before, descriptor);
    close(before);
}

static void check_answers(const char *text) {
    static const char header[] = "Content-Length: ";
    while (*text) {
        g_assert_true(g_str_has_prefix(text, header));
        char *end = NULL;
        const size_t size = g_ascii_strtoull(text + strlen(header), &end, 10);
        g_assert_true(g_str_has_prefix(end, "\r\n\r\n") && strlen(end + 4) >= size);
        json_auto_t *answer = json_loadb(end + 4, size, JSON_ALLOW_NUL, NULL);
        g_assert_nonnull(json_object_get(answer, "jsonrpc"));
        text = end + 4 + size;
    }
}

/* Whatever it is sent, the server writes only whole messages. It serves $FUZZ_ANNOTATIONS. */
bool fuzz_lsp(const char *bytes, size_t size) {
    g_autoptr(GString) stream = framed(bytes, size);
    fuzz_write("input", stream->str, stream->len);
    const int input = redirect(STDIN_FILENO, "input"), output = redirect(STDOUT_FILENO, "output");
    const char *path = g_getenv("FUZZ_ANNOTATIONS");
    annotations_serve(path ? path : "annotations.xml");
    restore(STDIN_FILENO, input);
    restore(STDOUT_FILENO, output);
    g_autofree char *answers = NULL;
    g_assert_true(g_file_get_contents("output", &answers, NULL, NULL));
    check_answers(answers);
    return strstr(answers, "\"contents\"") != NULL;
}

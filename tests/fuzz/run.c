/* Run folders: every view and export of a damaged one ends with a result or a message.
 *
 * The input is the folder's files, each as "\n@@@NAME\n" and then its bytes. */
#include "report/ossprof/ossprof.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void unpack(const char *bytes, size_t size) {
    static const char mark[] = "\n@@@";
    const char *end = bytes + size;
    for (const char *at = memmem(bytes, size, mark, strlen(mark)), *next = NULL; at; at = next) {
        const char *name = at + strlen(mark);
        const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.");
        const char *content = MIN(name + length + 1, end);
        next = memmem(content, (size_t)(end - content), mark, strlen(mark));
        g_autofree char *file = g_strdup_printf("f%.*s", (int)MIN(length, 100), name);
        fuzz_write(file, content, (size_t)((next ? next : end) - content));
    }
}

static int check(int (*command)(char **), const char *line) {
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    const int status = command(words);
    g_assert_true(status == STATUS_DONE || status == STATUS_FAILED);
    return status;
}

bool fuzz_run(const char *bytes, size_t size) {
    static const char *const views[] = {"flat",    "tree",  "threads",      "sizes",
                                        "samples", "lines", MPI_VIEW_NAMES, GPU_VIEW_NAMES};
    static const char *const formats[] = {"text", "csv", "json", "html"};
    unpack(bytes, size);
    /* A few views for each input keep it quick, and the same ones keep it repeatable. */
    g_autoptr(GBytes) input = g_bytes_new_static(bytes, size);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_bytes_hash(input));
    for (int i = 0; i < 3; i++) {
        const char *view = views[g_rand_int(random) % G_N_ELEMENTS(views)];
        g_autofree char *line =
            g_strdup_printf("report . -o /dev/null --view %s --format %s", view,
                            formats[g_rand_int(random) % G_N_ELEMENTS(formats)]);
        check(command_report, line);
    }
    check(command_export, "export . --format chrome -o /dev/null");
    check(command_diff, "diff . . -o /dev/null");
    return check(command_export, "export . --format folded -o /dev/null") == STATUS_DONE;
}

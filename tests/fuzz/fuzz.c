/* libFuzzer's entry points, and what the targets share. */
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    FuzzTarget *run;
} targets[] = {{"annotations", fuzz_annotations},
               {"directives", fuzz_directives},
               {"filter", fuzz_filter},
               {"lsp", fuzz_lsp},
               {"machine", fuzz_machine},
               {"run", fuzz_run},
               {"solver", fuzz_solver}};

static FuzzTarget *target;
static char *scratch;
unsigned fuzz_taken_count;

void fuzz_write(const char *name, const char *bytes, size_t size) {
    g_unlink(name); /* GLib before 2.76 does not truncate it */
    g_assert_true(
        g_file_set_contents_full(name, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

char *fuzz_as_windows(const char *bytes, size_t size) {
    if (strlen(bytes) != size || strchr(bytes, '\r') || g_str_has_prefix(bytes, "\xEF\xBB\xBF"))
        return NULL;
    GString *text = g_string_new(bytes);
    g_string_replace(text, "\n", "\r\n", 0);
    return g_string_free(g_string_prepend(text, "\xEF\xBB\xBF"), FALSE);
}

void fuzz_check_outcome(const void *result, GError *error) {
    g_assert_true(result ? !error : error && *error->message);
    g_clear_error(&error);
}

static void empty_scratch(void) {
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_unlink(name);
}

static void remove_scratch(void) {
    g_rmdir(scratch);
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***words) {
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(g_getenv("FUZZ_TARGET"), targets[i].name) == 0)
            target = targets[i].run;
    if (!target) {
        g_printerr("set FUZZ_TARGET to one of:");
        for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
            g_printerr(" %s", targets[i].name);
        g_printerr("\n");
        exit(2);
    }
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    scratch = g_dir_make_tmp("oss-fuzz-XXXXXX", NULL);
    atexit(remove_scratch);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *bytes = g_malloc0(size + 1);
    if (size)
        memcpy(bytes, data, size);
    const int home = open(".", O_RDONLY | O_DIRECTORY);
    g_assert_true(chdir(scratch) == 0);
    fuzz_taken_count += target(bytes, size);
    empty_scratch();
    g_assert_true(fchdir(home) == 0);
    close(home);
    return 0;
}

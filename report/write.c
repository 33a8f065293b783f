/* Writes a result to a file or to standard output. */
#include "report/write.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool write_stream(const GString *text, const char *path, GError **error) {
    FILE *stream = path ? fopen(path, "w") : stdout;
    bool is_written = stream && fwrite(text->str, 1, text->len, stream) == text->len;
    if (stream)
        is_written &= (path ? fclose(stream) : fflush(stream)) == 0;
    if (!is_written)
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write %s: %s",
                    path ? path : "to standard output", g_strerror(errno));
    return is_written;
}

/* A device or a pipe cannot be replaced, and a symbolic link should stay one. */
bool write_result(const GString *text, const char *path, GError **error) {
    struct stat status;
    if (!path || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return write_stream(text, path, error);
    g_autofree char *real = realpath(path, NULL);
    /* A signal waits until the temporary file is renamed or removed. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const bool is_written =
        g_file_set_contents_full(real ? real : path, text->str, (gssize)text->len,
                                 G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (is_written)
        return true;
    g_prefix_error(error, "cannot write %s: ", path);
    return false;
}

bool write_would_replace(const char *output, const char *input, GError **error) {
    struct stat written, read;
    if (!output || stat(output, &written) != 0 || stat(input, &read) != 0 ||
        written.st_dev != read.st_dev || written.st_ino != read.st_ino)
        return false;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "-o %s would overwrite one of the inputs", output);
    return true;
}

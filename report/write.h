/* Where a program's result goes. */
#ifndef OSS_REPORT_WRITE_H
#define OSS_REPORT_WRITE_H

#include <glib.h>
#include <stdbool.h>

/* Replaces the file in one step, or writes to standard output if `path` is NULL. */
bool write_result(const GString *text, const char *path, GError **error);

/* True, with an error, if writing to `output`, which may be NULL, would destroy this input. */
bool write_would_replace(const char *output, const char *input, GError **error);

#endif

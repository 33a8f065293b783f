/* Where a program's result goes. */
#ifndef OSS_COMMON_WRITE_H
#define OSS_COMMON_WRITE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Each replaces the file in one step, or writes to standard output if `path` is NULL. */
bool write_bytes(const char *path, const char *bytes, size_t size, GError **error);
bool write_result(const GString *text, const char *path, GError **error);

/* The same for more than should be held in memory. Call it while there is only one thread. */
typedef void Printer(FILE *stream, void *data);
bool write_printed(const char *path, Printer *print, void *data, GError **error);

bool files_are_same(const char *a, const char *b);

/* True, with an error, if writing to `output`, which may be NULL, would destroy this input. */
bool write_would_replace(const char *output, const char *input, GError **error);

#endif

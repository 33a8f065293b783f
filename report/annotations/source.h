/* The text of the source files that annotations point into, as it is on disk now. */
#ifndef OSS_REPORT_ANNOTATIONS_SOURCE_H
#define OSS_REPORT_ANNOTATIONS_SOURCE_H

#include "report/annotations/model.h"

typedef struct {
    char **lines; /* without their ends or a byte order mark */
    unsigned count;
    unsigned mark_bytes; /* of that mark, which columns of the first line count */
    char *sha256;        /* NULL if the file cannot be read; it then has no lines */
} SourceText;

/* The absolute path for one that the model holds. The caller frees it. */
char *source_path(const Annotations *model, const char *path);

SourceText *source_read(const Annotations *model, const char *path);
SourceText *source_from_text(const char *text, size_t size);
void source_free(SourceText *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceText, source_free)

/* Whether it is the text that was analysed. */
bool source_is_current(const SourceText *source, const AnnotationFile *file);

/* How many UTF-16 units come before a column, which counts bytes from 1. A stray byte is one. */
unsigned source_utf16_offset(const SourceText *source, unsigned line, unsigned column);

/* Appends a space, the line made safe for a terminal with its tabs expanded, and a newline. */
void source_append_line(GString *out, const char *line);

/* An absolute path as seen from an absolute folder, with ".." where needed. The caller frees it. */
char *source_path_from(const char *folder, const char *path);

#endif

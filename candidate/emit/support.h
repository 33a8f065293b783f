/* The generated header, and calls of its macros. Its text is in support/. */
#ifndef OSS_CANDIDATE_EMIT_SUPPORT_H
#define OSS_CANDIDATE_EMIT_SUPPORT_H

#include "candidate/emit/emitter.h"

GArray *support_users_new(void);

/* Notes that a function uses some parts of the header. */
void support_need(Emitter *emitter, const IrFunction *function, unsigned parts);

/* The same for any text of a unit. */
void support_need_at(Emitter *emitter, const IrUnit *unit, const IrSpan *span, unsigned parts);

/* "OSS_READS(u, 0, n)" for the verb "READS". */
const char *support_use(Emitter *emitter, const char *verb, const Item *item);

/* `head`, and then the texts in parentheses. Lines break between them, and go on at `margin`. */
const char *support_call(Emitter *emitter, const char *head, const GPtrArray *texts,
                         const char *margin, const char *indent);

/* Puts a line at file scope, ahead of all functions in the file of this one. */
void support_write_line(Emitter *emitter, const IrFunction *function, const char *line);

typedef struct {
    const char *path, *text;
} NewFile;

/* The name of a file in a folder with this text, which is added to `files` unless it is there. It
 * has a number if another has the plain name. */
const char *support_add_file(Emitter *emitter, GArray *files, const char *folder, const char *stem,
                             const char *extension, const char *text);

/* The name of the header in a folder. */
const char *support_header_in(Emitter *emitter, const char *folder, GArray *files);

/* Adds the #include lines. The headers that do not exist yet go into `files`, a list of NewFile. */
void support_write(Emitter *emitter, GArray *files);

#endif

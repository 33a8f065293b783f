/* What the user's files of one unit declare and define at file scope, by name, so that code can be
 * copied to another file together with all that it needs. It is found in the tokens. */
#ifndef OSS_REWRITE_SCOPE_H
#define OSS_REWRITE_SCOPE_H

#include "rewrite/sources.h"

typedef enum {
    ENTRY_MACRO, /* a #define or an #undef */
    ENTRY_TYPE,
    ENTRY_CONSTANT,
    ENTRY_VARIABLE,
    ENTRY_FUNCTION,
    ENTRY_DECLARED, /* a prototype, or a variable that is defined elsewhere */
    ENTRY_FRAME     /* `namespace a {`, its closing brace, or `using namespace` */
} EntryKind;

typedef struct {
    EntryKind kind;
    IrSpan span;     /* offsets only */
    uint32_t lead;   /* where the comment just above it begins, or else it does */
    bool is_skipped; /* by the parser, though another build may have it */
} ScopeEntry;

typedef struct FileScope FileScope;
FileScope *file_scope_new(Sources *sources, const IrUnit *unit);
void file_scope_free(gpointer data);

/* Of ScopeEntry: all that have this name; and all of one file, in order. */
const GPtrArray *file_scope_named(const FileScope *scope, const char *name);
const GPtrArray *file_scope_entries(const FileScope *scope, const IrFile *file);

/* The declaration that holds a span's first byte, or NULL. */
const ScopeEntry *file_scope_around(const FileScope *scope, const IrSpan *span);

/* Adds to a set the words of a text and of the macros that it uses, however deep. Its keys last as
 * long as the sources. */
void file_scope_words(const FileScope *scope, const char *text, GHashTable *words);

/* A text with its first macro call that has `name` in its arguments expanded once; or NULL. */
const char *file_scope_expand(const FileScope *scope, const char *text, const char *name);

#endif

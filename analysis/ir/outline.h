/* A file's outline: its preprocessor lines, and the branches that its conditionals make.
 *
 * The compiler that builds a file need not take the branches that the parser took. A branch is
 * *fickle* if it, or one around it, is chosen by asking which compiler is running. */
#ifndef OSS_ANALYSIS_OUTLINE_H
#define OSS_ANALYSIS_OUTLINE_H

#include "analysis/ir/ir.h"
#include "analysis/ir/token.h"

#include <glib.h>

typedef enum {
    LINE_IF,
    LINE_ELSE, /* #elif too */
    LINE_ENDIF,
    LINE_PRAGMA,
    LINE_INCLUDE, /* #include_next, #import and #embed too */
    LINE_NUMBER,  /* #line, or a line marker */
    LINE_OTHER
} LineKind;

typedef struct Branch {
    const struct Branch *parent; /* NULL for the file as a whole */
    struct Branch *first;        /* of its conditional */
    uint32_t begin, end;         /* of the whole conditional; set in its first branch */
    bool has_code;               /* in any of its branches; set in the first */
    bool asks_compiler;          /* in any of its conditions; set in the first */
    bool is_skipped;             /* by the parser */
} Branch;

typedef struct {
    LineKind kind;
    uint32_t begin, end;  /* from the `#` to the end of the last token */
    uint32_t next;        /* where the following line begins */
    Token keyword;        /* the token after the `#` */
    const Branch *branch; /* that what follows it is in */
} Line;

typedef struct {
    const IrFile *file;
    GArray *lines;       /* of Line */
    GPtrArray *branches; /* the first is the whole file */
} Outline;

/* Makes each user file's outline when it is first asked for, and keeps it. */
typedef struct Outlines Outlines;
Outlines *outlines_new(const IrUnit *unit);
void outlines_free(Outlines *outlines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outlines, outlines_free)
const Outline *outline_of(Outlines *outlines, const IrFile *file);

/* The number of lines that begin before the offset, and so the index of the next one. */
unsigned outline_index(const Outline *outline, uint32_t offset);
#define OUTLINE_LINE(outline, index) (&g_array_index((outline)->lines, Line, index))

/* The preprocessor line that holds this byte, or NULL. */
const Line *outline_line_at(const Outline *outline, uint32_t offset);

const Branch *outline_branch_at(const Outline *outline, uint32_t offset);
bool branch_is_fickle(const Branch *branch);
bool branch_holds(const Branch *outer, const Branch *inner);

/* The next token of any kind; the next one of this line, or TOKEN_END; and the next one that is
 * outside preprocessor lines and skipped branches. */
Token outline_token(const Outline *outline, uint32_t offset);
Token outline_line_token(const Outline *outline, const Line *line, uint32_t offset);
Token outline_code_token(const Outline *outline, uint32_t offset);
bool outline_token_is(const Outline *outline, Token token, const char *spelling);

/* The end of the bracket that closes the one at `open`, or 0 if none does. */
uint32_t outline_bracket_end(const Outline *outline, Token open);

#endif

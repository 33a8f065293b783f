/* What the writers of a patch share. They read a port and take no decisions. */
#ifndef OSS_CANDIDATE_EMIT_EMITTER_H
#define OSS_CANDIDATE_EMIT_EMITTER_H

#include "candidate/emit/dialect.h"
#include "candidate/plan/residency.h"

/* Lines are broken to fit the first, unless their indentation leaves less than the second. */
enum { COLUMNS = 100, LEAST_COLUMNS = 60 };

/* The parts of the support header. */
typedef enum {
    SUPPORT_SECTIONS = 1,
    SUPPORT_TABLE = 2,
    SUPPORT_LISTS = 4,
    SUPPORT_LAUNCH = 8,
    SUPPORT_ASSERTIONS = 16,
    SUPPORT_RANKS = 32,
    SUPPORT_SPARES = 64,
    SUPPORT_PRESENT = 128,
    SUPPORT_VIEWS = 256
} SupportPart;

typedef struct {
    const Dialect *dialect;
    const Residency *residency;
    Legality *legality;
    Sources *sources;
    GPtrArray *edits;
    GArray *names;         /* see names.c */
    GArray *support_users; /* see support.c */
    unsigned support_parts;
    const char *lanes; /* what follows a loop's directive so that all lanes of a warp work; or "" */
    bool needs_libatomic;
    GPtrArray *kernel_files; /* see outlined/file.h */
    GPtrArray *moved_locals; /* of IrVar: outlined kernels declare these for themselves */
    GHashTable *includable;  /* what slice_includes has answered */
    AnnotationPatch *patch;
} Emitter;

#define TEXT(emitter, ...) sources_printf((emitter)->sources, __VA_ARGS__)

/* One name or number. */
static inline bool text_is_word(const char *text) {
    return g_regex_match_simple("^\\w+$", text, G_REGEX_RAW, 0);
}

/* In parentheses, unless it is one word. */
static inline const char *text_operand(Emitter *emitter, const char *text) {
    return text_is_word(text) ? text : TEXT(emitter, "(%s)", text);
}

/* An array or an object, as a clause or a line of the table names it. */
typedef struct {
    const char *base;
    const char *lower, *length; /* NULL for all of a variable */
    bool goes_in, comes_out;
    bool is_holder; /* an object, which must be mapped before what its pointers lead to */
    bool may_be_empty;
} Item;

#endif

/* OpenMP directives, parsed and tied to the statements that they govern.
 *
 * Only active directives of the user's files are kept, whether or not the file is compiled with
 * OpenMP (see IrUnit.has_openmp). Queries compare places in the source, so they answer for a
 * template's instantiations as for its pattern. Each takes time logarithmic in the number of
 * directives, but for directive_is_threadprivate. */
#ifndef OSS_ANALYSIS_DIRECTIVE_H
#define OSS_ANALYSIS_DIRECTIVE_H

#include "analysis/ir/ir.h"

typedef enum {
    IR_DIRECTIVE_PRAGMA,   /* #pragma omp: the span ends before the newline */
    IR_DIRECTIVE_OPERATOR, /* _Pragma("omp ...") */
    IR_DIRECTIVE_MACRO,    /* _Pragma from a macro: the span is the whole invocation */
    IR_DIRECTIVE_ATTRIBUTE /* [[omp::directive(...)]]: the span is the whole [[...]] */
} IrDirectiveForm;

/* The constructs that a directive is made of: `parallel for simd` has three. */
typedef enum {
    OMP_PARALLEL = 1 << 0,
    OMP_FOR = 1 << 1,
    OMP_SIMD = 1 << 2,
    OMP_LOOP = 1 << 3,
    OMP_DISTRIBUTE = 1 << 4,
    OMP_TASKLOOP = 1 << 5,
    OMP_TRANSFORM = 1 << 6, /* tile, unroll and their kin */
    OMP_SECTIONS = 1 << 7,
    OMP_SECTION = 1 << 8,
    OMP_SINGLE = 1 << 9,
    OMP_MASKED = 1 << 10, /* master too */
    OMP_SCOPE = 1 << 11,
    OMP_CRITICAL = 1 << 12,
    OMP_ATOMIC = 1 << 13,
    OMP_ORDERED = 1 << 14,
    OMP_BARRIER = 1 << 15,
    OMP_TASK = 1 << 16,
    OMP_TASKGROUP = 1 << 17,
    OMP_TASKWAIT = 1 << 18,
    OMP_TARGET = 1 << 19,      /* its statement runs on a device */
    OMP_TARGET_DATA = 1 << 20, /* target data, enter data, exit data and update */
    OMP_TEAMS = 1 << 21,
    OMP_CANCEL = 1 << 22, /* cancellation point too */
    OMP_SCAN = 1 << 23,
    OMP_FLUSH = 1 << 24,
    OMP_METADIRECTIVE = 1 << 25,
    OMP_THREADPRIVATE = 1 << 26,
    OMP_DECLARATIVE = 1 << 27, /* declare ..., begin ..., end ..., requires, allocate, assumes */
    OMP_OTHER = 1 << 28,       /* taskyield, dispatch, and any that is not known here */

    OMP_ANY = (1 << 29) - 1,
    OMP_ON_LOOP = OMP_FOR | OMP_SIMD | OMP_LOOP | OMP_DISTRIBUTE | OMP_TASKLOOP | OMP_TRANSFORM,
    OMP_EXCLUSIVE = OMP_CRITICAL | OMP_ATOMIC | OMP_ORDERED
} IrConstruct;

/* For `reduction(task, + : sum, h[0:n])`, the modifier is "task, +", the items are "sum" and
 * "h[0:n]", and the variables "sum" and "h". In `linear` and `aligned` the list comes first, and
 * the modifier is what follows the colon. */
typedef struct {
    const char *name;
    const char *written;  /* the whole clause, or the macro invocation that it came from */
    const char *argument; /* all between the parentheses; NULL if there are none */
    const char *modifier; /* NULL if there is no colon */
    const char *const *items;
    const char *const *variables; /* the bare name that each item starts with, or "" */
    unsigned item_count;
} IrClause;

struct IrDirective {
    IrSpan span;
    IrDirectiveForm form;
    const char *text;        /* what follows `omp`, on one line and without comments */
    const char *name;        /* its construct words: "parallel for", "target enter data" */
    unsigned constructs;     /* of IrConstruct */
    IrClause list;           /* the parentheses after the name, as in critical(a) or flush(a, b) */
    const IrClause *clauses; /* with macros that stand for clauses expanded */
    unsigned clause_count;
    unsigned depth; /* the loops that `collapse` or `ordered` ties to it: at least 1 on a loop */

    const IrFunction *function; /* innermost, and a template's pattern; NULL outside functions */
    const IrNode *statement;    /* in `function`; NULL if it stands alone, or none was found */
    const IrDirective *parent;  /* the innermost other one that it is nested in or stacked under */
    bool stands_alone;          /* it takes no statement: barrier, ordered depend(...), declare */
    /* False if a clause could not be read, or a macro makes several statements and it is not known
     * which is meant. What it says should then not be relied on. */
    bool is_exact;
    /* Its span holds nothing but it, and means the same to every compiler, so a #pragma line with
     * its text may take its place. */
    bool is_replaceable;
};

/* The innermost directive with any of these constructs that governs exactly this statement, or
 * NULL. Those stacked above it are its parents. */
const IrDirective *directive_on(const IrFunction *function, const IrNode *statement,
                                unsigned constructs);

/* The loop directive that shares out this loop's iterations: one on it, or one on an outer loop
 * that collapses it. NULL if there is none. */
const IrDirective *directive_of_loop(const IrLoop *loop);

/* The innermost directive of this function with any of these constructs whose statement is the
 * node or contains it, or NULL. With OMP_EXCLUSIVE: whether one thread at a time runs the node. */
const IrDirective *directive_around(const IrFunction *function, const IrNode *node,
                                    unsigned constructs);

/* The next one outwards in the same function with any of these constructs, or NULL. */
const IrDirective *directive_outer(const IrDirective *directive, unsigned constructs);

/* The first clause of this name, or NULL. */
const IrClause *directive_clause(const IrDirective *directive, const char *name);

/* The first clause of this name (of any data-sharing or mapping clause, if `name` is NULL) that
 * lists the variable or a section of it, or NULL. */
const IrClause *directive_listing(const IrDirective *directive, const char *name,
                                  const char *variable);

bool directive_is_threadprivate(const IrUnit *unit, const IrVar *var);

/* The order of IrUnit.directives: by the file's path, then by offset. */
int directive_compare_places(const IrSpan *a, const IrSpan *b);

#endif

/* Patterns of communication, as their files define them. docs/mpi-patterns.md has the language. */
#ifndef OSS_REPORT_PATTERNS_LANGUAGE_H
#define OSS_REPORT_PATTERNS_LANGUAGE_H

#include "report/patterns/formula.h"

enum { MOST_DIMENSIONS = 4, MOST_LOOPS = 8 };

/* The slots of the variables that every pattern has. */
enum { VARIABLE_SIZES, VARIABLE_KINDS, VARIABLE_SWAPS, VARIABLE_RINGS, TRAIT_COUNT };

/* `NAME in FIRST..LAST`. */
typedef struct {
    unsigned slot;
    const Formula *first, *last;
} Range;

typedef struct {
    const Formula *to[MOST_DIMENSIONS], *condition, *step; /* the last two may be NULL */
    Range loops[MOST_LOOPS];
    unsigned loop_count;
} SendRule;

/* A part of a description: a text, or else a number. */
typedef struct {
    const Formula *condition, *number;
    const char *text;
    bool begins_clause;
} Phrase;

typedef struct {
    const char *name, *replacement; /* the second may be NULL */
    bool is_halo, is_uneven;
    unsigned dimensions, coordinates[MOST_DIMENSIONS], sides[MOST_DIMENSIONS]; /* by their slots */
    Range choices[MOST_LOOPS];
    unsigned choice_count;
    GPtrArray *conditions; /* of Formula */
    GArray *sends, *phrases;
    GPtrArray *owned;
} Pattern;

/* Of Pattern: those of these files, which may be NULL, and then the built-in ones. NULL, with an
 * error that has the file and line, if one is bad. */
GPtrArray *patterns_load(char *const *paths, GError **error);

/* The caller frees it. */
char *pattern_describe(const Pattern *pattern, const int64_t *variables);

#endif

/* Symbolic values as C or C++ text that can be evaluated just above a loop. */
#ifndef OSS_ANALYSIS_SPELLING_H
#define OSS_ANALYSIS_SPELLING_H

#include "analysis/count/survey.h"

/* Each returns NULL if the code above the survey's loop cannot name something that it needs, or
 * cannot be sure that reading it is safe. Otherwise the caller frees the text, and the variables
 * that it names are added to `variables`. */
char *spell_integer(Survey *survey, const Poly *a, GPtrArray *variables);

/* A pointer to the start of a root. */
char *spell_address(Survey *survey, const Root *root, GPtrArray *variables);

/* The name under which that is recorded. The caller frees it. */
char *address_name(const Path *path);

#endif

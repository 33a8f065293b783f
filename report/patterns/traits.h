/* What tells two patterns apart when they are the same graph: the language's SIZES, KINDS, SWAPS
 * and RINGS. */
#ifndef OSS_REPORT_PATTERNS_TRAITS_H
#define OSS_REPORT_PATTERNS_TRAITS_H

#include "report/patterns/language.h"

/* Of at least one Message. */
void traits_find(const GPtrArray *messages, int64_t traits[TRAIT_COUNT]);

#endif

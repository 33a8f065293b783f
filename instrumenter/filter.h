/* A filter file: rules that include or exclude regions by file, function and kind. */
#ifndef OSS_INSTRUMENTER_FILTER_H
#define OSS_INSTRUMENTER_FILTER_H

#include "analysis/ir/ir.h"

#include <glib.h>

typedef struct Filter Filter;

/* NULL, with an error that names the line, if the file cannot be read. */
Filter *filter_read(const char *path, GError **error);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* The last rule that matches decides. With no match the answer is the opposite of the first rule's,
 * so a file that starts with `include` lists all that is wanted. A NULL filter allows everything.
 */
bool filter_allows(const Filter *filter, const IrFunction *function, const char *kind);

#endif

/* Makes what the compiler wrote about our copies speak of their sources. */
#ifndef OSS_INSTRUMENTER_DEPFILE_H
#define OSS_INSTRUMENTER_DEPFILE_H

#include "instrumenter/compile_line.h"

/* `copies` is of Copy. `include_folder` holds the headers that only the copies include. */
bool depfiles_repair(const CompileLine *line, const GPtrArray *copies, const char *include_folder,
                     GError **error);

void diagnostics_repair(GString *text, const GPtrArray *copies);

#endif

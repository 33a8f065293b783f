/* Links the MPI module into programs that use MPI. */
#ifndef OSS_INSTRUMENTER_MPI_LINK_H
#define OSS_INSTRUMENTER_MPI_LINK_H

#include "instrumenter/compile_line.h"

/* If the line links the MPI library that the module was built with, puts the module ahead of it in
 * `words`, which are the line's own. If it links another, says once that it is not measured. */
void mpi_link(const CompileLine *line, const char *lib_folder, GPtrArray *words);

#endif

/* What `ossprof run --mpi-check` has found, in words. */
#ifndef OSS_REPORT_OSSPROF_MPI_CHECK_H
#define OSS_REPORT_OSSPROF_MPI_CHECK_H

#include "report/run.h"

/* Appends a sentence for each fault: of all ranks, or of those that `rank` has found if that is not
 * negative. Returns how many. */
unsigned mpi_check_faults(const Run *run, int rank, GPtrArray *sentences);

/* Prints the outcome of the check on standard error, and returns the exit status. */
int mpi_check_report(const Run *run, int rank);

#endif

/* The views of a run that has ranks. The caller frees the sheets. */
#ifndef OSS_OSSPROF_VIEW_MPI_H
#define OSS_OSSPROF_VIEW_MPI_H

#include "report/ossprof/sheet.h"
#include "report/patterns/matches.h"

enum { SPREADS_OF_CODE = 1, SPREADS_OF_CALLS = 2 };

/* A row for each region of the chosen sorts: code by what its imbalance costs, then MPI's calls by
 * their time. */
Sheet *view_spreads(const Run *run, unsigned sorts);

Sheet *view_ranks(const Run *run, bool slowest_first);
Sheet *view_links(const Run *run, bool busiest_first);
Sheet *view_waits(const Timeline *timeline);

/* view_patterns.c. The text gives each of the first `rows` matches a paragraph. */
Sheet *view_patterns(const Matches *matches);
void view_patterns_text(const Matches *matches, unsigned rows, unsigned width, GString *out);

/* The bytes from each rank, in a row, to each other, in a column. */
void view_matrix_text(const Run *run, GString *out);

#endif

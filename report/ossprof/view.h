/* The views of a run, each as a sheet, and the words around them. */
#ifndef OSS_OSSPROF_VIEW_H
#define OSS_OSSPROF_VIEW_H

#include "report/ossprof/sheet.h"
#include "report/run.h"

/* view.c. The caller frees what these return. */
Sheet *view_flat(const Run *run);
Sheet *view_tree(const Run *run);
Sheet *view_threads(const Run *run); /* of a run from run_read_threads */

/* The region's name with that of its function: "step: for i". */
char *region_label(const RunRegion *region);

/* In a trace: MPI calls and user regions by their names alone, and the rest with their place. */
char *region_trace_name(const RunRegion *region);

/* "heat.c:14", relative to the working directory if the file lies under it. */
char *place_label(const char *path, unsigned line);

/* The cells that say which region a row is about: those for programs, and those for people. */
void view_add_identity(Sheet *sheet, const RunRegion *region);
void view_add_labels(Sheet *sheet, const RunRegion *region, unsigned depth);

/* view_samples.c: a row for each function, or for each line, in each region. */
Sheet *view_functions(const Run *run);
Sheet *view_lines(const Run *run);

/* view_sizes.c */
Sheet *view_products(const Run *run);

/* summary.c */

/* What the reader must know to trust the figures, as sentences. */
GPtrArray *summary_notes(const Run *run);
void summary_trace_notes(const Run *run, GPtrArray *notes); /* adds those on traces alone */
void summary_heading(const Run *run, GString *out);
void summary_footing(const Run *run, GString *out);
struct json_t *summary_json(const Run *run);

/* The heading, the first `rows` regions and sampled functions, and the notes. */
void summary_text(const Run *run, GString *out, unsigned rows);

#endif

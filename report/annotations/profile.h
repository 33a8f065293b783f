/* A run's call tree, as part of the annotation model. */
#ifndef OSS_REPORT_ANNOTATIONS_PROFILE_H
#define OSS_REPORT_ANNOTATIONS_PROFILE_H

#include "report/annotations/views.h"
#include "report/timeline/timeline.h"

struct Matches;

/* Sets model->run from the run that was read from `folder`. */
void annotations_add_run(Annotations *model, const Run *run, const char *folder);

/* The HTML report of a run alone: its regions, call tree and sources, under `notes`, which are
 * texts, and with its timeline and matches, if the caller has them already. The caller frees it. */
GString *run_to_html(const Run *run, const Timeline *timeline, const struct Matches *matches,
                     const GPtrArray *notes, const ViewOptions *options);

#endif

/* The formats of other tools. Each writer returns the exit status. */
#ifndef OSS_OSSPROF_EXPORT_H
#define OSS_OSSPROF_EXPORT_H

#include "report/timeline/timeline.h"

/* A folder of TAU profiles, for a run from run_read_threads. */
int export_tau(const Run *run, const char *folder);

/* Folded stacks in microseconds, or in events if a counter was sampled. `path` may be NULL. */
int export_folded(const Run *run, const char *path);

/* An OTF2 archive in a folder, or beside the anchor file if `path` ends in .otf2. */
int export_otf2(Timeline *timeline, const char *path);

/* Chrome's trace format. `path` may be NULL. */
int export_chrome(Timeline *timeline, const char *path);

#endif

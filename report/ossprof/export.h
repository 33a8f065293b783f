/* The formats of other tools. Each writer returns the exit status. */
#ifndef OSS_OSSPROF_EXPORT_H
#define OSS_OSSPROF_EXPORT_H

#include "report/run.h"

/* A folder of TAU profiles, for a run from run_read_threads. */
int export_tau(const Run *run, const char *folder);

/* Folded stacks in microseconds, or in events if a counter was sampled. `path` may be NULL. */
int export_folded(const Run *run, const char *path);

#endif

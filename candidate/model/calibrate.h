/* Measures the host that this process runs on. */
#ifndef OSS_CANDIDATE_CALIBRATE_H
#define OSS_CANDIDATE_CALIBRATE_H

#include <glib.h>

/* Returns the text of a machine file, which the caller frees, or NULL with an error. */
char *calibrate_host(GError **error);

#endif

/* Measures the machine that this process runs on. */
#ifndef OSS_CANDIDATE_CALIBRATE_H
#define OSS_CANDIDATE_CALIBRATE_H

#include <glib.h>

/* Each returns the text of a machine file, which the caller frees, or NULL with an error. */
char *calibrate_host(GError **error);

/* The first NVIDIA GPU. The error is G_FILE_ERROR_NODEV if there is no driver, or no GPU. */
char *calibrate_device(GError **error);

#endif

/* The measured variants of kernels, and the file that keeps them. docs/tuning.md has its format. */
#ifndef OSS_CANDIDATE_TUNE_RECORDS_H
#define OSS_CANDIDATE_TUNE_RECORDS_H

#include <glib.h>
#include <stdbool.h>

/* The strings are interned. */
typedef struct {
    const char *device;
    const char *search; /* the same for all that one `port --tune` has measured */
    const char *kernel; /* FILE:LINE */
    const char *shape;
    double seconds;  /* of all its launches; NAN until it is measured */
    double position; /* among the kernel's variants in the device model's order, from 0 */
    double excess;   /* the model's time over that of the kernel's best variant */
    double predicted, threads, strided_share; /* of one launch, by the model */
    double levels_left;                       /* of those that could be collapsed too */
} Record;

/* Of Record; empty if there is no such file. NULL, with an error, if it is not such a file. */
GArray *records_read(const char *path, GError **error);

bool records_append(const char *path, const GArray *records, GError **error);

#endif

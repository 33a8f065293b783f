/* What the PAPI module tells `ossprof events`, which loads it by itself. */
#ifndef OSS_SURVEY_H
#define OSS_SURVEY_H

#include <stdbool.h>

/* A named set, or an event. The strings last until the callback returns. */
typedef struct {
    const char *name;
    const char *source;      /* "set", "preset", "kernel", or a PAPI component */
    const char *description; /* of a set: those of its events that count here */
    const char *problem;     /* NULL if it counts; else the cause and the remedy */
    bool shared;             /* counts for the whole node */
} oss_surveyed;

typedef void oss_survey_callback(const oss_surveyed *event, void *data);

/* Starts and reads each of `names`, or with none every set and every event that PAPI knows.
 * Returns NULL, or why PAPI cannot be used at all. */
typedef const char *oss_survey_function(const char *const *names, oss_survey_callback *callback,
                                        void *data);

#endif

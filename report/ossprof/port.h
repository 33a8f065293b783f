/* Did it pay? Compares the parts of a program that a later run has moved to a device. */
#ifndef OSS_OSSPROF_PORT_H
#define OSS_OSSPROF_PORT_H

#include "report/annotations/model.h"
#include "report/ossprof/match.h"

/* Seconds over the whole run; NAN where unknown. */
typedef struct {
    double host_seconds; /* in the first run */
    double kernel_seconds, transfer_seconds;
    double with_seconds,
        without_seconds; /* what it cost in the last run, and that less transfers */
    double projected_with_seconds, projected_without_seconds;
    bool is_calls_only; /* the last run has no probe there, so its host code is left out */
} Port;

/* From Match to Port, for each match that has device work inside it in the last run; the caller
 * frees it after the matches. A match is added for each function around device work. `annotations`
 * may be NULL. */
GHashTable *port_matches(GPtrArray *matches, const GPtrArray *runs, const Annotations *annotations);

/* The loop that osscand analysed, as it was in the region's run. NULL unless there is just one. */
const AnnotationLoop *port_loop_of(const Annotations *annotations, const RunRegion *region);

#endif

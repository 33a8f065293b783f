/* Remarks: what the annotation model has to say about single lines, for editors and code review. */
#ifndef OSS_REPORT_ANNOTATIONS_REMARK_H
#define OSS_REPORT_ANNOTATIONS_REMARK_H

#include "report/annotations/model.h"

typedef enum { LEVEL_ERROR, LEVEL_WARNING, LEVEL_NOTE } Level;

/* "error", "warning" or "note". */
const char *level_name(Level level);

typedef struct {
    const char *file;
    unsigned line, column; /* from 1 */
    Level level;
    const char *code;
    char *text;
    const AnnotationLoop *loop; /* or NULL */
    const GPtrArray *sites;     /* of AnnotationSite, or NULL */
} Remark;

/* An array of Remark: errors and findings, the plan's loops by rank and its other steps, then the
 * loops that stay on the host, longest first. `top`, unless 0, limits each of the lists of loops.
 */
GArray *remarks_collect(const Annotations *model, unsigned top);

/* "parallel", or what says more than the verdict: "after a fix", "violated". */
const char *loop_state(const AnnotationLoop *loop);

/* A loop in a few words: "offload #1: parallel, 16% of the time, 11x". The caller frees it. */
char *loop_headline(const AnnotationLoop *loop);

#endif

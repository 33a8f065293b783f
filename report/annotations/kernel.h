/* A CUDA kernel's annotation in words. */
#ifndef OSS_REPORT_ANNOTATIONS_KERNEL_H
#define OSS_REPORT_ANNOTATIONS_KERNEL_H

#include "report/annotations/model.h"

/* One thread's work, how many accesses are not coalesced, and the launches. The caller frees it. */
char *kernel_summary(const AnnotationKernel *kernel);

/* Why an access is not coalesced, or NULL if it is. The caller frees it. */
char *kernel_access_problem(const AnnotationAccess *access);

#endif

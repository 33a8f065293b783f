/* The views of what a run's devices did. Each is rendered from the annotation model. */
#ifndef OSS_OSSPROF_VIEW_GPU_H
#define OSS_OSSPROF_VIEW_GPU_H

#include "report/annotations/gpu.h"
#include "report/ossprof/sheet.h"

typedef enum { GPU_LINES, GPU_WORK, GPU_COUNTERS, GPU_STALLS } GpuView;

Sheet *view_gpu(const AnnotationGpu *gpu, GpuView view);

/* The split, the first `rows` lines and the findings and, unless it is brief, all other tables. */
void view_gpu_text(const AnnotationGpu *gpu, GString *out, unsigned rows, bool is_brief);

/* "Of 1.2 s: host only 10%, ...". The caller frees it. */
char *view_gpu_split(const AnnotationGpu *gpu);

/* Adds to `head` the member "gpu", which is the model's element. */
struct json_t;
void view_gpu_json(const AnnotationGpu *gpu, struct json_t *head);

#endif

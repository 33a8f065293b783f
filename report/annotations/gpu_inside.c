/* What was measured inside kernels: their places on the roofline, and their stalls. */
#include "report/annotations/gpu.h"
#include "report/device/place.h"

#include <math.h>

/* The ceiling is that of the precision with the most flops. Half precision has twice single's. */
static double peak_flops(const double *values) {
    double twice = values[OSS_METRIC_FLOPS_DOUBLE], once = values[OSS_METRIC_FLOPS_SINGLE];
    if (values[OSS_METRIC_FLOPS_HALF] > fmax(twice, once))
        return 2 * values[OSS_METRIC_PEAK_SINGLE];
    return values[once > twice ? OSS_METRIC_PEAK_SINGLE : OSS_METRIC_PEAK_DOUBLE];
}

static double finite_or_absent(double value) {
    return isfinite(value) ? value : NAN;
}

void gpu_add_counters(Annotations *model, AnnotationGpuLine *line,
                      const RunKernelCounters *counters) {
    double mean[OSS_METRIC_COUNT];
    for (unsigned i = 0; i < OSS_METRIC_COUNT; i++)
        mean[i] = finite_or_absent(counters->values[i] / counters->launches);
    AnnotationGpuCounters *to = annotation_add(model, line->counters, ANNOTATION_GPU_COUNTERS);
    to->name = symbols_demangle(counters->name);
    to->launches = counters->launches;
    to->passes = counters->passes;
    to->seconds = 1e-9 * mean[OSS_METRIC_NS];
    to->flops_double = mean[OSS_METRIC_FLOPS_DOUBLE];
    to->flops_single = mean[OSS_METRIC_FLOPS_SINGLE];
    to->flops_half = mean[OSS_METRIC_FLOPS_HALF];
    to->dram_bytes = mean[OSS_METRIC_DRAM_BYTES];
    to->l2_bytes = mean[OSS_METRIC_L2_BYTES];
    to->occupancy = mean[OSS_METRIC_OCCUPANCY];
    double flops = to->flops_double + to->flops_single + fmax(to->flops_half, 0);
    to->intensity = finite_or_absent(flops / to->dram_bytes);
    to->flops_per_second = finite_or_absent(flops / to->seconds);
    to->bytes_per_second = finite_or_absent(to->dram_bytes / to->seconds);
    to->peak_flops_per_second = peak_flops(mean);
    to->peak_bytes_per_second = mean[OSS_METRIC_PEAK_DRAM];
    double of_compute = to->flops_per_second / to->peak_flops_per_second;
    double of_memory = to->bytes_per_second / to->peak_bytes_per_second;
    if (isfinite(of_compute) && isfinite(of_memory)) {
        to->bound = of_compute > of_memory ? "compute" : "memory";
        to->share = fmax(of_compute, of_memory);
    }
}

void gpu_add_stalls(Annotations *model, AnnotationGpu *gpu, const Run *run) {
    const GPtrArray *stalls = run->devices->stalls;
    double all_samples = 0;
    for (guint i = 0; i < stalls->len; i++)
        all_samples += (double)((const RunStall *)stalls->pdata[i])->samples;
    for (guint i = 0; i < stalls->len && all_samples > 0; i++) {
        const RunStall *from = stalls->pdata[i];
        AnnotationGpuStall *stall = annotation_add(model, gpu->stalls, ANNOTATION_GPU_STALL);
        *stall = (AnnotationGpuStall){symbols_demangle(from->kernel),
                                      *from->file ? annotation_path(model, from->file) : NULL,
                                      annotation_text(model, from->reason),
                                      MIN(from->line, G_MAXINT),
                                      (double)from->samples,
                                      (double)from->samples / all_samples};
    }
    gpu_sort(gpu->stalls, offsetof(AnnotationGpuStall, samples));
}

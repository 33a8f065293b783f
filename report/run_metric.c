/* Rates and ratios derived from counters that are known by their PAPI names. */
#include "report/run.h"

#include <fnmatch.h>
#include <math.h>

enum { CACHE_LINE_BYTES = 64 };

/* One way to get a quantity: the sum of the counters whose names match, times a factor. */
typedef struct {
    const char *pattern; /* with * and ? */
    double factor;
    const char *rest; /* a second pattern that the sum needs too, or NULL */
} Source;

/* The first source of each list that was measured is used. Events of a memory controller are not
 * among them: each counts one channel, and a run cannot tell whether it has them all. */
static const Source byte_sources[] = {
    {"PAPI_L3_TCM", CACHE_LINE_BYTES, NULL},
    {"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR:DRAM_IO_FAR", CACHE_LINE_BYTES, NULL},
    {"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL:MEM_IO_RMT", CACHE_LINE_BYTES, NULL},
    {"DATA_CACHE_REFILLS_FROM_SYSTEM:*_LCL_DRAM:*_RMT_DRAM", CACHE_LINE_BYTES,
     "HARDWARE_PREFETCH_DATA_CACHE_FILLS:*_LCL_DRAM:*_RMT_DRAM"},
    {"LL_CACHE_MISS_RD", CACHE_LINE_BYTES, NULL},
    {"PAPI_L3_DCM", CACHE_LINE_BYTES, NULL},
    {0}};
static const Source instruction_sources[] = {
    {"PAPI_TOT_INS", 1, NULL}, {"perf::INSTRUCTIONS", 1, NULL}, {0}};
static const Source cycle_sources[] = {{"PAPI_TOT_CYC", 1, NULL}, {"perf::CYCLES", 1, NULL}, {0}};
static const Source joule_sources[] = {
    {"rapl:::PACKAGE_ENERGY:*", 1e-9, NULL}, {"powercap:::ENERGY_UJ:ZONE?", 1e-6, NULL}, {0}};

/* NaN if no counter that matches was measured. */
static double sum_matching(const Run *run, const RunTimes *times, const char *pattern) {
    double sum = NAN, value = 0;
    for (guint i = 0; i < run->counters->len; i++)
        if (fnmatch(pattern, g_array_index(run->counters, RunCounter, i).name, 0) == 0 &&
            run_counter(times, i, &value))
            sum = isnan(sum) ? value : sum + value;
    return sum;
}

static double quantity(const Run *run, const RunTimes *times, const Source *source) {
    double sum = NAN;
    for (; source->pattern && isnan(sum); source++)
        sum = source->factor * (sum_matching(run, times, source->pattern) +
                                (source->rest ? sum_matching(run, times, source->rest) : 0));
    return sum;
}

/* PAPI_FP_OPS counts again what PAPI_DP_OPS and PAPI_SP_OPS count. */
static double flops(const Run *run, const RunTimes *times) {
    double doubles = sum_matching(run, times, "PAPI_DP_OPS");
    double singles = sum_matching(run, times, "PAPI_SP_OPS");
    double both = sum_matching(run, times, "PAPI_FP_OPS");
    if (isnan(doubles) || (isnan(singles) && !isnan(both)))
        return isnan(both) ? singles : both;
    return doubles + fmax(singles, 0);
}

static double derive(const Run *run, const RunTimes *times, RunMetric metric) {
    switch (metric) {
    case RUN_METRIC_GFLOPS:
        return 1e-9 * flops(run, times) / times->wall_seconds;
    case RUN_METRIC_BANDWIDTH:
        return 1e-9 * quantity(run, times, byte_sources) / times->wall_seconds;
    case RUN_METRIC_INTENSITY:
        return flops(run, times) / quantity(run, times, byte_sources);
    case RUN_METRIC_IPC:
        return quantity(run, times, instruction_sources) / quantity(run, times, cycle_sources);
    case RUN_METRIC_WATTS:
        return quantity(run, times, joule_sources) / times->wall_seconds;
    default:
        return NAN;
    }
}

bool run_metric(const Run *run, const RunTimes *times, RunMetric metric, double *value) {
    *value = times->counters ? derive(run, times, metric) : NAN;
    return isfinite(*value);
}

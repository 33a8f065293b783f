/* Counts inside the first few launches of each kernel from each site, with the range profiler.
 *
 * The counters need several passes, so CUPTI replays the kernel and restores its memory in between.
 * The profiler is on only around such a launch; all others run as they would. */
#include "module.h"

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNTED_LAUNCHES = 3, MAX_KERNELS = 4096, MAX_CHIPS = 64 };

/* Each metric is a weighted sum of CUPTI's, times another if that is named. An instruction in
 * half precision works on two numbers. */
#define EXECUTED(operation) "smsp__sass_thread_inst_executed_op_" operation "_pred_on.sum"
#define PEAK(operation) "sm__sass_thread_inst_executed_op_" operation "_pred_on.sum.peak_sustained"
#define SM_CLOCK "sm__cycles_elapsed.avg.per_second"
static const struct {
    oss_metric metric;
    double weight;
    const char *names[2];
} TERMS[] = {
    {OSS_METRIC_NS, 1, {"gpu__time_duration.sum"}},
    {OSS_METRIC_FLOPS_DOUBLE, 1, {EXECUTED("dadd")}},
    {OSS_METRIC_FLOPS_DOUBLE, 1, {EXECUTED("dmul")}},
    {OSS_METRIC_FLOPS_DOUBLE, 2, {EXECUTED("dfma")}},
    {OSS_METRIC_FLOPS_SINGLE, 1, {EXECUTED("fadd")}},
    {OSS_METRIC_FLOPS_SINGLE, 1, {EXECUTED("fmul")}},
    {OSS_METRIC_FLOPS_SINGLE, 2, {EXECUTED("ffma")}},
    {OSS_METRIC_FLOPS_HALF, 2, {EXECUTED("hadd")}},
    {OSS_METRIC_FLOPS_HALF, 2, {EXECUTED("hmul")}},
    {OSS_METRIC_FLOPS_HALF, 4, {EXECUTED("hfma")}},
    {OSS_METRIC_DRAM_BYTES, 1, {"dram__bytes.sum"}},
    {OSS_METRIC_L2_BYTES, 1, {"lts__t_bytes.sum"}},
    {OSS_METRIC_OCCUPANCY, 0.01, {"sm__warps_active.avg.pct_of_peak_sustained_active"}},
    {OSS_METRIC_PEAK_DOUBLE, 2, {PEAK("dfma"), SM_CLOCK}},
    {OSS_METRIC_PEAK_SINGLE, 2, {PEAK("ffma"), SM_CLOCK}},
    {OSS_METRIC_PEAK_DRAM,
     1,
     {"dram__bytes.sum.peak_sustained", "dram__cycles_elapsed.avg.per_second"}},
};
enum { TERM_COUNT = sizeof TERMS / sizeof *TERMS, MAX_NAMES = 2 * TERM_COUNT };

/* What is worked out once for a device. */
typedef struct {
    CUpti_Profiler_Host_Object *host;
    const char *names[MAX_NAMES]; /* those that it has */
    size_t name_count;
    uint8_t *configuration;
    size_t configuration_bytes, passes;
} Chip;

static Chip chips[MAX_CHIPS];
static bool has_failed;

/* The launch that is being counted. */
static struct {
    const Chip *chip;
    CUpti_RangeProfiler_Object *profiler;
    uint8_t *image;
    size_t image_bytes;
} range;

/* Declares the parameters of a call, with the size by which CUPTI knows their version. */
#define PARAMETERS(type, name, ...)                                                                \
    CUpti_##type##_Params name = {.structSize = CUpti_##type##_Params_STRUCT_SIZE, __VA_ARGS__}

/* The first failure is told, and ends all counting. */
static bool check(CUptiResult result) {
    if (!has_failed)
        has_failed = !session_check(result, "kernels' counters are not measured");
    return result == CUPTI_SUCCESS;
}

static bool has_memory(const void *memory) {
    return check(memory ? CUPTI_SUCCESS : CUPTI_ERROR_OUT_OF_MEMORY);
}

bool counters_want(uint32_t site, const char *kernel) {
    static struct {
        uint64_t key;
        unsigned launches;
    } seen[2 * MAX_KERNELS];
    static unsigned seen_count;
    uint64_t key = device_hash(site, kernel, strlen(kernel)) | 1, at = key >> 1;
    while (seen[at %= 2 * (size_t)MAX_KERNELS].key && seen[at].key != key)
        at++;
    if (has_failed || (!seen[at].key && seen_count == MAX_KERNELS) ||
        seen[at].launches == COUNTED_LAUNCHES)
        return false;
    seen_count += !seen[at].key;
    seen[at].key = key;
    seen[at].launches++;
    return true;
}

static size_t index_of(const Chip *chip, const char *name) {
    size_t index = 0;
    while (index < chip->name_count && strcmp(chip->names[index], name) != 0)
        index++;
    return index;
}

static void close_host(CUpti_Profiler_Host_Object *host) {
    PARAMETERS(Profiler_Host_Deinitialize, end, .pHostObject = host);
    cuptiProfilerHostDeinitialize(&end);
}

/* Makes the host object with all the chip's names at once: added one by one, each would get passes
 * of its own. An object that has refused a name refuses all others, so it is not kept. */
static CUptiResult add_metrics(Chip *chip, CUpti_Profiler_Host_Initialize_Params host) {
    if (chip->host)
        close_host(chip->host);
    chip->host = check(cuptiProfilerHostInitialize(&host)) ? host.pHostObject : NULL;
    PARAMETERS(Profiler_Host_ConfigAddMetrics, add, .pHostObject = chip->host,
               .ppMetricNames = chip->names, .numMetrics = chip->name_count);
    return chip->host ? cuptiProfilerHostConfigAddMetrics(&add) : CUPTI_ERROR_NOT_INITIALIZED;
}

/* All of them, or else those that this chip has. */
static bool choose_metrics(Chip *chip, CUpti_Profiler_Host_Initialize_Params host) {
    for (int is_picking = 0; is_picking < 2 && !has_failed; is_picking++) {
        chip->name_count = 0;
        for (size_t i = 0; i < MAX_NAMES && !has_failed; i++) {
            const char *name = TERMS[i / 2].names[i % 2];
            if (!name || index_of(chip, name) < chip->name_count)
                continue;
            chip->names[chip->name_count++] = name;
            if (is_picking && add_metrics(chip, host) != CUPTI_SUCCESS)
                chip->name_count--;
        }
        const CUptiResult result = add_metrics(chip, host);
        if (result == CUPTI_SUCCESS || is_picking)
            return check(result);
    }
    return false;
}

/* libcupti opens these by their bare names, which the loader finds only once they are loaded,
 * unless their folder is on its path. */
static void load_siblings(void) {
    static const char *const names[] = {"libnvperf_host.so", "libnvperf_target.so"};
    Dl_info cupti = {0};
    char path[PATH_MAX];
    dladdr(dlsym(RTLD_DEFAULT, "cuptiGetVersion"), &cupti);
    const char *slash = cupti.dli_fname ? strrchr(cupti.dli_fname, '/') : NULL;
    for (size_t i = 0; slash && i < sizeof names / sizeof *names; i++) {
        snprintf(path, sizeof path, "%.*s/%s", (int)(slash - cupti.dli_fname), cupti.dli_fname,
                 names[i]);
        dlopen(path, RTLD_LAZY);
    }
    dlerror(); /* the program must not find our error */
}

static bool open_host(Chip *chip, CUcontext context, uint32_t device) {
    PARAMETERS(Device_GetChipName, name, .deviceIndex = device);
    PARAMETERS(Profiler_GetCounterAvailability, available, .ctx = context);
    if (!check(cuptiDeviceGetChipName(&name)) ||
        !check(cuptiProfilerGetCounterAvailability(&available)))
        return false;
    if (available.counterAvailabilityImageSize) {
        available.pCounterAvailabilityImage = malloc(available.counterAvailabilityImageSize);
        if (!has_memory(available.pCounterAvailabilityImage) ||
            !check(cuptiProfilerGetCounterAvailability(&available))) {
            free(available.pCounterAvailabilityImage);
            return false;
        }
    }
    /* The image is never freed, since the host object may go on reading it. */
    PARAMETERS(Profiler_Host_Initialize, host, .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
               .pChipName = name.pChipName,
               .pCounterAvailabilityImage = available.pCounterAvailabilityImage);
    return choose_metrics(chip, host);
}

static bool configure(Chip *chip) {
    PARAMETERS(Profiler_Host_GetConfigImageSize, size, .pHostObject = chip->host);
    if (!check(cuptiProfilerHostGetConfigImageSize(&size)))
        return false;
    chip->configuration_bytes = size.configImageSize;
    chip->configuration = malloc(size.configImageSize);
    PARAMETERS(Profiler_Host_GetConfigImage, image, .pHostObject = chip->host,
               .configImageSize = size.configImageSize, .pConfigImage = chip->configuration);
    PARAMETERS(Profiler_Host_GetNumOfPasses, passes, .configImageSize = size.configImageSize,
               .pConfigImage = chip->configuration);
    bool is_done = has_memory(chip->configuration) &&
                   check(cuptiProfilerHostGetConfigImage(&image)) &&
                   check(cuptiProfilerHostGetNumOfPasses(&passes));
    chip->passes = passes.numOfPasses;
    return is_done;
}

static Chip *chip_of(CUcontext context) {
    static bool is_initialised;
    PARAMETERS(Profiler_Initialize, initialise, .pPriv = NULL);
    uint32_t device = 0;
    if (!is_initialised)
        load_siblings();
    is_initialised = is_initialised || check(cuptiProfilerInitialize(&initialise));
    if (!is_initialised || !check(cuptiGetDeviceId(context, &device)) || device >= MAX_CHIPS)
        return NULL;
    Chip *chip = &chips[device];
    return chip->host || (open_host(chip, context, device) && configure(chip)) ? chip : NULL;
}

static void close_range(void) {
    PARAMETERS(RangeProfiler_Disable, disable, .pRangeProfilerObject = range.profiler);
    check(cuptiRangeProfilerDisable(&disable));
    free(range.image);
    range.image = NULL;
}

static bool start_range(Chip *chip) {
    PARAMETERS(RangeProfiler_GetCounterDataSize, size, .pRangeProfilerObject = range.profiler,
               .pMetricNames = chip->names, .numMetrics = chip->name_count, .maxNumOfRanges = 1,
               .maxNumRangeTreeNodes = 1);
    if (!check(cuptiRangeProfilerGetCounterDataSize(&size)))
        return false;
    range.image_bytes = size.counterDataSize;
    range.image = calloc(1, range.image_bytes);
    PARAMETERS(RangeProfiler_CounterDataImage_Initialize, image,
               .pRangeProfilerObject = range.profiler, .counterDataSize = range.image_bytes,
               .pCounterData = range.image);
    PARAMETERS(RangeProfiler_SetConfig, settings, .pRangeProfilerObject = range.profiler,
               .configSize = chip->configuration_bytes, .pConfig = chip->configuration,
               .counterDataImageSize = range.image_bytes, .pCounterDataImage = range.image,
               .range = CUPTI_AutoRange, .replayMode = CUPTI_KernelReplay, .maxRangesPerPass = 1,
               .numNestingLevels = 1, .minNestingLevel = 1);
    PARAMETERS(RangeProfiler_Start, start, .pRangeProfilerObject = range.profiler);
    return has_memory(range.image) && check(cuptiRangeProfilerCounterDataImageInitialize(&image)) &&
           check(cuptiRangeProfilerSetConfig(&settings)) && check(cuptiRangeProfilerStart(&start));
}

bool counters_begin(CUcontext context) {
    Chip *chip = has_failed ? NULL : chip_of(context);
    PARAMETERS(RangeProfiler_Enable, enable, .ctx = context);
    if (!chip || !check(cuptiRangeProfilerEnable(&enable)))
        return false;
    range.chip = chip;
    range.profiler = enable.pRangeProfilerObject;
    if (start_range(chip))
        return true;
    close_range();
    return false;
}

static void write_values(uint32_t site, const char *kernel, const double *values) {
    oss_device_counters_record record = {.site = oss_device_site(site),
                                         .passes = (uint32_t)range.chip->passes};
    for (size_t i = 0; i < TERM_COUNT; i++) {
        double term = TERMS[i].weight;
        for (size_t j = 0; j < 2 && TERMS[i].names[j]; j++) {
            size_t index = index_of(range.chip, TERMS[i].names[j]);
            term *= index < range.chip->name_count ? values[index] : NAN;
        }
        record.values[TERMS[i].metric] += term;
    }
    oss_offload_record(OSS_RECORD_DEVICE_COUNTERS, &record, sizeof record,
                       (const char *[]){kernel, NULL});
}

/* A launch that failed leaves no range. */
void counters_end(uint32_t site, const char *kernel) {
    double values[MAX_NAMES];
    PARAMETERS(RangeProfiler_Stop, stop, .pRangeProfilerObject = range.profiler);
    PARAMETERS(RangeProfiler_DecodeData, decode, .pRangeProfilerObject = range.profiler);
    PARAMETERS(RangeProfiler_GetCounterDataInfo, info, .pCounterDataImage = range.image,
               .counterDataImageSize = range.image_bytes);
    PARAMETERS(Profiler_Host_EvaluateToGpuValues, evaluate, .pHostObject = range.chip->host,
               .pCounterDataImage = range.image, .counterDataImageSize = range.image_bytes,
               .ppMetricNames = (const char **)range.chip->names,
               .numMetrics = range.chip->name_count, .pMetricValues = values);
    if (check(cuptiRangeProfilerStop(&stop)) && check(cuptiRangeProfilerDecodeData(&decode)) &&
        check(cuptiRangeProfilerGetCounterDataInfo(&info)) && info.numTotalRanges &&
        check(cuptiProfilerHostEvaluateToGpuValues(&evaluate)))
        write_values(site, kernel, values);
    close_range();
}

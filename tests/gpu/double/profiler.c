/* The device's half of CUPTI's range profiler, and PC sampling. */
#include "double.h"

#include <cupti_pcsampling.h>
#include <stdio.h>
#include <stdlib.h>

enum { PASSES = 3, SAMPLED_PCS = 64, INSTRUCTION_BYTES = 16 };

/* What a counter image holds here. */
typedef struct {
    uint64_t is_initialised, ranges, threads, ns;
} Image;

static enum { UNKNOWN, INITIALISED, ENABLED, CONFIGURED, STARTED, STOPPED } state;
static Image counted;

static const char *const REASONS[] = {"smsp__pcsamp_sample_count",
                                      "smsp__pcsamp_warps_issue_stalled_long_scoreboard",
                                      "smsp__pcsamp_warps_issue_stalled_long_scoreboard_not_issued",
                                      "smsp__pcsamp_warps_issue_stalled_wait"};
static const uint32_t SAMPLES[] = {4, 3, 2, 1}; /* of each instruction, for each launch */
enum { REASON_COUNT = sizeof REASONS / sizeof *REASONS, FIRST_REASON = 7 };

static struct {
    bool is_enabled;
    CUpti_PCSamplingData *own;
    uint64_t checksum;
    const char *kernel;
    size_t waiting_pcs;
} sampling;

unsigned double_profile_kernel(const char *name, uint64_t threads, uint64_t ns) {
    if (sampling.own && (!sampling.kernel || sampling.kernel == name)) {
        sampling.kernel = name;
        sampling.waiting_pcs += SAMPLED_PCS;
    }
    if (state != STARTED)
        return 1;
    counted = (Image){1, counted.ranges + 1, threads, ns};
    return PASSES;
}

void double_require_profilers_ended(void) {
    double_require(state <= INITIALISED && !sampling.is_enabled, "a profiler is left enabled");
}

/* The module is valid only during the callback. */
void double_load_module(CUcontext context) {
    static char code[1 << 20];
    const char *path = getenv("DOUBLE_CUBIN");
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file)
        return;
    CUpti_ModuleResourceData module = {1, fread(code, 1, sizeof code, file), code};
    fclose(file);
    CUpti_GetCubinCrcParams sum = {CUpti_GetCubinCrcParamsSize, module.cubinSize, code, 0};
    double_require(!cuptiGetCubinCrc(&sum), "the real CUPTI gives no checksum");
    sampling.checksum = sum.cubinCrc;
    double_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
                    &(CUpti_ResourceData){.context = context, .resourceDescriptor = &module});
    memset(code, 0, sizeof code);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are NVIDIA's */

#define SAMPLING(name)                                                                             \
    ADMIT();                                                                                       \
    double_require(p->size == CUpti_PCSampling##name##ParamsSize && p->ctx && !p->pPriv,           \
                   "PC sampling is called with wrong parameters")

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *p) {
    SAMPLING(Enable);
    double_require(!sampling.is_enabled && state <= INITIALISED, "the counters are in use");
    sampling.is_enabled = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *p) {
    SAMPLING(GetNumStallReasons);
    *p->numStallReasons = REASON_COUNT;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *p) {
    SAMPLING(GetStallReasons);
    for (uint32_t i = 0; i < p->numStallReasons && i < REASON_COUNT; i++) {
        p->stallReasonIndex[i] = FIRST_REASON + i;
        strncpy(p->stallReasons[i], REASONS[i], CUPTI_STALL_REASON_STRING_SIZE);
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *p) {
    SAMPLING(ConfigurationInfo);
    double_require(sampling.is_enabled, "PC sampling is configured before it is enabled");
    for (size_t i = 0; i < p->numAttributes; i++) {
        const CUpti_PCSamplingConfigurationInfo *info = &p->pPCSamplingConfigurationInfo[i];
        if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
            sampling.own = info->attributeData.samplingDataBufferData.samplingDataBuffer;
    }
    double_require(sampling.own, "PC sampling needs a data buffer");
    return CUPTI_SUCCESS;
}

/* `withheld` instructions stay in the hardware. */
static void give_samples(CUpti_PCSamplingData *data, size_t withheld) {
    double_require(data->size == sizeof *data, "a sampling buffer has no size");
    double_lock();
    for (data->totalNumPcs = 0;
         sampling.waiting_pcs > withheld && data->totalNumPcs < data->collectNumPcs;) {
        CUpti_PCSamplingPCData *pc = &data->pPcData[data->totalNumPcs++];
        pc->cubinCrc = sampling.checksum;
        pc->pcOffset = --sampling.waiting_pcs % SAMPLED_PCS * INSTRUCTION_BYTES;
        pc->functionName = (char *)sampling.kernel;
        pc->stallReasonCount = REASON_COUNT;
        for (uint32_t i = 0; i < REASON_COUNT; i++)
            pc->stallReason[i] = (CUpti_PCSamplingStallReason){FIRST_REASON + i, SAMPLES[i]};
    }
    data->remainingNumPcs = sampling.waiting_pcs > withheld ? sampling.waiting_pcs - withheld : 0;
    double_unlock();
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *p) {
    SAMPLING(GetData);
    double_require(sampling.own, "samples are asked for while nothing is sampled");
    static bool was_full;
    const char *given = getenv("DOUBLE_SAMPLES"), *mode = given ? given : "";
    if (strcmp(mode, "full") == 0 && !was_full) {
        was_full = true;
        return CUPTI_ERROR_OUT_OF_MEMORY;
    }
    give_samples(p->pcSamplingData, strcmp(mode, "late") == 0 ? SIZE_MAX : SAMPLED_PCS / 2);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *p) {
    SAMPLING(Disable);
    double_require(sampling.is_enabled, "PC sampling is disabled twice");
    if (sampling.own)
        give_samples(sampling.own, 0);
    sampling.is_enabled = false;
    sampling.own = NULL;
    return CUPTI_SUCCESS;
}

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

static Image *image;

#define STEP(name, is_in_order)                                                                    \
    ADMIT();                                                                                       \
    double_require(p->structSize == CUpti_##name##_Params_STRUCT_SIZE && !p->pPriv,                \
                   #name " has wrong parameters");                                                 \
    double_require(is_in_order, #name " is out of order")

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *p) {
    STEP(Profiler_Initialize, state == UNKNOWN);
    state = INITIALISED;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device) {
    ADMIT();
    *device = *(const uint32_t *)context;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *p) {
    STEP(Device_GetChipName, state >= INITIALISED);
    p->pChipName = getenv("DOUBLE_CHIP") ? getenv("DOUBLE_CHIP") : "GH100";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params *p) {
    STEP(Profiler_GetCounterAvailability, state == INITIALISED);
    p->counterAvailabilityImageSize = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *p) {
    STEP(RangeProfiler_Enable, state == INITIALISED && p->ctx);
    p->pRangeProfilerObject = (CUpti_RangeProfiler_Object *)&state;
    state = ENABLED;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params *p) {
    STEP(RangeProfiler_GetCounterDataSize,
         state == ENABLED && p->numMetrics && p->maxNumRangeTreeNodes >= p->maxNumOfRanges);
    p->counterDataSize = sizeof(Image);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params *p) {
    STEP(RangeProfiler_CounterDataImage_Initialize,
         state >= ENABLED && p->counterDataSize == sizeof(Image));
    *(Image *)p->pCounterData = (Image){.is_initialised = 1};
    return CUPTI_SUCCESS;
}

/* A program that is not the profiler's own can only have its kernels replayed. */
CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *p) {
    image = (Image *)p->pCounterDataImage;
    STEP(RangeProfiler_SetConfig, state == ENABLED && image->is_initialised && p->configSize &&
                                      p->range == CUPTI_AutoRange && p->numNestingLevels == 1 &&
                                      p->replayMode == CUPTI_KernelReplay);
    state = CONFIGURED;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *p) {
    STEP(RangeProfiler_Start, state == CONFIGURED);
    counted = *image;
    state = STARTED;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *p) {
    STEP(RangeProfiler_Stop, state == STARTED && counted.ranges <= 1);
    p->isAllPassSubmitted = 1;
    state = STOPPED;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *p) {
    STEP(RangeProfiler_DecodeData, state == STOPPED);
    *image = counted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *p) {
    STEP(RangeProfiler_GetCounterDataInfo, p->counterDataImageSize == sizeof(Image));
    p->numTotalRanges = ((const Image *)p->pCounterDataImage)->ranges;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *p) {
    STEP(RangeProfiler_Disable, state >= ENABLED && state != STARTED);
    state = INITIALISED;
    return CUPTI_SUCCESS;
}

/* Each thread does 3 additions and 2 fused operations in double precision, on 16 bytes. */
static double metric(const char *name, const Image *from) {
    double threads = (double)from->threads;
    const struct {
        const char *part;
        double value;
    } values[] = {{"dfma_pred_on.sum.peak", 132 * 64},
                  {"ffma_pred_on.sum.peak", 132 * 128},
                  {"dram__bytes.sum.peak", 1280},
                  {"dram__cycles", 2.5e9},
                  {"sm__cycles", 2e9},
                  {"time_duration", (double)from->ns},
                  {"dadd", 3 * threads},
                  {"dfma", 2 * threads},
                  {"dram__bytes", 16 * threads},
                  {"lts__t_bytes", 48 * threads},
                  {"warps_active", 80}};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        if (strstr(name, values[i].part))
            return values[i].value;
    return 0;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *p) {
    const Image *from = (const Image *)p->pCounterDataImage;
    STEP(Profiler_Host_EvaluateToGpuValues, p->pHostObject && p->rangeIndex < from->ranges);
    for (size_t i = 0; i < p->numMetrics; i++)
        p->pMetricValues[i] = metric(p->ppMetricNames[i], from);
    return CUPTI_SUCCESS;
}
#endif

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

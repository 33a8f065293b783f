/* Samples the devices' program counters, and sums the reasons for stalls by source line.
 *
 * Sampling is continuous, so kernels are neither serialised nor replayed. A sample names its module
 * by a checksum, and CUPTI finds the line in our copy of that module. */
#include "module.h"

#include <cupti_pcsampling.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFERED_PCS = 4096, MAX_REASONS = 128, MOST_ROUNDS = 1000 };

typedef struct Module {
    uint64_t checksum;
    size_t bytes;
    struct Module *next;
    char code[];
} Module;

/* CUPTI fills `own` by itself. `taken` gets what we ask for, from that and from its other stores.
 */
typedef struct Sampler {
    CUcontext context;
    bool is_enabled;
    CUpti_PCSamplingData own, taken;
    size_t reason_count;
    uint32_t reasons[MAX_REASONS];
    char reason_names[MAX_REASONS][CUPTI_STALL_REASON_STRING_SIZE];
    struct Sampler *next;
} Sampler;

/* The record of one instruction and reason. */
typedef struct {
    uint64_t key[4];
    oss_device_stall_record *record;
} Count;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Sampler *samplers;
static Module *modules;
static void *counts, *records; /* trees, of Count and of oss_device_stall_record */
static bool has_failed, has_overflowed;

static bool check(CUptiResult result) {
    if (!has_failed)
        has_failed = !session_check(result, "kernels are not sampled");
    return result == CUPTI_SUCCESS;
}

static int by_key(const void *a, const void *b) {
    return memcmp(a, b, sizeof((Count *)NULL)->key);
}

static int by_place(const void *a, const void *b) {
    const oss_device_stall_record *left = a, *right = b;
    int order = (left->line > right->line) - (left->line < right->line);
    const char *first = (const char *)(left + 1), *second = (const char *)(right + 1);
    for (int i = 0; i < 3 && !order; i++, first += strlen(first) + 1, second += strlen(second) + 1)
        order = strcmp(first, second);
    return order;
}

/* Returns the line, or 0 if the module has no table of lines. */
static uint32_t find_line(const CUpti_PCSamplingPCData *pc, char path[PATH_MAX]) {
    const Module *module = modules;
    while (module && module->checksum != pc->cubinCrc)
        module = module->next;
    if (!module)
        return 0;
    CUpti_GetSassToSourceCorrelationParams source = {.size =
                                                         CUpti_GetSassToSourceCorrelationParamsSize,
                                                     .cubin = module->code,
                                                     .cubinSize = module->bytes,
                                                     .functionName = pc->functionName,
                                                     .pcOffset = pc->pcOffset};
    if (cuptiGetSassToSourceCorrelation(&source) != CUPTI_SUCCESS || !source.fileName)
        return 0;
    bool has_folder = source.fileName[0] != '/' && source.dirName && source.dirName[0];
    snprintf(path, PATH_MAX, "%s%s%s", has_folder ? source.dirName : "", has_folder ? "/" : "",
             source.fileName);
    free(source.fileName);
    free(source.dirName);
    return source.lineNumber;
}

static oss_device_stall_record *record_of(const CUpti_PCSamplingPCData *pc, const char *reason) {
    char path[PATH_MAX] = "";
    const char *kernel = pc->functionName ? pc->functionName : "";
    oss_device_stall_record *wanted =
        calloc(1, sizeof *wanted + strlen(kernel) + sizeof path + strlen(reason) + 2);
    if (!wanted)
        return NULL;
    wanted->line = *kernel ? find_line(pc, path) : 0;
    stpcpy(stpcpy(stpcpy((char *)(wanted + 1), kernel) + 1, path) + 1, reason);
    oss_device_stall_record **known = tfind(wanted, &records, by_place);
    oss_device_stall_record *record =
        known ? *known
              : oss_offload_record(OSS_RECORD_DEVICE_STALL, wanted, sizeof *wanted,
                                   (const char *[]){kernel, path, reason, NULL});
    free(wanted);
    if (record && !known)
        tsearch(record, &records, by_place);
    return record;
}

/* "smsp__pcsamp_warps_issue_stalled_barrier" gives "barrier". NULL for the totals and subsets. */
static const char *reason_of(const Sampler *sampler, uint32_t index) {
    static const char lead[] = "issue_stalled_";
    for (size_t i = 0; i < sampler->reason_count; i++) {
        const char *at =
            sampler->reasons[i] == index ? strstr(sampler->reason_names[i], lead) : NULL;
        if (at && !strstr(at, "_not_issued"))
            return at + strlen(lead);
    }
    return NULL;
}

static void add_samples(const Sampler *sampler, const CUpti_PCSamplingPCData *pc,
                        CUpti_PCSamplingStallReason stall) {
    const char *reason = reason_of(sampler, stall.pcSamplingStallReasonIndex);
    if (!reason || !stall.samples)
        return;
    Count wanted = {
        {pc->cubinCrc, pc->functionIndex, pc->pcOffset, device_hash(0, reason, strlen(reason))},
        NULL};
    Count **known = tfind(&wanted, &counts, by_key);
    Count *count = known ? *known : malloc(sizeof *count);
    if (count && !known) {
        *count = wanted;
        count->record = record_of(pc, reason);
    }
    if (count && count->record)
        count->record->samples += stall.samples;
    if (count && !known && !tsearch(count, &counts, by_key))
        free(count);
}

static void count_lost(uint64_t samples) {
    __atomic_add_fetch(&oss_device_summary()->dropped_samples, samples, __ATOMIC_RELAXED);
}

static void add_data(const Sampler *sampler, const CUpti_PCSamplingData *data) {
    for (size_t i = 0; i < data->totalNumPcs && i < BUFFERED_PCS; i++)
        for (size_t j = 0; j < data->pPcData[i].stallReasonCount; j++)
            add_samples(sampler, &data->pPcData[i], data->pPcData[i].stallReason[j]);
    count_lost(data->droppedSamples);
}

static void collect(Sampler *sampler) {
    CUpti_PCSamplingGetDataParams get = {.size = CUpti_PCSamplingGetDataParamsSize,
                                         .ctx = sampler->context,
                                         .pcSamplingData = &sampler->taken};
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        sampler->taken.totalNumPcs = sampler->taken.remainingNumPcs = 0;
        sampler->taken.droppedSamples = 0;
        const CUptiResult result = cuptiPCSamplingGetData(&get);
        if (result == CUPTI_ERROR_OUT_OF_MEMORY && !has_overflowed) {
            has_overflowed = true;
            oss_device_warn(
                "the GPU's buffer of samples ran full, so some are missing. Sampling goes on");
        }
        if (result == CUPTI_ERROR_OUT_OF_MEMORY || !check(result))
            return;
        add_data(sampler, &sampler->taken);
        if (!sampler->taken.remainingNumPcs && !sampler->own.totalNumPcs &&
            !sampler->own.remainingNumPcs)
            return;
    }
}

void stalls_collect(void) {
    pthread_mutex_lock(&lock);
    for (Sampler *sampler = samplers; sampler; sampler = sampler->next)
        if (sampler->is_enabled)
            collect(sampler);
    pthread_mutex_unlock(&lock);
}

/* Samples of an unloaded module must be taken before another can have its addresses. */
void stalls_note_module(const CUpti_ModuleResourceData *loaded) {
    CUpti_GetCubinCrcParams sum = {CUpti_GetCubinCrcParamsSize, loaded->cubinSize, loaded->pCubin,
                                   0};
    if (cuptiGetCubinCrc(&sum) != CUPTI_SUCCESS)
        return;
    pthread_mutex_lock(&lock);
    stalls_collect();
    const Module *known = modules;
    while (known && known->checksum != sum.cubinCrc)
        known = known->next;
    Module *module = known ? NULL : malloc(sizeof *module + loaded->cubinSize);
    if (module) {
        *module = (Module){sum.cubinCrc, loaded->cubinSize, modules};
        memcpy(module->code, loaded->pCubin, loaded->cubinSize);
        modules = module;
    }
    pthread_mutex_unlock(&lock);
}

/* One block, with the reasons after the instructions. */
static bool make_buffer(CUpti_PCSamplingData *data, size_t reason_count) {
    CUpti_PCSamplingPCData *pcs =
        calloc(BUFFERED_PCS, sizeof *pcs + reason_count * sizeof(CUpti_PCSamplingStallReason));
    *data =
        (CUpti_PCSamplingData){.size = sizeof *data, .collectNumPcs = BUFFERED_PCS, .pPcData = pcs};
    for (size_t i = 0; pcs && i < BUFFERED_PCS; i++) {
        pcs[i].size = sizeof *pcs;
        pcs[i].stallReason = (CUpti_PCSamplingStallReason *)(pcs + BUFFERED_PCS) + i * reason_count;
    }
    return check(pcs ? CUPTI_SUCCESS : CUPTI_ERROR_OUT_OF_MEMORY);
}

static bool configure(Sampler *sampler) {
    CUpti_PCSamplingGetNumStallReasonsParams count = {CUpti_PCSamplingGetNumStallReasonsParamsSize,
                                                      NULL, sampler->context,
                                                      &sampler->reason_count};
    if (!check(cuptiPCSamplingGetNumStallReasons(&count)) ||
        !check(sampler->reason_count <= MAX_REASONS ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_SUPPORTED))
        return false;
    char *names[MAX_REASONS];
    for (size_t i = 0; i < MAX_REASONS; i++)
        names[i] = sampler->reason_names[i];
    CUpti_PCSamplingGetStallReasonsParams reasons = {CUpti_PCSamplingGetStallReasonsParamsSize,
                                                     NULL,
                                                     sampler->context,
                                                     sampler->reason_count,
                                                     sampler->reasons,
                                                     names};
    CUpti_PCSamplingConfigurationInfo attributes[] = {
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON,
         .attributeData.stallReasonData = {sampler->reason_count, sampler->reasons}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER,
         .attributeData.samplingDataBufferData = {&sampler->own}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE,
         .attributeData.collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS}}};
    CUpti_PCSamplingConfigurationInfoParams settings = {
        CUpti_PCSamplingConfigurationInfoParamsSize, NULL, sampler->context,
        sizeof attributes / sizeof *attributes, attributes};
    return check(cuptiPCSamplingGetStallReasons(&reasons)) &&
           make_buffer(&sampler->own, sampler->reason_count) &&
           make_buffer(&sampler->taken, sampler->reason_count) &&
           check(cuptiPCSamplingSetConfigurationAttribute(&settings));
}

static Sampler **place_of(CUcontext context) {
    Sampler **place = &samplers;
    while (*place && (*place)->context != context)
        place = &(*place)->next;
    return place;
}

static bool disable(const Sampler *sampler) {
    return check(cuptiPCSamplingDisable(&(CUpti_PCSamplingDisableParams){
        CUpti_PCSamplingDisableParamsSize, NULL, sampler->context}));
}

void stalls_begin(CUcontext context) {
    if (session_mode != MODE_STALLS)
        return;
    pthread_mutex_lock(&lock);
    Sampler **place = place_of(context);
    Sampler *sampler = *place || has_failed ? NULL : calloc(1, sizeof *sampler);
    if (sampler) {
        sampler->context = context;
        *place = sampler;
        if (check(cuptiPCSamplingEnable(&(CUpti_PCSamplingEnableParams){
                CUpti_PCSamplingEnableParamsSize, NULL, context}))) {
            sampler->is_enabled = configure(sampler);
            if (!sampler->is_enabled)
                disable(sampler);
        }
    }
    pthread_mutex_unlock(&lock);
}

/* Disabling puts the last samples in CUPTI's own buffer. It discards the instructions that do not
 * fit, each of which had a sample at least. */
void stalls_end(CUcontext context) {
    pthread_mutex_lock(&lock);
    Sampler **place = place_of(context), *sampler = *place;
    if (sampler) {
        *place = sampler->next;
        if (sampler->is_enabled)
            collect(sampler);
        if (sampler->is_enabled && disable(sampler)) {
            add_data(sampler, &sampler->own);
            count_lost(sampler->own.remainingNumPcs);
        }
        free(sampler->own.pPcData);
        free(sampler->taken.pPcData);
        free(sampler);
    }
    pthread_mutex_unlock(&lock);
}

/* Saves CUPTI's own records as a test fixture, in the file `records.cupti`. The driver loads it
 * from CUDA_INJECTION64_PATH. Each record is its length as a uint32_t, its bytes, and then the name
 * that it points to, or an empty one, with a zero after it. */
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 1 << 20 };

static FILE *file;

static void CUPTIAPI lend(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = calloc(1, BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void save(const CUpti_Activity *record, const void *end) {
    const uint32_t bytes = (uint32_t)((const char *)end - (const char *)record);
    const char *name = record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
                           ? ((const CUpti_ActivityKernel9 *)record)->name
                       : record->kind == CUPTI_ACTIVITY_KIND_DEVICE
                           ? ((const CUpti_ActivityDevice4 *)record)->name
                           : NULL;
    flockfile(file);
    fwrite(&bytes, sizeof bytes, 1, file);
    fwrite(record, bytes, 1, file);
    fprintf(file, "%s%c", name ? name : "", 0);
    funlockfile(file);
}

static void CUPTIAPI take(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                          size_t used_bytes) {
    (void)context, (void)stream, (void)bytes;
    CUpti_Activity *record = NULL, *before = NULL;
    for (; cuptiActivityGetNextRecord(buffer, used_bytes, &record) == CUPTI_SUCCESS;
         before = record)
        if (before)
            save(before, record);
    if (before)
        save(before, buffer + used_bytes);
    free(buffer);
}

void oss_capture_end(void);
int InitializeInjection(void);

/* The workload calls it once its devices are idle. */
void oss_capture_end(void) {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

int InitializeInjection(void) {
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_DEVICE,          CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY,          CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_KIND_RUNTIME,
        CUPTI_ACTIVITY_KIND_DRIVER};
    file = fopen("records.cupti", "wb");
    CUptiResult result = file ? cuptiActivityRegisterCallbacks(lend, take) : CUPTI_ERROR_UNKNOWN;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && result == CUPTI_SUCCESS; i++)
        result = cuptiActivityEnable(kinds[i]);
    return result == CUPTI_SUCCESS;
}

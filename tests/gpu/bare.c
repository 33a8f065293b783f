/* The least that a CUPTI tracer does, as a baseline: it records kernels, copies and calls, and
 * steps through the records. The driver loads it from CUDA_INJECTION64_PATH. */
#include <cupti.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 1 << 20 };

static void CUPTIAPI lend(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                          size_t used_bytes) {
    (void)context, (void)stream, (void)bytes;
    for (CUpti_Activity *record = NULL;
         cuptiActivityGetNextRecord(buffer, used_bytes, &record) == CUPTI_SUCCESS;)
        ;
    free(buffer);
}

int InitializeInjection(void);

int InitializeInjection(void) {
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER};
    CUptiResult result = cuptiActivityRegisterCallbacks(lend, take);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && result == CUPTI_SUCCESS; i++)
        result = cuptiActivityEnable(kinds[i]);
    if (result != CUPTI_SUCCESS)
        abort(); /* a baseline that traces nothing would be no baseline */
    return 1;
}

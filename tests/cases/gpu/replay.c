/* Hands the records that tests/gpu/capture.c has saved to the test double's client. */
#include "tests/gpu/double/double.h"

#include <cuda_runtime_api.h>
#include <stdio.h>

int main(int count, char **words) {
    static char text[1 << 24];
    void *memory;
    const char *end = text + fread(text, 1, sizeof text, fopen(words[1], "rb"));
    cudaMalloc(&memory, 8);
    double_lock();
    for (const char *at = text; at < end; at += strlen(at) + 1) {
        uint32_t head[2];
        memcpy(head, at, sizeof head);
        const size_t ours = double_record_bytes(head[1]);
        void *record = memcpy(double_record(head[1]), at + 4, head[0] < ours ? head[0] : ours);
        at += 4 + head[0];
        if (head[1] == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            ((CUpti_ActivityKernel9 *)record)->name = at;
        if (head[1] == CUPTI_ACTIVITY_KIND_DEVICE)
            ((CUpti_ActivityDevice4 *)record)->name = at;
    }
    double_unlock();
}

/* Measures the first NVIDIA GPU. */
#ifndef OSS_CANDIDATE_MODEL_CALIBRATE_DEVICE_H
#define OSS_CANDIDATE_MODEL_CALIBRATE_DEVICE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char text[80];  /* empty if all went well */
    bool is_absent; /* there is no driver, or no GPU */
} DeviceFailure;

/* Writes its machine file, which is whole only if there is no failure. */
DeviceFailure calibrate_device(FILE *file);

#endif

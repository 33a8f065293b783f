/* Verifies a port whose kernels are in files of their own: CUDA, HIP or OpenCL, as --patch writes
 * them. */
#ifndef OSS_CANDIDATE_VERIFY_OUTLINED_H
#define OSS_CANDIDATE_VERIFY_OUTLINED_H

#include "candidate/verify/check.h"

extern const char RESOURCE_CUDA_H_IN[];

/* outlined.c */
bool outlined_verify(Check *check, GError **error);

/* Builds the port and runs it on the device at hand. The caller frees the log. */
KernelLog *outlined_time(Check *check, GError **error);

/* outlined_build.c: of char *, the kernel files that a diff creates; or NULL if there are none. */
GPtrArray *outlined_files(const char *diff);

typedef enum { OUTLINED_CUDA, OUTLINED_HIP, OUTLINED_OPENCL } OutlinedKind;
OutlinedKind outlined_kind(const Check *check);

/* "nvcc", "hipcc" or "cc". */
const char *outlined_compiler(const Check *check);

/* Makes the kernel files empty in the copy, and its build files the user's own again. So a command
 * that names the former builds the program as it was. */
bool outlined_blank(const Check *check, GError **error);

/* Builds for the strict device. */
bool outlined_build_strict(Check *check, GError **error);

/* Builds with the real compiler, by the user's command if that is enough. Sets `target` to what was
 * built, and adds to the report what the command lacks. */
bool outlined_build(Check *check, Target *target, GError **error);

#endif

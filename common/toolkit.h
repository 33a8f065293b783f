/* Where a GPU toolkit is, as its own programs say. Their paths do not tell: the nvcc on PATH is
 * often a script that runs one elsewhere. */
#ifndef OSS_COMMON_TOOLKIT_H
#define OSS_COMMON_TOOLKIT_H

/* Each result is NULL where the program is missing or fails. The caller frees it. */

char *toolkit_cuda_root(void);

/* The linker's -L flags, quoted for a shell. */
char *toolkit_cuda_link_flags(void);
char *toolkit_hip_link_flags(void);

#endif

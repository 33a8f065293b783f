/* Adds the files of kernels to the program's Makefile and CMakeLists.txt, where it is plain how. */
#ifndef OSS_CANDIDATE_EMIT_OUTLINED_BUILD_H
#define OSS_CANDIDATE_EMIT_OUTLINED_BUILD_H

#include "candidate/emit/emitter.h"

/* Returns how to build the program, in words. `kept` gets the IrFiles that the edits are for. */
const char *build_files_write(Emitter *emitter, GPtrArray *kept);

#endif

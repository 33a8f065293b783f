/* The launcher: runs a compiler on instrumented copies of its sources, and links the runtime. */
#ifndef OSS_INSTRUMENTER_LAUNCHER_H
#define OSS_INSTRUMENTER_LAUNCHER_H

#include "instrumenter/options.h"

/* `argv` starts with the compiler. Returns the exit status. */
int launch(const Options *options, char *const *argv);

#endif

/* Parsed units on disk. Private to the front end.
 *
 * An entry is a unit's arena as it is, and is mapped back to the same address. Only the program
 * that wrote it reads it, so it has no version. What is damaged, outdated or cannot be mapped is a
 * miss. */
#ifndef OSS_ANALYSIS_FRONTEND_CACHE_H
#define OSS_ANALYSIS_FRONTEND_CACHE_H

#include "analysis/frontend/inputs.h"

/* Stands for this program, its libclang, and all that a command's parse depends on but files. */
uint64_t cache_key(const Command *command);

/* Does nothing if the entry cannot be written. `outcome` is in the arena. */
void cache_store(const char *folder, const Command *command, uint64_t key, const Arena *arena,
                 const Outcome *outcome);

/* NULL on a miss. Whether its inputs still match is left to the caller. */
const Outcome *cache_load(const char *folder, const Command *command, uint64_t key, Arena **arena);

#endif

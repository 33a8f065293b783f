/* Region identity: what joins a measurement to its source after edits and moves.
 *
 * The id hashes the file's base name, the function's signature, the region's kind and its ordinal
 * path, so it holds in any checkout. The fingerprint hashes the region's tokens, so it holds when
 * only layout or comments change, or when the ordinal shifts because a loop was added above. */
#ifndef OSS_ANALYSIS_REGION_H
#define OSS_ANALYSIS_REGION_H

#include "analysis/ir/arena.h"
#include "analysis/ir/ir.h"

/* The identity of a region of `function` that is written at `span`. `kind` is as in the flat CSV:
 * "loop", "function", "omp-parallel". A whole function has the ordinal "". Loops already have
 * theirs, in IrLoop.region, and are numbered among loops alone. */
IrRegion region_make(Arena *arena, const IrFunction *function, const char *kind,
                     const char *ordinal, IrSpan span);

/* The ordinal of the `number`th region, from 1, inside `parent`, which is NULL for none. */
const char *region_ordinal(Arena *arena, const char *parent, unsigned number);

/* Continues a 64-bit hash, which starts at HASH_SEED. Ids and keys are made of it, and ids are
 * stored in run files, so it must never change. */
#define HASH_SEED UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);
uint64_t hash_text(uint64_t hash, const char *text);

#endif

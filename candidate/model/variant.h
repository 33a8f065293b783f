/* One way to map an outlined kernel to threads, and its spelling for --shape. */
#ifndef OSS_CANDIDATE_MODEL_VARIANT_H
#define OSS_CANDIDATE_MODEL_VARIANT_H

#include <stdbool.h>

enum { MOST_AXES = 3, BLOCK_THREADS = 256, WARP_THREADS = 32 };

typedef struct {
    unsigned depth;         /* of the loops that threads, or teams, share out */
    unsigned innermost;     /* the level, from 1, that is moved innermost; or 0 */
    unsigned width, height; /* of a block of threads, which covers a tile of those loops */
    unsigned lanes;         /* in a team; 0 for no teams */
    bool is_apart;          /* it is not fused with the next loop */
    double seconds, threads, strided_share; /* of one launch, by the device model */
} Variant;

#define VARIANT_PLAIN ((Variant){.depth = 1, .width = BLOCK_THREADS, .height = 1})

/* "collapse=2,innermost=1,block=32x8", "collapse=1,lanes=32" or "collapse=1,block=256x1,apart".
 * The caller frees it. */
char *variant_text(const Variant *variant);

/* False if it has another form. */
bool variant_parse(const char *text, Variant *variant);

#endif

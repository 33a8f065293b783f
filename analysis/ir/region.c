/* Region ids, ordinals and fingerprints. The hash is FNV-1a. */
#include "analysis/ir/region.h"

#include "analysis/ir/token.h"

#include <inttypes.h>
#include <string.h>

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}

/* Carriage returns are left out, since a raw string or a splice may hold a line's end. */
static uint64_t hash_tokens(IrSpan span) {
    uint64_t hash = HASH_SEED;
    const char *text = span.file->text;
    if (!text)
        return hash;
    for (Token token = token_next(text, span.end, span.begin); token.kind != TOKEN_END;
         token = token_next(text, span.end, token.end)) {
        for (uint32_t i = token.begin; i < token.end; i++)
            hash = hash_bytes(hash, text + i, text[i] != '\r');
        hash = hash_text(hash, "");
    }
    return hash;
}

IrRegion region_make(Arena *arena, const IrFunction *function, const char *kind,
                     const char *ordinal, IrSpan span) {
    g_autofree char *base = g_path_get_basename(span.file->path);
    uint64_t id = hash_text(hash_text(HASH_SEED, base), function->signature);
    id = hash_text(hash_text(id, kind), ordinal);
    return (IrRegion){
        .id = arena_printf(arena, "%016" PRIx64, id),
        .ordinal = ordinal,
        .fingerprint = arena_printf(arena, "%016" PRIx64, hash_tokens(span)),
    };
}

const char *region_ordinal(Arena *arena, const char *parent, unsigned number) {
    return parent ? arena_printf(arena, "%s.%u", parent, number)
                  : arena_printf(arena, "%u", number);
}

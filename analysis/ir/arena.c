/* The arena is one shared anonymous mapping that starts with its own header. */
#include "analysis/ir/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct Arena {
    size_t used_bytes, mapped_bytes;
    bool is_full;
};

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

Arena *arena_new(void) {
    size_t bytes = (size_t)ARENA_LIMIT_MIB << 20;
    Arena *arena = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena == MAP_FAILED)
        return NULL;
    *arena = (Arena){.used_bytes = sizeof *arena, .mapped_bytes = bytes};
    return arena;
}

void arena_free(Arena *arena) {
    if (arena)
        munmap(arena, arena->mapped_bytes);
}

void *arena_alloc(Arena *arena, size_t bytes) {
    size_t start = round_up(arena->used_bytes, alignof(double));
    if (bytes > arena->mapped_bytes - start) {
        arena->is_full = true;
        abort();
    }
    arena->used_bytes = start + bytes;
    return (char *)arena + start;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes) {
    void *copy = arena_alloc(arena, bytes + 1);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_strdup(Arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}

void *arena_pointers(Arena *arena, const GPtrArray *array) {
    return arena_copy(arena, array->pdata, array->len * sizeof(void *));
}

bool arena_is_full(const Arena *arena) {
    return arena->is_full;
}

void arena_seal(Arena *arena) {
    size_t kept = round_up(arena->used_bytes, (size_t)sysconf(_SC_PAGESIZE));
    if (kept < arena->mapped_bytes)
        munmap((char *)arena + kept, arena->mapped_bytes - kept);
    arena->used_bytes = arena->mapped_bytes = kept;
}

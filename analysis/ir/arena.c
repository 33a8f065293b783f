/* The arena is one shared anonymous mapping that starts with its own header. */
#include "analysis/ir/arena.h"

#include <stdalign.h>
#include <stdint.h>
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

/* Somewhere between 32 and 64 TiB, where a later process is likely to have room for it again. */
static void *quiet_address(void) {
    const uint64_t pages = ((uint64_t)1 << 29) + g_random_int() % (1U << 29);
    return GSIZE_TO_POINTER(pages << 16);
}

Arena *arena_new(void) {
    size_t bytes = (size_t)ARENA_LIMIT_MIB << 20;
    Arena *arena = mmap(quiet_address(), bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena == MAP_FAILED)
        return NULL;
    *arena = (Arena){.used_bytes = sizeof *arena, .mapped_bytes = bytes};
    return arena;
}

Arena *arena_map(int file, void *address, size_t bytes) {
    Arena *arena = mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    if (arena == address && bytes >= sizeof *arena && arena->mapped_bytes == bytes)
        return arena;
    if (arena != MAP_FAILED)
        munmap(arena, bytes);
    return NULL;
}

size_t arena_size(const Arena *arena) {
    return arena->mapped_bytes;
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
    arena->used_bytes = arena->mapped_bytes =
        round_up(arena->used_bytes, (size_t)sysconf(_SC_PAGESIZE));
}

void arena_trim(Arena *arena) {
    const size_t reserved = (size_t)ARENA_LIMIT_MIB << 20;
    if (arena->mapped_bytes < reserved)
        munmap((char *)arena + arena->mapped_bytes, reserved - arena->mapped_bytes);
}

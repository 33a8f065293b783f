/* An arena: memory that is handed out in order and freed all at once.
 *
 * It is shared with child processes forked after it was made, at the same address, so what a child
 * builds in it the parent reads with no copying. Only one process may allocate at a time. */
#ifndef OSS_ANALYSIS_ARENA_H
#define OSS_ANALYSIS_ARENA_H

#include <glib.h>
#include <stdbool.h>

typedef struct Arena Arena;

enum { ARENA_LIMIT_MIB = 2048 };

/* Reserves addresses for ARENA_LIMIT_MIB; only what is used takes memory. NULL, with errno set, if
 * there is no room. */
Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Zeroed memory. Running out aborts the process, after which arena_is_full is true. */
void *arena_alloc(Arena *arena, size_t bytes) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))

/* A copy, followed by a zero byte. */
void *arena_copy(Arena *arena, const void *data, size_t bytes);
char *arena_strdup(Arena *arena, const char *text);
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A copy of the array's pointers. */
void *arena_pointers(Arena *arena, const GPtrArray *array);

bool arena_is_full(const Arena *arena);

/* Nothing can be allocated afterwards. Its arena_size bytes may then be written to a file. */
void arena_seal(Arena *arena);
size_t arena_size(const Arena *arena);

/* Gives back a sealed arena's unused addresses. Its maker must call this once, before arena_free.
 */
void arena_trim(Arena *arena);

/* A sealed arena from the start of a file; NULL unless it can be had at the address that it had. */
Arena *arena_map(int file, void *address, size_t bytes);

#endif

/* base/arena.h: memory for things that die together. A zeroed arena is empty; one thread each. */
#pragma once

#include "base/macros.h"

struct arena {
	struct arena_block *blocks;
	size_t used, capacity; /* of the first block */
};

/* Zeroed, and aligned for any scalar. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *from,
						  size_t count, size_t size);
char *arena_strdup(struct arena *arena, const char *string); /* NULL stays NULL */
__attribute__((returns_nonnull)) char *arena_strndup(struct arena *arena, const char *string,
						     size_t limit);
__attribute__((returns_nonnull))
PRINTF(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
/* Ends the life of all that it holds, and keeps its latest block for what comes next. */
void arena_clear(struct arena *arena);
/* Frees everything; the arena can be used again. */
void arena_drop(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
#define ARENA_COPY(arena, array, count) \
	((__typeof__(&*(array)))arena_copy(arena, array, count, sizeof(__typeof__(*(array)))))

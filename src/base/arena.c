#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stddef.h>
#include <string.h>

#include "base/memory.h"

#define SMALLEST_BLOCK ((size_t)2 << 10)
#define LARGEST_BLOCK ((size_t)1 << 20)
#define ALIGNMENT sizeof(uint64_t)
#define WIDE_ALIGNMENT _Alignof(max_align_t) /* as of __int128 */

struct arena_block {
	struct arena_block *next;
	_Alignas(WIDE_ALIGNMENT) uint64_t data[];
};

static void add_block(struct arena *arena, size_t needed)
{
	size_t usual = MIN(MAX(arena->capacity * 2, SMALLEST_BLOCK), LARGEST_BLOCK);
	size_t capacity = MAX(needed, usual);
	struct arena_block *block = memory_resize(NULL, 1, sizeof *block + capacity);
	ASAN_POISON_MEMORY_REGION(block->data, capacity);
	block->next = arena->blocks;
	*arena = (struct arena){ .blocks = block, .capacity = capacity };
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
		bytes = PTRDIFF_MAX; /* fails below, as any allocation that is too large does */
	size_t padded = ROUND_UP(bytes, ALIGNMENT);
	/* A type's size is a multiple of its alignment, so most need no more padding. */
	if (size % WIDE_ALIGNMENT == 0)
		arena->used = MIN(ROUND_UP(arena->used, WIDE_ALIGNMENT), arena->capacity);
	if (!arena->blocks || padded > arena->capacity - arena->used)
		add_block(arena, padded);
	uint64_t *memory = arena->blocks->data + arena->used / ALIGNMENT;
	arena->used += padded;
	ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
	return memset(memory, 0, bytes);
}

void *arena_copy(struct arena *arena, const void *from, size_t count, size_t size)
{
	void *copy = arena_alloc(arena, count, size);
	return count && size ? memcpy(copy, from, count * size) : copy;
}

char *arena_strndup(struct arena *arena, const char *string, size_t limit)
{
	size_t size = strnlen(string, limit);
	return memcpy(arena_alloc(arena, size + 1, 1), string, size);
}

char *arena_strdup(struct arena *arena, const char *string)
{
	return string ? arena_copy(arena, string, strlen(string) + 1, 1) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list list;
	va_start(list, format);
	AUTO_FREE char *string = memory_vprintf(format, list);
	va_end(list);
	return arena_strdup(arena, string);
}

void arena_clear(struct arena *arena)
{
	if (!arena->used)
		return;
	arena_drop(&(struct arena){ TAKE(arena->blocks->next) });
	ASAN_POISON_MEMORY_REGION(arena->blocks->data, arena->used);
	arena->used = 0;
}

void arena_drop(struct arena *arena)
{
	for (struct arena_block *block = arena->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}

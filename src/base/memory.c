#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_IN_HEAP (16 << 20)
#define HUGE_HEAP_SIZE (128 << 20)

__attribute__((returns_nonnull)) static void *checked(void *memory)
{
	if (!memory) {
		fputs("sonde: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *memory_alloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_resize(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

char *memory_strdup(const char *string)
{
	return checked(strdup(string));
}

char *memory_vprintf(const char *format, va_list list)
{
	char *string;
	return checked(vasprintf(&string, format, list) < 0 ? NULL : string);
}

char *memory_printf(const char *format, ...)
{
	va_list list;
	va_start(list, format);
	char *string = memory_vprintf(format, list);
	va_end(list);
	return string;
}

void memory_use_huge_pages(void)
{
	/* Advice holds only for what is mapped, so the heap is first made to grow. */
	if (!mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP) || !mallopt(M_TOP_PAD, HUGE_HEAP_SIZE))
		return;
	mallopt(M_ARENA_MAX, 1); /* so other threads use that heap too */
	char *start = sbrk(0);
	char *volatile past_the_end = malloc(LARGEST_IN_HEAP / 2);
	size_t misalignment = (uintptr_t)start % (size_t)getpagesize();
	madvise(start - misalignment, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
	free(past_the_end);
}

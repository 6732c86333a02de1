#include "perfdata/window.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

#define BLOCK_SIZE ((size_t)256 << 10)
/* A fault maps its neighbours too: at most a huge page, with 4 KiB pages. */
#define FAULT_REACH ((size_t)2 << 20)
/* Other threads may still have been reading so far behind, when pages were last given back. */
#define STRAGGLE ((size_t)16 << 20)

static void forget_touches(struct block *block)
{
	block->touched_bytes = 0;
	block->touched_start = block->at + block->size;
	block->touched_end = block->at;
}

struct error *block_map(int fd, const char *name, size_t size, struct block **out)
{
	void *at = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (at == MAP_FAILED)
		return error_errno(errno, "cannot map %s", name);
	*out = NEW(struct block);
	**out = (struct block){ .at = at, .size = size, .holders = 1, .is_mapped = true };
	forget_touches(*out);
	return NULL;
}

void block_release(struct block *block)
{
	if (!block || --block->holders)
		return;
	if (block->is_mapped)
		munmap(block->at, block->size);
	else
		free(block->at);
	free(block);
}

void block_shed_pages(struct block *block)
{
	size_t start = (size_t)(block->touched_start - block->at) / FAULT_REACH * FAULT_REACH;
	start -= MIN(start, STRAGGLE);
	size_t end = ROUND_UP((size_t)(block->touched_end - block->at), FAULT_REACH);
	madvise(block->at + start, MIN(end, block->size) - start, MADV_DONTNEED);
	forget_touches(block);
}

uint8_t *window_room(struct window *window, size_t *size)
{
	if (!window->block || window->end == window->block->size) {
		struct bytes unread = window_bytes(window);
		struct block *block = NEW(struct block);
		block->size = MAX(BLOCK_SIZE, 2 * unread.size);
		block->at = memory_resize(NULL, block->size, 1);
		if (unread.size)
			memcpy(block->at, unread.at, unread.size);
		block_release(window->block);
		*window = (struct window){ block_hold(block), 0, unread.size };
	}
	*size = window->block->size - window->end;
	return window->block->at + window->end;
}

void window_drop(struct window *window)
{
	block_release(window->block);
	*window = (struct window){ 0 };
}

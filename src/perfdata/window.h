/* perfdata/window.h: the unread bytes of a file, a pipe or a decompressor, in shared blocks.
 * Bytes never move while someone holds their block, so queued records need no copy. */
#pragma once

#include "base/error.h"

struct block {
	uint8_t *at;
	size_t size, holders;
	size_t queued_runs; /* for the use of order.c */
	bool is_mapped; /* a whole file */
	/* Of a mapped block: what has been looked at since its pages were last given back. */
	size_t touched_bytes;
	const uint8_t *touched_start, *touched_end;
};

MUST_USE struct error *block_map(int fd, const char *name, size_t size, struct block **out);

static inline struct block *block_hold(struct block *block)
{
	block->holders++;
	return block;
}

void block_release(struct block *block); /* accepts NULL */

/* Takes the touched pages out of the process. They come back from the page cache if needed. */
void block_shed_pages(struct block *block);

#define BLOCK_RESIDENT_BYTES ((size_t)4 << 20)
#define PREFETCH_DISTANCE 1024

/* Call it before looking at `bytes`: it keeps the resident part of a mapped file small. */
static inline void block_touch(struct block *block, struct bytes bytes)
{
	if (!block->is_mapped)
		return;
	if (block->touched_bytes > BLOCK_RESIDENT_BYTES)
		block_shed_pages(block);
	/* Each record's place follows from the one before, so a miss would hold up all the rest. */
	if (bytes.size < PREFETCH_DISTANCE)
		for (size_t at = 0; at < bytes.size; at += CACHE_LINE)
			__builtin_prefetch(bytes.at + PREFETCH_DISTANCE + at);
	block->touched_bytes += bytes.size;
	block->touched_start = MIN(block->touched_start, bytes.at);
	block->touched_end = MAX(block->touched_end, bytes.at + bytes.size);
}

/* A zeroed one is empty. */
struct window {
	struct block *block;
	size_t start, end;
};

static inline struct bytes window_bytes(const struct window *window)
{
	return (struct bytes){ window->block ? window->block->at + window->start : NULL,
			       window->end - window->start };
}

/* Where to put more bytes, and how many fit (never 0). Add what was put there to `end`. */
uint8_t *window_room(struct window *window, size_t *size);
void window_drop(struct window *window);

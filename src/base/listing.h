/* base/listing.h: writes the text of many items in order, made on several threads. */
#pragma once

#include "base/crew.h"
#include "base/file.h"

#define LISTING_THREADS (MAX_HELPERS + 1)

/* Its owner embeds this. */
struct listing {
	size_t count;
	/* Roughly the nanoseconds that an item takes. */
	size_t (*cost)(const struct listing *listing, size_t index);
	/* Appends the items from `first` up to `end`. `thread` is below LISTING_THREADS. */
	void (*add)(struct listing *listing, size_t thread, size_t first, size_t end,
		    struct text *out);
};

MUST_USE struct error *listing_write(struct listing *listing, struct output *output);

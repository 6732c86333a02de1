/* text/group_text.h: groups as a table for each event, or as a JSON object each. */
#pragma once

#include "profile/groups.h"
#include "text/frames.h"

struct group_style {
	bool json;
	uint64_t top; /* of each event; 0 for all */
	uint64_t interval; /* which one they are of, from 1; 0 without --interval */
	struct frame_printer *frames;
};

/* They must be sorted. */
void groups_add_text(const struct groups *groups, const struct group_style *style,
		     struct text *out);

/* A line for each power of two, with a bar. */
void histogram_add_text(const struct histogram *histogram, bool is_time, struct text *out);
/* A list of objects with from, below and count; `suffix` follows the first two names. */
void histogram_add_json(const struct histogram *histogram, const char *suffix, struct text *out);

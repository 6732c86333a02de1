/* perfdata/interpreted.h: the lines of interpreted code that a recording's stacks pass through.
 * Chains name them by number. The table only grows, and all copies of a recording share it.
 * Any thread may use it. */
#pragma once

#include "base/table.h"
#include "base/text.h"

/* Equal strings are one pointer. */
struct interpreted_line {
	const char *function, *file; /* "" if it could not be read */
	uint32_t line; /* 0 if unknown */
};

struct interpreted_lines;

struct interpreted_lines *interpreted_lines_new(void);
/* Each holder frees it. Both accept NULL. */
struct interpreted_lines *interpreted_lines_share(struct interpreted_lines *lines);
void interpreted_lines_free(struct interpreted_lines *lines);

/* Its number, from 0. The strings are copied. */
uint32_t interpreted_lines_add(struct interpreted_lines *lines, struct interpreted_line line);
/* False past the last, or if `lines` is NULL. The strings last as long as the table. */
bool interpreted_line_at(struct interpreted_lines *lines, uint64_t number,
			 struct interpreted_line *out);

/* Appends the record that stores a line; false past the last. `event_id` is that of any event. */
bool interpreted_lines_put(struct interpreted_lines *lines, uint32_t number, uint64_t event_id,
			   struct text *out);
/* False unless the EVENT_UPDATE record is one of those. */
bool interpreted_lines_take(struct interpreted_lines *lines, struct bytes record, bool swap);

/* perfdata/preamble.h: what a file must say first if it starts in the middle of a stream: which
 * threads exist, their names, and what they and the kernel have mapped. It keeps nothing of what
 * has gone, so its size follows the machine's, not the stream's. */
#pragma once

#include "perfdata/record.h"

struct preamble;

struct preamble *preamble_new(void);
void preamble_free(struct preamble *preamble); /* accepts NULL */

/* Give it every record but the samples, in order. */
void preamble_apply(struct preamble *preamble, const struct record *record);
/* Appends records of time 0, laid out as those of `event`, for a file that starts at `time`. */
void preamble_encode(struct preamble *preamble, const struct event *event, uint64_t time,
		     struct text *out);

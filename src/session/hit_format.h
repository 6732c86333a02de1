/* session/hit_format.h: a hit as the raw data of a probe event, which is how a recording keeps it:
 * whole and typed in one field, and as text in the others, for perf and `script` to print. */
#pragma once

#include "perfdata/record.h"
#include "plan/plan.h"

/* The event's format, as tracefs would give it. */
const char *hit_format(struct arena *arena, const struct probe_plan *probe, uint64_t id);
/* Replaces the content of `raw`. */
void hit_format_write(const struct probe_plan *probe, const struct record *sample,
		      struct text *raw);

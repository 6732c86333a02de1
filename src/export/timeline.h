/* export/timeline.h: calls, spans and other hits on a timeline, in the JSON of the Trace Event
 * Format, which Perfetto and chrome://tracing open. It is written as the hits come. */
#pragma once

#include "base/table.h"
#include "process/trace_item.h"

DEFINE_NUMBER_TABLE(timeline_names, const char *)

/* A zeroed one has written nothing. */
struct timeline {
	struct timeline_names thread_names; /* as last written */
	uint64_t events;
};

void timeline_drop(struct timeline *timeline);
void timeline_add(struct timeline *timeline, const struct trace_item *item, struct text *out);
void timeline_finish(const struct timeline *timeline, struct text *out);

/* text/trace_text.h: an item of a trace as a line of text, without its stack. */
#pragma once

#include "process/trace_item.h"

struct trace_style {
	uint64_t origin; /* times count from here */
	bool colour;
	bool has_durations; /* perf's layout has a column for them */
};

/* A probe's hit has sonde's layout, and all else that of `perf trace`. */
void trace_add_text(const struct trace_style *style, const struct trace_item *item,
		    struct text *out);
/* In the unit that suits it: "812 ns", "1.25 ms". */
void trace_add_duration(struct text *out, uint64_t ns);

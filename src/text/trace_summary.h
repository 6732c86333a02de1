/* text/trace_summary.h: the counts and times with which a trace ends. */
#pragma once

#include "process/trace_item.h"

struct trace_summary;

struct trace_summary *trace_summary_new(void);
void trace_summary_free(struct trace_summary *summary); /* accepts NULL */

void trace_summary_add(struct trace_summary *summary, const struct trace_item *item);
/* Lists a probe even if it was never hit. Its count includes the calls that did not end. */
void trace_summary_add_probe(struct trace_summary *summary, size_t probe_index, const char *event,
			     uint64_t unfinished);

/* System calls by thread, as in perf; then each probe and event, with a histogram of its calls. */
void trace_summary_text(struct trace_summary *summary, bool with_errnos, struct text *out);
void trace_summary_json(struct trace_summary *summary, struct text *out);

/* text/trace_sink.h: where the items of a trace end: it picks, counts and prints them. */
#pragma once

#include "base/file.h"
#include "profile/groups.h"

struct trace_options {
	bool json;
	bool absolute_times;
	bool with_summary, only_summary, errno_summary;
	/* These choose what is printed; a summary counts the rest too. */
	bool only_failures; /* of system calls */
	uint64_t least_duration_ns;
	uint64_t max_events; /* 0: no limit */
	bool has_syscalls;
	bool as_perf;
};

struct trace_sink;

/* Borrows `machine` and `output`. */
struct trace_sink *trace_sink_new(const struct trace_options *options, struct machine *machine,
				  struct output *output);
void trace_sink_free(struct trace_sink *sink); /* accepts NULL */
DEFINE_DROP(trace_sink)

/* Relative times count from the first time that this is given, or else from the first item. */
void trace_sink_start_clock(struct trace_sink *sink, uint64_t time);
/* The summary lists this probe even if it was never hit, and counts the calls that did not end. */
void trace_sink_add_probe(struct trace_sink *sink, size_t probe_index, const char *event,
			  uint64_t unfinished);

/* These append to the output's text; the caller drains it. */
void trace_sink_add(struct trace_sink *sink, const struct trace_item *item);
/* The same without printing it. False if the options leave it out. */
bool trace_sink_count(struct trace_sink *sink, const struct trace_item *item);
/* The first `top` of each event, or all. `interval` counts from 1; or it is 0. */
void trace_sink_add_groups(struct trace_sink *sink, const struct groups *groups, uint64_t top,
			   uint64_t interval);
void trace_sink_add_pending(struct trace_sink *sink, struct pending_items *pending, uint64_t now);
void trace_sink_add_loss(struct trace_sink *sink, uint64_t count);
void trace_sink_finish(struct trace_sink *sink);

/* Whether it has had `max_events`, and so takes no more. */
bool trace_sink_is_full(const struct trace_sink *sink);
/* Whether it has a use for an item of PART_ENTRY: it may need a call's result to judge it. */
bool trace_sink_shows_entries(const struct trace_sink *sink);

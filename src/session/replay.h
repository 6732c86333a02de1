/* session/replay.h: a recording being read into a profile. */
#pragma once

#include "process/trace_item.h"
#include "profile/record_counts.h"
#include "session/view.h"
#include "value/event_fields.h"

struct replay {
	struct source *source;
	struct machine *machine;
	struct profile *profile;
	struct record_counts record_counts;
	const char *path; /* for messages */
	struct event_fields fields;
	struct record weighed; /* the latest sample, under --weight */
	uint64_t unweighed; /* samples that it left out */
	struct error *misfit; /* why the first of those did not have it; or NULL */
};

void replay_drop(struct replay *replay);
/* `path` may be NULL, for the usual one. */
MUST_USE struct error *replay_open(struct view *view, const char *path, struct replay *out);
/* Adds records to the profile up to the next sample that passes the filters, and gives that.
 * `*sample` is NULL at the end. */
MUST_USE struct error *replay_next(const struct view *view, struct replay *replay,
				   const struct record **sample);
/* The sample with its values. It lasts until the next call. */
struct trace_item replay_item(struct replay *replay, const struct record *sample);
MUST_USE struct error *replay_finish(const struct view *view, struct replay *replay);
/* Warns of lost samples and cut stacks. */
void replay_report_losses(const struct replay *replay);
/* Fails, as perf words it, if the recording has no samples at all. */
MUST_USE struct error *replay_need_samples(const struct replay *replay);

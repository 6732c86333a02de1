/* session/replay.h: a recording being read into a profile. */
#pragma once

#include "profile/record_counts.h"
#include "session/view.h"

struct replay {
	struct source *source;
	struct machine *machine;
	struct profile *profile;
	struct record_counts record_counts;
	const char *path; /* for messages */
};

void replay_drop(struct replay *replay);
/* `path` may be NULL, for the usual one. */
MUST_USE struct error *replay_open(struct view *view, const char *path, struct replay *out);
/* Adds records to the profile up to the next sample that passes the filters, and gives that.
 * `*sample` is NULL at the end. */
MUST_USE struct error *replay_next(const struct view *view, struct replay *replay,
				   const struct record **sample);
MUST_USE struct error *replay_finish(const struct view *view, struct replay *replay);
/* Warns of lost samples and cut stacks. */
void replay_report_losses(const struct replay *replay);
/* Fails, as perf words it, if the recording has no samples at all. */
MUST_USE struct error *replay_need_samples(const struct replay *replay);

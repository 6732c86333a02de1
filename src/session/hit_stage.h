/* session/hit_stage.h: the stage that turns a back end's samples into hits. It has one event for
 * each probe in place of the back end's events, and each of their samples has its `hit`. */
#pragma once

#include "backend/backend.h"
#include "plan/hits.h"
#include "plan/planner.h"
#include "profile/spans.h"
#include "session/call_paths.h"
#include "session/overhead.h"

/* It borrows all but `inner`. */
struct hit_stage_parts {
	struct source *inner;
	size_t first_event, event_count; /* the back end's, among those of `inner` */
	struct planner *planner;
	struct attachment *attachment;
	struct machine *machine; /* has seen every record so far */
	bool hides_stacks; /* they are taken only for --within */
	uint64_t least_duration_ns; /* shorter calls and spans are left out */
	bool for_recording; /* samples get raw data too */
	struct overhead *overhead; /* or NULL */
};

MUST_USE struct error *hit_stage_wrap(const struct hit_stage_parts *parts, struct source **out);
/* These take the result of hit_stage_wrap. */
struct hit_reader *hit_stage_reader(const struct source *stage);
struct spans *hit_stage_spans(struct source *stage);
const struct call_paths *hit_stage_paths(const struct source *stage);

/* session/hit_stage.h: the stage that turns a back end's samples into hits. It has one event for
 * each probe in place of the back end's events, and each of their samples has its `hit`. */
#pragma once

#include "backend/backend.h"
#include "plan/hits.h"
#include "plan/planner.h"
#include "process/machine.h"

/* It borrows all but `inner`. */
struct hit_stage_parts {
	struct source *inner;
	size_t first_event, event_count; /* the back end's, among those of `inner` */
	struct planner *planner;
	struct attachment *attachment;
	struct machine *machine; /* has seen every record so far */
	bool for_recording; /* samples get raw data too */
};

MUST_USE struct error *hit_stage_wrap(const struct hit_stage_parts *parts, struct source **out);
/* Takes the result of hit_stage_wrap. */
const struct hit_reader *hit_stage_reader(const struct source *stage);

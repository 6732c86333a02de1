/* session/resumptions.h: follows tail calls whose targets are known only at the hit. Such a call
 * ends at its return address, so a breakpoint is added there, for the later calls from that place,
 * unless the planner foresaw it. */
#pragma once

#include "backend/backend.h"
#include "plan/hits.h"
#include "plan/planner.h"
#include "process/machine.h"

/* By a hash of the process, the call's plan and the return address; NULL where none can be put. */
DEFINE_NUMBER_TABLE(resumptions_by_caller, const struct breakpoint *)
DEFINE_NUMBER_TABLE(proven_breakpoints, bool)

struct resumptions {
	struct blind_listener listener;
	struct planner *planner;
	struct attachment *attachment;
	struct machine *machine;
	size_t first_breakpoint; /* of those that it adds */
	struct resumptions_by_caller added;
	struct proven_breakpoints proven; /* they have been hit, so they are in place */
};

/* Borrows them all. */
struct resumptions resumptions_for(struct planner *planner, struct attachment *attachment,
				   struct machine *machine);
void resumptions_drop(struct resumptions *resumptions);
void resumptions_note_hit(struct resumptions *resumptions, const struct breakpoint *breakpoint);

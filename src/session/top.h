/* session/top.h: a run of `top`: live samples in a profile that fades, shown again and again. */
#pragma once

#include "session/session.h"
#include "session/view.h"

struct top {
	/* What to watch, and how to show it. */
	struct session session;
	struct view view;
	uint64_t delay; /* between updates, in nanoseconds */
	unsigned kept_eighths; /* of each count, at an update */
	bool wall;

	/* The state of the run. */
	struct columns columns;
	struct machine *machine; /* NULL if the session's serves */
	struct profile *profile;
	struct browser *browser; /* NULL when printing */
	struct output output;
	uint64_t next_update, next_keys;
	bool quit;
};

/* Call it once the session has its target. `*exit_code` passes on the command's failure. */
MUST_USE struct error *top_run(struct top *top, int *exit_code);
void top_drop(struct top *top);

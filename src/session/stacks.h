/* session/stacks.h: `sonde stacks`: every thread's stack, from running processes or a core file. */
#pragma once

#include "kernel/target.h"
#include "process/logical_frames.h"

/* Which threads may be stopped, of those whose stacks cannot be had whole in any other way. */
enum stopping {
	STOP_UNNOTICED, /* those that are in a call which the kernel restarts */
	STOP_NONE,
	STOP_ANY,
};

struct stacks_options {
	const struct target *target; /* its `pids` count, each of which may be a thread's */
	const char *core; /* in place of those; or NULL */
	struct machine_options machine;
	struct frame_detail detail;
	enum stopping stopping;
	bool as_json;
};

MUST_USE struct error *stacks_run(const struct stacks_options *options);

/* session/stacks.h: `sonde stacks`: every thread's stack, from a running process or a core file. */
#pragma once

#include "process/logical_frames.h"

/* Which threads may be stopped, of those whose stacks cannot be had whole in any other way. */
enum stopping {
	STOP_UNNOTICED, /* those that are in a call which the kernel restarts */
	STOP_NONE,
	STOP_ANY,
};

struct stacks_options {
	uint32_t pid; /* or of one of its threads */
	const char *core; /* in place of `pid`; or NULL */
	struct machine_options machine;
	struct frame_detail detail;
	enum stopping stopping;
	bool as_json;
};

MUST_USE struct error *stacks_run(const struct stacks_options *options);

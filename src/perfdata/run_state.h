/* perfdata/run_state.h: what a thread can be doing. Recordings hold these numbers. */
#pragma once

#include "base/macros.h"

enum run_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_RUNNABLE, /* waiting for a CPU */
	THREAD_ASLEEP,
	THREAD_UNINTERRUPTIBLE, /* mostly for I/O */
	/* The wall clock counts these two as asleep, and not at all. */
	THREAD_STOPPED,
	THREAD_EXITED,
};

#define TIMED_STATES (THREAD_UNINTERRUPTIBLE + 1)

static inline const char *run_state_name(enum run_state state)
{
	static const char *const names[] = {
		[THREAD_UNKNOWN] = "unknown",
		[THREAD_RUNNING] = "running",
		[THREAD_RUNNABLE] = "runnable",
		[THREAD_ASLEEP] = "sleeping",
		[THREAD_UNINTERRUPTIBLE] = "uninterruptible",
		[THREAD_STOPPED] = "stopped",
		[THREAD_EXITED] = "exited",
	};
	return names[state];
}

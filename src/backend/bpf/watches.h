/* backend/bpf/watches.h: the programs of watchpoints. Each runs in the trap, before the thread's
 * next instruction, and hangs on the session's own perf events. */
#pragma once

#include "backend/bpf/programs.h"
#include "backend/watchpoint.h"
#include "kernel/live.h"

struct watch_hook {
	struct watchpoint *watchpoint;
	size_t request; /* its index among the session's */
};

DEFINE_VEC(watch_hooks, struct watch_hook)

/* Appends a hook and a request for each of the plan's breakpoints on data. */
void watch_hooks_request(struct arena *arena, const struct plan *plan,
			 struct event_requests *requests, struct watch_hooks *out);
MUST_USE struct error *watch_hook_attach(const struct watch_hook *hook,
					 const struct event_requests *requests, struct source *live,
					 const struct program_setup *setup);

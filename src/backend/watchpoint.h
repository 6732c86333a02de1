/* backend/watchpoint.h: a plan's breakpoint on data, as an event of the CPU's debug registers.
 * The data has another address in each process, which is looked up as the event is opened there.
 * Threads and children inherit the event, and an exec removes it. */
#pragma once

#include "kernel/request.h"
#include "plan/plan.h"

struct watched_copy {
	uint64_t address;
	uint64_t bias; /* of the breakpoint's file, in the processes that have it there */
};

DEFINE_VEC(watched_copies, struct watched_copy)

struct watchpoint {
	struct address_finder finder;
	struct arena *arena;
	const struct breakpoint *breakpoint;
	struct watched_copies copies; /* those that were found so far, each once */
	struct event_request request; /* for every hit, with a stack if an action wants one */
};

/* It lives in the arena. */
struct watchpoint *watchpoint_new(struct arena *arena, const struct breakpoint *breakpoint);

/* session/call_paths.h: --within: whether a hit was called from some function. Its stack tells, but
 * for a function that has left it by a tail call; the calls of such a one are followed. */
#pragma once

#include "plan/hits.h"
#include "process/machine.h"

DEFINE_NUMBER_TABLE(verdicts_by_place, bool)

/* A call of a function that may leave the stack before it ends. */
struct path_call {
	uint64_t id, return_address;
	const char *function;
	int64_t height;
};

DEFINE_VEC(path_calls, struct path_call)
DEFINE_NUMBER_TABLE(path_calls_by_thread, struct path_calls)

/* Set `machine`, and zero the rest. */
struct call_paths {
	struct machine *machine;
	uint64_t undecided; /* hits whose stacks were cut before the function was found */

	struct verdicts_by_place verdicts; /* by a hash of the place and the function */
	struct path_calls_by_thread calls;
};

void call_paths_drop(struct call_paths *paths);
/* Takes the hits, of all phases, of the probes with ROLE_PATH. */
void call_paths_follow(struct call_paths *paths, const struct paired_hit *paired, uint32_t tid);
/* Whether the sample's stack leads through all of the functions. */
bool call_paths_admit(struct call_paths *paths, const struct strings *functions,
		      const struct record *sample);

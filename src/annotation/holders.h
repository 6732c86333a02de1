/* annotation/holders.h: a profile, indexed by the functions whose machine code holds its frames.
 * With it, annotating a function costs only as much as that function has samples. */
#pragma once

#include "profile/ranking.h"

struct holder {
	const struct profile_function *function; /* NULL if it has only inlined frames */
	struct profile_frame_list frames;
	struct ids tallies; /* that have one of those */
};

DEFINE_VEC(holder_list, struct holder *)
DEFINE_NUMBER_TABLE(holder_table, struct holder *)
DEFINE_NUMBER_TABLE(holders_by_function, struct holder_list)

/* Zeroed, it is empty. It is void once the ranking is. */
struct holders {
	const struct ranking *ranking;
	bool has_stacks;
	struct arena arena;
	struct holder_list by_frame;
	struct holder_table by_identity, by_start, by_name;
	struct holders_by_function by_function;
};

/* Takes the samples of the ranking's first event, and of its thread. */
void holders_build(const struct ranking *ranking, bool with_stacks, struct holders *out);
void holders_drop(struct holders *holders);

/* Appends those that have the code of `function`. For an inlined one, it appends to `names` what
 * the debug info calls it. */
void holders_of(const struct holders *holders, const struct profile_function *function,
		struct holder_list *out, struct strings *names);
/* The function with samples that starts at such an address as places have; or NULL. */
const struct profile_function *holders_function_at(const struct holders *holders,
						   const struct object *object, uint64_t address);
/* NULL unless exactly one has this symbol. */
const struct profile_function *holders_function_named(const struct holders *holders,
						      const char *symbol);

/* The calls that are inlined at a frame's place, innermost first. */
static inline struct logical_frames holders_inlined_at(const struct holders *holders,
						       const struct profile_frame *frame)
{
	struct logical_frames calls =
		logical_frames_at(holders->ranking->profile->frames.machine, frame->place,
				  (struct frame_detail){ .inlined = true });
	calls.count--;
	return calls;
}

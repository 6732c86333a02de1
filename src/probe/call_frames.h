/* probe/call_frames.h: the terms that tell one call from another, for probe/calls.c. */
#pragma once

#include "probe/calls.h"

/* The same kind of frame must be used at every point of one call. */
struct frame_maker {
	struct arena *arena;
	const struct arch *arch;
	bool is_go;
};

struct frame_maker frame_maker_for(struct probe_binary *probed, struct arena *arena,
				   const struct site *site);
/* Where the stack pointer lies `sp_offset` bytes from where it was at the function's entry, and the
 * return address is still, or again, where it was passed. */
struct call_frame frame_as_at_entry(const struct frame_maker *maker, int64_t sp_offset);
/* Anywhere in a function, by its call frame information. */
struct call_frame frame_by_rule(const struct frame_maker *maker, struct probe_binary *probed,
				uint64_t address);
/* Not zero if the branch is taken. */
const struct term *branch_test_term(struct arena *arena, const struct branch_test *test);

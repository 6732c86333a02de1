/* probe/slide.h: a cheaper place for a user probe. The kernel emulates a few x86 instructions, and
 * steps all others out of line, which costs several times as much. A probe can move on to an
 * emulated one if the same hits come there, with the same values. */
#pragma once

#include "probe/probe_binary.h"

struct slide {
	uint64_t address;
	int64_t sp_delta; /* the stack pointer there, minus that at the site */
};

/* The nearest emulated instruction from `address` on, which may be that very one. False if there is
 * none. `needed_registers` has a bit for each DWARF number; all but the stack pointer keep their
 * values. With `reads_stack`, no part of the stack is released on the way. Nothing that is passed
 * can fault, but for want of stack, or change memory that was in use. The flags may change. */
bool slide_find(struct probe_binary *probed, struct arena *arena, uint64_t address,
		uint64_t needed_registers, bool reads_stack, struct slide *out);

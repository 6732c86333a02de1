/* unwind/sampled_state.h: a thread's registers and the top of its stack, as a sample holds them. */
#pragma once

#include "arch/arch.h"
#include "base/cursor.h"

/* By DWARF number. */
struct registers {
	uint64_t pc;
	uint64_t values[ARCH_MAX_REGS];
	bool known[ARCH_MAX_REGS];
};

/* The memory of a thread that stands still, or the parts that were captured at one moment. Its
 * owner embeds this. */
struct thread_memory {
	/* The bytes from `address` on, at least to the end of its page; empty if there are none.
	 * They last until the next call. */
	struct bytes (*bytes_at)(struct thread_memory *memory, uint64_t address);
	/* Of a capture: the addresses of the thread's states in CPython. Else NULL. */
	const struct numbers *python_threads;
	uint64_t python_runtime; /* where the capture sought those; 0 if it knew of no CPython */
	/* The probed instruction that the kernel is stepping the thread over, by a copy; or zeros.
	 */
	struct stepped_instruction {
		uint64_t original, copy;
	} stepped;
	uint64_t breakpoint; /* a probe's that lies just before the program counter; or 0 */
};

static inline bool thread_memory_is_whole(const struct thread_memory *memory)
{
	return memory && !memory->python_threads;
}

/* A number of 1, 2, 4 or 8 bytes. */
bool thread_memory_read(struct thread_memory *memory, const struct arch *arch, uint64_t address,
			size_t size, uint64_t *out);

struct sampled_state {
	const struct arch *arch;
	struct registers regs;
	struct bytes stack; /* in the architecture's byte order */
	uint64_t stack_address;
	struct thread_memory *memory; /* serves outside the copy; or NULL */
};

static inline bool state_register(const struct sampled_state *state, uint64_t number, uint64_t *out)
{
	if (number >= ARCH_MAX_REGS || !state->regs.known[number])
		return false;
	*out = state->regs.values[number];
	return true;
}

/* A number of 1, 2, 4 or 8 bytes; false if it is not at hand. */
static inline bool state_read(const struct sampled_state *state, uint64_t address, size_t size,
			      uint64_t *out)
{
	struct cursor c = cursor_over(state->stack, state->arch->big_endian != HOST_IS_BIG_ENDIAN);
	cursor_take(&c, address - state->stack_address, 1);
	*out = cursor_unsigned(&c, size);
	return !c.failed || (state->memory &&
			     thread_memory_read(state->memory, state->arch, address, size, out));
}

static inline bool state_word(const struct sampled_state *state, uint64_t address, uint64_t *out)
{
	return state_read(state, address, state->arch->word_size, out);
}

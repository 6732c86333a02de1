/* unwind/unwind.h: from a thread's registers and stack copy to its frames. */
#pragma once

#include "unwind/rule.h"

/* So many fit in a record, with room to spare for interpreted frames and probed values. */
#define UNWIND_MAX_FRAMES 4096

/* A large frame is hollow if unwinding needs only this much of each of its ends. */
#define HOLLOW_FRAME_WALL 512
#define SMALLEST_HOLLOW_FRAME 4096

struct call {
	uint64_t address;
	bool exact; /* the next instruction to run, with no call before it; else a return address */
	/* Of a hollow frame, or the root: where `address` is stored, from `sp`. Else 0. */
	int16_t hollow_slot;
	/* Its frame, from its stack pointer up to its CFA. Both are 0 unless CFI told of that; the
	 * root has only `sp`. */
	uint32_t frame_size;
	uint64_t sp;
};

/* The code of one address space, by run-time address. Its owner embeds this. */
struct code_map {
	/* NULL where there is no code. */
	const struct rule *(*rule_at)(struct code_map *map, uint64_t address);
	bool (*may_return_to)(struct code_map *map, uint64_t address);
	/* What a return probe replaced in the frame with this CFA; 0 if unknown. */
	uint64_t (*probed_return)(struct code_map *map, uint64_t cfa);
	/* As stack_depth_at, for the function that holds `call`. May be NULL. */
	bool (*stack_depth)(struct code_map *map, struct call call, uint64_t *out);
};

/* The user part of the kernel's frame-pointer chain, from the program counter on. */
struct kernel_chain {
	const uint64_t *at;
	size_t count;
};

DEFINE_VEC(calls, struct call)

enum stack_end {
	END_ROOT,
	END_LIMIT, /* as asked */
	/* The others leave the stack cut. */
	END_OF_COPY,
	END_NO_COPY, /* the kernel copies only pages that are in memory */
	END_NO_RULE, /* code without CFI or frame pointer, or whose file is not at hand */
	END_IN_GENERATED_CODE, /* the same, for code that the program made as it ran */
	END_BAD_FRAME, /* a step led to no code, or not up the stack */
	END_RETURN_PROBE,
	END_OUT_OF_LINE,
	END_TOO_DEEP,
};

static inline bool stack_end_is_cut(enum stack_end end)
{
	return end > END_LIMIT;
}

/* A clause that says why. */
const char *stack_end_reason(enum stack_end end);

/* Appends at most `limit` frames, innermost first. `chain` may be empty. */
enum stack_end unwind(const struct sampled_state *state, struct kernel_chain chain,
		      struct code_map *map, size_t limit, struct calls *out);

/* Appends the frames of `chain` alone. Where a link register may hold the first return address,
 * the rule decides whether it does; `link` is its value if it was sampled, else 0. */
void unwind_kernel_chain(const struct arch *arch, struct kernel_chain chain, uint64_t link,
			 struct code_map *map, struct calls *out);

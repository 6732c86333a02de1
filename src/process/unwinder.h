/* process/unwinder.h: gives live samples a plain call chain in place of their stack copy or
 * capture, and counts how the stacks end. One serves one thread. */
#pragma once

#include "kernel/captured_memory.h"
#include "process/machine_state.h"
#include "process/unwinding.h"

struct stack_ends {
	uint64_t of_kind[END_TOO_DEEP + 1];
	uint64_t short_captures; /* of those at END_OF_COPY */
};

/* What the guide was last told of a thread. */
struct told_gaps {
	uint64_t hash;
	uint32_t tid;
	bool ends_at_root;
	bool has_false_root; /* such as that of a fiber, whose stack lay within the thread's own */
};

/* Set the first two, which it borrows, and zero the rest. */
struct unwinder {
	struct machine *machine;
	const struct unwinding_rule *rules; /* by event */
	struct stack_ends ends;
	struct captured_memory captured;
	struct numbers chain;
	struct told_gaps told[256]; /* by tid */
};

/* `spaces` is as for machine_calls. The sample's new chain lasts until the next call. */
void unwinder_change(struct unwinder *unwinder, const struct frozen_spaces *spaces,
		     struct record *sample);
void unwinder_drop(struct unwinder *unwinder);

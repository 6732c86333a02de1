/* unwind/rule.h: how to step from the frame at one address to its caller's. */
#pragma once

#include "unwind/cfi.h"
#include "unwind/sampled_state.h"

enum rule_kind {
	RULE_CALL, /* by the rule's CFA and saves */
	RULE_SIGNAL, /* the same, but it leads to an interrupted instruction, not to a call */
	RULE_ROOT, /* nothing called this */
	RULE_UNKNOWN, /* there is no telling */
	RULE_RETURN_PROBE, /* the kernel's trampoline, which stands in for a return address */
	RULE_OUT_OF_LINE, /* the kernel's copy of a probed instruction, while it is stepped over */
	/* Guesses, for code without CFI. */
	RULE_AS_AT_ENTRY,
	RULE_RECORD_ON_TOP,
	RULE_FRAME_POINTER,
};

struct rule {
	enum rule_kind kind : 8;
	bool keeps_record; /* the frame pointer points at this frame's record */
	bool is_nominal; /* the code is not bound by it: for a moment, it may push one more word */
	bool is_uncalled; /* of a root that is returned to, with no call before it */
	uint8_t save_count;
	int32_t sp_slot; /* from the CFA, where the function saves its stack pointer; or 0 */
	struct cfa_rule cfa;
	struct save return_address; /* never SAVE_UNCHANGED */
	const struct save *saves; /* only of registers that changed */
};

const struct rule *rule_from_row(struct arena *arena, const struct arch *arch,
				 const struct cfi_row *described);
const struct rule *rule_from_signal_return(struct arena *arena, const struct arch *arch,
					   const struct signal_return *layout);
/* For Go code whose stack pointer has come down by `frame_size` since the function's entry. */
const struct rule *rule_from_go_frame(struct arena *arena, const struct arch *arch,
				      int32_t frame_size);
/* The one rule of a kind that needs no CFA or saves. */
const struct rule *rule_of_kind(enum rule_kind kind);

static inline bool rule_is_guess(const struct rule *rule)
{
	return rule->kind >= RULE_AS_AT_ENTRY;
}

/* What a step found out about the frame that it left. Zero is unknown. */
struct frame_step {
	uint64_t cfa;
	uint64_t return_slot; /* where in memory its return address is, be that beyond the copy */
};

/* Makes the state's registers the caller's, or fails and leaves them as they are. */
bool rule_step(const struct rule *rule, struct sampled_state *state, struct frame_step *out);

#include "probe/slide.h"

#include "probe/branches.h"
#include "probe/flow.h"
#include "probe/instructions.h"

#define MAX_PASSED 12
#define MAX_STORE_DEPTH 4096 /* a deeper store may be the one that overflows the stack */
#define NEIGHBOURS 8
#define MAX_PADDING 64
#define PADDED_TO 8 /* at least, where there is padding at all */

struct slider {
	uint64_t needed_registers;
	bool reads_stack;
	bool may_store; /* nothing lives below the site's stack pointer */
	int64_t sp_delta;
};

static bool pass(struct slider *slider, const struct instruction *instruction)
{
	const struct effects *effects = &instruction->effects;
	if (!instruction->size || instruction->flow != FLOW_NEXT || effects->may_fault ||
	    effects->writes & slider->needed_registers)
		return false;
	int64_t start = slider->sp_delta + effects->stack.offset;
	if (effects->stack.size && start < -MAX_STORE_DEPTH)
		return false;
	if (effects->stores &&
	    (!slider->may_store || !effects->stack.size || start + effects->stack.size > 0))
		return false;
	slider->sp_delta += effects->sp_change;
	return !slider->reads_stack || slider->sp_delta <= 0;
}

static bool same_frame_rule(struct probe_binary *probed, uint64_t first, uint64_t second)
{
	const struct rule *a = code_rule_at(probed, first), *b = code_rule_at(probed, second);
	return a->kind != RULE_CALL || b->kind != RULE_CALL || a->cfa.expression.size ||
	       (a->cfa.reg == b->cfa.reg && a->cfa.offset == b->cfa.offset);
}

/* An indirect jump can lead wherever the frame is as it is at the jump. */
static bool may_switch_between(struct probe_binary *probed, const struct flow *flow, uint64_t after,
			       uint64_t last)
{
	vec_each (jump, &flow->transfers) {
		if (jump->kind != TRANSFER_SWITCH &&
		    (jump->kind != TRANSFER_UNKNOWN || !flow->has_hidden_code))
			continue;
		for (uint64_t at = after; at < last;) {
			at += code_decode(probed, at).size;
			if (same_frame_rule(probed, at, jump->address))
				return true;
		}
	}
	return false;
}

/* Moves `part` to the function before or after it. */
static bool step_to_neighbour(struct probe_binary *probed, struct code_part *part, bool is_forward)
{
	uint64_t first = is_forward ? part->end : part->start - 1;
	for (uint64_t at = first; (is_forward ? at - first : first - at) < MAX_PADDING;
	     at = (is_forward ? at + PADDED_TO : at - 1) / PADDED_TO * PADDED_TO) {
		if (code_part_at(probed, at, part))
			return true;
	}
	return false;
}

/* Functions of one file in assembler jump into each other, as mempcpy does into memmove. This
 * finds the short jumps, which probe/branches.h does not. */
static bool neighbours_jump_between(struct probe_binary *probed, struct code_part part,
				    bool is_forward, uint64_t after, uint64_t last)
{
	for (int i = 0; i < NEIGHBOURS && step_to_neighbour(probed, &part, is_forward); i++) {
		const struct flow *flow = flow_find(probed, part.start, NULL);
		if (flow && flow_jumps_between(flow, after, last))
			return true;
	}
	return false;
}

static bool is_entered_between(struct probe_binary *probed, const struct code_part *part,
			       uint64_t after, uint64_t last)
{
	/* The jumps into a cold part are another part's. */
	if (code_part_is_named_cold(part) || code_has_frame_at(probed, part->start))
		return true;
	const struct symbol *label = symbols_at(probe_binary_symbols(probed), last);
	const struct flow *flow = flow_find(probed, part->start, NULL);
	return (label && label->address > after) || !flow || flow->doubt ||
	       flow_jumps_between(flow, after, last) ||
	       may_switch_between(probed, flow, after, last) ||
	       neighbours_jump_between(probed, *part, false, after, last) ||
	       neighbours_jump_between(probed, *part, true, after, last) ||
	       branches_lead_between(probed, after, last);
}

bool slide_find(struct probe_binary *probed, struct arena *arena UNUSED, uint64_t address,
		uint64_t needed_registers, bool reads_stack, struct slide *out)
{
	struct code_part part;
	struct go_function go;
	if (probed->kind != PROBED_USER || !code_part_at(probed, address, &part))
		return false;
	struct slider slider = {
		.needed_registers = needed_registers | UINT64_C(1) << probed->arch->sp,
		.reads_stack = reads_stack,
		/* Later on, a leaf keeps variables there; but not in Go. */
		.may_store = address == part.start ||
			     go_function_at(code_go_table(probed), address, &go),
	};
	uint64_t at = address;
	for (int passed = 0; passed <= MAX_PASSED && at < part.end; passed++) {
		struct instruction instruction = code_decode(probed, at);
		if (instruction.probing == PROBING_EMULATED) {
			*out = (struct slide){ at, slider.sp_delta };
			return at == address || (!instruction_breaks_shadow_stack(&instruction) &&
						 !is_entered_between(probed, &part, address, at));
		}
		if (!pass(&slider, &instruction))
			break;
		at += instruction.size;
	}
	return false;
}

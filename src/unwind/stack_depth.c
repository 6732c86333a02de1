#include "unwind/stack_depth.h"

#include "base/table.h"

#define VARYING INT64_MIN

DEFINE_NUMBER_TABLE(depths, int64_t) /* by offset in the function */

struct depth_walk {
	const struct arch *arch;
	const struct function_code *code;
	struct depths depths;
	struct numbers pending;
	struct numbers gaps; /* what follows a jump, and may be the case of a switch */
	bool has_switch;
	int64_t switch_depth;
};

static void depth_walk_drop(struct depth_walk *walk)
{
	depths_drop(&walk->depths);
	numbers_drop(&walk->pending);
	numbers_drop(&walk->gaps);
}

static void reach(struct depth_walk *walk, uint64_t offset, int64_t depth)
{
	if (offset > walk->code->bytes.size)
		return;
	bool is_new;
	int64_t *known = &depths_insert(&walk->depths, offset, &is_new)->value;
	if (!is_new && (*known == depth || *known == VARYING))
		return;
	*known = is_new ? depth : VARYING;
	vec_push(&walk->pending, offset);
}

static int64_t depth_after(const struct arch *arch, const struct instruction *instruction,
			   int64_t depth)
{
	if (instruction->flow != FLOW_NEXT || depth == VARYING)
		return depth;
	return instruction->effects.writes >> arch->sp & 1 ? VARYING
							   : depth - instruction->effects.sp_change;
}

static void follow(struct depth_walk *walk, uint64_t offset)
{
	const struct function_code *code = walk->code;
	struct instruction instruction = { 0 };
	if (offset < code->bytes.size)
		walk->arch->decode(
			(struct bytes){ code->bytes.at + offset, code->bytes.size - offset },
			code->address + offset, &instruction);
	if (!instruction.size)
		return;
	int64_t depth = depth_after(walk->arch, &instruction, *depths_find(&walk->depths, offset));
	uint64_t next = offset + (instruction.idiom_size ?: instruction.size);
	if (instruction_may_go_on(&instruction))
		reach(walk, next, depth);
	else
		vec_push(&walk->gaps, next);
	if (instruction.flow != FLOW_JUMP)
		return;
	if (instruction.target.kind == TARGET_ADDRESS) {
		reach(walk, instruction.target.number - code->address, depth);
	} else if (instruction.target.kind != TARGET_SLOT) {
		walk->switch_depth =
			walk->has_switch && walk->switch_depth != depth ? VARYING : depth;
		walk->has_switch = true;
	}
}

bool stack_depth_at(const struct arch *arch, const struct function_code *code, uint64_t address,
		    uint64_t *out)
{
	if (arch->word_size < sizeof(uint64_t)) /* there a callee may pop its arguments */
		return false;
	AUTO(depth_walk) walk = { arch, code };
	reach(&walk, 0, 0);
	while (walk.pending.count || (walk.has_switch && walk.gaps.count)) {
		if (walk.pending.count) {
			follow(&walk, walk.pending.at[--walk.pending.count]);
			continue;
		}
		uint64_t gap = walk.gaps.at[--walk.gaps.count];
		if (!depths_find(&walk.depths, gap))
			reach(&walk, gap, walk.switch_depth);
	}
	const int64_t *depth = depths_find(&walk.depths, address - code->address);
	if (!depth || *depth < 0)
		return false;
	*out = (uint64_t)*depth;
	return true;
}

#include "unwind/unwind.h"

#define LONGEST_INSTRUCTION 15

struct walk {
	const struct sampled_state *start;
	struct kernel_chain chain;
	struct code_map *map;
	struct calls *out;
	size_t room; /* for further frames */
	struct sampled_state now;
	const struct rule *rule; /* of the last frame */
};

const char *stack_end_reason(enum stack_end end)
{
	static const char *const reasons[] = {
		[END_ROOT] = "it is whole",
		[END_LIMIT] = "it has as many frames as were asked for",
		[END_OF_COPY] = "the stack copy ends before the root",
		[END_NO_COPY] = "the stack was not in memory, as on a fresh page or during exec",
		[END_NO_RULE] = "code has neither unwind tables nor frame pointers",
		[END_IN_GENERATED_CODE] = "generated code keeps no frame pointer",
		[END_BAD_FRAME] = "a return address leads to no code",
		[END_RETURN_PROBE] = "a return probe hides a return address",
		[END_OUT_OF_LINE] = "the kernel was running a copy of a probed instruction",
		[END_TOO_DEEP] = "it has too many frames",
	};
	return reasons[end];
}

/* Finds the entry that the kernel read from `slot`, by retracing its walk within the copy.
 * That entry is believed only if all before it are the ones that the copy holds. */
static bool align_chain(const struct walk *walk, uint64_t slot, size_t first, size_t *out)
{
	struct sampled_state retraced = *walk->start;
	uint64_t mask = retraced.arch->code_address_mask;
	for (size_t i = first; i < walk->chain.count; i++) {
		struct frame_step step;
		bool stepped = rule_step(rule_of_kind(RULE_FRAME_POINTER), &retraced, &step);
		if (step.return_slot == slot) {
			*out = i;
			return true;
		}
		if (!stepped)
			return false;
		uint64_t pc = retraced.regs.pc & mask;
		if (pc == (walk->chain.at[i] & mask))
			continue;
		const struct rule *rule = walk->map->rule_at(walk->map, pc);
		if (!rule || rule->kind != RULE_RETURN_PROBE)
			return false;
	}
	return false;
}

/* Some kernels put an entry before those of the frame records: ppc64's link register, or on x86
 * the top of the stack at a probed function's first instruction. */
static bool find_in_chain(const struct walk *walk, uint64_t slot, size_t *out)
{
	const struct arch *arch = walk->start->arch;
	if (!slot || walk->chain.count < 2)
		return false;
	if (arch->frame_record.return_in_caller)
		return align_chain(walk, slot, 2, out);
	uint64_t top;
	bool has_extra = arch->link == ARCH_NO_REG &&
			 state_word(walk->start, walk->start->stack_address, &top) &&
			 top == walk->chain.at[1];
	return (has_extra && align_chain(walk, slot, 2, out)) || align_chain(walk, slot, 1, out);
}

static const struct rule *rule_for(const struct walk *walk, struct call call)
{
	const struct rule *rule = walk->map->rule_at(walk->map, call.address - !call.exact);
	/* No call precedes a trampoline, and not all CFI starts early to make up for that. */
	if (!rule || rule->kind == RULE_UNKNOWN || rule_is_guess(rule)) {
		const struct rule *next = walk->map->rule_at(walk->map, call.address);
		if (next && (next->kind == RULE_RETURN_PROBE || next->kind == RULE_SIGNAL ||
			     next->is_uncalled))
			return next;
	}
	/* A function that has made a call is past its prologue. */
	if (rule && !call.exact && rule_is_guess(rule))
		return rule_of_kind(RULE_FRAME_POINTER);
	return rule;
}

static void add_frame(struct walk *walk, struct call call, const struct rule *rule)
{
	/* A signal handler returns to the start of its trampoline, which made no call. */
	call.exact |= rule && (rule->kind == RULE_SIGNAL || rule->is_uncalled);
	vec_push(walk->out, call);
	walk->rule = rule;
	walk->room--;
}

/* Goes on past the copy, for as long as each function is known to keep a frame record. */
static enum stack_end follow_chain(struct walk *walk, size_t index)
{
	for (; index < walk->chain.count; index++) {
		struct call call = { walk->chain.at[index] & walk->now.arch->code_address_mask };
		/* A frame pointer that is only guessed at may be any pointer, such as to zeros. */
		if (rule_is_guess(walk->rule) && !walk->map->may_return_to(walk->map, call.address))
			return END_NO_RULE;
		if (!call.address && index + 1 == walk->chain.count && walk->rule->keeps_record)
			return END_ROOT;
		const struct rule *rule = rule_for(walk, call);
		if (!rule || rule->kind == RULE_RETURN_PROBE)
			break;
		if (!walk->room)
			return END_LIMIT;
		add_frame(walk, call, rule);
		if (rule->kind == RULE_ROOT)
			return END_ROOT;
		if (!rule->keeps_record)
			break;
	}
	return walk->room ? END_OF_COPY : END_LIMIT;
}

/* Since Linux 6.11 the kernel's chain has the real addresses, where it passes their slots. */
static uint64_t find_probed_return(const struct walk *walk, const struct frame_step *step)
{
	uint64_t address = walk->map->probed_return(walk->map, step->cfa);
	size_t index;
	if (!address && find_in_chain(walk, step->return_slot, &index))
		address = walk->chain.at[index];
	return address;
}

static bool is_past_copy(const struct sampled_state *state, uint64_t address)
{
	return address >= state->stack_address &&
	       address - state->stack_address + state->arch->word_size > state->stack.size;
}

static enum stack_end end_after_failed_step(struct walk *walk, const struct frame_step *step)
{
	/* Another stack, such as a goroutine's, may lie below the copy as well. */
	size_t index;
	bool is_past = is_past_copy(&walk->now, step->return_slot);
	if ((is_past || step->return_slot < walk->now.stack_address) &&
	    find_in_chain(walk, step->return_slot, &index))
		return follow_chain(walk, index);
	if (is_past)
		return END_OF_COPY;
	if (walk->rule->kind == RULE_UNKNOWN || walk->rule->is_nominal || rule_is_guess(walk->rule))
		return END_NO_RULE;
	return END_OF_COPY;
}

/* arm64's vDSO has no CFI, and makes a frame record only on some paths. Had the function made a
 * call, the link register would point into it, and not at code with CFI. */
static bool step_by_link_register(struct walk *walk, struct frame_step *out)
{
	const struct arch *arch = walk->now.arch;
	uint64_t link;
	if (walk->rule->kind != RULE_FRAME_POINTER || arch->fp == arch->sp ||
	    !arch->frame_record.usable || !state_register(&walk->now, arch->link, &link))
		return false;
	link &= arch->code_address_mask;
	const struct rule *caller = walk->map->rule_at(walk->map, link - 1);
	struct sampled_state by_record = walk->now;
	if (!caller || caller->kind != RULE_CALL ||
	    (rule_step(walk->rule, &by_record, out) &&
	     (by_record.regs.pc & arch->code_address_mask) == link) ||
	    !rule_step(rule_of_kind(RULE_AS_AT_ENTRY), &walk->now, out))
		return false;
	walk->now.regs.known[arch->sp] = false; /* it may have made room on the stack already */
	return true;
}

/* Without CFI, an interrupted function may yet be a leaf that has left the stack alone. */
static bool step_by_guess(struct walk *walk, bool exact, struct frame_step *out)
{
	if (exact && step_by_link_register(walk, out))
		return true;
	const struct rule *guesses[] = { walk->rule, rule_of_kind(RULE_AS_AT_ENTRY) };
	struct registers before = walk->now.regs;
	for (size_t i = 0; i < (exact ? 2U : 1U); i++) {
		struct frame_step step;
		bool stepped = rule_step(guesses[i], &walk->now, &step);
		if (stepped &&
		    walk->map->may_return_to(
			    walk->map, walk->now.regs.pc & walk->now.arch->code_address_mask)) {
			*out = step;
			return true;
		}
		walk->now.regs = before;
		if (i == 0)
			*out = stepped ? (struct frame_step){ 0 } : step;
	}
	return false;
}

static bool step_by_nominal_rule(struct walk *walk, bool exact, struct frame_step *out)
{
	struct registers before = walk->now.regs;
	struct rule rule = *walk->rule;
	bool may_have_pushed = exact && rule.cfa.reg == walk->now.arch->sp;
	for (size_t pushed = 0; pushed <= may_have_pushed; pushed++) {
		if (!rule_step(&rule, &walk->now, out))
			return false;
		if (walk->map->rule_at(walk->map, walk->now.regs.pc - 1))
			return true;
		walk->now.regs = before;
		rule.cfa.offset += walk->now.arch->word_size;
	}
	*out = (struct frame_step){ 0 };
	return false;
}

static bool step_out(struct walk *walk, bool exact, struct frame_step *out)
{
	const struct rule *rule = walk->rule;
	if (rule->is_nominal)
		return step_by_nominal_rule(walk, exact, out);
	if (rule->kind == RULE_CALL || rule->kind == RULE_SIGNAL)
		return rule_step(rule, &walk->now, out);
	return step_by_guess(walk, exact, out);
}

/* Where frames are linked through the stack pointer, the first one links to nothing. */
static bool is_first_linked_frame(const struct sampled_state *now)
{
	uint64_t sp, link;
	return now->arch->fp == now->arch->sp && state_register(now, now->arch->sp, &sp) &&
	       state_word(now, sp, &link) && link == 0;
}

/* ppc64's callers of the vDSO make no frame, and so share its CFA. */
static bool is_above(struct frame_step step, struct frame_step last)
{
	uint64_t position = step.cfa ?: step.return_slot, before = last.cfa ?: last.return_slot;
	return position > before || (position == before && step.return_slot > last.return_slot);
}

/* /proc tells only the stack pointer of a sleeping thread. A frame that is placed by the frame
 * pointer can still be left, if its code shows how far apart the two are. */
static void recover_frame_pointer(struct walk *walk, struct call call)
{
	const struct arch *arch = walk->now.arch;
	const struct cfa_rule *cfa = &walk->rule->cfa;
	struct registers *regs = &walk->now.regs;
	uint64_t sp, depth;
	if (regs->known[arch->fp] || walk->rule->kind != RULE_CALL || cfa->expression.size ||
	    cfa->reg != arch->fp || !thread_memory_is_whole(walk->now.memory) ||
	    !walk->map->stack_depth || !state_register(&walk->now, arch->sp, &sp) ||
	    !walk->map->stack_depth(walk->map, call, &depth))
		return;
	regs->values[arch->fp] = sp + depth + arch->entry_cfa_offset - (uint64_t)cfa->offset;
	struct sampled_state caller = walk->now;
	caller.regs.known[arch->fp] = true;
	regs->known[arch->fp] =
		rule_step(walk->rule, &caller, &(struct frame_step){ 0 }) &&
		walk->map->may_return_to(walk->map, caller.regs.pc & arch->code_address_mask);
}

static bool is_in_wall(const struct save *save, uint32_t frame_size)
{
	if (save->kind != SAVE_AT_OFFSET)
		return !save->expression;
	return save->number >= -HOLLOW_FRAME_WALL ||
	       save->number + (int64_t)frame_size < HOLLOW_FRAME_WALL;
}

static int16_t slot_in_wall(uint64_t sp, uint64_t slot)
{
	int64_t offset = (int64_t)(slot - sp);
	return (int16_t)(offset >= INT16_MIN && offset < HOLLOW_FRAME_WALL ? offset : 0);
}

static void note_root(struct walk *walk, uint64_t slot)
{
	struct call *call = vec_last(walk->out);
	if (!call->exact && state_register(&walk->now, walk->now.arch->sp, &call->sp))
		call->hollow_slot = slot_in_wall(call->sp, slot);
}

/* For the frame just left. `slot` is where its callee kept the return address; or 0. */
static void note_frame(struct walk *walk, uint64_t sp, uint64_t cfa, uint64_t slot)
{
	const struct rule *rule = walk->rule;
	struct call *call = vec_last(walk->out);
	call->sp = sp;
	call->frame_size = (uint32_t)(cfa - sp);
	bool is_hollow = call->frame_size >= SMALLEST_HOLLOW_FRAME && !rule->cfa.expression.size &&
			 is_in_wall(&rule->return_address, call->frame_size);
	for (size_t i = 0; is_hollow && i < rule->save_count; i++)
		is_hollow = is_in_wall(&rule->saves[i], call->frame_size);
	call->hollow_slot = is_hollow ? slot_in_wall(sp, slot) : (int16_t)0;
}

/* From the copy of a probed instruction, or just past it, to the instruction's own place. */
static uint64_t in_line(const struct walk *walk, uint64_t address)
{
	const struct thread_memory *memory = walk->now.memory;
	if (!memory || !memory->stepped.copy ||
	    address - memory->stepped.copy > LONGEST_INSTRUCTION)
		return address;
	return memory->stepped.original + (address - memory->stepped.copy);
}

/* Just past a breakpoint, the instruction under it has yet to run, or the kernel has run it. If it
 * is a one-byte `push` or `ret`, only the right one of their rules leads to a return address. */
static bool is_before_breakpoint(const struct walk *walk)
{
	const struct thread_memory *memory = walk->now.memory;
	if (!memory || !memory->breakpoint || memory->breakpoint + 1 != walk->now.regs.pc)
		return false;
	const struct rule *rule = walk->map->rule_at(walk->map, memory->breakpoint);
	struct sampled_state caller = walk->now;
	return rule && rule->kind == RULE_CALL &&
	       rule_step(rule, &caller, &(struct frame_step){ 0 }) &&
	       walk->map->may_return_to(walk->map, caller.regs.pc);
}

static enum stack_end walk_frames(struct walk *walk)
{
	walk->now.regs.pc -= is_before_breakpoint(walk);
	walk->now.regs.pc = in_line(walk, walk->now.regs.pc);
	struct call call = { walk->now.regs.pc, .exact = true };
	add_frame(walk, call, rule_for(walk, call));
	for (struct frame_step last = { 0 };;) {
		const struct rule *rule = walk->rule;
		if (rule && rule->kind == RULE_ROOT) {
			note_root(walk, last.return_slot);
			return END_ROOT;
		}
		if (!walk->room)
			return END_LIMIT;
		if (!rule)
			return END_BAD_FRAME;
		if (rule->kind == RULE_RETURN_PROBE)
			return END_RETURN_PROBE;
		if (rule->kind == RULE_OUT_OF_LINE)
			return END_OUT_OF_LINE;

		recover_frame_pointer(walk, call);
		uint64_t sp = 0;
		state_register(&walk->now, walk->now.arch->sp, &sp);
		struct frame_step step;
		if (!step_out(walk, call.exact, &step)) {
			return is_first_linked_frame(&walk->now)
				       ? END_ROOT
				       : end_after_failed_step(walk, &step);
		}
		/* A handler may run on a stack of its own, and a leaf may have no frame. */
		if (rule->kind != RULE_SIGNAL && !is_above(step, last))
			return END_BAD_FRAME;
		if (rule->kind == RULE_CALL && sp && step.cfa - sp <= INT32_MAX)
			note_frame(walk, sp, step.cfa, last.return_slot);
		last = rule->kind == RULE_SIGNAL || call.exact ? (struct frame_step){ 0 } : step;

		call.address = in_line(walk, walk->now.regs.pc & walk->now.arch->code_address_mask);
		call.exact = rule->kind == RULE_SIGNAL;
		if (!call.address && !call.exact) {
			bool is_linked = walk->now.arch->fp == walk->now.arch->sp;
			return !is_linked || is_first_linked_frame(&walk->now) ? END_ROOT
									       : END_BAD_FRAME;
		}
		const struct rule *next = rule_for(walk, call);
		if (next && next->kind == RULE_RETURN_PROBE && !call.exact) {
			call.address = find_probed_return(walk, &step);
			next = rule_for(walk, call);
			if (!next || next->kind == RULE_RETURN_PROBE)
				return END_RETURN_PROBE;
		}
		/* A signal can come from a jump to nowhere, which is then worth showing. */
		if (!next && !call.exact)
			return END_BAD_FRAME;
		walk->now.regs.pc = call.address;
		add_frame(walk, call, next ? next : rule_of_kind(RULE_AS_AT_ENTRY));
	}
}

enum stack_end unwind(const struct sampled_state *state, struct kernel_chain chain,
		      struct code_map *map, size_t limit, struct calls *out)
{
	if (!limit)
		return END_LIMIT;
	struct walk walk = {
		.start = state,
		.chain = chain,
		.map = map,
		.out = out,
		.room = MIN(limit, UNWIND_MAX_FRAMES),
		.now = *state,
	};
	enum stack_end end = walk_frames(&walk);
	if (end == END_OF_COPY && !state->stack.size && !thread_memory_is_whole(state->memory))
		return END_NO_COPY;
	return end == END_LIMIT && limit > UNWIND_MAX_FRAMES ? END_TOO_DEEP : end;
}

void unwind_kernel_chain(const struct arch *arch, struct kernel_chain chain, uint64_t link,
			 struct code_map *map, struct calls *out)
{
	if (!chain.count)
		return;
	vec_push(out, (struct call){ chain.at[0], .exact = true });

	bool has_link_entry = arch && arch->frame_record.return_in_caller;
	const struct rule *rule = has_link_entry || link ? map->rule_at(map, chain.at[0]) : NULL;
	size_t stale = 0;
	if (rule && rule->kind == RULE_CALL) {
		bool in_register = rule->return_address.kind == SAVE_IN_REGISTER;
		if (!has_link_entry && in_register)
			vec_push(out, (struct call){ link & arch->code_address_mask });
		/* Once the function has a frame, both the register and the slot for it are listed.
		 */
		if (has_link_entry && rule->cfa.offset)
			stale = in_register ? 2 : 1;
	}
	vec_reserve(out, chain.count);
	struct call *next = out->at + out->count;
	for (size_t i = 1; i < chain.count; i++) {
		if (i != stale)
			*next++ = (struct call){ chain.at[i] };
	}
	out->count = (size_t)(next - out->at);
}

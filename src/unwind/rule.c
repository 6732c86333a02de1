#include "unwind/rule.h"

#include "unwind/expression.h"

/* Where calls push nothing, the CFA may still lie above the caller's stack pointer. */
static unsigned cfa_bias(const struct arch *arch)
{
	return arch->link == ARCH_NO_REG ? 0 : arch->entry_cfa_offset;
}

static bool row_keeps_record(const struct arch *arch, const struct cfi_row *row)
{
	const struct frame_record *record = &arch->frame_record;
	const struct save *fp = &row->saves[arch->fp], *ra = &row->saves[row->return_column];
	if (!record->usable || ra->kind != SAVE_AT_OFFSET)
		return false;
	if (record->return_in_caller)
		return row->cfa.offset != 0 && ra->number == record->return_offset;
	return fp->kind == SAVE_AT_OFFSET &&
	       (int64_t)ra->number - fp->number == record->return_offset &&
	       (!record->ends_frame || row->cfa.reg == arch->fp);
}

/* A frame reaches past its return address. The CFI of glibc's lazy binding on arm64 leaves out
 * what the PLT has pushed. */
static struct cfi_row with_whole_frame(const struct arch *arch, struct cfi_row row)
{
	const struct save *saved = &row.saves[row.return_column];
	if (row.signal_frame || row.cfa.reg != arch->sp || row.cfa.expression.size ||
	    arch->entry_cfa_offset || arch->frame_record.return_in_caller ||
	    saved->kind != SAVE_AT_OFFSET || saved->number != arch->word_size)
		return row;
	unsigned missing = 2u * arch->word_size;
	row.cfa.offset = (int32_t)((uint32_t)row.cfa.offset + missing);
	for (struct save *save = row.saves; save < row.saves + COUNT(row.saves); save++) {
		if (save->kind == SAVE_AT_OFFSET)
			save->number = (int32_t)((uint32_t)save->number - missing);
	}
	return row;
}

const struct rule *rule_from_row(struct arena *arena, const struct arch *arch,
				 const struct cfi_row *described)
{
	const struct cfi_row mended = with_whole_frame(arch, *described), *row = &mended;
	struct save return_address = row->saves[row->return_column];
	if (return_address.kind == SAVE_UNDEFINED)
		return rule_of_kind(RULE_ROOT);
	if (return_address.kind == SAVE_UNCHANGED)
		return_address =
			(struct save){ .kind = SAVE_IN_REGISTER, .number = row->return_column };

	struct save saves[ARCH_MAX_REGS];
	uint8_t count = 0;
	for (uint8_t reg = 0; reg < arch->reg_count; reg++) {
		if (row->saves[reg].kind == SAVE_UNCHANGED || !arch_reg(arch, reg))
			continue;
		/* These two follow from the CFA and the return address. */
		if (!row->signal_frame &&
		    (reg == arch->link || (reg == arch->sp && cfa_bias(arch))))
			continue;
		saves[count] = row->saves[reg];
		saves[count++].reg = reg;
	}
	const struct save *sp = &row->saves[arch->sp];
	struct rule *rule = ARENA_NEW(arena, struct rule);
	*rule = (struct rule){
		.kind = row->signal_frame ? RULE_SIGNAL : RULE_CALL,
		.keeps_record = row_keeps_record(arch, row),
		.sp_slot = sp->kind == SAVE_AT_OFFSET ? sp->number : 0,
		.cfa = row->cfa,
		.return_address = return_address,
		.saves = ARENA_COPY(arena, saves, count),
		.save_count = count,
	};
	return rule;
}

const struct rule *rule_from_signal_return(struct arena *arena, const struct arch *arch,
					   const struct signal_return *layout)
{
	struct cfi_row row = {
		.cfa.reg = arch->sp,
		.return_column = CFI_COLUMNS - 1,
		.saves[CFI_COLUMNS - 1] = { .kind = SAVE_AT_OFFSET, .number = layout->pc_offset },
		.signal_frame = true,
	};
	for (uint8_t reg = 0; reg < layout->reg_count; reg++) {
		int slot = layout->slots ? layout->slots[reg] : reg;
		row.saves[reg].kind = SAVE_AT_OFFSET;
		row.saves[reg].number = layout->regs_offset + slot * arch->word_size;
	}
	return rule_from_row(arena, arch, &row);
}

static struct save return_address_at_entry(const struct arch *arch)
{
	if (arch->link == ARCH_NO_REG)
		return (struct save){ .kind = SAVE_AT_OFFSET, .number = -arch->word_size };
	return (struct save){ .kind = SAVE_IN_REGISTER, .number = arch->link };
}

const struct rule *rule_from_go_frame(struct arena *arena, const struct arch *arch,
				      int32_t frame_size)
{
	struct rule *rule = ARENA_NEW(arena, struct rule);
	rule->cfa =
		(struct cfa_rule){ .reg = arch->sp, .offset = frame_size + arch->entry_cfa_offset };
	rule->return_address = return_address_at_entry(arch);
	if (frame_size && arch->link != ARCH_NO_REG) {
		rule->return_address = (struct save){ SAVE_AT_OFFSET, .number = -rule->cfa.offset };
	} else if (frame_size && arch->word_size == 8) {
		const struct save fp = { SAVE_AT_OFFSET, arch->fp, -2 * arch->word_size };
		rule->saves = ARENA_COPY(arena, &fp, 1);
		rule->save_count = 1;
		rule->keeps_record = true;
	}
	return rule;
}

const struct rule *rule_of_kind(enum rule_kind kind)
{
	static const struct rule rules[] = {
		[RULE_ROOT] = { .kind = RULE_ROOT },
		[RULE_UNKNOWN] = { .kind = RULE_UNKNOWN },
		[RULE_RETURN_PROBE] = { .kind = RULE_RETURN_PROBE },
		[RULE_OUT_OF_LINE] = { .kind = RULE_OUT_OF_LINE },
		[RULE_AS_AT_ENTRY] = { .kind = RULE_AS_AT_ENTRY },
		[RULE_RECORD_ON_TOP] = { .kind = RULE_RECORD_ON_TOP },
		[RULE_FRAME_POINTER] = { .kind = RULE_FRAME_POINTER, .keeps_record = true },
	};
	return &rules[kind];
}

static uint64_t offset_by(uint64_t address, int64_t offset)
{
	return address + (uint64_t)offset;
}

/* For a frame pointer that was lost, as s390x's are when a leaf parks them in a float register.
 * Short of alloca it equals the stack pointer, and the frame's saved stack pointer confirms that.
 */
static bool find_cfa_by_stack_pointer(const struct rule *rule, const struct sampled_state *state,
				      uint64_t *out)
{
	uint64_t sp, saved;
	if (!state_register(state, state->arch->sp, &sp))
		return false;
	*out = offset_by(sp, rule->cfa.offset);
	return state_word(state, offset_by(*out, rule->sp_slot), &saved) &&
	       saved == *out - cfa_bias(state->arch);
}

static bool find_cfa(const struct rule *rule, const struct sampled_state *state, uint64_t *out)
{
	if (rule->cfa.expression.size)
		return cfi_evaluate(rule->cfa.expression, state, NULL, out);
	uint64_t base;
	if (state_register(state, rule->cfa.reg, &base)) {
		*out = offset_by(base, rule->cfa.offset);
		return true;
	}
	if (rule->sp_slot)
		return find_cfa_by_stack_pointer(rule, state, out);
	/* The register was lost in an earlier step. The record then places the frame. */
	const struct arch *arch = state->arch;
	if (!rule->keeps_record || !state_register(state, arch->fp, &base))
		return false;
	if (arch->frame_record.return_in_caller)
		return state_word(state, base, out);
	*out = offset_by(base + arch->frame_record.return_offset,
			 -(int64_t)rule->return_address.number);
	return true;
}

static inline bool find_saved(const struct save *save, const struct sampled_state *state,
			      uint64_t cfa, uint64_t *out)
{
	if (save->kind == SAVE_AT_OFFSET)
		return state_word(state, offset_by(cfa, save->number), out);
	struct bytes expression = { save->expression, (size_t)save->number };
	switch (save->kind) {
	case SAVE_IS_OFFSET:
		*out = offset_by(cfa, save->number);
		return true;
	case SAVE_IN_REGISTER:
		return state_register(state, (uint64_t)save->number, out);
	case SAVE_AT_EXPRESSION:
		return cfi_evaluate(expression, state, &cfa, out) && state_word(state, *out, out);
	case SAVE_IS_EXPRESSION:
		return cfi_evaluate(expression, state, &cfa, out);
	default:
		return false;
	}
}

/* CFI does not follow an epilogue's pops: a slot below the stack pointer is back in its register.
 * Not so on ppc64, where registers are saved there, out of the copy's reach. */
static bool was_popped(const struct save *save, const struct sampled_state *state, uint64_t cfa)
{
	return save->kind == SAVE_AT_OFFSET && !state->arch->saves_below_stack_pointer &&
	       offset_by(cfa, save->number) < state->stack_address;
}

static void set_register(struct registers *regs, uint8_t number, uint64_t value, bool known)
{
	if (number == ARCH_NO_REG)
		return;
	regs->values[number] = value;
	regs->known[number] = known;
}

static bool step_by_cfi(const struct rule *rule, struct sampled_state *state,
			struct frame_step *out)
{
	const struct arch *arch = state->arch;
	uint64_t cfa, pc;
	if (!find_cfa(rule, state, &cfa))
		return false;
	out->cfa = cfa;
	if (rule->return_address.kind == SAVE_AT_OFFSET)
		out->return_slot = offset_by(cfa, rule->return_address.number);
	if (!find_saved(&rule->return_address, state, cfa, &pc))
		return false;

	/* Each save speaks of the registers before the step. */
	uint64_t values[ARCH_MAX_REGS];
	bool known[ARCH_MAX_REGS];
	for (size_t i = 0; i < rule->save_count; i++) {
		const struct save *save = &rule->saves[i];
		values[i] = 0;
		known[i] = find_saved(save, state, cfa, &values[i]) ||
			   (was_popped(save, state, cfa) &&
			    state_register(state, save->reg, &values[i]));
	}
	struct registers *regs = &state->regs;
	regs->pc = pc;
	set_register(regs, arch->sp, cfa - cfa_bias(arch), true);
	set_register(regs, arch->link, 0, false);
	for (size_t i = 0; i < rule->save_count; i++)
		set_register(regs, rule->saves[i].reg, values[i], known[i]);
	return true;
}

static bool step_as_at_entry(struct sampled_state *state, struct frame_step *out)
{
	const struct arch *arch = state->arch;
	struct rule rule = {
		.cfa = { .reg = arch->sp, .offset = arch->entry_cfa_offset },
		.return_address = return_address_at_entry(arch),
	};
	return step_by_cfi(&rule, state, out);
}

/* Steps by the frame record that register `pointer` points at. */
static bool step_by_record(struct sampled_state *state, uint8_t pointer, struct frame_step *out)
{
	const struct arch *arch = state->arch;
	const struct frame_record *layout = &arch->frame_record;
	uint64_t record, next, pc;
	if (!layout->usable || !state_register(state, pointer, &record))
		return false;
	bool has_next = state_word(state, record, &next);
	if (layout->return_in_caller && !has_next)
		return false;
	out->return_slot = (layout->return_in_caller ? next : record) + layout->return_offset;
	if (!has_next || !state_word(state, out->return_slot, &pc))
		return false;

	/* The function may have saved any register, and nothing says where. */
	struct registers *regs = &state->regs;
	memset(regs->known, false, sizeof regs->known);
	regs->pc = pc;
	set_register(regs, arch->fp, next, true);
	if (layout->ends_frame) {
		out->cfa = out->return_slot + arch->word_size;
		set_register(regs, arch->sp, out->cfa, true);
	}
	return true;
}

static bool step_by_record_on_top(struct sampled_state *state, struct frame_step *out)
{
	const struct arch *arch = state->arch;
	uint64_t link;
	bool has_link = state_register(state, arch->link, &link);
	if (has_link && arch->fp != arch->sp) { /* both registers are as at entry */
		state_register(state, arch->sp, &out->cfa); /* or somewhat above */
		set_register(&state->regs, arch->sp, 0, false);
		set_register(&state->regs, arch->link, 0, false);
		state->regs.pc = link;
		return true;
	}
	if (!step_by_record(state, arch->sp, out))
		return false;
	if (has_link)
		state->regs.pc = link;
	return true;
}

bool rule_step(const struct rule *rule, struct sampled_state *state, struct frame_step *out)
{
	*out = (struct frame_step){ 0 };
	switch (rule->kind) {
	case RULE_CALL:
	case RULE_SIGNAL:
		return step_by_cfi(rule, state, out);
	case RULE_AS_AT_ENTRY:
		return step_as_at_entry(state, out);
	case RULE_RECORD_ON_TOP:
		return step_by_record_on_top(state, out);
	case RULE_FRAME_POINTER:
		return step_by_record(state, state->arch->fp, out);
	default:
		return false;
	}
}

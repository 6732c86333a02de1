/* The code that works out a hit's key and measure, for the probes of counting.h. */
#include "backend/bpf/emitter.h"

#define PARTS_START ((int)(sizeof(struct workspace) + sizeof(struct sent_count)))

static uint32_t parts_size(const struct counted_action *counted, size_t count)
{
	uint32_t size = 0;
	for (size_t i = 0; i < count; i++) {
		const struct term *part = counted->parts.at[i];
		size += (uint32_t)sizeof(struct sent_part) +
			(term_is_text(part) ? ROUND_UP(text_capacity(part, UINT32_MAX), 8) : 0);
	}
	return size;
}

uint32_t count_record_size(const struct counted_action *counted)
{
	return sizeof(struct sent_count) + parts_size(counted, counted->parts.count);
}

static uint32_t entry_parts_room(const struct counted_action *counted)
{
	return MIN(parts_size(counted, counted->entry_part_count), ENTRY_PARTS_ROOM);
}

uint32_t entry_notes_size(const struct counted_action *counted)
{
	return offsetof(struct entry_notes, parts) + entry_parts_room(counted);
}

static int notes_offset(const struct emitter *emitter)
{
	return WS_OFFSET(call.kept) + (int)(emitter->action->call->kept.count * sizeof(uint64_t));
}

#define NOTE(emitter, member) \
	word_at(WORKSPACE, notes_offset(emitter) + (int)offsetof(struct entry_notes, member))

/* Writes the part whose number is R8 and whose state is R9. R7 points just past it. */
static void emit_part_header(struct emitter *emitter, struct label *no_room)
{
	struct code *code = emitter->code;
	asm_load(code, R7, WS(end));
	asm_if_constant(code, R7, BPF_JGT, emitter->values_limit, no_room);
	asm_op(code, BPF_ADD, R7, WORKSPACE);
	asm_store(code, CELL(R7, struct sent_part, number), R8);
	asm_store(code, CELL(R7, struct sent_part, state), R9);
	asm_point(code, R7, R7, sizeof(struct sent_part));
	asm_update(code, BPF_ADD, WS(end), sizeof(struct sent_part));
}

static void emit_text_part(struct emitter *emitter, const struct term *term, struct label *unknown,
			   struct label *no_room)
{
	struct code *code = emitter->code;
	struct emitter_scope scope = emitter->scope;
	struct text_cells text = emit_text(emitter, term, UINT32_MAX, unknown);
	asm_load(code, R8, text.size);
	asm_if_constant(code, R8, BPF_JGT, text.capacity, no_room);
	asm_load(code, R9, text.is_cut);
	asm_op_constant(code, BPF_ADD, R9, PART_IS_WHOLE);
	emit_part_header(emitter, no_room);
	/* Its last word is padded with zeros. */
	asm_move(code, R1, R8);
	asm_op_constant(code, BPF_AND, R1, ~UINT64_C(7));
	asm_if_constant(code, R1, BPF_JGT, text.capacity, no_room);
	asm_op(code, BPF_ADD, R1, R7);
	asm_store_constant(code, word_at(R1, 0), 0);
	asm_move(code, R1, R7);
	asm_move(code, R2, R8);
	asm_point(code, R3, WORKSPACE, text.offset);
	asm_helper(code, BPF_FUNC_probe_read_kernel);
	asm_load(code, R0, WS(end));
	asm_op(code, BPF_ADD, R0, R8);
	asm_op_constant(code, BPF_ADD, R0, 7);
	asm_op_constant(code, BPF_AND, R0, ~UINT64_C(7));
	asm_store(code, WS(end), R0);
	emitter->scope = scope;
}

static void emit_part(struct emitter *emitter, const struct term *term, struct label *no_room)
{
	struct code *code = emitter->code;
	struct label unknown = { 0 }, is_number = { 0 }, done = { 0 };
	if (term_is_text(term)) {
		emit_text_part(emitter, term, &unknown, no_room);
		asm_goto(code, &done);
	} else {
		emit_number(emitter, term, &unknown);
		asm_move(code, R8, R0);
		asm_set(code, R9, PART_IS_WHOLE);
		asm_goto(code, &is_number);
	}
	asm_place(code, &unknown);
	asm_load(code, R8, WS(reason));
	asm_set(code, R9, PART_IS_UNKNOWN);
	asm_place(code, &is_number);
	emit_part_header(emitter, no_room);
	asm_place(code, &done);
}

static void emit_measure(struct emitter *emitter, const struct counted_action *counted,
			 struct variable_cells to)
{
	if (counted->measure)
		emit_variable(emitter, counted->measure, to);
	else
		asm_store_constant(emitter->code, to.is_known, false);
}

void emit_entry_notes(struct emitter *emitter, struct label *too_long)
{
	struct code *code = emitter->code;
	const struct counted_action *counted = emitter->counted;
	const struct term *return_address = emitter->action->frame.return_address;
	struct label unknown = { 0 };
	asm_store_constant(code, WS(end), PARTS_START);
	for (size_t i = 0; i < counted->entry_part_count; i++)
		emit_part(emitter, counted->parts.at[i], too_long);
	asm_load(code, R0, WS(end));
	asm_op_constant(code, BPF_SUB, R0, PARTS_START);
	asm_if_constant(code, R0, BPF_JGT, entry_parts_room(counted), too_long);
	asm_store(code, NOTE(emitter, parts_size), R0);
	for (int i = 0; i < (int)(entry_parts_room(counted) / 8); i++)
		asm_copy(code, NOTE(emitter, parts[i]), word_at(WORKSPACE, PARTS_START + 8 * i));
	if (counted->measures_at_entry)
		emit_measure(emitter, counted,
			     (struct variable_cells){ NOTE(emitter, measure.number),
						      NOTE(emitter, measure.is_known) });
	asm_store_constant(code, NOTE(emitter, return_address), 0);
	if (return_address && !emitter->action->call->by_kernel_return) {
		emit_number(emitter, return_address, &unknown);
		asm_store(code, NOTE(emitter, return_address), R0);
		asm_place(code, &unknown);
	}
	asm_helper(code, BPF_FUNC_ktime_get_ns);
	asm_store(code, NOTE(emitter, time), R0);
}

void emit_end_of_noted_call(struct emitter *emitter, struct label *is_other)
{
	struct code *code = emitter->code;
	const struct term *return_address = emitter->action->frame.return_address;
	struct label unknown = { 0 };
	asm_helper(code, BPF_FUNC_ktime_get_ns);
	asm_load(code, R1, NOTE(emitter, time));
	asm_limit(code, R1, R0);
	asm_op(code, BPF_SUB, R0, R1);
	asm_store(code, COUNT_CELL(duration), R0);
	if (return_address) {
		asm_if_cell(code, NOTE(emitter, return_address), BPF_JEQ, 0, &unknown);
		emit_number(emitter, return_address, &unknown);
		asm_load(code, R1, NOTE(emitter, return_address));
		asm_if(code, R0, BPF_JNE, R1, is_other);
		asm_place(code, &unknown);
	}
}

void emit_duration(struct emitter *emitter)
{
	asm_load(emitter->code, R0, COUNT_CELL(duration));
}

void emit_probe_count(struct emitter *emitter, enum probe_count which)
{
	struct code *code = emitter->code;
	struct label done = { 0 };
	asm_load(code, R1, WS(action.probe));
	asm_if_constant(code, R1, BPF_JGE, emitter->counting->probe_count, &done);
	asm_op_constant(code, BPF_MUL, R1, sizeof(uint64_t[PROBE_COUNTS]));
	asm_map_value(code, R0, MAP_TALLY_STATE);
	asm_op(code, BPF_ADD, R0, R1);
	asm_set(code, R1, 1);
	asm_atomic(code, BPF_ADD,
		   word_at(R0, (int)offsetof(struct tally_state, of_probes[0][which])), R1);
	asm_place(code, &done);
}

static void emit_condition(struct emitter *emitter, struct label *skip)
{
	struct code *code = emitter->code;
	const struct action *action = emitter->action;
	struct label unknown = { 0 }, holds = { 0 };
	if (action->filter) {
		emit_number(emitter, action->filter, &unknown);
		asm_if_constant(code, R0, BPF_JEQ, 0, skip);
		asm_goto(code, &holds);
		asm_place(code, &unknown);
		emit_probe_count(emitter, COUNT_UNDECIDED);
		asm_goto(code, skip);
		asm_place(code, &holds);
	}
	if (action->probe->is_timed && emitter->counting->least_duration_ns)
		asm_if_cell(code, COUNT_CELL(duration), BPF_JLT,
			    emitter->counting->least_duration_ns, skip);
}

static void emit_entry_parts(struct emitter *emitter)
{
	struct code *code = emitter->code;
	for (int i = 0; i < (int)(entry_parts_room(emitter->counted) / 8); i++)
		asm_copy(code, word_at(WORKSPACE, PARTS_START + 8 * i), NOTE(emitter, parts[i]));
	asm_copy(code, WS(end), NOTE(emitter, parts_size));
	asm_update(code, BPF_ADD, WS(end), PARTS_START);
}

/* The bucket is the size's top bits, and so is told apart as the histogram's are. */
static void emit_bucket(struct emitter *emitter)
{
	struct code *code = emitter->code;
	struct label is_size = { 0 }, done = { 0 };
	asm_store_constant(code, COUNT_CELL(key.bucket), 0);
	asm_store_constant(code, COUNT_CELL(key.sign), UNMEASURED);
	asm_if_cell(code, COUNT_CELL(measure.is_known), BPF_JEQ, false, &done);
	asm_store_constant(code, COUNT_CELL(key.sign), NOT_NEGATIVE);
	asm_load(code, R0, COUNT_CELL(measure.number));
	if (emitter->counted->measure_is_signed) {
		asm_if_constant(code, R0, BPF_JSGE, 0, &is_size);
		asm_store_constant(code, COUNT_CELL(key.sign), NEGATIVE);
		asm_negate(code, R0);
		asm_place(code, &is_size);
	}
	asm_store(code, WS(measured), R0);
	asm_move(code, R1, R0);
	asm_op_constant(code, BPF_RSH, R1, TALLY_BITS);
	for (unsigned shift = 1; shift < 64; shift *= 2) {
		asm_move(code, R2, R1);
		asm_op_constant(code, BPF_RSH, R2, shift);
		asm_op(code, BPF_OR, R1, R2);
	}
	asm_op(code, BPF_OR, R0, R1);
	asm_store(code, COUNT_CELL(key.bucket), R0);
	asm_place(code, &done);
}

/* A process that runs another program keeps its number. */
static void emit_program_identity(struct emitter *emitter)
{
	struct code *code = emitter->code;
	asm_store_constant(code, COUNT_CELL(key.program), 0);
	if (!emitter->counted->names_code || emitter->in_kernel)
		return;
	emit_task_word(emitter, "task_struct.self_exec_id");
	asm_move(code, R7, R0);
	asm_op_constant(code, BPF_LSH, R7, 32);
	asm_helper(code, BPF_FUNC_get_current_pid_tgid);
	asm_op_constant(code, BPF_RSH, R0, 32);
	asm_op(code, BPF_OR, R0, R7);
	asm_store(code, COUNT_CELL(key.program), R0);
}

void emit_counted_hit(struct emitter *emitter, struct label *skip, struct label *lost)
{
	struct code *code = emitter->code;
	const struct counted_action *counted = emitter->counted;
	struct variable_cells measure = { COUNT_CELL(measure.number),
					  COUNT_CELL(measure.is_known) };
	emit_condition(emitter, skip);
	asm_store_constant(code, WS(end), PARTS_START);
	if (counted->entry_part_count)
		emit_entry_parts(emitter);
	for (size_t i = counted->entry_part_count; i < counted->parts.count; i++)
		emit_part(emitter, counted->parts.at[i], lost);
	if (counted->measures_at_entry) {
		asm_copy(code, measure.number, NOTE(emitter, measure.number));
		asm_copy(code, measure.is_known, NOTE(emitter, measure.is_known));
	} else {
		emit_measure(emitter, counted, measure);
	}
	emit_bucket(emitter);
	emit_program_identity(emitter);
	emit_call(code, ROUTINE_COUNT);
	asm_if_cell(code, WS(result), BPF_JEQ, 0, skip);
	asm_goto(code, lost);
}

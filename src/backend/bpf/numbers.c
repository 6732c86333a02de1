/* The code for the terms that are numbers. */
#include "backend/bpf/emitter.h"
#include "base/cursor.h"

/* Sharing stops here, and leaves the other slots for what cannot do without. */
#define MOST_SHARED_SLOTS (SLOT_COUNT / 2)

struct variable_cells emitter_take_variable(struct emitter *emitter)
{
	struct cell number = emitter_take_slot(emitter);
	return (struct variable_cells){ number, emitter_take_slot(emitter) };
}

void emit_variable(struct emitter *emitter, const struct term *term, struct variable_cells to)
{
	struct label unknown = { 0 };
	asm_store_constant(emitter->code, to.is_known, false);
	emit_number(emitter, term, &unknown);
	asm_store(emitter->code, to.number, R0);
	asm_store_constant(emitter->code, to.is_known, true);
	asm_place(emitter->code, &unknown);
}

static void load_variable(struct code *code, struct variable_cells from, struct label *unknown)
{
	asm_if_cell(code, from.is_known, BPF_JEQ, false, unknown);
	asm_load(code, R0, from.number);
}

static const struct remembered *recall(const struct emitter *emitter, const struct term *term)
{
	const struct open_walk *open = emitter->scope.walk;
	for (size_t i = open ? open->hidden_loads : 0; i < emitter->scope.remembered; i++) {
		if (term_equal(emitter->remembered.at[i].term, term))
			return &emitter->remembered.at[i];
	}
	return NULL;
}

void emit_shared_loads(struct emitter *emitter, const struct term *term)
{
	if (!term || term->kind == TERM_AT_ENTRY || recall(emitter, term))
		return;
	emit_shared_loads(emitter, term->a);
	if (term->kind == TERM_OPERATION)
		emit_shared_loads(emitter, term->b);
	if (term->kind != TERM_LOAD || emitter->scope.slots >= MOST_SHARED_SLOTS)
		return;
	struct remembered load = { term, emitter_take_variable(emitter) };
	emit_variable(emitter, term, load.cells);
	emitter->remembered.count = emitter->scope.remembered++;
	vec_push(&emitter->remembered, load);
}

void emit_address(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	int64_t offset;
	emit_number(emitter, term_base(term->a, &offset), unknown);
	emit_reason(emitter, NULL_POINTER);
	if ((uint64_t)offset >= SMALLEST_PAGE)
		asm_if_constant(emitter->code, R0, BPF_JEQ, 0, unknown);
	asm_point(emitter->code, R0, R0, offset);
	asm_if_constant(emitter->code, R0, BPF_JLT, SMALLEST_PAGE, unknown);
	if (!emitter->counted)
		return;
	struct label is_kernels = { 0 };
	unsigned flags = emitter_memory_flags(emitter, term->in_user_memory);
	emit_reason(emitter, BAD_POINTER);
	if (!(flags & COPY_ONLY_RESIDENT))
		return;
	if (!(flags & COPY_FROM_USER))
		asm_if_constant(emitter->code, R0, BPF_JSLT, 0, &is_kernels);
	emit_reason(emitter, NOT_RESIDENT);
	asm_place(emitter->code, &is_kernels);
}

static void emit_load(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	struct code *code = emitter->code;
	const struct remembered *known = recall(emitter, term);
	if (known) {
		load_variable(code, known->cells, unknown);
		return;
	}
	struct cell word = word_at(FRAME, -8);
	unsigned size = term->width / 8;
	emit_address(emitter, term, unknown);
	asm_move(code, R3, R0);
	asm_set(code, R2, size);
	asm_point(code, R1, FRAME, word.offset);
	asm_store(code, word, R3); /* so that the verifier finds all eight bytes written */
	emit_read(emitter, emitter_memory_flags(emitter, term->in_user_memory), unknown);
	asm_load(code, R0, word);
	if (size < sizeof(uint64_t) && HOST_IS_BIG_ENDIAN)
		asm_op_constant(code, BPF_RSH, R0, 64 - term->width);
	else if (size < sizeof(uint64_t))
		asm_op_constant(code, BPF_AND, R0, low_bits(UINT64_MAX, term->width));
}

static void emit_two_operands(struct emitter *emitter, const struct term *term,
			      struct label *unknown)
{
	struct code *code = emitter->code;
	emit_number(emitter, term->a, unknown);
	if (term->b->kind == TERM_CONSTANT) {
		asm_set(code, R1, term->b->number);
		return;
	}
	struct cell first = emitter_take_slot(emitter);
	asm_store(code, first, R0);
	emit_number(emitter, term->b, unknown);
	asm_move(code, R1, R0);
	asm_load(code, R0, first);
}

static void emit_logic(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	struct code *code = emitter->code;
	bool decisive = term->kind == TERM_OR;
	uint8_t decides = decisive ? BPF_JNE : BPF_JEQ;
	struct cell first_is_known = emitter_take_slot(emitter);
	struct cell first_reason = emitter_take_slot(emitter);
	struct label second = { 0 }, decided = { 0 }, done = { 0 };
	asm_store_constant(code, first_is_known, false);
	emit_number(emitter, term->a, &second);
	asm_if_constant(code, R0, decides, 0, &decided);
	asm_store_constant(code, first_is_known, true);
	asm_place(code, &second);
	if (emitter->counted)
		asm_copy(code, first_reason, WS(reason));
	emit_number(emitter, term->b, unknown);
	asm_if_constant(code, R0, decides, 0, &decided);
	if (emitter->counted)
		asm_copy(code, WS(reason), first_reason);
	asm_if_cell(code, first_is_known, BPF_JEQ, false, unknown);
	asm_set(code, R0, !decisive);
	asm_goto(code, &done);
	asm_place(code, &decided);
	asm_set(code, R0, decisive);
	asm_place(code, &done);
}

static void emit_choice(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	struct label otherwise = { 0 }, done = { 0 };
	emit_number(emitter, term->a, unknown);
	asm_if_constant(emitter->code, R0, BPF_JEQ, 0, &otherwise);
	emit_number(emitter, term->b, unknown);
	asm_goto(emitter->code, &done);
	asm_place(emitter->code, &otherwise);
	emit_number(emitter, term->c, unknown);
	asm_place(emitter->code, &done);
}

static void emit_cursor(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	const struct open_walk *open = emitter->scope.walk;
	while (open->walk != term->walk)
		open = open->outer;
	load_variable(emitter->code, open->state[term->number], unknown);
}

static void emit_kept(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	struct code *code = emitter->code;
	const struct call_plan *call = emitter->action->call;
	emit_reason(emitter, ENTRY_NOT_SEEN);
	for (size_t i = 0; call && i < MIN(call->kept.count, MOST_KEPT); i++) {
		if (!term_equal(call->kept.at[i], term))
			continue;
		struct cell kept = word_at(WORKSPACE, WS_OFFSET(call.kept) + 8 * (int)i);
		if (emitter->counted) {
			asm_if_cell(code, WS(call.flags), BPF_JEQ, 0, unknown);
			asm_copy(code, WS(reason), kept);
		}
		asm_load(code, R0, WS(call.known));
		asm_op_constant(code, BPF_AND, R0, UINT64_C(1) << i);
		asm_if_constant(code, R0, BPF_JEQ, 0, unknown);
		asm_load(code, R0, kept);
		return;
	}
	asm_goto(code, unknown);
}

void emit_number(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	struct code *code = emitter->code;
	struct emitter_scope scope = emitter->scope;
	switch (term->kind) {
	case TERM_CONSTANT:
		asm_set(code, R0, term->number);
		break;
	case TERM_ADDRESS:
		emit_file_address(emitter, term->number, unknown);
		break;
	case TERM_REGISTER:
	case TERM_NAMED:
	case TERM_CONTEXT:
		emit_input(emitter, term, unknown);
		break;
	case TERM_LOAD:
		emit_load(emitter, term, unknown);
		break;
	case TERM_BITS:
		emit_number(emitter, term->a, unknown);
		asm_op_constant(code, BPF_RSH, R0, term->number);
		asm_op_constant(code, BPF_AND, R0, low_bits(UINT64_MAX, term->width));
		break;
	case TERM_OPERATION:
		emit_two_operands(emitter, term, unknown);
		emit_operation(emitter, term->op, unknown);
		break;
	case TERM_AND:
	case TERM_OR:
		emit_logic(emitter, term, unknown);
		break;
	case TERM_CURSOR:
		emit_cursor(emitter, term, unknown);
		break;
	case TERM_COUNT:
		emit_count(emitter, term->walk, unknown);
		break;
	case TERM_LENGTH:
	case TERM_ORDER:
	case TERM_MATCH:
		emit_text_test(emitter, term, unknown);
		break;
	case TERM_AT_ENTRY:
		emit_kept(emitter, term->a, unknown);
		break;
	case TERM_CHOICE:
		emit_choice(emitter, term, unknown);
		break;
	default:
		if (term->kind == TERM_DURATION && emitter->knows_duration) {
			emit_duration(emitter);
			break;
		}
		emit_reason(emitter, term->reason ?: NOT_WORKED_OUT);
		asm_goto(code, unknown);
	}
	emitter->scope = scope;
}

/* The code for texts, and for the numbers that are made of them. */
#include "backend/bpf/emitter.h"
#include "backend/bpf/glob.h"
#include "base/words.h"

#define MOST_PACKED_BYTES 256 /* as in the evaluator */

uint32_t text_capacity(const struct term *term, uint32_t most)
{
	switch (term->kind) {
	case TERM_LITERAL:
		return (uint32_t)term->number;
	case TERM_STRING:
	case TERM_SPAN:
		return MIN(term->width, most) + 1;
	case TERM_PACKED:
		return MOST_PACKED_BYTES;
	case TERM_CHOICE: {
		uint32_t then = text_capacity(term->b, most),
			 otherwise = text_capacity(term->c, most);
		return MAX(then, otherwise);
	}
	default:
		return COMM_SIZE;
	}
}

/* R0 is the count of bytes before the first NUL. */
static void emit_string_length(struct code *code, const struct text_cells *text, uint32_t most)
{
	asm_point(code, R1, WORKSPACE, text->offset);
	asm_set(code, R2, most + 1);
	asm_move(code, R3, R1);
	asm_helper(code, BPF_FUNC_probe_read_kernel_str);
	asm_op_constant(code, BPF_SUB, R0, 1);
}

static void emit_literal(struct emitter *emitter, const struct term *term,
			 const struct text_cells *text)
{
	struct code *code = emitter->code;
	if (term->number) {
		asm_point(code, R1, WORKSPACE, text->offset);
		asm_set(code, R2, term->number);
		asm_map_value(code, R3, MAP_CONSTANTS);
		asm_point(code, R3, R3, emitter_add_constant(emitter, term->name, term->number));
		asm_helper(code, BPF_FUNC_probe_read_kernel);
	}
	asm_store_constant(code, text->size, (int32_t)term->number);
}

/* Copies `copy.left` bytes from the address R0, and sets the size, and R0, to those that it got. */
static void emit_fetch(struct emitter *emitter, const struct term *term,
		       const struct text_cells *text, struct label *unknown)
{
	struct code *code = emitter->code;
	unsigned flags = emitter_memory_flags(emitter, term->in_user_memory) |
			 (term->kind == TERM_STRING ? COPY_TO_NUL : 0);
	asm_store(code, WS(copy.from), R0);
	asm_store_constant(code, WS(copy.to), (int32_t)text->offset);
	asm_store_constant(code, WS(copy.flags), (int32_t)flags);
	emit_call(code, ROUTINE_FETCH);
	asm_load(code, R0, WS(copy.to));
	asm_op_constant(code, BPF_SUB, R0, text->offset);
	asm_if_constant(code, R0, BPF_JEQ, 0, unknown);
	asm_store(code, text->size, R0);
}

/* One byte more than counts tells whether the string goes on. */
static void emit_string(struct emitter *emitter, const struct term *term, uint32_t width,
			const struct text_cells *text, struct label *unknown)
{
	struct code *code = emitter->code;
	struct label less_one = { 0 }, done = { 0 };
	uint64_t array_size = term->number ?: UINT64_MAX;
	emit_address(emitter, term, unknown);
	asm_store_constant(code, WS(copy.left), (int32_t)MIN(array_size, width + 1));
	emit_fetch(emitter, term, text, unknown);
	asm_if_cell(code, WS(copy.flags), BPF_JSET, COPY_FOUND_NUL, &less_one);
	asm_if_constant(code, R0, BPF_JEQ, array_size, &done);
	asm_store_constant(code, text->is_cut, true);
	asm_if_cell(code, WS(copy.left), BPF_JNE, 0, &done);
	asm_place(code, &less_one);
	asm_update(code, BPF_SUB, text->size, 1);
	asm_place(code, &done);
}

static void emit_span(struct emitter *emitter, const struct term *term, uint32_t width,
		      const struct text_cells *text, struct label *unknown)
{
	struct code *code = emitter->code;
	struct cell length = emitter_take_slot(emitter);
	struct label done = { 0 };
	emit_number(emitter, term->b, unknown);
	asm_store(code, length, R0);
	asm_store_constant(code, text->size, 0);
	asm_if_constant(code, R0, BPF_JEQ, 0, &done);
	emit_address(emitter, term, unknown);
	asm_load(code, R1, length);
	asm_set(code, R2, width);
	asm_limit(code, R1, R2);
	asm_store(code, WS(copy.left), R1);
	emit_fetch(emitter, term, text, unknown);
	asm_load(code, R1, length);
	asm_if(code, R0, BPF_JEQ, R1, &done);
	asm_store_constant(code, text->is_cut, true);
	asm_place(code, &done);
}

static void emit_packed(struct emitter *emitter, const struct term *term,
			const struct text_cells *text, struct label *unknown)
{
	struct code *code = emitter->code;
	struct label ends = { 0 }, done = { 0 };
	int size = 0;
	bool goes_on = false;
	asm_store_constant(code, text->is_cut, true);
	for (; term && size + 8 <= MOST_PACKED_BYTES; term = term->b) {
		emit_number(emitter, term->a, size ? &ends : unknown);
		if (HOST_IS_BIG_ENDIAN)
			asm_op_constant(code, BPF_LSH, R0, 64 - term->width);
		asm_point(code, R1, WORKSPACE, text->offset);
		asm_store(code, word_at(R1, size), R0);
		size += (int)term->width / 8;
		asm_store_constant(code, (struct cell){ R1, (int16_t)size, 1 }, '\0');
		asm_store_constant(code, text->size, size);
		goes_on = term->number;
	}
	asm_store_constant(code, text->is_cut, term || goes_on);
	asm_place(code, &ends);
	emit_string_length(code, text, (uint32_t)size);
	asm_load(code, R1, text->size);
	asm_if(code, R0, BPF_JEQ, R1, &done);
	asm_store(code, text->size, R0);
	asm_store_constant(code, text->is_cut, false);
	asm_place(code, &done);
}

static void emit_comm(struct code *code, const struct text_cells *text)
{
	asm_point(code, R1, WORKSPACE, text->offset);
	asm_set(code, R2, COMM_SIZE);
	asm_helper(code, BPF_FUNC_get_current_comm);
	emit_string_length(code, text, COMM_SIZE);
	asm_store(code, text->size, R0);
}

static void fill(struct emitter *emitter, const struct term *term, uint32_t most,
		 const struct text_cells *text, struct label *unknown)
{
	struct code *code = emitter->code;
	struct label otherwise = { 0 }, done = { 0 };
	switch (term->kind) {
	case TERM_LITERAL:
		emit_literal(emitter, term, text);
		break;
	case TERM_STRING:
		emit_string(emitter, term, MIN(term->width, most), text, unknown);
		break;
	case TERM_SPAN:
		emit_span(emitter, term, MIN(term->width, most), text, unknown);
		break;
	case TERM_PACKED:
		emit_packed(emitter, term, text, unknown);
		break;
	case TERM_COMM:
		emit_comm(code, text);
		break;
	case TERM_CHOICE:
		emit_number(emitter, term->a, unknown);
		asm_if_constant(code, R0, BPF_JEQ, 0, &otherwise);
		fill(emitter, term->b, most, text, unknown);
		asm_goto(code, &done);
		asm_place(code, &otherwise);
		fill(emitter, term->c, most, text, unknown);
		asm_place(code, &done);
		break;
	default:
		emit_reason(emitter, term->reason ?: NOT_WORKED_OUT);
		asm_goto(code, unknown);
	}
}

struct text_cells emit_text(struct emitter *emitter, const struct term *term, uint32_t most,
			    struct label *unknown)
{
	struct text_cells text = { emitter->scope.texts_end, text_capacity(term, most) };
	text.size = emitter_take_slot(emitter);
	text.is_cut = emitter_take_slot(emitter);
	emitter->scope.texts_end += ROUND_UP(text.capacity + 1, 8);
	emitter->texts_end = MAX(emitter->texts_end, emitter->scope.texts_end);
	asm_store_constant(emitter->code, text.is_cut, false);
	fill(emitter, term, most, &text, unknown);
	return text;
}

/* Compares their first R7 bytes. */
static void emit_compare(struct code *code, const struct text_cells *a, const struct text_cells *b)
{
	asm_store_constant(code, WS(copy.from), (int32_t)a->offset);
	asm_store_constant(code, WS(copy.to), (int32_t)b->offset);
	asm_store(code, WS(copy.left), R7);
	emit_call(code, ROUTINE_COMPARE);
	asm_load(code, R0, WS(result));
}

/* One byte past a literal's end settles any comparison with it. */
static uint32_t enough_to_compare_with(const struct term *other)
{
	return other->kind == TERM_LITERAL ? (uint32_t)other->number + 1 : UINT32_MAX;
}

/* `reg` is 1 if the text ends after R7 bytes, else 0. */
static void emit_ends_there(struct code *code, const struct text_cells *text, enum bpf_register reg)
{
	struct label goes_on = { 0 };
	asm_set(code, reg, 0);
	asm_if_cell(code, text->is_cut, BPF_JNE, false, &goes_on);
	asm_load(code, R4, text->size);
	asm_if(code, R4, BPF_JNE, R7, &goes_on);
	asm_set(code, reg, 1);
	asm_place(code, &goes_on);
}

static void emit_order(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	struct code *code = emitter->code;
	struct text_cells a = emit_text(emitter, term->a, enough_to_compare_with(term->b), unknown);
	struct text_cells b = emit_text(emitter, term->b, enough_to_compare_with(term->a), unknown);
	struct label done = { 0 };
	emit_reason(emitter, NEEDS_THE_REST);
	asm_load(code, R7, a.size);
	asm_load(code, R1, b.size);
	asm_limit(code, R7, R1);
	emit_compare(code, &a, &b);
	asm_if_constant(code, R0, BPF_JNE, 0, &done);
	emit_ends_there(code, &a, R1);
	emit_ends_there(code, &b, R0);
	asm_op(code, BPF_SUB, R0, R1);
	asm_op(code, BPF_OR, R1, R0);
	asm_if_constant(code, R1, BPF_JEQ, 0, unknown);
	asm_place(code, &done);
}

/* Of a text with only its first R7 bytes known: 0 if those rule the glob out. */
static void emit_start_differs(struct emitter *emitter, const char *glob,
			       const struct text_cells *text, struct label *unknown)
{
	struct code *code = emitter->code;
	struct label differs = { 0 };
	const struct term plain = { TERM_LITERAL, .number = strcspn(glob, "*?[\\"), .name = glob };
	struct text_cells start = emit_text(emitter, &plain, UINT32_MAX, unknown);
	if (!glob[plain.number])
		asm_if_constant(code, R7, BPF_JGE, plain.number, &differs);
	asm_load(code, R1, start.size);
	asm_limit(code, R7, R1);
	emit_compare(code, &start, text);
	asm_if_constant(code, R0, BPF_JEQ, 0, unknown);
	asm_place(code, &differs);
	asm_set(code, R0, false);
}

static void emit_match(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	struct code *code = emitter->code;
	const char *glob = term->b->name;
	AUTO(glob_tokens) tokens = { 0 };
	if (!glob_compile(glob, &tokens)) {
		asm_goto(code, unknown);
		return;
	}
	struct label done = { 0 };
	struct text_cells text = emit_text(emitter, term->a, UINT32_MAX, unknown);
	emit_reason(emitter, NEEDS_THE_REST);
	asm_load(code, R1, text.size);
	asm_if_constant(code, R1, BPF_JGT, text.capacity, unknown);
	asm_point(code, R2, WORKSPACE, text.offset);
	asm_op(code, BPF_ADD, R2, R1);
	asm_store_constant(code, (struct cell){ R2, 0, 1 }, '\0');
	emit_string_length(code, &text, text.capacity);
	asm_move(code, R7, R0);

	asm_store_constant(code, WS(matching.text), (int32_t)text.offset);
	asm_store_constant(code, WS(matching.token),
			   (int32_t)emitter_add_constant(emitter, tokens.at,
							 tokens.count * sizeof *tokens.at));
	emit_call(code, ROUTINE_MATCH);
	asm_load(code, R0, WS(result));
	asm_if_constant(code, R0, BPF_JEQ, MATCH_UNDECIDED, unknown);
	emit_ends_there(code, &text, R1);
	asm_if_constant(code, R1, BPF_JNE, 0, &done);
	if (ends_with(glob, "*") && !ends_with(glob, "\\*"))
		asm_if_constant(code, R0, BPF_JNE, false, &done);
	emit_start_differs(emitter, glob, &text, unknown);
	asm_place(code, &done);
}

void emit_text_test(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	if (term->kind == TERM_ORDER) {
		emit_order(emitter, term, unknown);
	} else if (term->kind == TERM_MATCH) {
		emit_match(emitter, term, unknown);
	} else {
		struct text_cells text = emit_text(emitter, term->a, UINT32_MAX, unknown);
		emit_reason(emitter, NEEDS_THE_REST);
		asm_if_cell(emitter->code, text.is_cut, BPF_JNE, false, unknown);
		asm_load(emitter->code, R0, text.size);
	}
}

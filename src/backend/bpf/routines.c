/* The functions that all actions share. workspace.h says what each does. */
#include "backend/bpf/emitter.h"

#define MOST_PIECES 65536
#define MOST_MATCH_STEPS (1 << 20)
#define FIRST_STRING_PIECE 256 /* most strings end within it */

/* It takes at most R1 steps. */
static void emit_looping_routine(struct code *code, enum function_number step)
{
	asm_store(code, word_at(FRAME, -8), WORKSPACE);
	asm_loop(code, step, -8);
	asm_return(code, 0);
}

static struct code *start_step(struct emitter *emitter, struct code *code)
{
	code->is_callback = true;
	asm_load(code, WORKSPACE, word_at(R2, 0));
	return emitter->code = code;
}

static void end_step(struct code *code, struct label *stop)
{
	asm_return(code, LOOP_GOES_ON);
	asm_place(code, stop);
	asm_return(code, LOOP_STOPS);
}

/* R8 is the size of the next piece, which lies in one page. */
static void emit_piece_size(struct code *code)
{
	struct label sized = { 0 };
	asm_load(code, R0, WS(copy.from));
	asm_op_constant(code, BPF_AND, R0, SMALLEST_PAGE - 1);
	asm_set(code, R8, SMALLEST_PAGE);
	asm_op(code, BPF_SUB, R8, R0);
	asm_load(code, R0, WS(copy.left));
	asm_limit(code, R8, R0);
	asm_load(code, R0, WS(copy.flags));
	asm_op_constant(code, BPF_AND, R0, COPY_TO_NUL | COPY_HAS_BEGUN);
	asm_if_constant(code, R0, BPF_JNE, COPY_TO_NUL, &sized);
	asm_set(code, R0, FIRST_STRING_PIECE);
	asm_limit(code, R8, R0);
	asm_update(code, BPF_OR, WS(copy.flags), COPY_HAS_BEGUN);
	asm_place(code, &sized);
}

/* Copies a piece to the pointer R9. R8 is its size, whether or not that fails. */
static void emit_piece(struct emitter *emitter, struct label *failed)
{
	struct code *code = emitter->code;
	struct label other_way = { 0 }, copied = { 0 }, is_string = { 0 }, done = { 0 };
	emit_piece_size(code);
	asm_if_constant(code, R8, BPF_JGT, SMALLEST_PAGE, failed);
	asm_move(code, R1, R9);
	asm_move(code, R2, R8);
	asm_load(code, R3, WS(copy.from));
	asm_if_constant(code, R3, BPF_JLT, SMALLEST_PAGE, failed);
	asm_if_cell(code, WS(copy.flags), BPF_JSET,
		    emitter->in_kernel ? COPY_FROM_USER : COPY_ONLY_RESIDENT, &other_way);
	emit_read(emitter, emitter_memory_flags(emitter, false), failed);
	asm_goto(code, &copied);
	asm_place(code, &other_way);
	emit_read(emitter, COPY_FROM_USER | COPY_ONLY_RESIDENT, failed);
	asm_place(code, &copied);
	asm_if_cell(code, WS(copy.flags), BPF_JSET, COPY_TO_NUL, &is_string);
	asm_goto(code, &done);

	/* Copied onto itself, a string tells its size. */
	asm_place(code, &is_string);
	asm_move(code, R1, R9);
	asm_point(code, R2, R8, 1);
	asm_move(code, R3, R9);
	asm_helper(code, BPF_FUNC_probe_read_kernel_str);
	asm_if(code, R0, BPF_JGT, R8, &done);
	asm_move(code, R8, R0);
	asm_store(code, WS(copy.left), R0);
	asm_update(code, BPF_OR, WS(copy.flags), COPY_FOUND_NUL);
	asm_place(code, &done);
}

static void move_by_piece(struct code *code, uint8_t op, struct cell cell)
{
	asm_load(code, R0, cell);
	asm_op(code, op, R0, R8);
	asm_store(code, cell, R0);
}

static void emit_advance(struct code *code, struct label *at_end)
{
	move_by_piece(code, BPF_ADD, WS(copy.from));
	move_by_piece(code, BPF_SUB, WS(copy.left));
	asm_if_constant(code, R0, BPF_JEQ, 0, at_end);
}

static void emit_fetch_step(struct emitter *emitter, struct code *code)
{
	struct label stop = { 0 };
	asm_load(code, R9, WS(copy.to));
	emit_workspace_pointer(emitter, R9, &stop);
	emit_piece(emitter, &stop);
	move_by_piece(code, BPF_ADD, WS(copy.to));
	emit_advance(code, &stop);
	end_step(code, &stop);
}

static void emit_record_step(struct emitter *emitter, struct code *code)
{
	struct label full = { 0 }, failed = { 0 }, advance = { 0 }, stop = { 0 };
	asm_if_cell(code, WS(copy.left), BPF_JEQ, 0, &stop);
	asm_load(code, R7, WS(end));
	asm_if_constant(code, R7, BPF_JGT, emitter->values_limit, &full);
	asm_op(code, BPF_ADD, R7, WORKSPACE);
	asm_copy(code, CELL(R7, struct sent_chunk, address), WS(copy.from));
	asm_update(code, BPF_ADD, WS(end), sizeof(struct sent_chunk));
	asm_point(code, R9, R7, sizeof(struct sent_chunk));
	emit_piece(emitter, &failed);
	asm_store(code, CELL(R7, struct sent_chunk, size), R8);
	asm_store_constant(code, CELL(R7, struct sent_chunk, failure), 0);
	move_by_piece(code, BPF_ADD, WS(end));
	asm_update(code, BPF_ADD, WS(end), 7);
	asm_update(code, BPF_AND, WS(end), ~7);
	asm_goto(code, &advance);

	asm_place(code, &full);
	asm_update(code, BPF_OR, WS(hit.flags), HIT_IS_FULL);
	asm_goto(code, &stop);

	asm_place(code, &failed);
	asm_store(code, CELL(R7, struct sent_chunk, size), R8);
	asm_copy(code, CELL(R7, struct sent_chunk, failure), WS(copy.flags));
	asm_if_cell(code, WS(copy.flags), BPF_JSET, COPY_TO_NUL | COPY_IS_TEXT, &stop);
	asm_place(code, &advance);
	emit_advance(code, &stop);
	end_step(code, &stop);
}

/* Loads the byte at the offset in the workspace that `offset` holds. */
static void load_byte(struct emitter *emitter, enum bpf_register to, struct cell offset,
		      struct label *outside)
{
	asm_load(emitter->code, to, offset);
	emit_workspace_pointer(emitter, to, outside);
	asm_load(emitter->code, to, (struct cell){ to, 0, 1 });
}

static void emit_compare_step(struct emitter *emitter, struct code *code)
{
	struct label same = { 0 }, stop = { 0 };
	load_byte(emitter, R1, WS(copy.from), &stop);
	load_byte(emitter, R2, WS(copy.to), &stop);
	asm_if(code, R1, BPF_JEQ, R2, &same);
	asm_op(code, BPF_SUB, R1, R2);
	asm_op_constant(code, BPF_ARSH, R1, 63);
	asm_op_constant(code, BPF_OR, R1, 1);
	asm_store(code, WS(result), R1);
	asm_goto(code, &stop);
	asm_place(code, &same);
	asm_update(code, BPF_ADD, WS(copy.from), 1);
	asm_update(code, BPF_ADD, WS(copy.to), 1);
	end_step(code, &stop);
}

/* After a mismatch the latest star takes one more byte. Earlier stars need never take more. */
static void emit_match_step(struct emitter *emitter, struct code *code)
{
	struct label star = { 0 }, text_ends = { 0 }, differs = { 0 }, fails = { 0 },
		     matches = { 0 }, stop = { 0 };
	asm_load(code, R1, WS(matching.token));
	asm_if_constant(code, R1, BPF_JGT, emitter->constants.count, &stop);
	asm_map_value(code, R7, MAP_CONSTANTS);
	asm_op(code, BPF_ADD, R7, R1);
	asm_update(code, BPF_ADD, WS(matching.token), sizeof(struct glob_token));
	asm_load(code, R8, CELL(R7, struct glob_token, kind));
	asm_if_constant(code, R8, BPF_JEQ, TOKEN_LAST_STAR, &matches);
	asm_if_constant(code, R8, BPF_JEQ, TOKEN_STAR, &star);
	load_byte(emitter, R1, WS(matching.text), &stop);
	asm_if_constant(code, R1, BPF_JEQ, '\0', &text_ends);
	asm_move(code, R2, R1);
	asm_op_constant(code, BPF_RSH, R2, 3);
	asm_op(code, BPF_ADD, R7, R2);
	asm_load(code, R0, (struct cell){ R7, 0, 1 });
	asm_op_constant(code, BPF_AND, R1, 7);
	asm_op(code, BPF_RSH, R0, R1);
	asm_op_constant(code, BPF_AND, R0, 1);
	asm_if_constant(code, R0, BPF_JEQ, 0, &differs);
	asm_update(code, BPF_ADD, WS(matching.text), 1);
	asm_return(code, LOOP_GOES_ON);

	asm_place(code, &star);
	asm_copy(code, WS(matching.after_star), WS(matching.token));
	asm_copy(code, WS(matching.star_text), WS(matching.text));
	asm_return(code, LOOP_GOES_ON);

	asm_place(code, &differs);
	asm_if_cell(code, WS(matching.after_star), BPF_JEQ, 0, &fails);
	asm_update(code, BPF_ADD, WS(matching.star_text), 1);
	asm_copy(code, WS(matching.text), WS(matching.star_text));
	asm_copy(code, WS(matching.token), WS(matching.after_star));
	asm_return(code, LOOP_GOES_ON);

	asm_place(code, &text_ends);
	asm_if_constant(code, R8, BPF_JEQ, TOKEN_END, &matches);
	asm_place(code, &fails);
	asm_store_constant(code, WS(result), false);
	asm_goto(code, &stop);
	asm_place(code, &matches);
	asm_store_constant(code, WS(result), true);
	asm_place(code, &stop);
	asm_return(code, LOOP_STOPS);
}

/* Shifts the number up until its top bit is set, and rounds it to 53 bits, a tie to even. */
static void emit_to_real(struct code *code)
{
	enum { DROPPED_BITS = 11, FRACTION_BITS = 52, EXPONENT_OF_TOP_BIT = 1023 + 63 };
	struct label done = { 0 };
	asm_load(code, R0, WS(result));
	asm_if_constant(code, R0, BPF_JEQ, 0, &done);
	asm_set(code, R1, EXPONENT_OF_TOP_BIT - 1); /* the top bit itself will add one */
	for (unsigned step = 32; step; step /= 2) {
		asm_move(code, R2, R0);
		asm_op_constant(code, BPF_RSH, R2, 64 - step);
		asm_op_constant(code, BPF_SUB, R2, 1);
		asm_op_constant(code, BPF_ARSH, R2, 63);
		asm_op_constant(code, BPF_AND, R2, step); /* if so many bits at the top are clear */
		asm_op(code, BPF_LSH, R0, R2);
		asm_op(code, BPF_SUB, R1, R2);
	}
	asm_move(code, R2, R0);
	asm_op_constant(code, BPF_AND, R2, (1 << DROPPED_BITS) - 1);
	asm_op_constant(code, BPF_RSH, R0, DROPPED_BITS);
	asm_move(code, R3, R0);
	asm_op_constant(code, BPF_AND, R3, 1);
	asm_op(code, BPF_ADD, R2, R3);
	asm_op_constant(code, BPF_ADD, R2, (1 << (DROPPED_BITS - 1)) - 1);
	asm_op_constant(code, BPF_RSH, R2, DROPPED_BITS);
	asm_op(code, BPF_ADD, R0, R2);
	asm_op_constant(code, BPF_LSH, R1, FRACTION_BITS);
	asm_op(code, BPF_ADD, R0, R1);
	asm_store(code, WS(result), R0);
	asm_place(code, &done);
	asm_return(code, 0);
}

static void emit_find_call(struct code *code, uint32_t state_size)
{
	struct label done = { 0 };
	emit_map_function_start(code);
	asm_store_constant(code, WS(call.flags), 0);
	asm_store_constant(code, WS(call.known), 0);
	asm_lookup(code, MAP_CALLS, WS(key.owner), &done);
	for (int offset = 0; offset < (int)state_size; offset += 8)
		asm_copy(code, word_at(WORKSPACE, WS_OFFSET(call) + offset), word_at(R0, offset));
	asm_place(code, &done);
	asm_return(code, 0);
}

static void emit_change_call(struct code *code, enum bpf_func_id helper)
{
	struct label done = { 0 };
	emit_map_function_start(code);
	asm_if_cell(code, WS(key.call), BPF_JEQ, (uint32_t)NO_CALL, &done);
	asm_if_cell(code, WS(call.flags), BPF_JEQ, 0, &done);
	asm_map(code, R1, MAP_CALLS);
	asm_point(code, R2, WORKSPACE, WS_OFFSET(key));
	asm_point(code, R3, WORKSPACE, WS_OFFSET(call));
	asm_set(code, R4, BPF_ANY);
	asm_helper(code, helper);
	asm_place(code, &done);
	asm_return(code, 0);
}

static void emit_send_held(struct code *code, uint32_t ring_size)
{
	struct label sent = { 0 }, done = { 0 };
	emit_map_function_start(code);
	asm_lookup(code, MAP_HELD, WS(key.owner), &done);
	asm_move(code, R8, R0);
	asm_load(code, R9, CELL(R8, struct sent_hit, values_size));
	asm_if_constant(code, R9, BPF_JGT, HELD_SIZE, &done);
	emit_ring_output(code, ring_size);
	asm_if_constant(code, R0, BPF_JEQ, 0, &sent);
	asm_update(code, BPF_OR, WS(call.flags), CALL_IS_LOST);
	asm_place(code, &sent);
	emit_drop_held(code);
	asm_place(code, &done);
	asm_return(code, 0);
}

static struct code *start_routine(struct code *code)
{
	emit_function_start(code);
	return code;
}

void emit_routines(struct emitter *emitter, uint32_t call_state_size, uint32_t ring_size,
		   struct code *functions)
{
	struct code *code = start_routine(&functions[ROUTINE_FETCH]);
	asm_set(code, R1, MOST_PIECES);
	emit_looping_routine(code, STEP_FETCH);
	emit_fetch_step(emitter, start_step(emitter, &functions[STEP_FETCH]));

	code = start_routine(&functions[ROUTINE_RECORD]);
	asm_set(code, R1, MOST_PIECES);
	emit_looping_routine(code, STEP_RECORD);
	emit_record_step(emitter, start_step(emitter, &functions[STEP_RECORD]));

	code = start_routine(&functions[ROUTINE_COMPARE]);
	asm_store_constant(code, WS(result), 0);
	asm_load(code, R1, WS(copy.left));
	emit_looping_routine(code, STEP_COMPARE);
	emit_compare_step(emitter, start_step(emitter, &functions[STEP_COMPARE]));

	code = start_routine(&functions[ROUTINE_MATCH]);
	asm_store_constant(code, WS(result), MATCH_UNDECIDED);
	asm_store_constant(code, WS(matching.after_star), 0);
	asm_set(code, R1, MOST_MATCH_STEPS);
	emit_looping_routine(code, STEP_MATCH);
	emit_match_step(emitter, start_step(emitter, &functions[STEP_MATCH]));

	emit_to_real(start_routine(&functions[ROUTINE_TO_REAL]));
	emit_find_call(&functions[ROUTINE_FIND_CALL], call_state_size);
	emit_change_call(&functions[ROUTINE_KEEP_CALL], BPF_FUNC_map_update_elem);
	emit_change_call(&functions[ROUTINE_END_CALL], BPF_FUNC_map_delete_elem);
	emit_send_held(&functions[ROUTINE_SEND_HELD], ring_size);
}

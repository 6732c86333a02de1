/* ROUTINE_COUNT: adds a hit whose key has been worked out to its tally, or else sends it. */
#include "backend/bpf/emitter.h"

#define TALLIES R7 /* the map of the hit's generation */
#define HASHED_START (sizeof(struct workspace) + offsetof(struct sent_count, key))
#define CLOSING_ROUNDS 2
#define EXCHANGE_ATTEMPTS 4

/* Passes through R5. */
static void rotate(struct code *code, enum bpf_register reg, unsigned bits)
{
	asm_move(code, R5, reg);
	asm_op_constant(code, BPF_LSH, reg, bits);
	asm_op_constant(code, BPF_RSH, R5, 64 - bits);
	asm_op(code, BPF_OR, reg, R5);
}

static void mix(struct code *code, enum bpf_register sum, enum bpf_register other, unsigned bits)
{
	asm_op(code, BPF_ADD, sum, other);
	rotate(code, other, bits);
	asm_op(code, BPF_XOR, other, sum);
}

/* SipHash's, on R1 to R4. Its state starts from random bits, so that not even keys that were made
 * for the purpose share a digest. */
static void emit_hash_round(struct code *code)
{
	mix(code, R1, R2, 13);
	rotate(code, R1, 32);
	mix(code, R3, R4, 16);
	mix(code, R1, R4, 21);
	mix(code, R3, R2, 17);
	rotate(code, R3, 32);
}

static struct cell hash_word(enum bpf_register reg)
{
	return word_at(WORKSPACE, WS_OFFSET(hash) + 8 * (int)(reg - R1));
}

static void load_hash(struct code *code)
{
	for (enum bpf_register reg = R1; reg <= R4; reg++)
		asm_load(code, reg, hash_word(reg));
}

static void emit_hash_step(struct emitter *emitter, struct code *code)
{
	struct label stop = { 0 };
	code->is_callback = true;
	asm_load(code, WORKSPACE, word_at(R2, 0));
	asm_op_constant(code, BPF_LSH, R1, 3);
	asm_op_constant(code, BPF_ADD, R1, HASHED_START);
	emit_workspace_pointer(emitter, R1, &stop);
	asm_load(code, R0, word_at(R1, 0));
	load_hash(code);
	asm_op(code, BPF_XOR, R4, R0);
	emit_hash_round(code);
	asm_op(code, BPF_XOR, R1, R0);
	for (enum bpf_register reg = R1; reg <= R4; reg++)
		asm_store(code, hash_word(reg), reg);
	asm_return(code, LOOP_GOES_ON);
	asm_place(code, &stop);
	asm_return(code, LOOP_STOPS);
}

static void emit_digest(const struct emitter *emitter, struct code *code)
{
	for (enum bpf_register reg = R1; reg <= R4; reg++) {
		asm_set(code, R0, emitter->counting->hash_keys[reg - R1]);
		asm_store(code, hash_word(reg), R0);
	}
	asm_load(code, R1, WS(end));
	asm_op_constant(code, BPF_SUB, R1, HASHED_START);
	asm_op_constant(code, BPF_RSH, R1, 3);
	asm_store(code, word_at(FRAME, -8), WORKSPACE);
	asm_loop(code, STEP_HASH, -8);
	load_hash(code);
	for (int i = 0; i < CLOSING_ROUNDS; i++)
		emit_hash_round(code);
	asm_op(code, BPF_XOR, R1, R2);
	asm_op(code, BPF_XOR, R3, R4);
	asm_store(code, COUNT_CELL(digest.low), R1);
	asm_store(code, COUNT_CELL(digest.high), R3);
}

/* Adds to the users of the hit's generation. The fetch orders it with the accesses around it. */
static void emit_use(struct code *code, int64_t change)
{
	asm_load(code, R1, WS(users));
	asm_op_constant(code, BPF_AND, R1, USER_COUNTS - 1);
	asm_op_constant(code, BPF_MUL, R1, sizeof(struct tally_users));
	asm_load(code, R2, COUNT_CELL(key.generation));
	asm_op_constant(code, BPF_AND, R2, 1);
	asm_op_constant(code, BPF_LSH, R2, 3);
	asm_map_value(code, R0, MAP_TALLY_STATE);
	asm_op(code, BPF_ADD, R0, R1);
	asm_op(code, BPF_ADD, R0, R2);
	asm_set(code, R1, (uint64_t)change);
	asm_atomic(code, BPF_ADD | BPF_FETCH, word_at(R0, offsetof(struct tally_state, users)), R1);
}

static void load_generation(struct code *code)
{
	asm_map_value(code, R0, MAP_TALLY_STATE);
	asm_load(code, R0, CELL(R0, struct tally_state, generation));
}

static void point_at_tally(struct code *code)
{
	asm_move(code, R1, TALLIES);
	asm_point(code, R2, WORKSPACE, COUNT_CELL(digest.low).offset);
}

static void emit_find_tally(struct code *code, struct label *absent)
{
	point_at_tally(code);
	asm_helper(code, BPF_FUNC_map_lookup_elem);
	asm_if_constant(code, R0, BPF_JEQ, 0, absent);
}

/* Makes the cell R9, unless `stays` says of the two that it is further out already. */
static void emit_extreme(struct code *code, struct cell cell, uint8_t stays, struct label *beaten)
{
	struct label done = { 0 };
	asm_load(code, R0, cell);
	for (int i = 0; i < EXCHANGE_ATTEMPTS; i++) {
		asm_if(code, R0, stays, R9, &done);
		asm_move(code, R1, R0);
		asm_atomic(code, BPF_CMPXCHG, cell, R9);
		asm_if(code, R0, BPF_JEQ, R1, &done);
	}
	asm_goto(code, beaten);
	asm_place(code, &done);
}

/* To the tally that R8 points at. */
static void emit_addition(struct code *code, struct label *beaten)
{
	struct label summed = { 0 };
	asm_if_cell(code, COUNT_CELL(key.sign), BPF_JEQ, UNMEASURED, &summed);
	asm_load(code, R9, WS(measured));
	emit_extreme(code, CELL(R8, struct kernel_tally, least), BPF_JLE, beaten);
	emit_extreme(code, CELL(R8, struct kernel_tally, most), BPF_JGE, beaten);
	asm_move(code, R1, R9);
	asm_atomic(code, BPF_ADD | BPF_FETCH, CELL(R8, struct kernel_tally, sum_low), R1);
	asm_op(code, BPF_ADD, R1, R9);
	asm_if(code, R1, BPF_JGE, R9, &summed);
	asm_set(code, R1, 1);
	asm_atomic(code, BPF_ADD, CELL(R8, struct kernel_tally, sum_high), R1);
	asm_place(code, &summed);
	asm_set(code, R1, 1);
	asm_atomic(code, BPF_ADD, CELL(R8, struct kernel_tally, count), R1);
}

/* R0 is 0 if it made one. */
static void emit_new_tally(struct code *code)
{
	enum { START = -8 - (int)sizeof(struct kernel_tally) };
	for (int offset = 0; offset < (int)sizeof(struct kernel_tally); offset += 8)
		asm_store_constant(code, word_at(FRAME, START + offset),
				   offset == offsetof(struct kernel_tally, least) ? -1 : 0);
	point_at_tally(code);
	asm_point(code, R3, FRAME, START);
	asm_set(code, R4, BPF_NOEXIST);
	asm_helper(code, BPF_FUNC_map_update_elem);
}

static void emit_output(struct emitter *emitter, uint32_t ring_size, struct label *lost)
{
	struct code *code = emitter->code;
	asm_copy(code, WS(hit.ip),
		 word_at(WORKSPACE, WS_OFFSET(regs) + kernel_pc_offset(emitter->kernel->types)));
	asm_update(code, BPF_OR, WS(hit.flags), HIT_IS_COUNTED);
	emit_hit_header(emitter);
	asm_helper(code, BPF_FUNC_ktime_get_ns);
	asm_store(code, WS(hit.time), R0);
	asm_load(code, R9, WS(hit.values_size));
	asm_if_constant(code, R9, BPF_JGT, emitter->values_limit - WS_OFFSET(hit), lost);
	asm_point(code, R8, WORKSPACE, WS_OFFSET(hit));
	emit_ring_output(code, ring_size);
	asm_if_constant(code, R0, BPF_JNE, 0, lost);
}

/* A tally takes hits only once one of them has been sent, so there is none that cannot be shown. */
static void emit_count_routine(struct emitter *emitter, struct code *code, uint32_t ring_size)
{
	struct label chosen = { 0 }, absent = { 0 }, alone = { 0 }, first = { 0 }, send = { 0 },
		     lost = { 0 }, counted = { 0 }, done = { 0 };
	emit_map_function_start(code);
	asm_helper(code, BPF_FUNC_get_smp_processor_id);
	asm_store(code, WS(users), R0);
	asm_copy(code, COUNT_CELL(key.action), WS(action.id));
	load_generation(code);
	asm_store(code, COUNT_CELL(key.generation), R0);
	emit_digest(emitter, code);
	asm_map(code, TALLIES, MAP_ODD_TALLIES);
	asm_if_cell(code, COUNT_CELL(key.generation), BPF_JSET, 1, &chosen);
	asm_map(code, TALLIES, MAP_EVEN_TALLIES);
	asm_place(code, &chosen);
	emit_use(code, 1);
	load_generation(code);
	asm_load(code, R1, COUNT_CELL(key.generation));
	asm_if(code, R0, BPF_JNE, R1, &alone);

	emit_find_tally(code, &absent);
	asm_move(code, R8, R0);
	asm_if_cell(code, CELL(R8, struct kernel_tally, is_announced), BPF_JEQ, false, &first);
	emit_addition(code, &alone);
	asm_goto(code, &counted);

	asm_place(code, &absent);
	emit_new_tally(code);
	asm_if_constant(code, R0, BPF_JEQ, 0, &first);
	asm_place(code, &alone);
	asm_store_constant(code, COUNT_CELL(has_tally), false);
	asm_goto(code, &send);
	asm_place(code, &first);
	asm_store_constant(code, COUNT_CELL(has_tally), true);
	asm_place(code, &send);
	emit_output(emitter, ring_size, &lost);
	asm_if_cell(code, COUNT_CELL(has_tally), BPF_JEQ, false, &counted);
	emit_find_tally(code, &counted);
	asm_store_constant(code, CELL(R0, struct kernel_tally, is_announced), true);

	asm_place(code, &counted);
	asm_store_constant(code, WS(result), 0);
	asm_goto(code, &done);
	asm_place(code, &lost);
	asm_store_constant(code, WS(result), 1);
	asm_place(code, &done);
	emit_use(code, -1);
	asm_return(code, 0);
}

void emit_tallying(struct emitter *emitter, uint32_t ring_size, struct code *functions)
{
	emit_hash_step(emitter, emitter->code = &functions[STEP_HASH]);
	emit_count_routine(emitter, emitter->code = &functions[ROUTINE_COUNT], ring_size);
}

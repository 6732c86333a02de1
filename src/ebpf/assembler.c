#include "ebpf/assembler.h"

void code_drop(struct code *code)
{
	bpf_instructions_drop(&code->instructions);
	numbers_drop(&code->waiting);
}

static void add(struct code *code, int opcode, unsigned to, unsigned from, int16_t offset,
		int32_t constant)
{
	if (!code->is_unreachable)
		vec_push(&code->instructions, (struct bpf_insn){ (uint8_t)opcode, to & 0xf,
								 from & 0xf, offset, constant });
}

static void add_wide(struct code *code, enum bpf_register to, unsigned kind, uint64_t constant)
{
	add(code, BPF_LD | BPF_DW, to, kind, 0, (int32_t)constant);
	add(code, 0, 0, 0, 0, (int32_t)(constant >> 32));
}

static bool is_narrow(uint64_t constant)
{
	return (int64_t)constant == (int32_t)constant;
}

void asm_op(struct code *code, uint8_t op, enum bpf_register to, enum bpf_register from)
{
	add(code, BPF_ALU64 | op | BPF_X, to, from, 0, 0);
}

void asm_op_constant(struct code *code, uint8_t op, enum bpf_register to, uint64_t constant)
{
	if (is_narrow(constant)) {
		add(code, BPF_ALU64 | op | BPF_K, to, 0, 0, (int32_t)constant);
	} else if (op == BPF_MOV) {
		add_wide(code, to, 0, constant);
	} else {
		add_wide(code, R5, 0, constant);
		asm_op(code, op, to, R5);
	}
}

void asm_move(struct code *code, enum bpf_register to, enum bpf_register from)
{
	asm_op(code, BPF_MOV, to, from);
}

void asm_set(struct code *code, enum bpf_register to, uint64_t constant)
{
	asm_op_constant(code, BPF_MOV, to, constant);
}

void asm_negate(struct code *code, enum bpf_register reg)
{
	asm_op_constant(code, BPF_NEG, reg, 0);
}

void asm_point(struct code *code, enum bpf_register to, enum bpf_register base, int64_t offset)
{
	if (to != base)
		asm_move(code, to, base);
	if (offset)
		asm_op_constant(code, BPF_ADD, to, (uint64_t)offset);
}

static int size_bits(struct cell cell)
{
	static const uint8_t bits[] = { [1] = BPF_B, [2] = BPF_H, [4] = BPF_W, [8] = BPF_DW };
	return bits[cell.size];
}

void asm_load(struct code *code, enum bpf_register to, struct cell from)
{
	add(code, BPF_LDX | BPF_MEM | size_bits(from), to, from.base, from.offset, 0);
}

void asm_store(struct code *code, struct cell to, enum bpf_register from)
{
	add(code, BPF_STX | BPF_MEM | size_bits(to), to.base, from, to.offset, 0);
}

void asm_store_constant(struct code *code, struct cell to, int32_t constant)
{
	add(code, BPF_ST | BPF_MEM | size_bits(to), to.base, 0, to.offset, constant);
}

void asm_copy(struct code *code, struct cell to, struct cell from)
{
	asm_load(code, R5, from);
	asm_store(code, to, R5);
}

void asm_update(struct code *code, uint8_t op, struct cell cell, int32_t constant)
{
	asm_load(code, R5, cell);
	asm_op_constant(code, op, R5, (uint64_t)constant);
	asm_store(code, cell, R5);
}

void asm_atomic(struct code *code, int op, struct cell cell, enum bpf_register reg)
{
	add(code, BPF_STX | BPF_ATOMIC | size_bits(cell), cell.base, reg, cell.offset, op);
}

static void add_jump(struct code *code, int opcode, unsigned a, unsigned b, int32_t constant,
		     struct label *label)
{
	if (code->is_unreachable)
		return;
	add(code, BPF_JMP | opcode, a, b, 0, constant);
	vec_grow_to(&code->waiting, code->instructions.count);
	*vec_last(&code->waiting) = label->latest_jump;
	label->latest_jump = code->instructions.count;
}

void asm_if(struct code *code, enum bpf_register a, uint8_t test, enum bpf_register b,
	    struct label *then)
{
	add_jump(code, test | BPF_X, a, b, 0, then);
}

void asm_if_constant(struct code *code, enum bpf_register a, uint8_t test, uint64_t constant,
		     struct label *then)
{
	if (is_narrow(constant)) {
		add_jump(code, test | BPF_K, a, 0, (int32_t)constant, then);
	} else {
		asm_set(code, R5, constant);
		asm_if(code, a, test, R5, then);
	}
}

void asm_if_cell(struct code *code, struct cell a, uint8_t test, uint64_t constant,
		 struct label *then)
{
	asm_load(code, R4, a);
	asm_if_constant(code, R4, test, constant, then);
}

void asm_goto(struct code *code, struct label *label)
{
	add_jump(code, BPF_JA, 0, 0, 0, label);
	code->is_unreachable = true;
}

void asm_place(struct code *code, struct label *label)
{
	size_t count = code->instructions.count;
	/* The kernel would take a jump to the next instruction out, and move all the others. It has
	 * to stay if another label already stands after it. */
	if (code->is_unreachable && count && label->latest_jump == count &&
	    vec_last(&code->instructions)->code == (BPF_JMP | BPF_JA)) {
		label->latest_jump = code->waiting.at[count - 1];
		code->instructions.count = --count;
		code->is_unreachable = false;
	}
	for (size_t jump = label->latest_jump; jump; jump = code->waiting.at[jump - 1]) {
		code->is_too_large |= count - jump > INT16_MAX;
		code->instructions.at[jump - 1].off = (int16_t)(count - jump);
		code->is_unreachable = false;
	}
	*label = (struct label){ 0 };
}

void asm_limit(struct code *code, enum bpf_register reg, enum bpf_register most)
{
	struct label within = { 0 };
	asm_if(code, reg, BPF_JLE, most, &within);
	asm_move(code, reg, most);
	asm_place(code, &within);
}

void asm_helper(struct code *code, enum bpf_func_id helper)
{
	add(code, BPF_JMP | BPF_CALL, 0, 0, 0, (int32_t)helper);
}

void asm_call(struct code *code, unsigned function)
{
	add(code, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, (int32_t)function);
}

void asm_loop(struct code *code, unsigned callback, int offset)
{
	add_wide(code, R2, BPF_PSEUDO_FUNC, callback);
	asm_point(code, R3, FRAME, offset);
	asm_set(code, R4, 0);
	asm_helper(code, BPF_FUNC_loop);
}

void asm_return(struct code *code, int32_t result)
{
	asm_set(code, R0, (uint64_t)result);
	add(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	code->is_unreachable = true;
}

void asm_map(struct code *code, enum bpf_register to, unsigned map)
{
	add_wide(code, to, BPF_PSEUDO_MAP_FD, map);
}

void asm_map_value(struct code *code, enum bpf_register to, unsigned map)
{
	add_wide(code, to, BPF_PSEUDO_MAP_VALUE, map);
}

void asm_lookup(struct code *code, unsigned map, struct cell key, struct label *absent)
{
	asm_point(code, R2, key.base, key.offset);
	asm_map(code, R1, map);
	asm_helper(code, BPF_FUNC_map_lookup_elem);
	asm_if_constant(code, R0, BPF_JEQ, 0, absent);
}

void asm_task_lookup(struct code *code, unsigned map, enum bpf_register task, bool creates,
		     struct label *absent)
{
	asm_move(code, R2, task);
	asm_map(code, R1, map);
	asm_set(code, R3, 0);
	asm_set(code, R4, creates ? BPF_LOCAL_STORAGE_GET_F_CREATE : 0);
	asm_helper(code, BPF_FUNC_task_storage_get);
	asm_if_constant(code, R0, BPF_JEQ, 0, absent);
}

/* The code for a term's operations. BPF has no floats, and before Linux 6.6 no signed division. */
#include "backend/bpf/emitter.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define REAL_FRACTION_BITS 52
#define REAL_INFINITY (UINT64_C(0x7ff) << REAL_FRACTION_BITS)
#define REAL_QUIET_NAN (UINT64_C(0xfff) << (REAL_FRACTION_BITS - 1))
#define FLOAT_FRACTION_BITS 23
#define FLOAT_INFINITY (0xff << FLOAT_FRACTION_BITS)
#define FLOAT_SMALLEST_EXPONENT 149
#define EXPONENT_BIAS_DIFFERENCE (UINT64_C(1023) - 127)

static const uint8_t instructions[] = {
	[OP_ADD] = BPF_ADD,
	[OP_SUBTRACT] = BPF_SUB,
	[OP_MULTIPLY] = BPF_MUL,
	[OP_DIVIDE] = BPF_DIV,
	[OP_DIVIDE_UNSIGNED] = BPF_DIV,
	[OP_MODULO] = BPF_MOD,
	[OP_MODULO_UNSIGNED] = BPF_MOD,
	[OP_AND] = BPF_AND,
	[OP_OR] = BPF_OR,
	[OP_XOR] = BPF_XOR,
	[OP_SHIFT_LEFT] = BPF_LSH,
	[OP_SHIFT_RIGHT] = BPF_RSH,
	[OP_SHIFT_SIGNED] = BPF_ARSH,
	[OP_EQUAL] = BPF_JEQ,
	[OP_UNEQUAL] = BPF_JNE,
	[OP_LESS] = BPF_JSLT,
	[OP_AT_MOST] = BPF_JSLE,
	[OP_GREATER] = BPF_JSGT,
	[OP_AT_LEAST] = BPF_JSGE,
	[OP_BELOW] = BPF_JLT,
	[OP_REAL_EQUAL] = BPF_JEQ,
	[OP_REAL_LESS] = BPF_JSLT,
};

/* `sign` is 0 or -1. */
static void negate_if(struct code *code, enum bpf_register reg, enum bpf_register sign)
{
	asm_op(code, BPF_XOR, reg, sign);
	asm_op(code, BPF_SUB, reg, sign);
}

static void copy_sign(struct code *code, enum bpf_register sign, enum bpf_register reg)
{
	asm_move(code, sign, reg);
	asm_op_constant(code, BPF_ARSH, sign, 63);
}

static void emit_division(struct code *code, enum term_op op, struct label *unknown)
{
	bool is_signed = op == OP_DIVIDE || op == OP_MODULO;
	asm_if_constant(code, R1, BPF_JEQ, 0, unknown);
	if (is_signed) {
		copy_sign(code, R2, R0);
		negate_if(code, R0, R2);
		copy_sign(code, R3, R1);
		negate_if(code, R1, R3);
	}
	asm_op(code, instructions[op], R0, R1);
	if (op == OP_DIVIDE)
		asm_op(code, BPF_XOR, R2, R3);
	if (is_signed)
		negate_if(code, R0, R2);
}

/* Without a jump: for a constant count one way would be dead code, which is slow to take out. */
static void emit_shift(struct code *code, enum term_op op)
{
	asm_move(code, R2, R1);
	asm_op_constant(code, BPF_RSH, R2, 6);
	asm_negate(code, R2);
	asm_op_constant(code, BPF_ARSH, R2, 63); /* all ones for a count of 64 or more */
	if (op == OP_SHIFT_SIGNED) {
		asm_op(code, BPF_OR, R1, R2);
	} else {
		asm_op_constant(code, BPF_XOR, R2, UINT64_MAX);
		asm_op(code, BPF_AND, R0, R2);
	}
	asm_op_constant(code, BPF_AND, R1, 63);
	asm_op(code, instructions[op], R0, R1);
}

/* Turns a double into the integer that has its place in the order of all doubles. */
static void rank_real(struct code *code, enum bpf_register reg, struct label *not_a_number)
{
	copy_sign(code, R2, reg);
	asm_op_constant(code, BPF_AND, reg, ~SIGN_BIT);
	asm_if_constant(code, reg, BPF_JGT, REAL_INFINITY, not_a_number);
	negate_if(code, reg, R2);
}

static void emit_comparison(struct code *code, enum term_op op)
{
	struct label fails = { 0 }, done = { 0 };
	if (op >= OP_REAL_EQUAL) {
		rank_real(code, R0, &fails);
		rank_real(code, R1, &fails);
	}
	asm_move(code, R2, R0);
	asm_set(code, R0, true);
	asm_if(code, R2, instructions[op], R1, &done);
	asm_place(code, &fails);
	asm_set(code, R0, false);
	asm_place(code, &done);
}

static void emit_real_from_unsigned(struct code *code)
{
	asm_store(code, WS(result), R0);
	emit_call(code, ROUTINE_TO_REAL);
	asm_load(code, R0, WS(result));
}

static void emit_real_from_signed(struct code *code)
{
	copy_sign(code, R7, R0);
	negate_if(code, R0, R7);
	emit_real_from_unsigned(code);
	asm_op_constant(code, BPF_LSH, R7, 63);
	asm_op(code, BPF_OR, R0, R7);
}

static void emit_real_from_float(struct code *code)
{
	struct label tiny = { 0 }, not_finite = { 0 }, add_sign = { 0 };
	asm_move(code, R7, R0);
	asm_op_constant(code, BPF_AND, R0, INT32_MAX);
	asm_if_constant(code, R0, BPF_JLT, 1 << FLOAT_FRACTION_BITS, &tiny);
	asm_move(code, R1, R0);
	asm_op_constant(code, BPF_LSH, R0, REAL_FRACTION_BITS - FLOAT_FRACTION_BITS);
	asm_if_constant(code, R1, BPF_JGE, FLOAT_INFINITY, &not_finite);
	asm_op_constant(code, BPF_ADD, R0, EXPONENT_BIAS_DIFFERENCE << REAL_FRACTION_BITS);
	asm_goto(code, &add_sign);

	asm_place(code, &not_finite);
	asm_op_constant(code, BPF_OR, R0, REAL_INFINITY);
	asm_if_constant(code, R1, BPF_JEQ, FLOAT_INFINITY, &add_sign);
	asm_op_constant(code, BPF_OR, R0, REAL_QUIET_NAN);
	asm_goto(code, &add_sign);

	asm_place(code, &tiny);
	asm_if_constant(code, R0, BPF_JEQ, 0, &add_sign);
	emit_real_from_unsigned(code);
	asm_op_constant(code, BPF_SUB, R0, (uint64_t)FLOAT_SMALLEST_EXPONENT << REAL_FRACTION_BITS);

	asm_place(code, &add_sign);
	asm_op_constant(code, BPF_RSH, R7, 31);
	asm_op_constant(code, BPF_LSH, R7, 63);
	asm_op(code, BPF_OR, R0, R7);
}

bool can_emit_operation(enum term_op op)
{
	return op <= OP_REAL_LESS || (op >= OP_REAL_FROM_FLOAT && op <= OP_REAL_FROM_UNSIGNED);
}

void emit_operation(struct emitter *emitter, enum term_op op, struct label *unknown)
{
	struct code *code = emitter->code;
	bool divides = op >= OP_DIVIDE && op <= OP_MODULO_UNSIGNED;
	if (divides)
		emit_reason(emitter, DIVISION_BY_ZERO);
	if (divides)
		emit_division(code, op, unknown);
	else if (op <= OP_XOR)
		asm_op(code, instructions[op], R0, R1);
	else if (op <= OP_SHIFT_SIGNED)
		emit_shift(code, op);
	else if (op <= OP_REAL_LESS)
		emit_comparison(code, op);
	else if (op == OP_REAL_FROM_FLOAT)
		emit_real_from_float(code);
	else if (op == OP_REAL_FROM_SIGNED)
		emit_real_from_signed(code);
	else if (op == OP_REAL_FROM_UNSIGNED)
		emit_real_from_unsigned(code);
	else
		asm_goto(code, unknown);
}

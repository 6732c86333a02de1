/* What each operation of a term computes. */
#include <dwarf.h>

#include "debuginfo/term.h"

union real {
	uint64_t bits;
	double value;
};

union single {
	uint32_t bits;
	float value;
};

static uint64_t bits_of(double value)
{
	return (union real){ .value = value }.bits;
}

static uint64_t compute_real(enum term_op op, uint64_t bits, double a, double b)
{
	switch (op) {
	case OP_REAL_EQUAL:
		return a == b;
	case OP_REAL_LESS:
		return a < b;
	case OP_REAL_ADD:
		return bits_of(a + b);
	case OP_REAL_SUBTRACT:
		return bits_of(a - b);
	case OP_REAL_MULTIPLY:
		return bits_of(a * b);
	case OP_REAL_DIVIDE:
		return bits_of(a / b);
	case OP_REAL_FROM_FLOAT:
		return bits_of((union single){ (uint32_t)bits }.value);
	case OP_REAL_FROM_SIGNED:
		return bits_of((double)(int64_t)bits);
	case OP_REAL_FROM_UNSIGNED:
		return bits_of((double)bits);
	case OP_REAL_TO_FLOAT:
		return (union single){ .value = (float)a }.bits;
	default:
		return (uint64_t)(int64_t)a;
	}
}

static uint64_t compute(enum term_op op, uint64_t a, uint64_t b)
{
	bool may_overflow = (int64_t)b == -1; /* as a divisor */
	switch (op) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return may_overflow ? -a : (uint64_t)((int64_t)a / (int64_t)b);
	case OP_DIVIDE_UNSIGNED:
		return a / b;
	case OP_MODULO:
		return may_overflow ? 0 : (uint64_t)((int64_t)a % (int64_t)b);
	case OP_MODULO_UNSIGNED:
		return a % b;
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_SHIFT_LEFT:
		return b < 64 ? a << b : 0;
	case OP_SHIFT_RIGHT:
		return b < 64 ? a >> b : 0;
	case OP_SHIFT_SIGNED:
		return (uint64_t)((int64_t)a >> MIN(b, 63));
	case OP_EQUAL:
		return a == b;
	case OP_UNEQUAL:
		return a != b;
	case OP_LESS:
		return (int64_t)a < (int64_t)b;
	case OP_AT_MOST:
		return (int64_t)a <= (int64_t)b;
	case OP_GREATER:
		return (int64_t)a > (int64_t)b;
	case OP_AT_LEAST:
		return (int64_t)a >= (int64_t)b;
	case OP_BELOW:
		return a < b;
	default:
		return compute_real(op, a, (union real){ a }.value, (union real){ b }.value);
	}
}

bool term_apply(enum term_op op, uint64_t a, uint64_t b, uint64_t *out)
{
	double real = (union real){ a }.value;
	if ((op >= OP_DIVIDE && op <= OP_MODULO_UNSIGNED && !b) ||
	    (op == OP_REAL_TO_SIGNED && !(real >= -0x1p63 && real < 0x1p63)))
		return false;
	*out = compute(op, a, b);
	return true;
}

bool term_op_of_dwarf(unsigned atom, enum term_op *out)
{
	static const uint8_t atoms[] = {
		[OP_ADD] = DW_OP_plus,
		[OP_SUBTRACT] = DW_OP_minus,
		[OP_MULTIPLY] = DW_OP_mul,
		[OP_DIVIDE] = DW_OP_div,
		[OP_MODULO_UNSIGNED] = DW_OP_mod,
		[OP_AND] = DW_OP_and,
		[OP_OR] = DW_OP_or,
		[OP_XOR] = DW_OP_xor,
		[OP_SHIFT_LEFT] = DW_OP_shl,
		[OP_SHIFT_RIGHT] = DW_OP_shr,
		[OP_SHIFT_SIGNED] = DW_OP_shra,
		[OP_EQUAL] = DW_OP_eq,
		[OP_UNEQUAL] = DW_OP_ne,
		[OP_LESS] = DW_OP_lt,
		[OP_AT_MOST] = DW_OP_le,
		[OP_GREATER] = DW_OP_gt,
		[OP_AT_LEAST] = DW_OP_ge,
	};
	const uint8_t *found =
		atom && atom <= UINT8_MAX ? memchr(atoms, (int)atom, sizeof atoms) : NULL;
	if (found)
		*out = (enum term_op)(found - atoms);
	return found;
}

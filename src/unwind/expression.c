#include "unwind/expression.h"

#include "debuginfo/term.h"
#include <dwarf.h>

#define MAX_OPERANDS 32
#define MAX_STEPS 256 /* branches can loop */

/* Any failure is kept in `c.failed`. */
struct evaluation {
	struct bytes code;
	struct cursor c;
	const struct sampled_state *state;
	unsigned bits;
	size_t count;
	uint64_t operands[MAX_OPERANDS];
};

static void push(struct evaluation *e, uint64_t value)
{
	e->c.failed |= e->count == MAX_OPERANDS;
	if (!e->c.failed)
		e->operands[e->count++] = low_bits(value, e->bits);
}

static uint64_t peek(struct evaluation *e, size_t depth)
{
	e->c.failed |= depth >= e->count;
	return e->c.failed ? 0 : e->operands[e->count - 1 - depth];
}

static uint64_t pop(struct evaluation *e)
{
	uint64_t value = peek(e, 0);
	e->count -= !e->c.failed;
	return value;
}

static void push_register(struct evaluation *e, uint64_t number)
{
	const struct arch *arch = e->state->arch;
	uint64_t value = e->state->regs.pc;
	/* Where no register holds the return address, the number after the last is the pc's. */
	if (arch->link != ARCH_NO_REG || number != arch->reg_count)
		e->c.failed |= !state_register(e->state, number, &value);
	push(e, value + (uint64_t)cursor_sleb(&e->c));
}

static void dereference(struct evaluation *e, size_t size)
{
	uint64_t value, address = pop(e);
	e->c.failed |= !state_read(e->state, address, size, &value);
	push(e, value);
}

static void branch(struct evaluation *e, bool taken)
{
	int16_t distance = (int16_t)cursor_u16(&e->c);
	if (!taken || e->c.failed)
		return;
	uint64_t target = e->code.size - e->c.left + (uint64_t)distance;
	e->c = cursor_over(e->code, e->c.swap);
	cursor_take(&e->c, target, 1);
}

static uint64_t combine(struct evaluation *e, uint8_t op)
{
	uint64_t b = pop(e), a = pop(e), result = 0;
	if (op == DW_OP_shra || op == DW_OP_div || (op >= DW_OP_eq && op <= DW_OP_ne)) {
		a = (uint64_t)sign_extend(a, e->bits);
		b = (uint64_t)sign_extend(b, e->bits);
	}
	enum term_op binary;
	e->c.failed |= !term_op_of_dwarf(op, &binary) || !term_apply(binary, a, b, &result);
	return result;
}

/* Moves the top operand below the `count - 1` under it. */
static void rotate(struct evaluation *e, size_t count)
{
	peek(e, count - 1);
	if (e->c.failed)
		return;
	uint64_t *first = &e->operands[e->count - count], top = first[count - 1];
	memmove(first + 1, first, (count - 1) * sizeof *first);
	*first = top;
}

static void push_constant(struct evaluation *e, uint8_t op)
{
	/* They come in pairs, unsigned then signed, of 1, 2, 4 and 8 bytes. */
	unsigned index = op - (unsigned)DW_OP_const1u, size = 1U << index / 2;
	uint64_t value = cursor_unsigned(&e->c, size);
	push(e, index % 2 ? (uint64_t)sign_extend(value, size * 8) : value);
}

static void run(struct evaluation *e, uint8_t op)
{
	switch (op) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(e, op - (unsigned)DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_const8s:
		push_constant(e, op);
		break;
	case DW_OP_constu:
		push(e, cursor_uleb(&e->c));
		break;
	case DW_OP_consts:
		push(e, (uint64_t)cursor_sleb(&e->c));
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(e, op - (unsigned)DW_OP_breg0);
		break;
	case DW_OP_bregx:
		push_register(e, cursor_uleb(&e->c));
		break;
	case DW_OP_deref:
		dereference(e, e->bits / 8);
		break;
	case DW_OP_deref_size:
		dereference(e, cursor_u8(&e->c));
		break;
	case DW_OP_dup:
	case DW_OP_over:
		push(e, peek(e, op == DW_OP_over));
		break;
	case DW_OP_pick:
		push(e, peek(e, cursor_u8(&e->c)));
		break;
	case DW_OP_drop:
		pop(e);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(e, op == DW_OP_swap ? 2 : 3);
		break;
	case DW_OP_neg:
		push(e, -pop(e));
		break;
	case DW_OP_not:
		push(e, ~pop(e));
		break;
	case DW_OP_plus_uconst:
		push(e, pop(e) + cursor_uleb(&e->c));
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		branch(e, op == DW_OP_skip || pop(e));
		break;
	case DW_OP_nop:
		break;
	default:
		push(e, combine(e, op));
	}
}

bool cfi_evaluate(struct bytes expression, const struct sampled_state *state, const uint64_t *cfa,
		  uint64_t *out)
{
	struct evaluation e = {
		.code = expression,
		.c = cursor_over(expression, state->arch->big_endian != HOST_IS_BIG_ENDIAN),
		.state = state,
		.bits = state->arch->word_size * 8U,
	};
	if (cfa)
		push(&e, *cfa);
	for (unsigned steps = 0; e.c.left && !e.c.failed; steps++) {
		if (steps == MAX_STEPS)
			return false;
		run(&e, cursor_u8(&e.c));
	}
	*out = pop(&e);
	return !e.c.failed;
}

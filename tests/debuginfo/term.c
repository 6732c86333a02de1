/* Terms are simplified as they are made. That must not change what they come to. */
#include "unit.h"
#include "value/evaluate.h"

#define REGISTERS 3

static const uint64_t edges[] = { 0,
				  1,
				  2,
				  7,
				  8,
				  24,
				  31,
				  32,
				  56,
				  63,
				  64,
				  65,
				  0x80,
				  0xff,
				  0xff00,
				  0xffff,
				  INT32_MAX,
				  UINT32_MAX,
				  INT64_MAX,
				  (uint64_t)INT64_MIN,
				  (uint64_t)-8,
				  UINT64_MAX };

struct trial {
	struct arena arena;
	uint64_t seed;
	struct outcome registers[REGISTERS];
};

static void trial_drop(struct trial *t)
{
	arena_drop(&t->arena);
}

/* A term, and what it comes to by plain arithmetic. */
struct known {
	const struct term *term;
	uint64_t number;
	bool is_unknown;
};

static unsigned below(struct trial *t, size_t limit)
{
	return (unsigned)(seeded_random(&t->seed) % limit);
}

static uint64_t any_number(struct trial *t)
{
	return below(t, 5) ? edges[below(t, COUNT(edges))] : seeded_random(&t->seed);
}

/* 128 bits leave no case of 64 undefined. */
static uint64_t plain_result(enum term_op op, uint64_t a, uint64_t b)
{
	__int128_t x = (int64_t)a, y = (int64_t)b;
	const uint64_t results[] = {
		[OP_ADD] = a + b,
		[OP_SUBTRACT] = a - b,
		[OP_MULTIPLY] = a * b,
		[OP_DIVIDE] = b ? (uint64_t)(x / y) : 0,
		[OP_DIVIDE_UNSIGNED] = b ? a / b : 0,
		[OP_MODULO] = b ? (uint64_t)(x % y) : 0,
		[OP_MODULO_UNSIGNED] = b ? a % b : 0,
		[OP_AND] = a & b,
		[OP_OR] = a | b,
		[OP_XOR] = a ^ b,
		[OP_SHIFT_LEFT] = (uint64_t)((__uint128_t)a << MIN(b, 64)),
		[OP_SHIFT_RIGHT] = (uint64_t)((__uint128_t)a >> MIN(b, 64)),
		[OP_SHIFT_SIGNED] = (uint64_t)(x >> MIN(b, 64)),
		[OP_EQUAL] = a == b,
		[OP_UNEQUAL] = a != b,
		[OP_LESS] = x<y, [OP_AT_MOST] = x <= y, [OP_GREATER] = x> y,
		[OP_AT_LEAST] = x >= y,
		[OP_BELOW] = a < b,
	};
	return results[op];
}

static struct known any_term(struct trial *t, int depth)
{
	struct arena *arena = &t->arena;
	uint64_t number = any_number(t);
	unsigned form = below(t, depth ? 10 : 2), index = below(t, REGISTERS);
	if (form == 0)
		return (struct known){ term_constant(arena, number), number };
	if (form == 1)
		return (struct known){ term_register(arena, index), t->registers[index].number,
				       t->registers[index].reason };
	struct known a = any_term(t, depth - 1), b = any_term(t, below(t, 2) ? 0 : depth - 1);
	unsigned width = below(t, 2) ? 8u << below(t, 4) : 1 + below(t, 64), spare = 64 - width,
		 shift = below(t, 2) ? 0 : below(t, spare + 1);
	if (form < 4)
		return (struct known){ term_bits(arena, a.term, shift, width),
				       a.number >> shift << spare >> spare, a.is_unknown };
	if (form == 4)
		return (struct known){ term_sign_extend(arena, a.term, width),
				       (uint64_t)((int64_t)(a.number << spare) >> spare),
				       a.is_unknown };
	if (form == 5) {
		struct known c = any_term(t, depth - 1), chosen = a.number ? b : c;
		return (struct known){ term_choice(arena, a.term, b.term, c.term), chosen.number,
				       a.is_unknown || chosen.is_unknown };
	}
	if (form == 6) {
		bool is_or = below(t, 2), is_decided = (!a.is_unknown && !!a.number == is_or) ||
						       (!b.is_unknown && !!b.number == is_or);
		struct term logic = { is_or ? TERM_OR : TERM_AND, .a = a.term, .b = b.term };
		return (struct known){ term_make(arena, logic), is_decided == is_or,
				       !is_decided && (a.is_unknown || b.is_unknown) };
	}
	enum term_op op = below(t, OP_BELOW + 1);
	return (struct known){ term_operation(arena, op, a.term, b.term),
			       plain_result(op, a.number, b.number),
			       a.is_unknown || b.is_unknown ||
				       (op >= OP_DIVIDE && op <= OP_MODULO_UNSIGNED && !b.number) };
}

TEST(a_term_comes_to_the_same_whether_its_registers_are_known_early_or_late)
{
	for (uint64_t round = 0; round < 30000; round++) {
		AUTO(trial) t = { .seed = round << 20 };
		const struct term *inputs[REGISTERS];
		for (size_t i = 0; i < REGISTERS; i++) {
			inputs[i] = term_register(&t.arena, i);
			t.registers[i] =
				(struct outcome){ any_number(&t), below(&t, 12) ? NULL : "gone" };
		}
		struct snapshot snapshot = { &(struct terms){ inputs, REGISTERS }, t.registers };
		struct evaluation evaluation = { &snapshot, .scratch = &t.arena };
		struct known known = any_term(&t, 1 + (int)(round % 4));
		for (size_t replaced = 0;; replaced++) {
			struct outcome outcome = evaluate_number(&evaluation, known.term);
			if (known.is_unknown != !!outcome.reason ||
			    (!outcome.reason && outcome.number != known.number))
				fail_msg("round %d, with %zu registers replaced", (int)round,
					 replaced);
			if (replaced == REGISTERS)
				break;
			struct outcome own = t.registers[replaced];
			known.term = term_replace(&t.arena, known.term, inputs[replaced],
						  own.reason ? term_unknown(&t.arena, own.reason)
							     : term_constant(&t.arena, own.number));
		}
	}
}

RUN_TESTS(cmocka_unit_test(a_term_comes_to_the_same_whether_its_registers_are_known_early_or_late))

#include "value/wide.h"

#include <float.h>
#include <math.h>

#include "base/words.h"

/* Both of the wide floats have an exponent of 15 bits, below their sign. */
#define EXPONENT_MASK 0x7fff
#define EXPONENT_BIAS 16383
#define QUAD_HIGH_BITS 48 /* of its fraction */
#define QUAD_DIGITS 33
#define X87_DIGITS 18
#define TOP_BIT (UINT64_C(1) << 63)

struct halves wide_halves(const struct value_context *context, struct lvalue lvalue)
{
	bool is_x87 = lvalue.type->float_format == FLOAT_X87;
	struct lvalue word = lvalue;
	word.type = type_new_integer(context->types, 8, false);
	const struct term *first = lvalue_number(context, word);
	word.type = type_new_integer(context->types, is_x87 ? 2 : 8, false);
	word.offset += 64;
	const struct term *second = lvalue_number(context, word);
	return context->arch->big_endian ? (struct halves){ second, first }
					 : (struct halves){ first, second };
}

const struct term *wide_real(const struct value_context *context, struct lvalue lvalue)
{
	struct arena *arena = context->arena;
	struct halves halves = wide_halves(context, lvalue);
	bool is_x87 = lvalue.type->float_format == FLOAT_X87;
	unsigned shift = is_x87 ? 0 : QUAD_HIGH_BITS;
	const struct term *exponent = term_bits(arena, halves.high, shift, 15);
	const struct term *sign =
		term_with(arena, OP_SHIFT_LEFT, term_bits(arena, halves.high, shift + 15, 1), 63);
	/* A double's 52 bits of fraction, and one more to round by. */
	const struct term *fraction =
		is_x87 ? term_bits(arena, halves.low, 10, 53)
		       : term_operation(arena, OP_OR,
					term_with(arena, OP_SHIFT_LEFT,
						  term_bits(arena, halves.high, 0, shift), 5),
					term_bits(arena, halves.low, 59, 5));
	const struct term *narrow = term_offset(arena, exponent, DBL_MAX_EXP - 1 - EXPONENT_BIAS);
	const struct term *bits = term_operation(
		arena, OP_ADD, term_with(arena, OP_SHIFT_LEFT, narrow, 52),
		term_with(arena, OP_SHIFT_RIGHT, term_offset(arena, fraction, 1), 1));
	const struct term *fits =
		term_with(arena, OP_BELOW, term_offset(arena, narrow, -1), 2 * DBL_MAX_EXP - 2);
	const struct term *unless_zero = term_operation(
		arena, OP_OR, halves.low, term_bits(arena, halves.high, 0, shift + 15));
	return term_choice(arena, unless_zero,
			   term_provided(arena, fits, term_operation(arena, OP_OR, sign, bits),
					 "beyond the range of a double"),
			   sign);
}

static struct value digits_value(const char *digits)
{
	return (struct value){ VALUE_DIGITS, .text = string_bytes(digits) };
}

static struct value integer_value(struct arena *arena, bool is_signed, uint64_t low, uint64_t high)
{
	bool is_negative = is_signed && high >= TOP_BIT;
	if (is_negative ? high == UINT64_MAX && low >= TOP_BIT : !high)
		return (struct value){ is_negative ? VALUE_SIGNED : VALUE_UNSIGNED, .number = low };
	if (is_negative) {
		low = -low;
		high = ~high + !low;
	}
	char digits[48], *at = digits + sizeof digits;
	*--at = '\0';
	while (low || high) {
		uint64_t middle = (high % 10) << 32 | low >> 32;
		uint64_t last = (middle % 10) << 32 | (uint32_t)low;
		high /= 10;
		low = (middle / 10) << 32 | last / 10;
		*--at = (char)('0' + last % 10);
	}
	return digits_value(arena_printf(arena, "%s%s", is_negative ? "-" : "", at));
}

/* With no more digits than it takes to read back; but no more than this machine's type has. */
static struct value float_value(struct arena *arena, bool is_x87, uint64_t low, uint64_t high)
{
	unsigned shift = is_x87 ? 0 : QUAD_HIGH_BITS;
	int exponent = (int)(high >> shift & EXPONENT_MASK);
	uint64_t upper = high & ((UINT64_C(1) << shift) - 1);
	long double sign = high >> (shift + 15) & 1 ? -1 : 1;
	if (exponent == EXPONENT_MASK) {
		bool is_nan = upper || (is_x87 ? low << 1 : low);
		return (struct value){ VALUE_FLOAT, .number = sizeof(double),
				       .real = is_nan ? (double)NAN : (double)sign * HUGE_VAL };
	}
	long double fraction = is_x87 ? ldexpl(low, -63)
				      : (exponent != 0) + ldexpl(upper, -QUAD_HIGH_BITS) +
						ldexpl(low, -QUAD_HIGH_BITS - 64);
	long double real = sign * ldexpl(fraction, MAX(exponent, 1) - EXPONENT_BIAS);
	int own = is_x87 ? X87_DIGITS : QUAD_DIGITS, most = own > LDBL_DIG ? LDBL_DIG : own + 3;
	const char *digits = NULL;
	for (int count = MIN(own, most);
	     !digits || (count <= most && strtold(digits, NULL) != real); count++)
		digits = arena_printf(arena, "%.*Lg", count, real);
	return isfinite(real) ? digits_value(digits)
			      : (struct value){ .text = string_bytes("too large to show") };
}

struct value wide_value(struct arena *arena, const struct type *type, uint64_t low, uint64_t high)
{
	return type->kind == TYPE_FLOAT
		       ? float_value(arena, type->float_format == FLOAT_X87, low, high)
		       : integer_value(arena, type->is_signed, low, high);
}

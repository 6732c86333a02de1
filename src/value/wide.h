/* value/wide.h: numbers of more than 64 bits: __int128, long double and _Float128. */
#pragma once

#include "value/lvalue.h"
#include "value/value.h"

struct halves {
	const struct term *low, *high;
};

static inline bool type_is_wide(const struct type *type)
{
	return type->kind == TYPE_FLOAT ? type->float_format != FLOAT_BY_SIZE
					: type->kind == TYPE_INTEGER && type->size == 16;
}

/* Its type must be wide, and it must be no bitfield. */
struct halves wide_halves(const struct value_context *context, struct lvalue lvalue);
/* The bits of the double that is nearest to a wide float; unknown beyond a double's range. */
const struct term *wide_real(const struct value_context *context, struct lvalue lvalue);
/* Digits go in `arena`. */
struct value wide_value(struct arena *arena, const struct type *type, uint64_t low, uint64_t high);

/* expr/on_values.h: expressions over values that have been read already, such as the fields of a
 * tracepoint, the arguments of a system call, or what a recording holds of a hit. */
#pragma once

#include "expr/expr.h"
#include "value/value.h"

/* Names are those of `values`; the first of a name counts. The result borrows from them and from
 * the arena. An error means that the expression does not fit them. */
MUST_USE struct error *expr_on_values(struct arena *arena, const struct expr *expr,
				      const struct values *values, struct value *out);

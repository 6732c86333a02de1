/* profile/item_values.h: an expression over a whole item of a trace: its arguments, those of the
 * end of its span, $retval, $duration, $comm, $pid, $tid, $cpu and $caller.
 * An argument of a system call stands for what it points at, where that was copied. */
#pragma once

#include "expr/expr.h"
#include "process/trace_item.h"

/* The result borrows from the item and the arena. */
MUST_USE struct error *item_try_evaluate(const struct trace_item *item, struct machine *machine,
					 const struct expr *expr, struct arena *arena,
					 struct value *out);
/* What does not fit the item is unavailable. */
struct value item_evaluate(const struct trace_item *item, struct machine *machine,
			   const struct expr *expr, struct arena *arena);

/* debuginfo/statements.h: the addresses at which lines of the source begin to run. */
#pragma once

#include "debuginfo/scope.h"

DEFINE_VEC(scopes, struct scope)
DEFINE_VEC(unit_roots, struct die)

struct line_range {
	const char *file; /* a path, or its end */
	unsigned first, last;
};

/* Appends the units whose line tables name `file`. Gives one full name of it, or NULL. */
const char *units_with_file(struct program *program, const char *file, struct unit_roots *out);

/* Appends one scope for each copy of a line's first statement in each copy of its
 * function, so that a line that runs once is hit once. Where only the line table describes the
 * code, the scope has a zeroed function, and is the line's first address in its symbol. */
void statements_find(struct program *program, const struct die *unit,
		     const struct line_range *range, struct scopes *out);

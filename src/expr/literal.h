/* expr/literal.h: numbers, characters and strings as C writes them. */
#pragma once

#include "expr/expr.h"

/* Perhaps after a sign. */
bool starts_number(const char *at);
/* These read from `out->start` on, and set `out->end`. */
MUST_USE struct error *number_parse(struct expr *out);
MUST_USE struct error *quoted_parse(struct arena *arena, struct expr *out);

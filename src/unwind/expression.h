/* unwind/expression.h: the DWARF expressions of call frame information. */
#pragma once

#include "unwind/sampled_state.h"

/* `cfa`, unless NULL, is pushed first. False if the expression is damaged, runs too long, or
 * needs something that `state` lacks. */
bool cfi_evaluate(struct bytes expression, const struct sampled_state *state, const uint64_t *cfa,
		  uint64_t *out);

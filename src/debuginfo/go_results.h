/* debuginfo/go_results.h: what a Go function returns, and where. Go's debug info lists results
 * among the parameters, and seldom says where they are. */
#pragma once

#include "debuginfo/program.h"
#include "debuginfo/prototype.h"

/* Sets `result` and `result_location`, unless the function has no result. */
void go_result_find(struct program *program, struct arena *arena, const struct die *function,
		    struct prototype *prototype);

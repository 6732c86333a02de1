/* debuginfo/go_results.h: what a Go function returns, and where. Go's debug info lists results
 * among the parameters, and seldom says where they are. */
#pragma once

#include "debuginfo/program.h"
#include "debuginfo/prototype.h"

/* Several results are one struct of this tag, with a member for each. */
#define GO_RESULTS_TAG "(results)"

static inline bool is_go_result(const struct die *parameter)
{
	return die_tag(parameter) == DW_TAG_formal_parameter &&
	       die_flag(parameter, DW_AT_variable_parameter);
}

/* Sets `result`, `result_location` and `result_name`, unless the function has no result. */
void go_result_find(struct program *program, struct arena *arena, const struct die *function,
		    struct prototype *prototype);

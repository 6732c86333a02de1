/* debuginfo/rust_results.h: where a Rust function returns a small value, such as an Option or a
 * Result. rustc promises no convention, so only layouts that all its releases treat alike count. */
#pragma once

#include "debuginfo/location.h"
#include "debuginfo/types.h"

/* NULL leaves it to C's convention. `producer` is that of the function's unit. */
const struct location *rust_result(struct arena *arena, const struct arch *arch, struct type *type,
				   const char *producer);

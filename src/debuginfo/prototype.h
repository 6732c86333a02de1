/* debuginfo/prototype.h: where the calling convention puts a function's arguments and result.
 * It serves where DWARF is silent: with BTF, for results, and before a prologue has run. */
#pragma once

#include "debuginfo/location.h"
#include "debuginfo/types.h"

struct parameter {
	const char *name; /* or NULL */
	struct type *type;
};

DEFINE_VEC(parameters, struct parameter)

struct prototype {
	struct parameters parameters;
	struct type *result;
	const struct location *result_location; /* NULL unless its language has its own way */
	const char *result_name; /* of a Go function's only result; else NULL */
	/* LLVM spares a function that no other file can call the duty to return the address of
	 * a result in memory. */
	bool may_keep_result_address;
};

/* At the function's first instruction. NULL if the types do not settle it. */
const struct location *prototype_argument(struct arena *arena, const struct arch *arch,
					  const struct prototype *prototype, size_t index);
/* At its return instructions, and once it has returned. Never NULL, but it may be unknown.
 * With `sees_entry`, it may be made of what registers held when the call began. */
const struct location *prototype_result(struct arena *arena, const struct arch *arch,
					const struct prototype *prototype, bool sees_entry);

/* probe/linked_names.h: variables that are known by their symbols: errno, and those that the
 * target's other files offer. Only for a lookup that has a target. */
#pragma once

#include "probe/lookup.h"

/* `type` is NULL unless the probed file declares it. False if there is no such variable. */
bool lookup_linked(const struct lookup *lookup, const char *name, struct type *type,
		   struct lvalue *out);
/* ENOENT and its like. */
bool lookup_error_number(const struct lookup *lookup, const char *name, struct enum_constant *out);

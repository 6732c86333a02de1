/* probe/fetch_lvalue.h: the part of the language that the kernel can express: an argument as one
 * fetch argument. */
#pragma once

#include "probe/fetch.h"
#include "probe/lookup.h"

/* `path` is what the argument names, and `typed` the same under its :TYPE and @user. */
struct fetch fetch_lvalue(const struct lookup *lookup, struct lvalue path, struct lvalue typed,
			  const struct fetch_type *type);
/* Whether any part of it can be fetched. */
bool fetch_reaches(const struct lookup *lookup, struct lvalue lvalue);

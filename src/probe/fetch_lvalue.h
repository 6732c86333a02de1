/* probe/fetch_lvalue.h: what an argument names, as one of the kernel's fetch arguments. */
#pragma once

#include "probe/fetch.h"
#include "probe/lvalues.h"

#define FETCHER_OF(lookup) (&(struct fetcher){ (lookup)->probed, (lookup)->arena, (lookup)->site })

/* `cast` is as the user gave it; or NULL for the type's own. */
struct fetch fetch_lvalue(const struct lookup *lookup, struct lvalue lvalue, const char *cast);
/* Whether any part of it can be fetched. */
bool fetch_reaches(const struct lookup *lookup, struct lvalue lvalue);

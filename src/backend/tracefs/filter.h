/* backend/tracefs/filter.h: as much of a condition as the kernel's event filters can test. They
 * compare a field with a constant, and join such tests by "and", "or" and "not". */
#pragma once

#include "debuginfo/term.h"
#include "probe/fetch.h"

/* A field that is fetched for the filter. Its name implies its type. */
struct filter_key {
	const char *name, *expression, *type;
	const struct term *term; /* what the field holds; or TERM_COMM */
};

DEFINE_VEC(filter_keys, struct filter_key)

struct kernel_filter {
	const char *text; /* NULL if every hit passes */
	struct filter_keys keys;
};

/* It passes each hit at which `condition` is known and not zero, whatever the keys hold whose
 * memory cannot be read. */
struct kernel_filter filter_translate(const struct fetcher *fetcher, const struct term *condition);

/* probe/markers.h: SDT markers, which a program's source declares with <sys/sdt.h>. */
#pragma once

#include "probe/lookup.h"

struct marker {
	const char *provider, *name;
	const char *arguments; /* in assembler: "-4@%edi 8@16(%rbx)" */
	uint64_t address, semaphore;
};

DEFINE_VEC(markers, struct marker)

/* The strings are the binary's. */
void markers_read(struct binary *bin, struct markers *out);
/* Appends a site's arguments, as arg1, arg2 and so on. A marker gives only their sizes. For a
 * lookup with a target, the one named `wanted` is also checked for being text; `wanted` may be
 * NULL. */
void marker_arguments(const struct lookup *lookup, const char *wanted, struct named_lvalues *out);
MUST_USE struct error *marker_argument_named(const struct lookup *lookup, const char *name,
					     struct lvalue *out);

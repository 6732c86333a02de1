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
/* Appends a site's arguments, as arg1, arg2 and so on. */
void marker_arguments(const struct lookup *lookup, struct named_lvalues *out);

/* value/snapshot.h: what a back end saw of a thread at one hit. It is a tiny core dump: a few
 * registers, and a few stretches of memory. Terms are evaluated against it. */
#pragma once

#include "debuginfo/term.h"

/* No page is smaller. Nothing is mapped in the first, so a back end need not try it. */
#define SMALLEST_PAGE 4096

#define NULL_POINTER "behind a null pointer"
#define DIVISION_BY_ZERO "computed by a division by zero"
#define NEEDS_THE_REST "decided by more of a text than was read"
#define BAD_POINTER "behind a bad pointer"
#define ENTRY_NOT_SEEN "known only from the function's entry, which was not seen"

/* A number, or why there is none. A reason completes "the value is ...", and outlives the plan. */
struct outcome {
	uint64_t number;
	const char *reason;
};

struct chunk {
	uint64_t address, size;
	const uint8_t *bytes; /* NULL if these could not be read */
	const char *reason; /* why not */
};

DEFINE_VEC(chunks, struct chunk)
DEFINE_VEC(outcomes, struct outcome)

/* It borrows all that it points to. */
struct snapshot {
	const struct terms *inputs;
	const struct outcome *values; /* one for each input */
	uint64_t bias; /* from an address in the probed file to where it is at run time */
	struct bytes comm; /* without a NUL; only if it was asked for */
	/* Best in the order of the reads. They may overlap; a text may run on from one into the
	 * next. */
	const struct chunk *chunks;
	size_t chunk_count;
	const char *why_missing; /* of memory that no chunk covers */
	const char *why_no_walks; /* NULL if the back end follows walks other than of arrays */
};

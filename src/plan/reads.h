/* plan/reads.h: what a back end must put in a snapshot, so that some terms can be evaluated. */
#pragma once

#include "value/shape.h"

/* A read is left out if one of its terms is unknown. Those terms are numbers, and need only inputs
 * and earlier reads. Memory may end within a read: each page of it counts by itself. */
enum read_kind {
	READ_MEMORY, /* `size` bytes at `address`; or `length` of them, unsigned, if that is fewer
		      */
	READ_STRING, /* the same, but no further than a NUL, which it includes */
	READ_IF, /* `body`, if `guard` is not zero; it does no harm otherwise */
	READ_WALK, /* `test` before each test of the walk's `goes_on`, and `body` in each step */
};

DEFINE_VEC(reads, struct read *)

struct read {
	enum read_kind kind;
	const struct term *address;
	const struct term *length; /* or NULL */
	uint32_t size;
	bool in_user_memory;
	bool is_text; /* so its start is of use without the rest */
	const struct term *guard;
	const struct walk *walk;
	struct reads test, body;
};

/* A zeroed one is empty. What it holds is in an arena. */
struct needs {
	struct terms inputs; /* each once */
	bool comm;
	struct reads reads; /* the most wanted first */
	struct terms at_entry; /* the operands of its TERM_AT_ENTRY, each once */
};

void needs_add_term(struct needs *needs, struct arena *arena, const struct term *term);
void needs_add_shape(struct needs *needs, struct arena *arena, const struct shape *shape);

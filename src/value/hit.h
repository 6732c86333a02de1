/* value/hit.h: one hit of a probe, or one system call or event, with its values. */
#pragma once

#include "value/value.h"

enum hit_phase {
	HIT_WHOLE,
	/* A timed call is also told in steps, if a tree or --pending asks for that. */
	HIT_BEGINNING, /* it has the values that are known at the entry */
	HIT_UNWANTED, /* it has ended, and fails its condition or cannot be trusted */
};

/* Where a hit stands among the calls that are under way. */
struct call_position {
	uint64_t id; /* of a timed call, the same in all its phases; else 0 */
	uint64_t goroutine; /* or 0 */
	int64_t height; /* of its frame: a callee's is greater */
	bool is_tail_call; /* it took over the frame of a call that goes on */
};

struct hit {
	size_t probe_index; /* dense, from 0: one for each event that the user sees */
	const char *event; /* "inet_pton", "shadow_L4", "lookup__return", or the name given */
	const char *function; /* or NULL */
	const char *file; /* or NULL */
	unsigned line;
	uint64_t address; /* of the site at run time; or of the function, at the end of a call */
	struct value *arguments;
	size_t argument_count;
	bool is_access; /* to watched data, by the code that the above describe */
	/* It lasted a while: the arguments are those of its start, and its record is of its end. */
	bool is_call;
	bool is_inherited; /* the call began in the parent of a fork, and ends there too */
	uint64_t duration_ns;
	const struct value *result; /* of a call; NULL if the function gives none */
	const struct hit *end; /* of a span, the hit that ended it; else NULL */
	bool is_doubtful; /* hits were lost, so it may have ended at another time */

	const struct value *asked; /* one for each in its probe's question; or NULL */
	uint32_t tally; /* in which the kernel counts further hits like it; or 0 */
	enum hit_phase phase;
	struct call_position position;
};

/* process/sample_calls.h: the addresses of a sample's frames, from whatever it holds. */
#pragma once

#include "perfdata/record.h"
#include "unwind/unwind.h"

struct interpreted_call {
	uint32_t host; /* the index of the native frame that runs it */
	uint32_t line; /* a number of the recording's interpreted lines */
};

DEFINE_VEC(interpreted_calls, struct interpreted_call)

/* Innermost first: the kernel's, then the user's. Zeroed at first, and reused for each sample. */
struct sample_calls {
	struct calls calls;
	struct interpreted_calls interpreted;
	size_t kernel_count;
	bool is_foreign; /* of a guest or a hypervisor, whose code is not known */
	bool unwound; /* the user's came from a stack copy */
	enum stack_end end;
	struct image *lacking; /* an interpreter whose frames could not be read; or NULL */
	bool is_early; /* they could have been, had the capture known of that interpreter yet */
};

/* `map` is the code of the sample's process. */
void sample_calls_find(struct sample_calls *found, const struct arch *arch,
		       const struct record *sample, struct code_map *map, size_t limit);
/* Replaces `out` by a plain call chain that means the same. */
void sample_calls_to_chain(const struct sample_calls *found, const struct arch *arch,
			   struct numbers *out);
void sample_calls_drop(struct sample_calls *found);

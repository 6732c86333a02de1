/* process/unwinding.h: the stage that makes stacks true while recording. */
#pragma once

#include "process/machine.h"

/* How to treat the samples of one event. */
struct unwinding_rule {
	bool unwind; /* replace registers and stack copy by a plain call chain */
	size_t max_stack; /* physical frames; 0 is no limit */
};

/* Wraps and owns `inner`, a live source. The stage has a recording of its own, whose attributes
 * match the changed samples. It also fills in missing build ids of mappings, and keeps the files
 * that samples fall in within reach, though they be replaced or their namespace vanish. It leaves
 * out the mappings by which a program moves its code to huge pages. `rules` has one entry an event,
 * and is copied. It gives every record to `machine`, a live one, which it borrows. */
struct source *unwinding_wrap(struct source *inner, const struct unwinding_rule *rules,
			      struct machine *machine);

/* Later stages may leave samples out. This counts the stacks of those that come through. */
struct stack_counts {
	uint64_t all, cut;
};

void stack_counts_add(struct stack_counts *counts, const struct record *sample);

/* These take the result of unwinding_wrap. */
/* Lets it use more CPUs when one cannot keep up. The machine and the stages inside, of which `live`
 * is the first, are then ahead of the records that it gives. */
void unwinding_read_ahead(struct source *stage, struct source *live);
struct machine *unwinding_machine(struct source *stage); /* has seen every record so far */
/* Says how many stacks were cut and why, if any: of those in `kept`, or of all if that is NULL. */
void unwinding_warn_of_cuts(const struct source *stage, const struct stack_counts *kept);
/* From the first call on, the machine holds on to the names of generated code that is sampled. The
 * second puts all so far into `recording`. */
void unwinding_gather_generated_names(struct machine *machine);
void unwinding_keep_generated_names(struct machine *machine, struct recording *recording);
/* Adds to `recording` the files that samples have fallen in since the last call and, if asked,
 * copies them to the build-id cache. */
void unwinding_keep_files(struct machine *machine, bool in_cache, struct recording *recording);

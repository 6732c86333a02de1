/* value/evaluate.h: the one evaluator of terms. It is also the truth for what a back end computes
 * in the kernel. Snapshots are in the host's byte order. */
#pragma once

#include "value/snapshot.h"

/* Names the code of the process that was hit. Embed it, and use CONTAINER_OF. */
struct code_namer {
	/* The function that starts at `address`, or that a call with this return address is in;
	 * NULL if none is known. The name must outlive the hit. */
	const char *(*name)(struct code_namer *namer, uint64_t address, bool is_return_address);
};

/* Set the first five, and zero the rest. */
struct evaluation {
	const struct snapshot *snapshot;
	const struct snapshot *entry; /* taken when this call began; or NULL */
	struct arena *scratch; /* for results, which also point into the snapshots */
	struct code_namer *namer; /* or NULL */
	struct outcome duration; /* of the call that ends here */

	const struct walker *walker; /* the innermost walk under way */
	size_t latest_chunk;
};

struct text_outcome {
	struct bytes text;
	uint64_t address; /* or 0 */
	bool is_cut;
	const char *reason;
};

struct outcome evaluate_number(struct evaluation *evaluation, const struct term *term);
struct text_outcome evaluate_text(struct evaluation *evaluation, const struct term *term);
/* The same, as of the call's entry. Its snapshot is NULL if that was not seen. */
struct evaluation evaluation_at_entry(const struct evaluation *evaluation);

/* Set `walk`, and zero the rest. */
struct walker {
	const struct walk *walk;
	struct outcome state[WALK_STATES];
	uint32_t steps, items;
	const struct walker *outer;
	/* How it ended. */
	bool is_cut;
	const char *reason;
};

/* Goes to the next item, whose terms can then be evaluated. Call it until it gives false. */
bool walker_next(struct walker *walker, struct evaluation *evaluation);
/* To leave a walk before its end. */
void walker_stop(const struct walker *walker, struct evaluation *evaluation);

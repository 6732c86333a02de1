/* process/fan_out.h: the stage that spreads a recording's samples over the CPUs.
 *
 * Records are cut into batches. Each helper thread has a machine of its own, which sees all the
 * records that are not samples. What a helper makes of a batch's samples is merged on the main
 * thread when that batch's turn comes. The stage gives all the other records, as usual. */
#pragma once

#include "base/crew.h"
#include "process/machine.h"

struct sample_batch;

/* NULL after the last. The helper's machine is in the state of that sample's time. */
const struct record *sample_batch_next(struct sample_batch *batch);

/* A sink's part in it. Embed it, beside a state for each helper and a result for each slot. */
struct sample_job {
	size_t batch_size; /* in records */
	/* On a helper's thread. It must take all the samples. */
	void (*work)(struct sample_job *job, size_t helper, size_t slot, struct machine *machine,
		     struct sample_batch *batch);
	MUST_USE struct error *(*merge)(struct sample_job *job, size_t helper, size_t slot);
};

/* Borrows all three. `file` is what reader_open gave, and nothing has been read from it. NULL if
 * there is no other CPU, or the recording must be read in one piece. */
struct source *fan_out_wrap(struct source *file, struct machine *machine, struct sample_job *job);

/* export/firefox.h: a timeline of each thread, in the Gecko format that the Firefox Profiler loads.
 * Hits of probes and tracepoints are markers with their values and stacks, and waits are markers
 * that last. Where a recording has nothing else, they are its samples as well.
 * Samples of a clock or of cycles tell the use of the CPU, and frames their lines.
 * The wall clock gives samples at even steps, coloured by state, and markers for its waits. */
#pragma once

#include "base/file.h"
#include "profile/profile.h"

struct timed_sample {
	uint64_t time, period;
	uint32_t thread, tally;
};

DEFINE_VEC(timed_samples, struct timed_sample)

/* The profile must be by thread and by address, and count every tracepoint by its whole text.
 * `samples` has one entry for each sample, and is reordered. */
MUST_USE struct error *firefox_write(const struct profile *profile, struct timed_samples *samples,
				     struct output *output);

/* kernel/sample_clock.h: from CLOCK_MONOTONIC to the clock of live samples. Unless another is asked
 * for, that is the scheduler's, which no call reads, and the two drift apart. */
#pragma once

#include <linux/perf_event.h>

#include "base/vec.h"

struct clock_pair {
	uint64_t monotonic, sampled;
};

DEFINE_VEC(clock_pairs, struct clock_pair)

/* Zeroed, it stands for the scheduler's clock. */
struct sample_clock {
	bool has_id;
	int id;
	struct clock_pairs pairs; /* in order */
	uint64_t next_ns;
};

void sample_clock_follow(struct sample_clock *clock, const struct perf_event_attr *attr);
/* Compares the two clocks, if that was not done within the last second. */
void sample_clock_compare(struct sample_clock *clock);
/* By the nearest comparison. False if none could be made. */
bool sample_clock_convert(const struct sample_clock *clock, uint64_t monotonic, uint64_t *out);
void sample_clock_drop(struct sample_clock *clock);

/* backend/tracefs/joining.h: puts the records of a breakpoint's parts together again.
 * The kernel runs the probes at one address in the order in which they were added, or in reverse.
 * With three parts or more, a run from one end to the other is one hit, whichever order it is. */
#pragma once

#include "backend/tracefs/events.h"
#include "perfdata/record.h"

#define FEWEST_JOINED_PARTS 3

struct run_key {
	const struct fetches *fetches;
	uint64_t thread;
};

static inline uint64_t run_key_hash(struct run_key key)
{
	return hash_pair((uintptr_t)key.fetches, key.thread);
}

static inline bool run_key_equal(struct run_key a, struct run_key b)
{
	return a.fetches == b.fetches && a.thread == b.thread;
}

DEFINE_TABLE(runs, struct run_key, struct run *, run_key_hash, run_key_equal)

/* A zeroed one is empty. */
struct joining {
	struct runs runs; /* that are under way */
	struct run *finished;
};

/* Takes a sample of `part`. If that completes a hit, gives the data of each of its parts, until
 * the next call; else NULL. Up to `gap_end`, a run may be of two hits: then only the first part
 * is given. */
const struct part_data *joining_add(struct joining *joining, const struct tracefs_event *event,
				    const struct part *part, const struct record *sample,
				    uint64_t gap_end);
void joining_drop(struct joining *joining);

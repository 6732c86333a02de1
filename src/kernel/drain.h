/* kernel/drain.h: moves records from the rings into a queue, and works out up to which time the
 * queue then has them all. For one thread. */
#pragma once

#include "kernel/feed.h"
#include "kernel/ring.h"
#include "perfdata/source.h"

/* Made up for the queue: samples from its time until `end` may be missing. */
struct gap_record {
	struct perf_event_header header;
	uint64_t end;
};

#define RECORD_GAP (RECORD_IDLE - 1)

/* Set the first eight, and zero the rest. */
struct drain {
	const struct recording *recording;
	struct rings *tracking, *samples;
	struct queue *queue;
	struct mapping_listener *listener; /* or NULL */
	struct feed *feed; /* or NULL */
	const int *gap_clock; /* that of the records; NULL if no gap records are wanted */
	size_t most_backlog; /* as in struct live_options */

	uint64_t latest; /* the greatest time of any record so far */
	uint64_t candidate, candidate_since_ns; /* what `latest` was, and when */
	struct numbers scratch;
	_Alignas(uint64_t) uint8_t spare[RECORD_SIZE_LIMIT];
};

/* Empties each ring once. While the queue's reader is far behind, samples are left to the kernel,
 * which counts those that it drops; the result is then false. */
bool drain_rings(struct drain *drain);
/* For when the events have been stopped: takes all that is left, and closes the queue. */
void drain_finish(struct drain *drain);

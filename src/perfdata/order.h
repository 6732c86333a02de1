/* perfdata/order.h: puts stored records in time order, without copying them.
 * The recorder empties one CPU's buffer after another, so a file is made of long runs that are in
 * order already. Only the runs are queued and merged: memory does not follow the records. */
#pragma once

#include "perfdata/record.h"
#include "perfdata/window.h"

struct run {
	uint64_t time, sequence; /* of its first record; of the run, to break ties */
	const uint8_t *at, *end;
	struct block *block;
};

DEFINE_VEC(sorted_runs, struct run)

/* Set `recording`, and zero the rest. */
struct order {
	const struct recording *recording;
	size_t sample_time_offset; /* of the recording, once its events are fixed; or 0 */
	struct sorted_runs heap;
	struct run growing; /* not yet in the heap; `block` is NULL if there is none */
	uint64_t growing_time; /* of its last record */
	struct block *lent; /* holds the record that was last handed out */
	uint64_t sequence;
	uint64_t latest, previous_round_latest;
	uint64_t safe_time; /* nothing earlier than this is still to come */
	uint64_t held_bytes; /* of the blocks in the queue, other than mapped files */
	uint64_t last_given_time, late_records;
	bool has_rounds;
};

/* Queues a whole record that lies in `block`, and returns its time. */
uint64_t order_add(struct order *order, struct block *block, struct bytes record);
/* Every buffer has been emptied once more, so what the round before it saw is complete. */
void order_end_round(struct order *order);
void order_end_input(struct order *order);
/* The earliest record, valid until the next call; empty if more must be added first. */
struct bytes order_next(struct order *order);
void order_drop(struct order *order);

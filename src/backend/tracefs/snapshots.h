/* backend/tracefs/snapshots.h: makes a snapshot of what the kernel fetched at a hit, with only the
 * bytes that it is known to have read. */
#pragma once

#include "backend/tracefs/events.h"
#include "backend/tracefs/faults.h"

/* A zeroed one is ready. */
struct snapshot_maker {
	struct snapshot snapshot;
	struct outcomes values;
	struct chunks chunks;
	struct arena scratch;
	uint8_t bytes[MAX_PARTS * MAX_PART_BYTES];
};

struct fetched {
	const struct fetches *fetches;
	const struct record *sample;
	const struct part_data *parts;
	const struct faults *faults; /* NULL if they are not watched, or some may have been lost */
};

/* It lasts until the next call, and while what was fetched does. */
const struct snapshot *snapshot_make(struct snapshot_maker *maker, const struct fetched *fetched);
void snapshot_maker_drop(struct snapshot_maker *maker);

/* backend/tracefs/watches.h: watchpoints without BPF. Their samples say who was where, but hold
 * none of the program's memory. To read that afterwards would give the value of a later write. */
#pragma once

#include "backend/watchpoint.h"
#include "perfdata/record.h"
#include "value/snapshot.h"

/* A zeroed one is empty. What it holds is in an arena. */
struct bare_watches {
	struct breakpoints breakpoints; /* as their requests, which stand together */
	size_t first_request;
	struct outcome values[3];
	struct terms inputs;
	struct snapshot snapshot;
};

/* Appends a request for each of the plan's breakpoints on data. */
MUST_USE struct error *bare_watches_request(struct bare_watches *watches, struct arena *arena,
					    const struct plan *plan,
					    struct event_requests *requests);
/* False unless the record is a hit of one of them. */
bool bare_watches_take(struct bare_watches *watches, const struct record *record,
		       struct raw_hit *out);

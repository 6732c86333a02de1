/* profile/filter.h: which samples to look at: by thread name, process, thread, CPU, time and state.
 */
#pragma once

#include "perfdata/record.h"

struct interval {
	uint64_t first, last; /* both included */
};

DEFINE_VEC(intervals, struct interval)

/* A zeroed filter lets everything through, and so does each empty list. */
struct filter {
	struct arena arena;
	struct strings comms;
	struct intervals pids, tids, cpus, times;
	struct intervals time_shares; /* in millionths, until filter_prepare makes times of them */
	uint32_t states; /* a bit for each enum run_state */
	const struct recording *recording; /* set by filter_prepare */
};

/* These take an option's value, and add to what earlier calls gave. */
/* "a,b", where an item may be file://PATH: a file with one name a line. */
MUST_USE struct error *filter_add_names(struct arena *arena, const char *list, struct strings *out);
MUST_USE struct error *filter_add_comms(struct filter *filter, const char *list);
MUST_USE struct error *filter_add_pids(struct filter *filter, const char *list);
MUST_USE struct error *filter_add_tids(struct filter *filter, const char *list);
MUST_USE struct error *filter_add_cpus(struct filter *filter, const char *list); /* "0,2-5" */
MUST_USE struct error *filter_add_states(struct filter *filter, const char *list);
/* "START,STOP" in seconds, either left out, several apart by spaces; or shares of the recording:
 * "10%/2" for the second tenth, "0%-25%", several apart by commas. */
MUST_USE struct error *filter_add_times(struct filter *filter, const char *text);

/* Call it once before any record. Fails if the recording lacks what the filter goes by. */
MUST_USE struct error *filter_prepare(struct filter *filter, const struct recording *recording);

bool filter_is_empty(const struct filter *filter);
/* For any type of record. `comm` is its thread's name, and may be NULL if `comms` is empty. */
bool filter_accepts(const struct filter *filter, const struct record *record, const char *comm);
/* A sample of the wall clock stands for a span, of which this gives the part within the times. */
uint64_t filter_clip_period(const struct filter *filter, const struct record *sample);
void filter_drop(struct filter *filter);

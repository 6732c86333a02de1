/* plan/hits.h: from a back end's snapshots to hits: pairs the ends of calls with their entries,
 * applies conditions, and reads values.
 *
 *	hit_reader_feed(&reader, &raw, sample);
 *	while (hit_reader_next(&reader, &paired))
 *		... */
#pragma once

#include "perfdata/record.h"
#include "plan/open_calls.h"
#include "value/hit.h"

/* Of one probe. A call whose entry fails the condition is not among them. */
struct call_counts {
	uint64_t begun, ended;
	uint64_t lost; /* it ended, but hits were lost meanwhile, so it may have been another */
	uint64_t blind; /* its last sign was a tail call to code that is not known */
};

DEFINE_VEC(call_counts_list, struct call_counts)

/* What a back end counted of the hits that it did not yield. A zeroed one is empty. */
struct kernel_counts {
	struct hit_tallies tallies;
	struct call_counts_list calls; /* by probe */
	uint64_t undecided;
};

void kernel_counts_drop(struct kernel_counts *counts);

/* Hears of calls that go on in code whose returns have no breakpoints. Embed it. */
struct blind_listener {
	/* True if the breakpoint at that return address is known to be in place. */
	bool (*is_followed)(struct blind_listener *listener, const struct action *blind,
			    const struct record *sample, uint64_t return_address);
};

/* The first two may be set, and the rest is zero. */
struct hit_reader {
	struct code_namer *namer;
	struct blind_listener *listener;

	struct call_counts_list counts; /* by probe; it grows as they are hit */
	uint64_t undecided; /* hits whose condition needed what was unavailable */

	struct open_calls calls;
	uint64_t epoch, gap_end, calls_begun;
	struct raw_hit raw; /* the actions that are yet to be done */
	const struct record *sample;
	bool ends_another; /* the first of them has ended a call, and now ends the one below it */
	struct arena scratch;
	struct hit hit;
};

void hit_reader_drop(struct hit_reader *reader);

/* Give it every record, in order, with the attachment's `gap_end` after it. */
void hit_reader_note(struct hit_reader *reader, const struct record *record, uint64_t gap_end);
void hit_reader_add_counts(struct hit_reader *reader, const struct kernel_counts *counts);
/* Borrows both, until hit_reader_next gives false. */
void hit_reader_feed(struct hit_reader *reader, const struct raw_hit *raw,
		     const struct record *sample);

/* It lasts until the next call. */
struct paired_hit {
	const struct hit *hit;
	const struct action *action;
	struct chain entry_chain; /* of its call; may be empty */
	struct outcome return_address; /* of its call */
};

bool hit_reader_next(struct hit_reader *reader, struct paired_hit *out);

/* Where that frame returns to, though the kernel's return probe hides it; or 0. */
uint64_t hit_reader_return_address(const struct hit_reader *reader, uint32_t tid, uint64_t cfa);

/* profile/wakings.h: the time of waits, summed by where a thread waited and by what woke it. */
#pragma once

#include "perfdata/wall_sample.h"
#include "profile/profile.h"

struct waking {
	struct tally waiter; /* its weight is that of this waking alone */
	struct waker waker; /* its thread id is 0 if there were several */
	uint32_t waker_stack; /* in the profile's lists */
	bool waker_is_cut;
};

DEFINE_VEC(waking_list, struct waking)
DEFINE_NUMBER_TABLE(open_waits, struct tally) /* by thread id */

/* Set the profile, which must be by thread, and zero the rest. */
struct wakings {
	struct profile *profile;
	struct waking_list list; /* longest first, once finished */
	uint64_t total_ns;

	struct interner keys, comms;
	struct open_waits open; /* those whose end is yet to come */
	struct tally_key waker_key; /* of the sample before, if it was a waker's */
};

void wakings_drop(struct wakings *wakings);
/* Takes each sample, just after it was added to the profile with that period. */
void wakings_add(struct wakings *wakings, const struct record *sample, uint64_t period);
void wakings_finish(struct wakings *wakings);

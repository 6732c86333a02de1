/* profile/narrowing.h: --focus, --ignore and --fold: patterns over functions' names, which keep
 * stacks, drop stacks, and take frames out of them. A zeroed narrowing leaves all as it is. */
#pragma once

#include "base/error.h"
#include "profile/profile_frames.h"

enum narrowing_effect { NARROW_FOCUS = 1, NARROW_IGNORE = 2, NARROW_FOLD = 4 };

struct narrowing {
	struct name_pattern *patterns; /* a list */
	unsigned effects; /* of them all */
};

/* `regex` is an extended one, and is borrowed. It is sought in a function's short name or, if it
 * speaks of template arguments or parameters, in the whole name. */
MUST_USE struct error *narrowing_add(struct narrowing *narrowing, enum narrowing_effect effect,
				     const char *regex);
void narrowing_drop(struct narrowing *narrowing);
/* Warns of each pattern that no function has matched so far. */
void narrowing_warn_of_misses(const struct narrowing *narrowing);

/* A narrowing at work on one profile, where it matches each function once. Set the first two
 * members, and zero the rest. */
struct narrower {
	struct narrowing narrowing; /* borrowed */
	const struct profile_frames *frames;
	struct ids effects; /* by function */
};

void narrower_drop(struct narrower *narrower);

struct narrowing_rules {
	bool keeps_sample; /* it is only folded */
	bool leaf_may_be_inlined;
};

/* False if the sample is to be left out. Else takes the folded frames out of `stack`, and makes
 * `*leaf` the one that they were folded into. */
bool narrower_apply(struct narrower *narrower, struct narrowing_rules rules, struct ids *stack,
		    uint32_t *leaf);

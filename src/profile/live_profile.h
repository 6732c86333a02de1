/* profile/live_profile.h: a profile that is watched as it grows, and forgets what is old. */
#pragma once

#include "profile/profile.h"

/* The tallies and totals as they are now, only to be read. Borrows the frames of `profile`. */
struct profile *profile_copy(const struct profile *profile);

/* These move the tallies, and renumber stacks and values. Later samples
 * start tallies of their own, which the next call merges with the earlier ones. */
/* Keeps `eighths` of every weight, and forgets what has faded to nothing. */
void profile_fade(struct profile *profile, unsigned eighths);
/* Leaves at most `most` tallies. The lighter ones lose their stacks; only if that is not enough
 * are they forgotten. */
void profile_trim(struct profile *profile, size_t most);

/* profile/change.h: comparing the profiles of two runs: what is one function in both, and what
 * may be chance. */
#pragma once

#include "profile/profile.h"

/* A function may have a symbol in some builds and be inlined in others. This gives its inlined
 * copies that symbol's name and their own samples, in every profile alike. With `inlined_leaves`
 * all inlined functions compare as if they had symbols. The profiles need `leaf_as_stack`. */
void profiles_match_inlined(struct profile *const *profiles, size_t count);

/* The name of the threads with the largest period, if `other` has no samples under it; else NULL.
 * Where two builds each have one, it is the name of that build's program. */
const char *profile_unmatched_comm(const struct profile *profile, const struct profile *other);

/* A part of one profile. */
struct portion {
	struct weight part, whole;
};

/* Whether sampling alone could have made the difference, which is so within three standard
 * deviations. It is that of the periods if `absolute`, and else that of the shares. */
bool change_is_noise(struct portion old, struct portion new, bool absolute);

/* False if an event's periods are measured, and not an estimate from samples. */
static inline bool event_has_sampling_noise(const struct event *event)
{
	return !event_counts_waiting_time(event);
}

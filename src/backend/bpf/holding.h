/* backend/bpf/holding.h: which calls have their entry's record held back in the kernel.
 *
 * Where only a call's end decides its condition, the record waits in MAP_HELD. It is dropped with
 * the end, or sent just before it, so the calls that are not wanted cause no traffic. It is also
 * sent when the call is handed over, when a later call takes its frame, and when the session ends.
 * It keeps its time, and so comes late. A large record is sent at once, as is any if the map is
 * full. */
#pragma once

#include "plan/plan.h"

/* One flag for each of the plan's calls; NULL if none is set. */
const bool *holding_choose(struct arena *arena, const struct plan *plan);

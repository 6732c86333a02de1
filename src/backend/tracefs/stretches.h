/* backend/tracefs/stretches.h: reads as a flat list of stretches of memory. The kernel can neither
 * test nor loop, so what is guarded is read in any case, and arrays are unrolled. */
#pragma once

#include "backend/tracefs/fetches.h"

/* Appends those of all its actions, the most wanted first, with their first four members set.
 * False if the reads ask for more than that. */
bool stretches_list(struct arena *arena, const struct breakpoint *breakpoint, uint32_t max_bytes,
		    struct stretches *out);

/* process/sampled_objects.h: which objects a recording's samples fall in. */
#pragma once

#include "process/machine.h"

DEFINE_VEC(hit_objects, const struct object *)

/* Reads `source` to its end through `machine`, and appends each object once, in order of first
 * hit. With `callers`, every frame of a stack is a hit, not only the sample's own address. */
MUST_USE struct error *hits_collect(struct source *source, struct machine *machine, bool callers,
				    struct hit_objects *out);

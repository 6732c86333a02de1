/* process/sampled_objects.h: which objects a recording's samples fall in. */
#pragma once

#include "process/machine.h"

DEFINE_VEC(sampled_objects, const struct object *)

/* Reads `source` to its end through `machine`, and appends each object when it is first met.
 * With `callers`, every frame of a stack counts, not only the sample's own address. */
MUST_USE struct error *sampled_objects_collect(struct source *source, struct machine *machine,
					       bool callers, struct sampled_objects *out);

/* kernel/probes.h: adding, listing and removing the kernel's probe events. */
#pragma once

#include "kernel/tracefs.h"
#include "probe/definition.h"

/* Appends the sites of one kind, in the kernel's order. A kernel without that kind has none. */
MUST_USE struct error *probes_list(struct tracefs *tracefs, enum probe_kind kind,
				   struct arena *arena, struct definitions *out);
/* The same, and appends to `hits` how often each has been hit, by any process that has it. */
MUST_USE struct error *probes_count_hits(struct tracefs *tracefs, enum probe_kind kind,
					 struct arena *arena, struct definitions *out,
					 struct numbers *hits);
/* All or nothing. The events must be new, and the sites of each must stand together. An optional
 * site that the kernel refuses is taken out of `definitions`, with a warning. */
MUST_USE struct error *probes_add(struct tracefs *tracefs, struct definitions *definitions);
/* Removes the event whose `count` sites start at `sites`. One that is in use stays whole. */
MUST_USE struct error *probes_remove(struct tracefs *tracefs, const struct definition *sites,
				     size_t count);

/* The group for events that are to live no longer than this process. */
const char *probes_own_group(struct arena *arena);
/* Removes the groups of this pid namespace's processes that are gone, and if asked that one. */
void probes_sweep(struct tracefs *tracefs, bool own_too);

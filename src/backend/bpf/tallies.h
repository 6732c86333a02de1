/* backend/bpf/tallies.h: the kernel's tallies, as the session's thread sees them.
 *
 * They are in two maps. Programs use that of the current generation. To collect is to start the
 * next generation, wait for the programs that are still in the last one, and empty its map. So
 * each hit falls into one collection as a whole. */
#pragma once

#include "backend/backend.h"
#include "backend/bpf/workspace.h"

struct tally_maps;

/* Sets the maps from MAP_TALLY_STATE to MAP_ODD_TALLIES in `maps`, and keeps owning them. */
MUST_USE struct error *tally_maps_open(size_t probe_count, int *maps, struct tally_maps **out);
void tally_maps_free(struct tally_maps *self); /* accepts NULL */
DEFINE_DROP(tally_maps)

/* The `tally` of a raw_hit, for one that was sent with this. */
uint32_t tally_maps_number(struct tally_maps *self, const struct sent_count *sent);
/* As an attachment's `collect`. */
void tally_maps_collect(struct tally_maps *self, struct kernel_counts *out);

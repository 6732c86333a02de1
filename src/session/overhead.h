/* session/overhead.h: watches what the probes cost the target. It warns when that is much, and
 * removes the probes that pass --max-overhead.
 *
 * The kernel counts the hits of each site, whatever becomes of them. Those of each half second are
 * multiplied by a hit's cost: the trap, which is measured, and the back end's work. */
#pragma once

#include "backend/backend.h"

/* It borrows them all. */
struct overhead_parts {
	const struct plan *plan;
	const struct backend *backend;
	struct attachment *attachment;
	struct tracefs *tracefs;
	struct source *live;
	double most_percent; /* or 0 */
};

struct overhead;

/* Before the target starts. */
MUST_USE struct error *overhead_open(const struct overhead_parts *parts, struct overhead **out);
void overhead_free(struct overhead *self); /* accepts NULL */
DEFINE_DROP(overhead)

/* Call it often. */
void overhead_check(struct overhead *self);
bool overhead_has_removed(const struct overhead *self); /* accepts NULL */

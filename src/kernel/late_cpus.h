/* kernel/late_cpus.h: keeps a session's events on CPUs that come online while it runs.
 *
 * Rings, and events on threads, are opened at the start for every CPU that is present. An event on
 * a whole CPU can be opened only while that is online, and is dead once it has been offline. So
 * those are opened anew, and their records are given ids that the recording already has. */
#pragma once

#include "kernel/ring.h"

struct sampler;

struct late_cpus {
	bool are_chosen; /* the user named those to watch */
	struct numbers lives; /* by CPU: which of its times online is watched; or 0 */
	uint64_t next_look_ns, next_close_look_ns;
};

MUST_USE struct error *late_cpus_begin(struct late_cpus *cpus); /* before events are opened */
/* For the thread that drains the rings, before each turn. */
void late_cpus_follow(struct sampler *sampler);
/* Of a record of that ring. If it must be changed, it is put in `spare`, where it may be already.
 */
struct bytes late_cpus_relabel(const struct ring *ring, struct bytes record, uint8_t *spare);

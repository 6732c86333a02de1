/* kernel/late_cpus.h: keeps a session's events on CPUs that come online while it runs.
 *
 * Rings, and events on threads, are opened at the start for every CPU that is present. An event on
 * a whole CPU can be opened only while that is online, and is dead once it has been offline. So
 * those are opened anew, and their records are given ids that the recording already has. */
#pragma once

#include "kernel/sampler.h"

/* For the thread that drains the rings, before each turn. */
void late_cpus_follow(struct sampler *sampler);
/* Of a record of that ring. If it must be changed, it is put in `spare`, where it may be already.
 */
struct bytes late_cpus_relabel(const struct ring *ring, struct bytes record, uint8_t *spare);

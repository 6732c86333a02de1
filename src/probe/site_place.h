/* probe/site_place.h: how the kernel is told where a site is. */
#pragma once

#include "probe/definition.h"
#include "probe/sites.h"

/* A definition without a group, an event or arguments yet. */
struct definition site_place(struct arena *arena, struct probe_binary *probed,
			     const struct site *site);

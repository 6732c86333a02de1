/* backend/placement.h: putting a plan's breakpoints in place, as sites of tracefs events. */
#pragma once

#include "kernel/probes.h"
#include "kernel/request.h"
#include "plan/plan.h"

/* The breakpoint's site, moved to where it is put. */
struct site placement_site(const struct breakpoint *breakpoint);
/* Without arguments, for probes_add. The sites of one event must agree in `kind` and `is_return`.
 * With probes_own_group for `group`, probes_sweep removes them. */
struct definition placement_definition(struct arena *arena, const struct breakpoint *breakpoint,
				       const char *group, const char *event);
/* For every hit of an event that has been added, without a stack. */
MUST_USE struct error *placement_request(struct arena *arena, struct tracefs *tracefs,
					 const char *group, const char *event,
					 struct event_request *out);

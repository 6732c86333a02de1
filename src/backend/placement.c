#include "backend/placement.h"

#include "probe/site_place.h"

/* A function that sleeps can be under way in many threads at once. */
#define KERNEL_CALLS_UNDER_WAY 2048

struct site placement_site(const struct breakpoint *breakpoint)
{
	struct site site = breakpoint->site;
	site.address = breakpoint->placed_at;
	return site;
}

struct definition placement_definition(struct arena *arena, const struct breakpoint *breakpoint,
				       const char *group, const char *event)
{
	struct site site = placement_site(breakpoint);
	struct definition definition = site_place(arena, breakpoint->probed, &site);
	definition.group = group;
	definition.event = event;
	if (definition.kind == PROBE_KERNEL && definition.is_return)
		definition.most_active = KERNEL_CALLS_UNDER_WAY;
	return definition;
}

struct error *placement_request(struct arena *arena, struct tracefs *tracefs, const char *group,
				const char *event, struct event_request *out)
{
	AUTO(event_requests) parsed = { 0 };
	TRY(event_requests_parse(arena, arena_printf(arena, "%s:%s", group, event), &tracefs,
				 &parsed));
	*out = parsed.at[0];
	out->attr.sample_period = 1;
	out->stack.mode = STACK_NONE;
	return NULL;
}

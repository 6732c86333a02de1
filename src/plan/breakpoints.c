/* One breakpoint serves all the actions at an address, and is put where it costs least. */
#include "plan/planner.h"
#include "probe/slide.h"

void planner_drop(struct planner *planner)
{
	breakpoints_by_place_drop(&planner->places);
	probe_names_drop(&planner->names);
}

struct action *planner_add_action(struct planner *planner, struct probe_binary *probed,
				  const struct site *site, struct action action)
{
	struct arena *arena = planner->arena;
	struct plan *plan = &planner->plan;
	struct breakpoint wanted = { plan->breakpoints.count, probed, *site, site->address,
				     .batch = action.probe->batch };
	struct breakpoints_by_place_entry *place =
		breakpoints_by_place_insert(&planner->places, &wanted, NULL);
	if (!place->value) {
		place->key = place->value = ARENA_COPY(arena, &wanted, 1);
		vec_push_in(arena, &plan->breakpoints, place->value);
	}
	struct breakpoint *breakpoint = place->value;
	breakpoint->site.semaphore = breakpoint->site.semaphore ?: site->semaphore;
	action.index = plan->actions.count;
	action.breakpoint = breakpoint;
	const struct term *const own[] = { action.guard, action.frame.owner, action.frame.frame,
					   action.frame.return_address };
	for (size_t i = 0; i < COUNT(own); i++)
		needs_add_term(&action.needs, arena, own[i]);
	struct action *added = ARENA_COPY(arena, &action, 1);
	vec_push_in(arena, &plan->actions, added);
	vec_push_in(arena, &breakpoint->actions, added);
	return added;
}

static int compare_actions(struct action *const *a, struct action *const *b)
{
	return COMPARE((*a)->kind, (*b)->kind);
}

DEFINE_SORT(sort_actions, struct action *, compare_actions)

static bool has_breakpoint(const struct planner *planner, struct probe_binary *probed,
			   uint64_t address, bool is_return)
{
	struct breakpoint wanted = { .probed = probed,
				     .site = { .address = address, .is_return = is_return } };
	return breakpoints_by_place_find(&planner->places, &wanted);
}

/* Not past another breakpoint, and not past the moment when the kernel's return probe replaces the
 * return address. */
static void slide(const struct planner *planner, struct breakpoint *breakpoint)
{
	struct probe_binary *probed = breakpoint->probed;
	uint64_t address = breakpoint->site.address, registers = 0;
	bool reads_memory = false;
	vec_each (action, &breakpoint->actions) {
		reads_memory |= (*action)->needs.reads.count > 0;
		vec_each (input, &(*action)->needs.inputs) {
			if ((*input)->kind == TERM_NAMED || (*input)->number >= 64)
				return;
			registers |= (uint64_t)((*input)->kind == TERM_REGISTER)
				     << (*input)->number;
		}
	}
	struct slide found;
	if (probed->kind != PROBED_USER || breakpoint->site.provider || breakpoint->site.watched ||
	    has_breakpoint(planner, probed, address, true) ||
	    !slide_find(probed, planner->arena, address, registers, reads_memory, &found))
		return;
	while (address++ < found.address) {
		if (has_breakpoint(planner, probed, address, false))
			return;
	}
	breakpoint->placed_at = found.address;
	breakpoint->sp_delta = found.sp_delta;
}

static void join_batches(struct plan *plan, size_t kept, size_t given_up)
{
	vec_each (probe, &plan->probes) {
		if ((*probe)->batch == given_up)
			(*probe)->batch = kept;
	}
}

static void settle_batches(struct plan *plan)
{
	vec_each (action, &plan->actions) {
		size_t first = (*action)->breakpoint->actions.at[0]->probe->batch;
		if ((*action)->probe->batch != first)
			join_batches(plan, first, (*action)->probe->batch);
	}
	vec_each (breakpoint, &plan->breakpoints) {
		(*breakpoint)->batch = (*breakpoint)->actions.at[0]->probe->batch;
		plan->last_batch = MAX(plan->last_batch, (*breakpoint)->batch);
	}
}

void planner_finish(struct planner *planner)
{
	planner->plan.max_bytes = planner->options->limits.bytes;
	planner->plan.least_duration_ns = planner->options->least_duration_ns;
	settle_batches(&planner->plan);
	vec_each (breakpoint, &planner->plan.breakpoints) {
		sort_actions((*breakpoint)->actions.at, (*breakpoint)->actions.count);
		slide(planner, *breakpoint);
	}
	planner_drop(planner); /* what is added from now on has breakpoints of its own */
}

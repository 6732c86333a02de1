#include "backend/bpf/holding.h"

static bool is_settled_at_entry(const struct term *condition)
{
	if (condition->kind == TERM_AND)
		return is_settled_at_entry(condition->a) && is_settled_at_entry(condition->b);
	return condition->kind == TERM_AT_ENTRY;
}

const bool *holding_choose(struct arena *arena, const struct plan *plan)
{
	bool *held = ARENA_ARRAY(arena, bool, plan->calls.count);
	vec_each (each, &plan->actions) {
		const struct action *action = *each;
		if (action->call && action->kind == ACTION_RETURN && action->filter)
			held[action->call->index] |= !is_settled_at_entry(action->filter);
	}
	/* A stack must be unwound in its turn, and a beginning told in its own. Two calls that end
	 * as one each have a condition. */
	vec_each (each, &plan->actions) {
		const struct action *action = *each;
		bool must_come_in_time =
			action->kind == ACTION_ENTRY &&
			(action->with_stack || action->display || action->probe->tells_beginnings);
		if (action->call &&
		    (must_come_in_time || action->reenters || action->probe->is_counted_in_kernel))
			held[action->call->index] = false;
	}
	return memchr(held, true, plan->calls.count) ? held : NULL;
}

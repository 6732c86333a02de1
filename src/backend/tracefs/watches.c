#include "backend/tracefs/watches.h"

static const char *why_no_values(void)
{
	return arch_host()->watchpoints_trap_early
		       ? "not known to a watchpoint, which on this CPU traps before the write"
		       : "known at a watchpoint only to the BPF engine";
}

struct error *bare_watches_request(struct bare_watches *watches, struct arena *arena,
				   const struct plan *plan, struct event_requests *requests)
{
	watches->first_request = requests->count;
	vec_each (breakpoint, &plan->breakpoints) {
		if (!(*breakpoint)->site.watched)
			continue;
		const struct term *filter = (*breakpoint)->actions.at[0]->filter;
		if (filter && term_part_of_kind(filter, TERM_LOAD))
			return error_new(ERR_UNSUPPORTED,
					 "the --filter of %s needs a value that is %s",
					 (*breakpoint)->site.name, why_no_values());
		vec_push_in(arena, &watches->breakpoints, *breakpoint);
		vec_push(requests, watchpoint_new(arena, *breakpoint)->request);
	}
	for (enum context context = CONTEXT_PID; context <= CONTEXT_CPU; context++)
		vec_push_in(arena, &watches->inputs, term_context(arena, context));
	watches->snapshot = (struct snapshot){ &watches->inputs, watches->values,
					       .why_missing = why_no_values() };
	return NULL;
}

bool bare_watches_take(struct bare_watches *watches, const struct record *record,
		       struct raw_hit *out)
{
	if (record->type != PERF_RECORD_SAMPLE)
		return false;
	size_t index = record->event->index - watches->first_request;
	if (index >= watches->breakpoints.count)
		return false;
	watches->values[CONTEXT_PID].number = record->pid;
	watches->values[CONTEXT_TID].number = record->tid;
	watches->values[CONTEXT_CPU].number = record->cpu;
	const struct actions *actions = &watches->breakpoints.at[index]->actions;
	*out = (struct raw_hit){ actions->at, actions->count, &watches->snapshot };
	return true;
}

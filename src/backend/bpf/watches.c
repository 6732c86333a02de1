#include "backend/bpf/watches.h"

#include "base/file.h"

void watch_hooks_request(struct arena *arena, const struct plan *plan,
			 struct event_requests *requests, struct watch_hooks *out)
{
	vec_each (breakpoint, &plan->breakpoints) {
		if (!(*breakpoint)->site.watched)
			continue;
		struct watchpoint *watchpoint = watchpoint_new(arena, *breakpoint);
		vec_push_in(arena, out, (struct watch_hook){ watchpoint, requests->count });
		vec_push(requests, watchpoint->request);
		vec_last(requests)->stack.mode = STACK_NONE;
		vec_last(requests)->is_fed = true;
	}
}

/* The program tells from the watched address where the process has the file. */
static struct error *list_sites(const struct watchpoint *watchpoint, struct placed_sites *out)
{
	vec_each (copy, &watchpoint->copies) {
		vec_each (site, out) {
			if (site->in_kernel_as == copy->address)
				return error_hint(
					error_new(ERR_UNSUPPORTED,
						  "cannot watch %s in these processes together",
						  watchpoint->request.name),
					"name their program with -x, which holds that variable");
		}
		vec_push(out,
			 (struct placed_site){ watchpoint->breakpoint, copy->address, copy->bias });
	}
	return NULL;
}

struct error *watch_hook_attach(const struct watch_hook *hook,
				const struct event_requests *requests, struct source *live,
				const struct program_setup *setup)
{
	AUTO(placed_sites) sites = { 0 };
	AUTO(descriptors) programs = { 0 };
	TRY(list_sites(hook->watchpoint, &sites));
	AUTO(error) *err = programs_load(setup, WATCHED_SITES, &sites, &programs);
	/* A thread that was born since has inherited the event without its program. */
	struct event_request request = requests->at[hook->request];
	request.program = programs.at;
	err = err ?: live_reopen_watchpoint(live, hook->request, &request);
	vec_each (program, &programs)
		fd_drop(program);
	return TAKE(err);
}

#include "session/session.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/words.h"
#include "kernel/probes.h"

void session_drop(struct session *session)
{
	source_free(session->source);
	machine_free(session->machine);
	capturer_drop(&session->capturer);
	recording_free(session->here);
	target_watch_drop(&session->target_watch);
	if (session->has_probes)
		probes_sweep(session->tracefs, true);
	interrupts_free(session->interrupts);
	tracefs_free(session->tracefs);
	event_requests_drop(&session->requests);
	event_requests_drop(&session->last_requests);
	target_drop(&session->options.target);
	numbers_drop(&session->options.toggle_ms);
	arena_drop(&session->arena);
	*session = (struct session){ 0 };
}

struct error *session_add_events(struct session *session, const char *text)
{
	session->latest_events = session->requests.count;
	return event_requests_parse(&session->arena, text, &session->tracefs, &session->requests);
}

struct error *session_add_default_event(struct session *session)
{
	TRY(session_add_events(session, "cycles:P"));
	vec_last(&session->requests)->may_become_clock = true;
	return NULL;
}

struct error *session_add_filter(struct session *session, const char *filter)
{
	struct event_requests *requests = &session->requests;
	bool taken = false;
	for (size_t i = session->latest_events; i < requests->count; i++) {
		struct event_request *request = &requests->at[i];
		if (!request->tracepoint_format)
			continue;
		request->filter = request->filter ? arena_printf(&session->arena, "(%s) && (%s)",
								 request->filter, filter)
						  : filter;
		taken = true;
	}
	return taken ? NULL
		     : error_new(ERR_USAGE, "--filter must follow the -e of a tracepoint or probe");
}

/* Names go to the events in order; an empty one leaves its event unconfined. */
struct error *session_add_cgroups(struct session *session, const char *list)
{
	char *rest = arena_strdup(&session->arena, list);
	for (const char *name; (name = strsep(&rest, ",")); session->cgroups_given++) {
		if (session->cgroups_given == session->requests.count)
			return error_new(ERR_USAGE,
					 "-G must follow an event for each of its cgroups");
		name = string_trim(&session->arena, name, strlen(name));
		session->requests.at[session->cgroups_given].cgroup = *name ? name : NULL;
	}
	return NULL;
}

struct error *session_set_target(struct session *session, char *const *command)
{
	struct target *target = &session->options.target;
	session->options.capturer = session->as_perf ? NULL : &session->capturer;
	if (session->options.frequency && session->options.period)
		return error_new(ERR_USAGE, "-F and -c cannot be used together");
	if (session->all_user && session->all_kernel)
		return error_new(ERR_USAGE, "--all-user and --all-kernel cannot be used together");
	bool has_processes = target->pids.count || target->names.count;
	if (target->with_descendants && !has_processes)
		return error_new(ERR_USAGE, "--descendants needs -p");
	if (target->waits && (!target->names.count || target->pids.count || target->tids.count))
		return error_new(ERR_USAGE,
				 "--wait needs -p with the name of a process, and no ids");
	if (target->user && (has_processes || target->tids.count))
		return error_new(ERR_USAGE, "-u cannot be used with -p or -t");
	if (target->system_wide && target_names_threads(target))
		log_warning("-p, -t and -u override -a");
	if (*command)
		target->command = command;
	else if (target_is_command(target))
		target->system_wide = target->is_implied = true;
	return target->waits ? NULL : target_search(target);
}

void session_settle_events(struct session *session)
{
	vec_each (request, &session->requests) {
		if ((session->all_user || session->all_kernel) && !request->is_internal) {
			request->attr.exclude_kernel = session->all_user;
			request->attr.exclude_user = session->all_kernel;
		}
		/* Scripts for perf count on this, even for cycles that they name. */
		request->may_become_clock |= session->as_perf && !request->attr.precise_ip;
		if (session->cgroups_given == 1) /* a single cgroup is that of every event */
			request->cgroup = session->requests.at[0].cgroup;
	}
}

struct error *session_hold_interrupts(struct session *session)
{
	return session->interrupts ? NULL : interrupts_open(&session->interrupts);
}

static struct machine *provide_machine(struct session *session)
{
	/* Waiting for a server would lose samples. */
	struct machine_options options = {
		.live = true,
		.search = { .debug_folders = session->debug_folders, .offline = true },
		.shows_interpreter = session->shows_interpreter,
		.guide = &session->capturer.guide,
	};
	if (session->naming) {
		options = *session->naming;
		options.guide = &session->capturer.guide;
	}
	session->here = session->here ?: recording_new_here();
	return session->machine = session->machine ?: machine_new(session->here, &options);
}

struct error *session_open(struct session *session)
{
	if (!session->requests.count)
		TRY(session_add_default_event(session));
	vec_each (request, &session->last_requests)
		vec_push(&session->requests, *request);
	session_settle_events(session);
	/* As in perf, sampling a thread does not take in those that it starts. */
	struct target *target = &session->options.target;
	target->no_inherit |= target->tids.count && !target->pids.count;
	TRY(session_hold_interrupts(session));
	TRY(live_open(&session->requests, &session->options, session->interrupts, &session->live));
	struct unwinding_rule *rules =
		ARENA_ARRAY(&session->arena, struct unwinding_rule, session->requests.count);
	for (size_t i = 0; i < session->requests.count; i++) {
		const struct stack_request *stack = &session->requests.at[i].stack;
		rules[i] = (struct unwinding_rule){ stack->mode == STACK_TRUE, stack->max_stack };
	}
	struct source *watched = target_watch_wrap(&session->target_watch, session->live, target);
	session->source = session->unwinding =
		unwinding_wrap(watched, rules, provide_machine(session));
	if (session->reads_ahead)
		unwinding_read_ahead(session->unwinding, session->live);
	live_tell_mappings(session->live, machine_listener(session->machine));
	return NULL;
}

void session_stop(struct session *session)
{
	session->is_stopped = true;
	if (session->live)
		live_stop(session->live);
}

struct live_result session_result(const struct session *session)
{
	if (!session->live)
		return session->past;
	struct live_result result = live_result(session->live);
	result.lost += session->past.lost;
	return result;
}

struct thread_states *session_follow_threads(struct session *session)
{
	struct thread_states *threads;
	session->source = thread_states_wrap(session->source, &threads);
	return threads;
}

void session_report_losses(const struct session *session, const struct kept_counts *kept)
{
	if (!session->live)
		return;
	struct live_result result = live_result(session->live);
	vec_each (request, &session->requests) {
		if (request->may_become_clock && event_is_clock(&request->attr) &&
		    !session->as_perf)
			log_notice("sampled %s, since this machine cannot count cycles",
				   request->name);
	}
	if (result.lost) {
		uint64_t taken = result.lost + result.samples;
		double percent = 100.0 * (double)result.lost / (double)taken;
		if (!kept || kept->samples == result.samples)
			log_warning("lost %" PRIu64 " samples of %" PRIu64 " (%.2f%%)", result.lost,
				    taken, percent);
		else
			log_warning(
				"lost %" PRIu64
				" samples (%.2f%% of those that the kernel took), and kept %" PRIu64,
				result.lost, percent, kept->samples);
		if (log_level() > LOG_QUIET)
			log_hints("take fewer samples, or give larger ring buffers with -m");
	}
	if (result.lost_tracking)
		log_warning("%" PRIu64 " records of mappings and threads were dropped, so some "
			    "names may be missing",
			    result.lost_tracking);
	unwinding_warn_of_cuts(session->unwinding, kept ? &kept->stacks : NULL);
	if (!session->as_perf)
		machine_tell_of_runtimes(session->machine);
}

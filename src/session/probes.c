#include "session/probes.h"

#include <inttypes.h>

#include "base/log.h"
#include "kernel/loaded_files.h"
#include "kernel/probes.h"
#include "kernel/sampling.h"
#include "process/unwinding.h"

#define DEFAULT_MOST_SITES 1024

void one_shot_drop(struct one_shot *probes)
{
	if (probes->tracefs)
		probes_sweep(probes->tracefs, true);
	tracefs_free(probes->tracefs);
	outlets_drop(&probes->outlets);
	watches_drop(&probes->watches);
	probe_requests_drop(&probes->shots);
	probe_binaries_drop(&probes->binaries);
	arena_drop(&probes->arena);
	*probes = (struct one_shot){ 0 };
}

static bool is_named(const struct watches *watches, const struct probe_event *event)
{
	vec_each (watch, watches) {
		if (strcmp((*watch)->event.name, event->name) == 0)
			return true;
	}
	return false;
}

static struct error *add_watch(struct one_shot *probes, const struct probe_event *event,
			       const struct spec *given, const struct watch_options *options)
{
	struct watch *watch = ARENA_NEW(&probes->arena, struct watch);
	TRY(watch_plan(&probes->arena, event, given, options, watch));
	const char *plain = watch->event.name;
	for (int number = 1; is_named(&probes->watches, &watch->event); number++)
		watch->event.name = arena_printf(&probes->arena, "%s_%d", plain, number);
	watch->index = probes->watches.count;
	vec_push(&probes->watches, watch);
	return NULL;
}

static struct error *plan_shot(struct one_shot *probes, const struct probe_request *shot,
			       const struct spec *spec, const struct strings *files)
{
	struct probe_binary *probed;
	if (probe_request_has_file(shot))
		TRY(probe_binaries_get(&probes->binaries, shot->path, shot->module, &probed));
	else
		TRY(probe_binaries_search(&probes->binaries, files, spec, &probed));
	log_debug("%s is in %s", spec->point_text, probed->name);
	struct watch_options options = probes->options;
	options.condition = shot->condition;
	AUTO(probe_events) events = { 0 };
	TRY(probe_events_find(probed, &probes->arena,
			      watch_spec(probed, &probes->arena, spec, &options), &probes->sites,
			      &events));
	vec_each (event, &events)
		TRY(add_watch(probes, event, spec, &options));
	return NULL;
}

static struct error *plan(struct one_shot *probes, const struct session *session)
{
	struct event_request settled = { 0 };
	sampling_settle_stack(&session->options, &settled);
	probes->options.with_stacks = settled.stack.mode == STACK_TRUE;
	probes->options.depth = probes->options.depth ?: DEFAULT_DEPTH;
	probes->sites.most = probes->sites.most ?: DEFAULT_MOST_SITES;
	probes->binaries.options.must_be_running = true;
	struct spec *specs = ARENA_ARRAY(&probes->arena, struct spec, probes->shots.count);
	bool must_search = false;
	for (size_t i = 0; i < probes->shots.count; i++) {
		TRY(spec_parse(&probes->arena, probes->shots.at[i].text, &specs[i]));
		if (probes->shots.at[i].path)
			probes->shots.at[i].path = loaded_copy_of(
				&session->options.target, &probes->arena, probes->shots.at[i].path);
		must_search |= !probe_request_has_file(&probes->shots.at[i]);
	}
	AUTO(strings) files = { 0 };
	if (must_search)
		TRY(loaded_files(&session->options.target, &probes->arena, &files));
	for (size_t i = 0; i < probes->shots.count; i++)
		TRY(plan_shot(probes, &probes->shots.at[i], &specs[i], &files));
	return NULL;
}

static struct error *request_outlet(struct one_shot *probes, const struct outlet *outlet,
				    const char *group, struct session *session)
{
	TRY(session_add_events(session,
			       arena_printf(&probes->arena, "%s:%s", group, outlet->name)));
	struct event_request *request = vec_last(&session->requests);
	request->filter = outlet->filter;
	request->attr.sample_period = 1;
	/* A paired hit has the stack of its entry. */
	if (outlet->role == OUTLET_MEMO ||
	    (probes->options.with_stacks ? outlet->is_paired : outlet->role == OUTLET_ENTRY))
		request->stack.mode = STACK_NONE;
	return NULL;
}

/* The functions of one pattern share events, or removing hundreds would take many seconds. */
static struct watches watches_to_share(const struct one_shot *probes, size_t first)
{
	struct watches together = { .at = probes->watches.at + first, .count = 1 };
	const struct watch *leader = together.at[0];
	while (!probes->as_text && !leader->has_condition &&
	       first + together.count < probes->watches.count &&
	       together.at[together.count]->event.spec == leader->event.spec)
		together.count++;
	return together;
}

static bool pairs_hits(const struct one_shot *probes)
{
	vec_each (watch, &probes->watches) {
		vec_each (site, &(*watch)->sites) {
			if ((*site)->entry || (*site)->memo)
				return true;
		}
	}
	return false;
}

struct error *one_shot_define(struct one_shot *probes, struct session *session)
{
	if (!probe_requests_finish(&probes->shots))
		return error_new(ERR_USAGE, "no --probe follows the last -x or --module");
	if (!probes->shots.count)
		return NULL;
	AUTO(tracefs) *tracefs = NULL;
	TRY(tracefs_open(&tracefs));
	TRY(plan(probes, session));
	const char *group = probes_own_group(&probes->arena);
	AUTO(definitions) definitions = { 0 };
	for (size_t next = 0; next < probes->watches.count;) {
		struct watches together = watches_to_share(probes, next);
		outlets_plan(&probes->arena, &together, group, &probes->outlets, &definitions);
		next += together.count;
	}
	if (session->options.target.cpus.count && pairs_hits(probes))
		log_warning(
			"-C hides what a thread does on other CPUs, so a hit may be paired with "
			"the entry of an earlier call");
	TRY(session_hold_interrupts(session));
	probes->tracefs = TAKE(tracefs);
	probes_sweep(probes->tracefs, false);
	TRY(probes_add(probes->tracefs, &definitions));
	vec_each (site, &definitions) {
		if (site->kind == PROBE_USER)
			target_watch_add_probe(&session->target_watch, site->path,
					       strtoull(site->place, NULL, 0));
	}
	probes->first_request = session->requests.count;
	vec_each (outlet, &probes->outlets)
		TRY(request_outlet(probes, outlet, group, session));
	return NULL;
}

static uint64_t hidden_return_address(struct shadow_stack *shadow_stack, uint32_t tid, uint64_t cfa)
{
	const struct one_shot *probes = CONTAINER_OF(shadow_stack, struct one_shot, shadow_stack);
	return shadow_return_address(&hit_stage_reader(probes->stage)->shadow, tid, cfa);
}

struct error *one_shot_attach(struct one_shot *probes, struct session *session)
{
	if (!probes->outlets.count)
		return NULL;
	probes->shadow_stack.return_address = hidden_return_address;
	machine_use_shadow_stack(unwinding_machine(session->unwinding), &probes->shadow_stack);
	struct error *err = hit_stage_wrap(session->source, &probes->outlets, probes->first_request,
					   probes->as_text, &probes->stage);
	session->source = probes->stage;
	return err;
}

const struct hit *one_shot_hit(const struct one_shot *probes)
{
	return probes->stage ? hit_stage_hit(probes->stage) : NULL;
}

void one_shot_report(const struct one_shot *probes)
{
	const struct hit_reader *reader =
		probes->stage ? hit_stage_reader(probes->stage) : &(struct hit_reader){ 0 };
	if (reader->undecided)
		log_warning(
			"%" PRIu64
			" hits were left out, since their condition needed a value that was unavailable",
			reader->undecided);
	if (reader->entries > reader->returns)
		log_warning(
			"%" PRIu64 " of %" PRIu64
			" calls were not seen to return: they were still running, left by a jump, "
			"or nested past the 64 that the kernel follows",
			reader->entries - reader->returns, reader->entries);
}

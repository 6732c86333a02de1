#include "session/probes.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "kernel/loaded_files.h"
#include "kernel/probes.h"
#include "kernel/sampling.h"

#define DEFAULT_MOST_SITES 16384

static void release_plan(struct session_probes *probes)
{
	overhead_free(TAKE(probes->overhead));
	if (probes->attachment)
		probes->attachment->release(probes->attachment);
	planner_drop(&probes->planner);
	strings_drop(&probes->files);
	probe_binaries_drop(&probes->binaries);
	probes->attachment = NULL;
	probes->stage = NULL;
}

void session_probes_detach(struct session_probes *probes)
{
	vec_each (breakpoint, &probes->planner.plan.breakpoints) {
		const struct probe_binary *probed = (*breakpoint)->probed;
		if (probed->kind == PROBED_USER && !starts_with(probed->name, "/proc/") &&
		    !strings_contain(&probes->earlier_files, probed->name))
			vec_push_in(&probes->arena, &probes->earlier_files,
				    arena_strdup(&probes->arena, probed->name));
	}
	release_plan(probes);
	probes->planner.plan = (struct plan){ 0 };
}

void session_probes_drop(struct session_probes *probes)
{
	release_plan(probes);
	probe_requests_drop(&probes->requests);
	arena_drop(&probes->arena);
	*probes = (struct session_probes){ 0 };
}

static struct error *hint_at_target(const struct target *target, struct error *err)
{
	if (!err || err->kind != ERR_NO_SITE || !target->is_implied)
		return err;
	return error_hint(err,
			  "sonde looked only in the kernel; for a program, add its command or -p");
}

static struct error *find_binary(struct session_probes *probes, const struct target *target,
				 const struct probe_request *request, const struct spec *spec,
				 struct probe_binary **out)
{
	const char *path = NULL;
	probes->lacks_file = true;
	if (request->path)
		TRY(loaded_file_named(target, &probes->files, &probes->arena, request->path,
				      &path));
	if (probe_request_has_file(request))
		TRY(probe_binaries_get(&probes->binaries, path, request->module, out));
	else
		TRY(hint_at_target(target, probe_binaries_search(&probes->binaries, &probes->files,
								 spec, out)));
	probes->lacks_file = false;
	log_debug("%s is in %s", spec->point_text, (*out)->name);
	return NULL;
}

/* Stacks tell most of it, so only the function's existence is a must. */
static struct error *plan_path(struct session_probes *probes, struct probe_binary *near,
			       const char *function, size_t batch)
{
	struct spec *spec = ARENA_NEW(&probes->arena, struct spec);
	TRY(spec_parse(&probes->arena, function, spec));
	if (spec->point != POINT_ENTRY || spec->arguments.count || spec->file || spec->event)
		return error_new(ERR_USAGE, "it takes the name of a function, not '%s'", function);
	AUTO(sites) sites = { 0 };
	const struct site_options listing = { .only_to_list = true };
	if (!error_tolerate(sites_find(near, &probes->arena, spec, &listing, &sites))) {
		TRY(probe_binaries_search(&probes->binaries, &probes->files, spec, &near));
		TRY(sites_find(near, &probes->arena, spec, &listing, &sites));
	}
	struct probe_order order = { near,
				     spec,
				     .role = ROLE_PATH,
				     .question = ARENA_NEW(&probes->arena, struct question),
				     .path = function,
				     .batch = batch };
	if (!planner_uses_kernel_return(&probes->planner, near))
		error_tolerate(planner_add(&probes->planner, &order));
	return NULL;
}

static struct error *plan_request(struct session_probes *probes, const struct target *target,
				  const struct probe_request *request, const struct spec *spec)
{
	struct question *question = request->question;
	struct probe_order order = { NULL, spec, request->condition,
				     question->has_spans ? ROLE_SPAN_START : ROLE_PLAIN, question };
	if (!question->has_spans && question_find(question, FOR_SPAN))
		return error_new(ERR_USAGE,
				 "--key pairs a --probe with its --until, and '%s' has none",
				 request->text);
	TRY(find_binary(probes, target, request, spec, &order.probed));
	if (probes->most_overhead > 0)
		order.batch = (size_t)(request - probes->requests.at) - request->ends_span;
	order.role = request->ends_span ? ROLE_SPAN_END : order.role;
	for (size_t i = 0; !request->ends_span && i < question->within.count; i++)
		TRY(error_wrap(plan_path(probes, order.probed, question->within.at[i], order.batch),
			       "--within"));
	return planner_add(&probes->planner, &order);
}

/* Old versions of QEMU do not take an s390x branch that is single-stepped, so a probe on a return
 * instruction would crash the program. Nothing tells their version. */
static bool is_emulated_s390x(void)
{
	AUTO(text) info = { 0 };
	return error_tolerate(file_read("/proc/sysinfo", &info)) &&
	       strstr(text_string(&info), "Manufacturer:         QEMU");
}

static void settle_stacks(struct session_probes *probes, struct session *session)
{
	struct event_request settled = { 0 };
	sampling_settle_stack(&session->options, &settled);
	probes->options.with_stacks = settled.stack.mode != STACK_NONE;
	vec_each (request, &probes->requests)
		probes->hides_stacks |=
			!probes->options.with_stacks && request->question->within.count;
	probes->options.stacks_at_entry = settled.stack.mode == STACK_TRUE || probes->hides_stacks;
	if (!probes->hides_stacks)
		return;
	vec_each (request, &session->requests)
		sampling_settle_stack(&session->options, request);
	session->options.stack.mode = STACK_TRUE;
}

static struct error *plan(struct session_probes *probes, struct session *session)
{
	settle_stacks(probes, session);
	probes->options.kernel_returns |= !probes->insists_on_exits && is_emulated_s390x();
	probes->options.sites.most = probes->options.sites.most ?: DEFAULT_MOST_SITES;
	probes->binaries.options.must_be_running = true;
	probes->binaries.options.debug_folders = session->debug_folders;
	probes->planner = (struct planner){ &probes->arena, &probes->options, &probes->binaries,
					    &probes->files };
	struct spec *specs = probes->specs;
	bool must_search = false;
	vec_each (request, &probes->requests)
		must_search |= request->path ? is_short_name(request->path) : !request->module;
	/* Tail calls lead into the target's other files too. */
	struct error *err = loaded_files(&session->options.target, &probes->arena, &probes->files);
	if (err && must_search)
		return err;
	error_tolerate(err);
	/* A library that an earlier run loaded late can be probed before this one does. */
	vec_each (file, &probes->earlier_files) {
		if (!strings_contain(&probes->files, *file))
			vec_push(&probes->files, *file);
	}
	probes->binaries.options.libraries = probes->files;
	const struct probe_request *requests = probes->requests.at;
	for (size_t i = 0; i < probes->requests.count; i++) {
		if (requests[i].ends_span)
			continue;
		if (requests[i].question->has_spans)
			TRY(error_wrap(plan_request(probes, &session->options.target,
						    &requests[i + 1], &specs[i + 1]),
				       "--until"));
		TRY(plan_request(probes, &session->options.target, &requests[i], &specs[i]));
	}
	planner_finish(&probes->planner);
	return NULL;
}

static void watch_probed_files(const struct plan *plan, struct session *session)
{
	bool pairs_hits = false;
	vec_each (each, &plan->breakpoints) {
		const struct breakpoint *breakpoint = *each;
		uint64_t offset;
		if (breakpoint->probed->kind == PROBED_USER && !breakpoint->site.watched &&
		    binary_address_to_offset(breakpoint->probed->bin, breakpoint->placed_at,
					     &offset))
			target_watch_add_probe(&session->target_watch, breakpoint->probed->name,
					       offset);
		pairs_hits |= breakpoint->actions.at[0]->call != NULL;
	}
	if (session->options.target.cpus.count && pairs_hits)
		log_warning(
			"-C hides what a thread does on other CPUs, so a hit may be paired with "
			"the entry of an earlier call");
}

static void log_plan(const struct plan *plan, const struct backend *backend,
		     const char *passed_over)
{
	if (log_level() < LOG_VERBOSE)
		return;
	AUTO(text) text = { 0 };
	plan_add_text(plan, &text);
	log_debug("%s", text_string(&text));
	log_debug("engine: %s%s%s", backend->name, passed_over ? ", since " : "",
		  passed_over ?: "");
}

static void log_counting(const struct plan *plan)
{
	vec_each (each, &plan->probes) {
		const struct probe_plan *probe = *each;
		if (probe->role < ROLE_SPAN_END &&
		    (probe->question->is_grouped || probe->needs_only_totals))
			log_debug("%s: %s", probe->name,
				  probe->is_counted_in_kernel
					  ? "its groups are counted in the kernel"
					  : "each hit is sent to be counted");
	}
}

/* Watchpoints need to know the target's addresses, and only probes on code need tracefs. */
static struct error *provide_for_requests(const struct session_probes *probes,
					  struct session *session)
{
	struct target *target = &session->options.target;
	bool has_code_probes = false;
	vec_each (request, &probes->requests) {
		target->needs_addresses |= request->is_watch;
		has_code_probes |= !request->is_watch;
		if (!request->is_watch && !session->tracefs)
			TRY(tracefs_open(&session->tracefs));
	}
	if (target->needs_addresses && target_is_cpus(target))
		return error_new(ERR_USAGE, "--watch needs a command or -p, not whole CPUs");
	if (probes->most_overhead > 0 && !has_code_probes)
		return error_new(ERR_USAGE, "--max-overhead needs a --probe");
	if (probes->options.sites.watches_reads && !target->needs_addresses)
		return error_new(ERR_USAGE, "--watch-reads needs a --watch");
	return NULL;
}

struct error *session_probes_check(struct session_probes *probes, struct session *session)
{
	if (probes->specs)
		return NULL;
	if (!probe_requests_finish(&probes->requests))
		return error_new(ERR_USAGE, "no --probe follows the last -x or --module");
	TRY(provide_for_requests(probes, session));
	probes->specs = ARENA_ARRAY(&probes->arena, struct spec, probes->requests.count);
	for (size_t i = 0; i < probes->requests.count; i++) {
		const struct probe_request *request = &probes->requests.at[i];
		TRY((request->is_watch ? spec_parse_watch : spec_parse)(
			&probes->arena, request->text, &probes->specs[i]));
	}
	return NULL;
}

struct error *session_probes_prepare(struct session_probes *probes, struct session *session)
{
	TRY(session_probes_check(probes, session));
	if (!probes->requests.count)
		return NULL;
	TRY(plan(probes, session));
	const struct plan *planned = &probes->planner.plan;
	const struct backend *backend;
	const char *passed_over;
	TRY(backend_choose(&probes->arena, probes->engine ?: "auto", planned, &backend,
			   &passed_over));
	probes->backend = backend;
	log_plan(planned, backend, passed_over);
	watch_probed_files(planned, session);
	TRY(session_hold_interrupts(session));
	session->has_probes = true;
	probes_sweep(session->tracefs, false);
	probes->first_event = session->requests.count;
	struct backend_setup setup = { &probes->arena, &session->options, session->tracefs,
				       &session->requests };
	TRY(backend->prepare(planned, &setup, &probes->attachment));
	log_counting(planned);
	probes->event_count = session->requests.count - probes->first_event;
	return NULL;
}

/* A mere warning is not worth failing for. */
static struct error *watch_overhead(struct session_probes *probes, const struct session *session)
{
	const struct overhead_parts parts = { &probes->planner.plan, probes->backend,
					      probes->attachment,    session->tracefs,
					      session->live,	     probes->most_overhead };
	if (!session->tracefs || (probes->most_overhead <= 0 && log_level() == LOG_QUIET))
		return NULL;
	AUTO(error) *err = overhead_open(&parts, &probes->overhead);
	return probes->most_overhead > 0 ? error_wrap(TAKE(err), "--max-overhead") : NULL;
}

struct error *session_probes_attach(struct session_probes *probes, struct session *session)
{
	if (!probes->attachment)
		return NULL;
	TRY(probes->attachment->attach(probes->attachment, session->live));
	TRY(watch_overhead(probes, session));
	struct hit_stage_parts parts = {
		session->source,       probes->first_event,
		probes->event_count,   &probes->planner,
		probes->attachment,    unwinding_machine(session->unwinding),
		probes->hides_stacks,  probes->for_recording ? probes->least_duration_ns : 0,
		probes->for_recording, probes->overhead,
	};
	struct error *err = hit_stage_wrap(&parts, &probes->stage);
	session->source = probes->stage;
	if (!err)
		hit_stage_spans(probes->stage)->stacks = probes->span_stacks;
	return err;
}

void session_probes_collect(struct session_probes *probes, struct kernel_counts *out)
{
	if (!probes->stage || !probes->attachment->collect)
		return;
	probes->attachment->collect(probes->attachment, out);
	hit_reader_add_counts(hit_stage_reader(probes->stage), out);
}

uint64_t session_probes_unfinished(const struct session_probes *probes,
				   const struct probe_plan *probe)
{
	const struct call_counts_list *counts = &hit_stage_reader(probes->stage)->counts;
	return probe->index < counts->count
		       ? counts->at[probe->index].begun - counts->at[probe->index].ended
		       : 0;
}

void session_probes_report(const struct session_probes *probes)
{
	if (!probes->stage)
		return;
	const struct hit_reader *reader = hit_stage_reader(probes->stage);
	struct call_counts all = { 0 };
	vec_each (counts, &reader->counts) {
		if (probes->planner.plan.probes.at[counts - reader->counts.at]->role != ROLE_PATH)
			all = (struct call_counts){ all.begun + counts->begun,
						    all.ended + counts->ended,
						    all.lost + counts->lost,
						    all.blind + counts->blind };
	}
	const struct spans *spans = hit_stage_spans(probes->stage);
	if (spans->restarted)
		log_warning("%" PRIu64
			    " spans were left out, since their key began another before they ended",
			    spans->restarted);
	if (spans->keyless)
		log_warning("%" PRIu64
			    " hits were left out of spans, since their key was unavailable",
			    spans->keyless);
	if (hit_stage_paths(probes->stage)->undecided)
		log_warning(
			"%" PRIu64
			" hits were left out, since their stacks were cut before --within could tell",
			hit_stage_paths(probes->stage)->undecided);
	uint64_t unfinished = all.begun - all.ended - all.lost - all.blind;
	if (reader->undecided)
		log_warning(
			"%" PRIu64
			" hits were left out, since their condition needed a value that was unavailable",
			reader->undecided);
	if (unfinished)
		log_warning(
			"%" PRIu64 " of %" PRIu64
			" calls were not seen to return: they were still running, or ended by an exception or a jump%s",
			unfinished, all.begun,
			overhead_has_removed(probes->overhead) ? ", or their probe was removed"
			: probes->options.kernel_returns
				? ", or were nested past the 64 that the kernel follows"
				: "");
	if (all.blind)
		log_warning(
			"%" PRIu64 " of %" PRIu64
			" calls were not seen to return: they made a tail call through a pointer before sonde had a breakpoint at their caller",
			all.blind, all.begun);
	if (all.lost)
		log_warning(
			"%" PRIu64 " of %" PRIu64
			" calls were not paired with their ends, since hits were lost meanwhile",
			all.lost, all.begun);
}

#include "session/tracer.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "kernel/system_files.h"
#include "process/unwinding.h"
#include "session/syscalls.h"

#define DEFAULT_DATA_BYTES 32
#define DEFAULT_LIST_ITEMS 32

void tracer_drop(struct tracer *tracer)
{
	event_fields_drop(&tracer->fields);
	syscall_pairing_free(tracer->pairing);
	answers_drop(&tracer->answers);
	trace_sink_free(tracer->sink);
	output_drop(&tracer->output);
	numbers_drop(&tracer->unwanted_pids);
	source_free(TAKE(tracer->session.source)); /* a probe that is in use cannot be removed */
	session_probes_drop(&tracer->probes);
	syscall_copier_free(tracer->copier);
	syscall_events_drop(&tracer->syscall_events);
	session_drop(&tracer->session);
}

static struct copy_limits choose_copy_limits(const struct tracer *tracer)
{
	const struct value_limits *asked = &tracer->probes.options.limits;
	return (struct copy_limits){
		.data_bytes = tracer->hides_data
				      ? 0
				      : MIN(asked->bytes ?: DEFAULT_DATA_BYTES, MOST_DATA_BYTES),
		.list_items = MIN(asked->items ?: DEFAULT_LIST_ITEMS, MOST_LIST_ITEMS),
		.only_strings = tracer->options.as_perf,
	};
}

/* System calls are traced if some were named, or if nothing else was. */
static struct error *request_syscalls(struct tracer *tracer)
{
	struct session *session = &tracer->session;
	struct syscall_table *table = &tracer->syscall_events.table;
	bool has_others = session->requests.count || tracer->probes.requests.count;
	if (tracer->syscalls == SYSCALLS_OFF && (table->has_choice || !has_others))
		return error_new(
			ERR_USAGE,
			table->has_choice
				? "--no-syscalls cannot be used with the names of system calls"
				: "--no-syscalls leaves nothing to trace: add --probe or -e");
	tracer->options.has_syscalls =
		tracer->syscalls == SYSCALLS_ON || table->has_choice || !has_others;
	if (!tracer->options.has_syscalls && tracer->answers.of_syscalls)
		return error_new(
			ERR_USAGE,
			"--by and --measure must follow the --probe or -e that they are for");
	if (!tracer->options.has_syscalls && tracer->hides_data)
		return error_new(
			ERR_USAGE,
			"--max-bytes takes a size from 1 to 1M; 0 is only for system calls");
	if (!tracer->options.has_syscalls)
		return NULL;
	struct syscall_options options = {
		.follows_pointers = !tracer->options.only_summary || tracer->answers.of_syscalls,
		.engine = tracer->probes.engine,
		.kernel_stacks = tracer->kernel_stacks,
	};
	tracer->syscall_events.limits = choose_copy_limits(tracer);
	return session_add_syscalls(session, &tracer->syscall_events, options, &tracer->copier);
}

/* Showing what the terminal does to show a line would never end. */
static void leave_out_terminal(struct tracer *tracer)
{
	int64_t owner = thread_status_number((uint64_t)getsid(0), "PPid");
	if (!tracer->output.is_terminal || !target_is_cpus(&tracer->session.options.target) ||
	    tracer->options.only_summary || !tracer->options.has_syscalls || owner <= 1)
		return;
	log_notice("leaving out process %d, which runs this terminal", (int)owner);
	vec_push(&tracer->unwanted_pids, (uint64_t)owner);
}

static struct error *settle_options(struct tracer *tracer)
{
	struct session_probes *probes = &tracer->probes;
	struct live_options *live = &tracer->session.options;
	bool has_spans = false;
	vec_each (request, &probes->requests)
		has_spans |= request->ends_span;
	if ((probes->as_tree || probes->with_pending) && !probes->requests.count)
		return error_new(ERR_USAGE, "%s needs a --probe",
				 probes->as_tree ? "--tree" : "--pending");
	if (probes->with_pending && !has_spans)
		probes->options.timing = TIME_ALWAYS;
	if (probes->options.timing == TIME_IF_ASKED &&
	    (tracer->options.only_summary || tracer->options.with_summary))
		probes->options.timing = TIME_IF_POSSIBLE;
	probes->options.tells_beginnings = probes->as_tree || probes->with_pending;
	probes->options.groups_all = tracer->answers.top || tracer->answers.interval_ns;
	probes->options.takes_totals = !tracer->options.only_summary &&
				       !tracer->options.with_summary &&
				       !tracer->options.max_events && !tracer->unwanted_pids.count;
	probes->options.least_duration_ns = tracer->options.least_duration_ns =
		probes->least_duration_ns;
	/* An age counts until the end, which only a clock can tell. */
	if (probes->with_pending) {
		live->has_clock = true;
		live->clock = CLOCK_MONOTONIC;
		probes->span_stacks = &tracer->answers.stacks;
	}
	return NULL;
}

static struct error *open_round(struct round_hooks *hooks)
{
	struct tracer *tracer = CONTAINER_OF(hooks, struct tracer, hooks);
	vec_each (request, &tracer->session.requests)
		request->cgroup = tracer->cgroup;
	return session_open(&tracer->session);
}

static void finish_calls(struct tracer *tracer, bool with_groups)
{
	if (tracer->pairing)
		syscall_pairing_flush(tracer->pairing);
	answers_flush(&tracer->answers);
	if (with_groups)
		answers_show_groups(&tracer->answers);
	answers_show_pending(&tracer->answers, live_result(tracer->session.live).end_time);
	vec_each (probe, &tracer->probes.planner.plan.probes) {
		if ((*probe)->role < ROLE_SPAN_END)
			trace_sink_add_probe(tracer->sink, (*probe)->index, (*probe)->name,
					     session_probes_unfinished(&tracer->probes, *probe));
	}
}

/* Groups go on counting through restarts. */
static void end_round(struct round_hooks *hooks)
{
	finish_calls(CONTAINER_OF(hooks, struct tracer, hooks), false);
}

static struct error *open_stages(struct tracer *tracer)
{
	struct session *session = &tracer->session;
	const struct target *target = &session->options.target;
	TRY(settle_options(tracer));
	TRY(request_syscalls(tracer));
	session->options.exclude_self = session->options.pass_signals = true;
	session->options.extra_sample_type = PERF_SAMPLE_CPU;
	tracer->hooks = (struct round_hooks){ open_round, end_round };
	/* Last, since the probes' stage renumbers later events. */
	TRY(rounds_open(session, &tracer->probes, &tracer->hooks));

	/* perf writes to standard error, and scripts that call sonde by its name look there. */
	if (tracer->options.as_perf && !tracer->path)
		tracer->output = output_on(STDERR_FILENO, "standard error");
	else
		TRY(output_open(tracer->path, &tracer->output));
	leave_out_terminal(tracer);
	struct machine *machine = unwinding_machine(session->unwinding);
	tracer->sink = trace_sink_new(&tracer->options, machine, &tracer->output);
	answers_start(&tracer->answers, &tracer->probes, machine, tracer->sink);
	if (!tracer->options.has_syscalls)
		return NULL;
	struct pairing_options pairing = {
		.sees_all_threads =
			!target->no_inherit && !target->tids.count && !target->cpus.count,
		.with_blocked_calls = trace_sink_shows_entries(tracer->sink),
		.is_brief = !tracer->options.json && !tracer->answers.of_syscalls,
	};
	tracer->pairing = syscall_pairing_new(&tracer->syscall_events, machine,
					      session_follow_threads(session),
					      &tracer->answers.listener, pairing);
	return NULL;
}

/* A record of a loss may be about mappings, which costs no hit. */
static void note_losses(struct tracer *tracer)
{
	uint64_t lost = session_result(&tracer->session).lost;
	if (lost == tracer->lost)
		return;
	if (tracer->pairing)
		syscall_pairing_note_loss(tracer->pairing);
	answers_note_loss(&tracer->answers);
	trace_sink_add_loss(tracer->sink, lost - tracer->lost);
	tracer->lost = lost;
}

static void take_record(struct tracer *tracer, const struct record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	if (record->type == PERF_RECORD_LOST)
		note_losses(tracer);
	if (is_sample && numbers_contain(&tracer->unwanted_pids, record->pid))
		return;
	if (tracer->pairing && syscall_pairing_take(tracer->pairing, record)) {
		trace_sink_start_clock(tracer->sink, syscall_pairing_start_time(tracer->pairing));
		return;
	}
	if (!is_sample)
		return;
	const struct hit *hit = record->sample.hit;
	struct trace_item item = trace_item_of(
		hit ? ITEM_PROBE : ITEM_EVENT, hit ?: event_fields_hit(&tracer->fields, record),
		record, unwinding_machine(tracer->session.unwinding));
	/* A span is shown when it ends, and a tree's calls when they all have. */
	if (hit && (hit->phase == HIT_BEGINNING || hit->end))
		trace_sink_start_clock(tracer->sink, record->time - hit->duration_ns);
	tracer->answers.listener.take(&tracer->answers.listener, &item);
}

struct error *tracer_run(struct tracer *tracer)
{
	struct session *session = &tracer->session;
	TRY(open_stages(tracer));
	TRY(live_start(session->live));
	if (!session->options.target.command && !session->options.target.waits &&
	    !tracer->options.as_perf)
		log_notice("tracing; Ctrl-C ends it");
	for (bool stopped = false;;) {
		const struct record *record;
		/* What the kernel counts brings no record to end an interval by. */
		if (tracer->answers.interval_ns && session->live)
			live_wake_by(session->live, tracer->answers.interval_end_ns);
		TRY(session->source->next(session->source, &record));
		if (!record)
			break;
		take_record(tracer, record);
		answers_watch_clock(&tracer->answers);
		TRY(record->type == RECORD_IDLE ? output_flush(&tracer->output)
						: output_drain(&tracer->output));
		if (!stopped && trace_sink_is_full(tracer->sink)) {
			TRY(output_flush(&tracer->output));
			session_stop(session);
			stopped = true;
		}
	}
	if (session->live)
		finish_calls(tracer, true);
	else
		answers_show_groups(&tracer->answers);
	trace_sink_finish(tracer->sink);
	TRY(output_flush(&tracer->output));
	session_report_losses(session, NULL);
	session_report_syscalls(tracer->copier);
	session_probes_report(&tracer->probes);
	return NULL;
}

/* sonde trace: hits of probes, system calls and other events, as they happen. */
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/words.h"
#include "cmd/commands.h"
#include "cmd/one_shot.h"
#include "cmd/trace_choice.h"
#include "kernel/system_files.h"
#include "process/unwinding.h"
#include "syscall/pairing.h"
#include "text/trace_fields.h"

#define MAX_DURATION_MS 1e12

enum {
	FLAG_JSON = FLAG_FIRST_LONG,
	FLAG_DURATION,
	FLAG_MAX_EVENTS,
	FLAG_FAILURE,
	FLAG_ERRNO_SUMMARY,
	FLAG_SYSCALLS,
	FLAG_NO_SYSCALLS,
	FLAG_FILTER_PIDS,
	FLAG_KERNEL_STACKS,
	FLAG_ALWAYS_SO,
};

static const struct flag flags[] = {
	ONE_SHOT_FLAGS,
	{ 'e', "event", "NAME,...",
	  "these system calls or events; !NAME,... for all calls but those" },
	{ FLAG_FILTER, "filter", "CONDITION",
	  "keep only such hits of the --probe or -e before it" },
	{ FLAG_SYSCALLS, "syscalls", NULL, "trace system calls besides probes and events" },
	{ FLAG_NO_SYSCALLS, "no-syscalls", NULL, "trace no system calls" },
	{ FLAG_DURATION, "duration", "MS",
	  "time calls, and show those that take at least this long" },
	{ FLAG_FAILURE, "failure", NULL, "show only the system calls that fail" },
	SESSION_TARGET_FLAGS,
	{ 'u', "uid", "USER", "watch this user's processes" },
	{ 'G', "cgroup", "NAME", "watch only this cgroup" },
	{ FLAG_NO_INHERIT, "no-inherit", NULL, "do not follow new threads and processes" },
	{ FLAG_FILTER_PIDS, "filter-pids", "PID,...", "leave out these processes" },
	SESSION_STACK_FLAGS,
	{ FLAG_KERNEL_STACKS, "kernel-syscall-graph", NULL,
	  "keep the kernel's frames in the stacks of system calls" },
	{ FLAG_JSON, "json", NULL, "print one JSON object a line" },
	{ 'o', "output", "FILE", "write here instead of to standard output" },
	{ 'T', "time", NULL, "show times since boot, not since the first event" },
	{ 's', "summary", NULL, "show only counts and times, at the end" },
	{ 'S', "with-summary", NULL, "show each event, and then counts and times" },
	{ FLAG_ERRNO_SUMMARY, "errno-summary", NULL,
	  "count each error in the summary; implies -s" },
	{ FLAG_MAX_EVENTS, "max-events", "N", "stop after this many" },
	{ 'D', "delay", "MS", "start after this long" },
	{ 'm', "mmap-pages", "PAGES|SIZE", "the size of each ring buffer" },
	{ 'q', "quiet", NULL, "print no notices or warnings" },
	{ 'v', "verbose", NULL, "say more" },
	{ 'e', "expr", "NAME,...", NULL },
	/* These ask for what sonde does anyway. */
	{ FLAG_ALWAYS_SO, "comm", NULL, NULL },
	{ FLAG_ALWAYS_SO, "sort-events", NULL, NULL },
};

enum wish { WISH_UNSAID, WISH_YES, WISH_NO };

struct trace {
	struct session session;
	struct one_shot probes;
	struct syscall_events syscall_events;
	struct trace_options options;
	enum wish syscalls;
	bool has_duration, kernel_stacks;
	const char *path, *cgroup;
	struct numbers unwanted_pids;

	struct output output;
	struct trace_sink *sink;
	struct syscall_pairing *pairing; /* NULL without system calls */
	struct trace_fields fields;
	uint64_t lost;
};

static void trace_drop(struct trace *trace)
{
	trace_fields_drop(&trace->fields);
	syscall_pairing_free(trace->pairing);
	trace_sink_free(trace->sink);
	output_drop(&trace->output);
	numbers_drop(&trace->unwanted_pids);
	source_free(TAKE(trace->session.source)); /* a probe that is in use cannot be removed */
	one_shot_drop(&trace->probes);
	syscall_events_drop(&trace->syscall_events);
	session_drop(&trace->session);
}

static struct error *set_duration(const struct given_flag *given, uint64_t *out)
{
	double ms;
	if (!string_to_real(given->value, 0, MAX_DURATION_MS, &ms))
		return error_new(ERR_USAGE,
				 "--duration takes a number of milliseconds, such as 0.5, not '%s'",
				 given->value);
	*out = (uint64_t)(ms * (double)NS_PER_MS);
	return NULL;
}

static struct error *set_delay(const struct given_flag *given, struct numbers *toggle_ms)
{
	uint64_t ms;
	TRY(flag_number(given, 0, INT32_MAX, &ms));
	toggle_ms->count = 0;
	if (ms)
		vec_push(toggle_ms, ms);
	return NULL;
}

static struct error *take_flag(struct trace *trace, const struct given_flag *given)
{
	struct trace_options *options = &trace->options;
	if (one_shot_takes(&trace->probes, given))
		return one_shot_flag(&trace->probes, given);
	switch (given->id) {
	case 'e':
		return trace_choose(&trace->session, &trace->syscall_events.table, given->value);
	case FLAG_DURATION:
		trace->has_duration = true;
		return set_duration(given, &options->least_duration_ns);
	case FLAG_MAX_EVENTS:
		return flag_number(given, 1, UINT64_MAX, &options->max_events);
	case FLAG_FILTER_PIDS:
		return flag_ids(given, &trace->unwanted_pids);
	case 'D':
		return set_delay(given, &trace->session.options.toggle_ms);
	case FLAG_SYSCALLS:
	case FLAG_NO_SYSCALLS:
		trace->syscalls = given->id == FLAG_SYSCALLS ? WISH_YES : WISH_NO;
		break;
	case FLAG_FAILURE:
		options->only_failures = true;
		break;
	case FLAG_KERNEL_STACKS:
		trace->kernel_stacks = true;
		break;
	case FLAG_JSON:
		options->json = true;
		break;
	case FLAG_ERRNO_SUMMARY:
		options->errno_summary = true;
		break;
	case 's':
		options->only_summary = true;
		break;
	case 'S':
		options->with_summary = true;
		break;
	case 'T':
		options->absolute_times = true;
		break;
	case 'o':
		trace->path = given->value;
		break;
	case 'G':
		trace->cgroup = given->value;
		break;
	default:
		return session_flag(&trace->session, given);
	}
	return NULL;
}

/* System calls are traced if some were named, or if nothing else was. */
static struct error *request_syscalls(struct trace *trace)
{
	struct session *session = &trace->session;
	struct syscall_table *table = &trace->syscall_events.table;
	bool has_others = session->requests.count || trace->probes.shots.count;
	if (trace->syscalls == WISH_NO && (table->has_choice || !has_others))
		return error_new(
			ERR_USAGE,
			table->has_choice
				? "--no-syscalls cannot be used with the names of system calls"
				: "--no-syscalls leaves nothing to trace: add --probe or -e");
	trace->options.has_syscalls =
		trace->syscalls == WISH_YES || table->has_choice || !has_others;
	if (!trace->options.has_syscalls)
		return NULL;
	if (!session->tracefs)
		TRY(tracefs_open(&session->tracefs));
	table->tracefs = session->tracefs;
	struct syscall_wishes wishes = { !trace->options.only_summary, trace->kernel_stacks };
	return syscall_events_request(&trace->syscall_events, wishes, &session->arena,
				      &session->requests);
}

/* Showing what the terminal does to show a line would never end. */
static void leave_out_terminal(struct trace *trace)
{
	int64_t owner = thread_status_number((uint64_t)getsid(0), "PPid");
	if (!trace->output.is_terminal || !target_is_cpus(&trace->session.options.target) ||
	    trace->options.only_summary || !trace->options.has_syscalls || owner <= 1)
		return;
	log_notice("leaving out process %d, which runs this terminal", (int)owner);
	vec_push(&trace->unwanted_pids, (uint64_t)owner);
}

static struct error *open_stages(struct trace *trace)
{
	struct session *session = &trace->session;
	const struct target *target = &session->options.target;
	bool has_summary = trace->options.only_summary || trace->options.with_summary;
	trace->probes.options.pairing = trace->has_duration ? PAIR_ALWAYS
					: has_summary	    ? PAIR_IF_HARMLESS
							    : PAIR_IF_NEEDED;
	TRY(request_syscalls(trace));
	TRY(one_shot_define(&trace->probes, session)); /* last: its stage renumbers later events */
	vec_each (request, &session->requests)
		request->cgroup = trace->cgroup;
	session->options.exclude_self = session->options.pass_signals = true;
	session->options.extra_sample_type = PERF_SAMPLE_CPU;
	TRY(session_open(session));
	TRY(one_shot_attach(&trace->probes, session));

	/* perf writes to standard error, and scripts that call sonde by its name look there. */
	if (trace->options.as_perf && !trace->path)
		trace->output = output_on(STDERR_FILENO, "standard error");
	else
		TRY(output_open(trace->path, &trace->output));
	leave_out_terminal(trace);
	struct machine *machine = unwinding_machine(session->unwinding);
	trace->sink = trace_sink_new(&trace->options, machine, &trace->output);
	vec_each (watch, &trace->probes.watches)
		trace_sink_expect(trace->sink, (*watch)->index, (*watch)->event.name);
	if (trace->options.has_syscalls)
		trace->pairing = syscall_pairing_new(&trace->syscall_events, machine, trace->sink,
						     !target->no_inherit && !target->tids.count &&
							     !target->cpus.count);
	return NULL;
}

/* A record of a loss may be about mappings, which costs no hit. */
static void note_losses(struct trace *trace)
{
	uint64_t lost = live_result(trace->session.live).lost;
	if (lost == trace->lost)
		return;
	if (trace->pairing)
		syscall_pairing_flush(trace->pairing);
	trace_sink_add_loss(trace->sink, lost - trace->lost);
	trace->lost = lost;
}

static void take_record(struct trace *trace, const struct record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	if (record->type == PERF_RECORD_LOST)
		note_losses(trace);
	if (is_sample && numbers_contain(&trace->unwanted_pids, record->pid))
		return;
	if ((trace->pairing && syscall_pairing_take(trace->pairing, record)) || !is_sample)
		return;
	const struct hit *hit = one_shot_hit(&trace->probes);
	if (hit)
		trace_sink_add_hit(trace->sink, ITEM_PROBE, record, hit);
	else
		trace_sink_add_hit(trace->sink, ITEM_EVENT, record,
				   trace_fields_hit(&trace->fields, record));
}

static struct error *follow(struct trace *trace)
{
	struct session *session = &trace->session;
	TRY(live_start(session->live));
	if (!session->options.target.command && !trace->options.as_perf)
		log_notice("tracing; Ctrl-C ends it");
	for (bool stopped = false;;) {
		const struct record *record;
		TRY(session->source->next(session->source, &record));
		if (!record)
			break;
		take_record(trace, record);
		TRY(record->type == RECORD_IDLE ? output_flush(&trace->output)
						: output_drain(&trace->output));
		if (!stopped && trace_sink_is_full(trace->sink)) {
			TRY(output_flush(&trace->output));
			live_stop(session->live);
			stopped = true;
		}
	}
	if (trace->pairing)
		syscall_pairing_flush(trace->pairing);
	trace_sink_finish(trace->sink);
	TRY(output_flush(&trace->output));
	session_report_losses(session);
	one_shot_report(&trace->probes);
	return NULL;
}

/* `*status` is as from waitpid. */
static struct error *run_session(struct invocation *call, int *status)
{
	AUTO(trace) trace = { .options.as_perf = call->as_perf };
	syscall_table_init(&trace.syscall_events.table);
	vec_each (given, &call->flags)
		TRY(take_flag(&trace, given));
	trace.options.only_summary |= trace.options.errno_summary && !trace.options.with_summary;
	TRY(session_set_target(&trace.session, call));
	TRY(session_failure(call, open_stages(&trace)));
	TRY(session_failure(call, follow(&trace)));
	/* A command that was ended because sonde had seen enough has not failed. */
	struct live_result result = live_result(trace.session.live);
	*status = result.command_status | (result.signal ? result.ended_command_status : 0);
	return NULL;
}

static struct error *run(struct invocation *call)
{
	if (call->operand_count && strcmp(call->operands[0], "record") == 0)
		return error_hint(error_new(ERR_USAGE, "sonde has no 'trace record'"),
				  "use: sonde record -e 'raw_syscalls:*'");
	int status = 0;
	TRY(run_session(call, &status));
	call->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	if (WIFSIGNALED(status))
		end_by_signal(WTERMSIG(status));
	return NULL;
}

const struct command command_trace = {
	.name = "trace",
	.summary = "Show probe hits with their values, or system calls, as they happen",
	.usage =
		"--probe SPEC [OPTION...] [--] COMMAND [ARG...]\n[OPTION...] [--] COMMAND [ARG...]\n[OPTION...] -p PID | -a [-- COMMAND [ARG...]]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only = "-f --force -F --pf -i --input --force-btf --libtraceevent_print --min-stack "
		     "--print-sample --proc-map-timeout --sched --show-on-off-events --switch-off "
		     "--switch-on --tool_stats --no-comm",
	.runs_command = true,
	.run = run,
};

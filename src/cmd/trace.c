/* sonde trace: hits of probes, system calls and other events, as they happen. */
#include "base/clock.h"
#include "base/words.h"
#include "cmd/commands.h"
#include "cmd/ending.h"
#include "cmd/probe_flags.h"
#include "cmd/trace_choice.h"
#include "session/tracer.h"

#define LEAST_INTERVAL_S 0.01
#define MAX_INTERVAL_S 1e9

enum {
	FLAG_JSON = FLAG_FIRST_LONG,
	FLAG_MEMBERS,
	FLAG_BY,
	FLAG_MEASURE,
	FLAG_TOP,
	FLAG_INTERVAL,
	FLAG_PENDING,
	FLAG_MAX_EVENTS,
	FLAG_FAILURE,
	FLAG_ERRNO_SUMMARY,
	FLAG_SYSCALLS,
	FLAG_NO_SYSCALLS,
	FLAG_FILTER_PIDS,
	FLAG_KERNEL_STACKS,
};

static const struct flag flags[] = {
	PROBE_FLAGS,
	{ 'e', "event", "NAME,...",
	  "these system calls, %file, %net, %process or events; !NAME,... for other calls" },
	{ FLAG_FILTER, "filter", "CONDITION",
	  "keep only such hits of the --probe or -e before it" },
	{ FLAG_SYSCALLS, "syscalls", NULL, "trace system calls besides probes and events" },
	{ FLAG_NO_SYSCALLS, "no-syscalls", NULL, "trace no system calls" },
	{ FLAG_BY, "by", "VALUE", "count the hits of the --probe or -e before it by this" },
	{ FLAG_MEASURE, "measure", "VALUE",
	  "sum this up for each group, with its spread; as $duration" },
	{ FLAG_TOP, "top", "N", "show only the largest groups" },
	{ FLAG_INTERVAL, "interval", "SECONDS", "show the groups, and start afresh, so often" },
	{ FLAG_PENDING, "pending", NULL, "end with the spans and calls that are still open" },
	{ FLAG_FAILURE, "failure", NULL, "show only the system calls that fail" },
	SESSION_TARGET_FLAGS,
	SESSION_WAIT_FLAG,
	{ 'u', "uid", "USER", "watch this user's processes" },
	{ 'G', "cgroup", "NAME", "watch only this cgroup" },
	{ FLAG_NO_INHERIT, "no-inherit", NULL, "do not follow new threads and processes" },
	{ FLAG_FILTER_PIDS, "filter-pids", "PID,...", "leave out these processes" },
	SESSION_STACK_FLAGS,
	INTERPRETER_FRAMES_FLAG,
	{ FLAG_KERNEL_STACKS, "kernel-syscall-graph", NULL,
	  "keep the kernel's frames in the stacks of system calls" },
	{ FLAG_JSON, "json", "[VERSION]",
	  "print one JSON object a line; v2 shows containers by their items" },
	{ FLAG_MEMBERS, "members", NULL, "show the types of libraries as their members" },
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

static struct error *set_delay(const struct given_flag *given, struct numbers *toggle_ms)
{
	uint64_t ms;
	TRY(flag_number(given, 0, INT32_MAX, &ms));
	toggle_ms->count = 0;
	if (ms)
		vec_push(toggle_ms, ms);
	return NULL;
}

static struct error *set_interval(const struct given_flag *given, uint64_t *out)
{
	double seconds;
	if (!string_to_real(given->value, LEAST_INTERVAL_S, MAX_INTERVAL_S, &seconds))
		return error_new(ERR_USAGE,
				 "--interval takes a number of seconds, from 0.01 on, not '%s'",
				 given->value);
	*out = (uint64_t)(seconds * (double)NS_PER_S);
	return NULL;
}

/* Of the --probe before it, of the events of the -e before it, or else of all system calls. */
static struct error *ask(struct tracer *tracer, enum purpose purpose, const char *text)
{
	struct answers *answers = &tracer->answers;
	struct arena *arena = &tracer->probes.arena;
	const struct session *session = &tracer->session;
	if (tracer->probes.takes_filter)
		return question_add(vec_last(&tracer->probes.requests)->question, arena, purpose,
				    text);
	struct question **question = &answers->of_syscalls;
	if (session->latest_events < session->requests.count) {
		if (!answers->of_events.count ||
		    vec_last(&answers->of_events)->first_event != session->latest_events)
			vec_push(&answers->of_events,
				 (struct event_question){ session->latest_events,
							  session->requests.count });
		question = &vec_last(&answers->of_events)->question;
	}
	*question = *question ?: ARENA_NEW(arena, struct question);
	TRY(question_add(*question, arena, purpose, text));
	vec_last(&(*question)->asked)->is_late = true;
	return NULL;
}

static struct error *take_flag(struct tracer *tracer, const struct given_flag *given)
{
	struct trace_options *options = &tracer->options;
	switch (given->id) {
	case 'e':
		tracer->probes.takes_filter = false;
		return trace_choose(&tracer->session, &tracer->syscall_events.table, given->value);
	case FLAG_BY:
	case FLAG_MEASURE:
		return ask(tracer, given->id == FLAG_BY ? FOR_GROUP : FOR_MEASURE, given->value);
	case FLAG_TOP:
		return flag_number(given, 1, UINT64_MAX, &tracer->answers.top);
	case FLAG_INTERVAL:
		return set_interval(given, &tracer->answers.interval_ns);
	case FLAG_PENDING:
		tracer->probes.with_pending = true;
		break;
	case FLAG_MAX_EVENTS:
		return flag_number(given, 1, UINT64_MAX, &options->max_events);
	case FLAG_FILTER_PIDS:
		return flag_ids(given, &tracer->unwanted_pids);
	case 'D':
		return set_delay(given, &tracer->session.options.toggle_ms);
	case FLAG_SYSCALLS:
	case FLAG_NO_SYSCALLS:
		tracer->syscalls = given->id == FLAG_SYSCALLS ? SYSCALLS_ON : SYSCALLS_OFF;
		break;
	case FLAG_MAX_BYTES:
		tracer->hides_data = strcmp(given->value, "0") == 0;
		return tracer->hides_data ? NULL
					  : probe_flag(&tracer->probes, &tracer->session, given);
	case FLAG_FAILURE:
		options->only_failures = true;
		break;
	case FLAG_KERNEL_STACKS:
		tracer->kernel_stacks = true;
		break;
	case FLAG_JSON:
		options->json = true;
		break;
	case FLAG_MEMBERS: /* see choose_values */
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
		tracer->path = given->value;
		break;
	case 'G':
		tracer->cgroup = given->value;
		break;
	default:
		return probe_flag(&tracer->probes, &tracer->session, given);
	}
	return NULL;
}

/* Of several --json, the last counts. */
static struct error *choose_values(const struct given_flags *flags_given, struct value_limits *out)
{
	bool is_v1 = false, wants_members = false;
	vec_each (given, flags_given) {
		wants_members |= given->id == FLAG_MEMBERS;
		if (given->id != FLAG_JSON)
			continue;
		is_v1 = !given->value || strcmp(given->value, "v1") == 0;
		if (!is_v1 && strcmp(given->value, "v2") != 0)
			return error_new(ERR_USAGE, "--json takes v1 or v2, not '%s'",
					 given->value);
	}
	out->as_members = is_v1 || wants_members;
	return NULL;
}

/* `*status` is as from waitpid. */
static struct error *run_session(struct invocation *call, int *status)
{
	AUTO(tracer) tracer = { .options.as_perf = call->as_perf,
				.session.as_perf = call->as_perf };
	syscall_table_init(&tracer.syscall_events.table);
	vec_each (given, &call->flags)
		TRY(take_flag(&tracer, given));
	TRY(choose_values(&call->flags, &tracer.probes.options.limits));
	tracer.options.only_summary |= tracer.options.errno_summary && !tracer.options.with_summary;
	TRY(session_set_target(&tracer.session, call->operands));
	TRY(session_failure(call, tracer_run(&tracer)));
	/* A command that was ended because sonde had seen enough has not failed. */
	struct live_result result = session_result(&tracer.session);
	*status = result.command_status | (result.signal ? result.ended_command_status : 0);
	return NULL;
}

static struct error *run(struct invocation *call)
{
	if (call->operand_count && strcmp(call->operands[0], "record") == 0)
		return error_hint(error_new(ERR_USAGE, "sonde has no 'trace record'"),
				  "use: sonde record -e 'raw_syscalls:*'");
	int status = 0;
	guard_probes();
	struct error *err = run_session(call, &status);
	unguard_probes();
	TRY(err);
	exit_like(call, status);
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

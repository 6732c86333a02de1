#include <locale.h>
#include <sys/wait.h>

#include "cmd/commands.h"
#include "cmd/ending.h"
#include "cmd/session_flags.h"
#include "session/stat.h"

#define MAX_MS INT32_MAX

enum {
	FLAG_INTERVAL_COUNT = FLAG_FIRST_LONG,
	FLAG_TIMEOUT,
	FLAG_PER_THREAD,
	FLAG_NO_SCALE,
	FLAG_NO_BIG_NUM,
	FLAG_APPEND,
	FLAG_LOG_FD,
};

static const struct flag flags[] = {
	SESSION_EVENT_FLAGS,
	SESSION_TARGET_FLAGS,
	{ FLAG_NO_INHERIT, "no-inherit", NULL, "do not follow new threads and processes", 'i' },
	{ 'd', "detailed", NULL, "add cache events; up to three times for more" },
	{ 'n', "null", NULL, "count nothing, and only take the time" },
	{ 'r', "repeat", "N", "run the command N times and give means; 0 is until Ctrl-C" },
	{ 'I', "interval-print", "MS", "print the counts of each interval" },
	{ FLAG_INTERVAL_COUNT, "interval-count", "N", "stop after N intervals" },
	{ FLAG_TIMEOUT, "timeout", "MS", "stop after this long" },
	{ 'D', "delay", "MS", "start counting after this long" },
	{ 'A', "no-aggr", NULL, "give each CPU's counts, with -a or -C" },
	{ FLAG_PER_THREAD, "per-thread", NULL, "give each thread's counts, with -p or -t" },
	{ FLAG_NO_SCALE, "no-scale", NULL, "do not scale counts that shared a counter" },
	{ 'x', "field-separator", "TEXT", "print values separated by TEXT" },
	{ 'j', "json-output", NULL, "print a JSON object for each count" },
	{ FLAG_NO_BIG_NUM, "no-big-num", NULL, "do not group digits as the locale does" },
	{ 'o', "output", "FILE", "write here, not to standard error" },
	{ FLAG_APPEND, "append", NULL, "add to that file" },
	{ FLAG_LOG_FD, "log-fd", "N", "write to this descriptor" },
	{ 'S', "sync", NULL, "flush the file systems before each run" },
	{ 'v', "verbose", NULL, "say more" },
	/* These ask for what sonde does anyway. */
	{ 'B', "big-num", NULL, NULL },
	{ FLAG_ALWAYS_SO, "scale", NULL, NULL },
};

static struct error *take_flag(const struct given_flag *given, struct stat_options *settings,
			       struct session *session)
{
	switch (given->id) {
	case 'r':
		return flag_number(given, 0, UINT32_MAX, &settings->runs);
	case 'I':
		return flag_number(given, 0, MAX_MS, &settings->interval_ms);
	case FLAG_INTERVAL_COUNT:
		return flag_number(given, 1, UINT32_MAX, &settings->interval_count);
	case FLAG_TIMEOUT:
		return flag_number(given, 1, MAX_MS, &settings->timeout_ms);
	case 'D':
		return flag_number(given, 0, MAX_MS, &settings->delay_ms);
	case FLAG_LOG_FD:
		return flag_number(given, 1, INT32_MAX, &settings->log_fd);
	case 'd':
		settings->detail++;
		break;
	case 'n':
		settings->counts_nothing = true;
		break;
	case 'A':
	case FLAG_PER_THREAD:
		settings->style.split = given->id == 'A' ? SPLIT_BY_CPU : SPLIT_BY_THREAD;
		break;
	case FLAG_NO_SCALE:
		settings->counting.unscaled = true;
		break;
	case 'x':
		settings->style.separator = strcmp(given->value, "\\t") ? given->value : "\t";
		break;
	case 'j':
		settings->style.json = true;
		break;
	case 'o':
		settings->path = strcmp(given->value, "-") ? given->value : NULL;
		break;
	case FLAG_APPEND:
		settings->append = true;
		break;
	case 'S':
		settings->sync = true;
		break;
	default:
		return session_flag(session, given);
	}
	return NULL;
}

static struct error *check_settings(const struct stat_options *settings,
				    const struct target *target)
{
	enum count_split split = settings->style.split;
	const struct {
		bool holds;
		const char *text;
	} faults[] = {
		{ settings->style.json && settings->style.separator, "-j cannot be used with -x" },
		{ settings->path && settings->log_fd, "-o cannot be used with --log-fd" },
		{ settings->runs != 1 && !target->command, "-r needs a command" },
		{ settings->interval_count && !settings->interval_ms, "--interval-count needs -I" },
		{ target->cpus.count && target_names_threads(target),
		  "-C cannot be used with -p or -t" },
		{ split == SPLIT_BY_CPU && !target_is_cpus(target), "-A needs -a or -C" },
		{ split == SPLIT_BY_THREAD && !target_names_threads(target),
		  "--per-thread needs -p or -t" },
		{ split == SPLIT_BY_THREAD && settings->runs != 1,
		  "--per-thread cannot be used with -r" },
	};
	for (size_t i = 0; i < COUNT(faults); i++) {
		if (faults[i].holds)
			return error_new(ERR_USAGE, "%s", faults[i].text);
	}
	return NULL;
}

static struct error *run(struct invocation *call)
{
	AUTO(session) session = { 0 };
	struct stat_options settings = { .runs = 1 };
	bool plain_numbers = false;
	vec_each (given, &call->flags) {
		plain_numbers |= given->id == FLAG_NO_BIG_NUM;
		TRY(take_flag(given, &settings, &session));
	}
	TRY(session_set_target(&session, call->operands));
	TRY(check_settings(&settings, &session.options.target));
	TRY(stat_choose_events(&session, &settings));
	if (count_style_is_prose(&settings.style) && !plain_numbers)
		setlocale(LC_NUMERIC, "");

	struct counting_result result = { 0 };
	TRY(session_failure(call, stat_run(&session, &settings, &result)));
	session_drop(&session);
	if (result.signal || WIFEXITED(result.command_status))
		exit_like(call,
			  result.signal ? W_EXITCODE(0, result.signal) : result.command_status);
	return NULL;
}

const struct command command_stat = {
	.name = "stat",
	.summary = "Count events and probe hits",
	.usage = "[OPTION...] [--] COMMAND [ARG...]\n[OPTION...] -p PID | -a [-- COMMAND [ARG...]]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only =
		"-b --bpf-prog --bpf-counters --bpf-attr-map -M --metrics -T --transaction --control "
		"--cputype --for-each-cgroup --hybrid-merge --interval-clear --iostat "
		"--metric-no-group --metric-no-merge --metric-no-threshold --metric-only "
		"--no-csv-summary --no-merge --per-cache --per-cluster --per-core --per-die "
		"--per-node --per-socket --percore-show-thread --post --pre --quiet --record-tpebs "
		"--smi-cost --summary --table --td-level --topdown",
	.runs_command = true,
	.run = run,
};

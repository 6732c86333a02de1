#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "cmd/commands.h"
#include "cmd/session.h"
#include "text/counts.h"

#define INTERVALS_PER_HEADING 25
#define MAX_MS INT32_MAX

enum {
	FLAG_INTERVAL_COUNT = FLAG_FIRST_LONG,
	FLAG_TIMEOUT,
	FLAG_PER_THREAD,
	FLAG_NO_SCALE,
	FLAG_NO_BIG_NUM,
	FLAG_APPEND,
	FLAG_LOG_FD,
	FLAG_ALWAYS_SO,
};

static const struct flag flags[] = {
	SESSION_EVENT_FLAGS,
	SESSION_TARGET_FLAGS,
	{ 'i', "no-inherit", NULL, "do not follow new threads and processes" },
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

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct settings {
	struct counting_options counting;
	struct count_style style;
	uint64_t runs; /* 0: without end */
	uint64_t interval_ms, interval_count, timeout_ms, delay_ms; /* 0: none */
	uint64_t detail, log_fd;
	const char *path;
	bool counts_nothing, plain_numbers, append, sync;
};

static struct error *take_flag(const struct given_flag *given, struct settings *settings,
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
	case 'i':
		session->options.target.no_inherit = true;
		break;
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
	case FLAG_NO_BIG_NUM:
		settings->plain_numbers = true;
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

static struct error *check_settings(const struct settings *settings, const struct target *target)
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

static struct error *choose_events(const struct settings *settings, struct session *session)
{
	if (settings->counts_nothing) {
		session->requests.count = 0;
		return NULL;
	}
	if (!session->requests.count) {
		TRY(session_add_events(session, target_is_cpus(&session->options.target)
							? "cpu-clock"
							: "task-clock"));
		TRY(session_add_events(session, "context-switches,cpu-migrations,page-faults,"
						"cycles,instructions,branches,branch-misses"));
	}
	for (size_t i = 0; i < MIN(settings->detail, COUNT(detailed_events)); i++)
		TRY(session_add_events(session, detailed_events[i]));
	session_settle_events(session);
	return NULL;
}

/* As in file_create, a link is followed only if it is the user's own or root's. */
static bool can_append(const char *path, int *how)
{
	struct stat info;
	if (lstat(path, &info) != 0)
		return false;
	bool follows = S_ISLNK(info.st_mode) && (info.st_uid == 0 || info.st_uid == geteuid());
	*how = O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW);
	return (!follows || stat(path, &info) == 0) && S_ISREG(info.st_mode);
}

static struct error *open_output(const struct settings *settings, struct output *out)
{
	if (!settings->path) {
		int fd = settings->log_fd ? (int)settings->log_fd : STDERR_FILENO;
		*out = output_on(fd, settings->log_fd ? "the --log-fd" : "standard error");
		return fcntl(fd, F_GETFD) < 0 ? error_errno(errno, "cannot write to %s", out->name)
					      : NULL;
	}
	int how;
	if (settings->append && can_append(settings->path, &how)) {
		int fd = open(settings->path, how);
		if (fd < 0)
			return error_errno(errno, "cannot append to %s", settings->path);
		*out = output_on(fd, settings->path);
		out->owns_fd = true;
	} else {
		TRY(output_open(settings->path, out));
	}
	char date[32];
	if (!settings->style.json)
		text_printf(&out->text, "# started on %s\n",
			    ctime_r(&(time_t){ time(NULL) }, date));
	return NULL;
}

static struct error *print_intervals(struct counting *counting, const struct settings *settings,
				     uint64_t limit_ns, struct output *out)
{
	AUTO(counts) counts = { 0 };
	uint64_t step = settings->interval_ms * NS_PER_MS, start = settings->delay_ms * NS_PER_MS;
	uint64_t last = start;
	for (uint64_t done = 0, due = start + step;; done++) {
		bool goes_on = counting_wait(counting, MIN(due, limit_ns)) && due < limit_ns;
		uint64_t now = counting_result(counting).elapsed_ns;
		AUTO(count_table) table = { 0 };
		counting_read(counting, &counts);
		count_table_add(&table, &counts, now - MIN(last, now - 1));
		if (done % INTERVALS_PER_HEADING == 0)
			counts_print_interval_heading(&settings->style, &out->text);
		count_table_print(&table, &settings->style, now, &out->text);
		TRY(output_flush(out));
		if (!goes_on || done + 1 == settings->interval_count)
			return NULL;
		last = now;
		due = start + ROUND_UP(now + 1 - start, step);
	}
}

static struct error *run_once(struct session *session, const struct settings *settings,
			      struct output *out, struct count_table *table,
			      struct counting_result *result)
{
	if (settings->sync)
		sync();
	AUTO(counting) *counting = NULL;
	TRY(counting_start(&session->requests, &settings->counting, &session->arena, &counting));
	uint64_t delay_ns = settings->delay_ms * NS_PER_MS;
	uint64_t limit_ns =
		settings->timeout_ms ? delay_ns + settings->timeout_ms * NS_PER_MS : UINT64_MAX;
	if (delay_ns && counting_wait(counting, delay_ns))
		counting_enable(counting);
	if (settings->interval_ms)
		TRY(print_intervals(counting, settings, limit_ns, out));
	else
		counting_wait(counting, limit_ns);
	counting_stop(counting);
	*result = counting_result(counting);

	/* A run that was interrupted would spoil the mean of the whole ones. */
	if (result->signal && table->elapsed_ns.count > 0)
		return NULL;
	AUTO(counts) counts = { 0 };
	counting_read(counting, &counts);
	count_table_add(table, &counts,
			result->elapsed_ns - (result->elapsed_ns > delay_ns ? delay_ns : 0));
	return NULL;
}

static struct error *count(struct session *session, struct settings *settings,
			   struct counting_result *result)
{
	const struct target *target = &session->options.target;
	AUTO(output) out = { .fd = -1 };
	AUTO(count_table) table = { 0 };
	TRY(open_output(settings, &out));
	AUTO(interrupts) *interrupts = NULL;
	TRY(interrupts_open(&interrupts));
	settings->counting.interrupts = interrupts;
	for (uint64_t done = 0; !result->signal && (!settings->runs || done < settings->runs);
	     done++) {
		TRY(run_once(session, settings, &out, &table, result));
		if (WIFSIGNALED(result->command_status))
			log_notice("%s: %s", target->command[0],
				   strsignal(WTERMSIG(result->command_status)));
	}
	if (settings->interval_ms)
		return NULL;
	counts_print_title(&table, &settings->style, target, &out.text);
	count_table_print(&table, &settings->style, 0, &out.text);
	counts_print_times(&table, &settings->style, target_is_command(target) ? result : NULL,
			   &out.text);
	return output_flush(&out);
}

static struct error *run(struct invocation *call)
{
	AUTO(session) session = { 0 };
	struct settings settings = { .runs = 1, .counting.target = &session.options.target };
	vec_each (given, &call->flags)
		TRY(take_flag(given, &settings, &session));
	TRY(session_set_target(&session, call));
	TRY(check_settings(&settings, &session.options.target));
	TRY(choose_events(&settings, &session));
	settings.style.shows_noise = settings.runs != 1 && !settings.interval_ms;
	settings.counting.split = settings.style.split;
	settings.counting.starts_stopped = settings.delay_ms > 0;
	if (count_style_is_prose(&settings.style) && !settings.plain_numbers)
		setlocale(LC_NUMERIC, "");

	struct counting_result result = { 0 };
	TRY(session_failure(call, count(&session, &settings, &result)));
	session_drop(&session);
	if (result.signal)
		end_by_signal(result.signal);
	call->status = WIFEXITED(result.command_status) ? WEXITSTATUS(result.command_status) : 0;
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

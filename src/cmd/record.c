#include <inttypes.h>
#include <sys/wait.h>
#include <time.h>

#include "base/words.h"
#include "cmd/commands.h"
#include "cmd/ending.h"
#include "cmd/probe_flags.h"
#include "cmd/switch_flags.h"
#include "kernel/sampling.h"
#include "session/recorder.h"

#define MAX_COMPRESSION_LEVEL 22
#define MAX_DELAY_MS INT32_MAX

enum {
	FLAG_SWITCH_EVENTS = FLAG_AFTER_SWITCHING,
	FLAG_WALL,
	FLAG_OFF_CPU,
	FLAG_MAX_SIZE,
	FLAG_SAMPLE_CPU,
	FLAG_STRICT_FREQ,
	FLAG_EXCLUDE_SELF,
	FLAG_DRY_RUN,
};

static const struct flag flags[] = {
	SESSION_EVENT_FLAGS,
	PROBE_FLAGS,
	SESSION_TARGET_FLAGS,
	SESSION_WAIT_FLAG,
	SESSION_SAMPLING_FLAGS,
	SESSION_STACK_FLAGS,
	{ FLAG_WALL, "wall", NULL, "record all of each thread's time, whether it runs or waits" },
	{ FLAG_OFF_CPU, "off-cpu", NULL, "also record where threads block, and for how long" },
	{ FLAG_NO_INHERIT, "no-inherit", NULL, "do not follow new threads and processes", 'i' },
	{ 'D', "delay", "MS|FROM-TO,...", "start after this long, or record only in these spans" },
	{ 'o', "output", "FILE", "write here (default perf.data); - is standard output" },
	{ 'z', "compression-level", "[LEVEL]", "compress with zstd, at level 1 to 22 (default 1)" },
	{ FLAG_MAX_SIZE, "max-size", "SIZE", "stop once the file has this size, such as 100M" },
	SWITCH_FLAGS,
	{ 'k', "clockid", "CLOCK", "time records by monotonic, monotonic_raw, realtime, ..." },
	{ FLAG_SWITCH_EVENTS, "switch-events", NULL, "record each context switch" },
	{ 'R', "raw-samples", NULL, "record the raw data and the CPU of each sample" },
	{ 'd', "data", NULL, "record data addresses" },
	{ 'P', "period", NULL, "record the period of each sample" },
	{ 'W', "weight", NULL, "record the weight of each sample" },
	{ FLAG_SAMPLE_CPU, "sample-cpu", NULL, "record the CPU of each sample" },
	{ 's', "stat", NULL, "record each thread's counts as it ends" },
	{ FLAG_STRICT_FREQ, "strict-freq", NULL, "fail if the kernel allows less than -F" },
	{ FLAG_EXCLUDE_SELF, "exclude-perf", NULL, "leave out the samples of sonde itself" },
	{ 'N', "no-buildid-cache", NULL, "do not copy the files that were hit to ~/.debug" },
	{ 'B', "no-buildid", NULL, "nor list their build ids in the header" },
	{ FLAG_DRY_RUN, "dry-run", NULL, "check the options and events, and stop" },
	{ 'q', "quiet", NULL, "print no notices or warnings" },
	{ 'v', "verbose", NULL, "say more" },
	/* These ask for what sonde does anyway. */
	{ 'T', "timestamp", NULL, NULL },
	{ FLAG_ALWAYS_SO, "sample-identifier", NULL, NULL },
	{ FLAG_ALWAYS_SO, "buildid-mmap", NULL, NULL },
	{ FLAG_ALWAYS_SO, "no-bpf-event", NULL, NULL },
	{ FLAG_ALWAYS_SO, "no-no-buildid", NULL, NULL },
	{ FLAG_ALWAYS_SO, "no-no-buildid-cache", NULL, NULL },
};

static struct error *set_clock(const char *name, struct live_options *options)
{
	static const struct {
		const char *name, *alias;
		int id;
	} clocks[] = {
		{ "monotonic", "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", "real", CLOCK_REALTIME },
		{ "boottime", "boot", CLOCK_BOOTTIME },
		{ "tai", "tai", CLOCK_TAI },
	};
	const char *bare = strncasecmp(name, "CLOCK_", 6) ? name : name + 6;
	uint64_t number;
	bool is_number = string_to_unsigned(name, &number);
	for (size_t i = 0; i < COUNT(clocks); i++) {
		if (!strcasecmp(bare, clocks[i].name) || !strcasecmp(bare, clocks[i].alias) ||
		    (is_number && number == (uint64_t)clocks[i].id)) {
			options->has_clock = true;
			options->clock = clocks[i].id;
			return NULL;
		}
	}
	return error_hint(error_new(ERR_USAGE, "unknown clock '%s'", name),
			  "the clocks are monotonic, monotonic_raw, realtime, boottime and tai");
}

/* "MS", or spans "FROM-TO,FROM-TO" in rising order. */
static struct error *set_delay(const char *text, struct numbers *times)
{
	AUTO(arena) scratch = { 0 };
	char *rest = arena_strdup(&scratch, text);
	times->count = 0;
	while (rest) {
		size_t size = strcspn(rest, "-,");
		char due = times->count % 2 ? ',' : '-';
		uint64_t ms;
		if (!string_to_unsigned(string_trim(&scratch, rest, size), &ms) ||
		    ms > MAX_DELAY_MS || (rest[size] && rest[size] != due) ||
		    (times->count && ms < *vec_last(times)))
			return error_new(
				ERR_USAGE,
				"--delay takes milliseconds, or spans such as 10-20,30-40, not '%s'",
				text);
		vec_push(times, ms);
		rest = rest[size] ? rest + size + 1 : NULL;
	}
	if (times->count == 1 && times->at[0] == 0)
		times->count = 0;
	return NULL;
}

static uint64_t sample_fields_of(int flag)
{
	switch (flag) {
	case 'R':
		return PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	case 'd':
		return PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	case 'P':
		return PERF_SAMPLE_PERIOD;
	case 'W':
		return PERF_SAMPLE_WEIGHT;
	case FLAG_SAMPLE_CPU:
		return PERF_SAMPLE_CPU;
	default:
		return 0;
	}
}

static struct error *take_flag(struct recorder *recorder, const struct given_flag *given)
{
	struct record_options *settings = &recorder->options;
	struct live_options *options = &recorder->session.options;
	uint64_t level = 1;
	switch (given->id) {
	case 'o':
		settings->output.file.path = given->value;
		break;
	case 'z':
		if (given->value)
			TRY(flag_number(given, 0, MAX_COMPRESSION_LEVEL, &level));
		settings->output.file.compression_level = (int)level;
		break;
	case FLAG_MAX_SIZE:
		return flag_size(given, &settings->max_size);
	case 'D':
		return set_delay(given->value, &options->toggle_ms);
	case 'k':
		return set_clock(given->value, options);
	case FLAG_SWITCH_EVENTS:
		options->switch_records = true;
		break;
	case 's':
		options->thread_counts = true;
		break;
	case FLAG_EXCLUDE_SELF:
		options->exclude_self = true;
		break;
	case 'N':
		settings->output.no_cache = true;
		break;
	case 'B':
		settings->output.no_build_ids = true;
		break;
	case FLAG_WALL:
		settings->wall = true;
		break;
	case FLAG_OFF_CPU:
		settings->off_cpu = true;
		break;
	default:
		options->extra_sample_type |= sample_fields_of(given->id);
		return switch_flag(recorder, given);
	}
	return NULL;
}

/* `*status` is as from waitpid. */
static struct error *run_session(struct invocation *call, int *status)
{
	AUTO(recorder) recorder = { .options = { .output.file.path = "perf.data",
						 .command_line = call->argv },
				    .probes.options.limits.as_members = true };
	struct session *session = &recorder.session;
	session->as_perf = call->as_perf;
	bool strict_frequency = false, dry_run = false;
	vec_each (given, &call->flags) {
		strict_frequency |= given->id == FLAG_STRICT_FREQ;
		dry_run |= given->id == FLAG_DRY_RUN;
		TRY(take_flag(&recorder, given));
	}
	TRY(switch_flags_settle(&recorder));
	TRY(session_set_target(session, call->operands));
	if (strict_frequency && session->options.frequency > sampling_max_frequency())
		return error_new(ERR_USAGE,
				 "kernel.perf_event_max_sample_rate allows %" PRIu64 " Hz",
				 sampling_max_frequency());
	if (dry_run)
		return NULL;

	TRY(session_failure(call, recorder_run(&recorder)));
	/* perf ends as its command did, and otherwise by the signal that stopped it. */
	struct live_result result = session_result(session);
	*status = result.command_status | result.ended_command_status;
	if (result.signal && !WIFSIGNALED(*status))
		*status = W_EXITCODE(0, result.signal);
	return NULL;
}

static struct error *run(struct invocation *call)
{
	int status = 0;
	guard_probes();
	struct error *err = run_session(call, &status);
	unguard_probes();
	TRY(err);
	exit_like(call, status);
	return NULL;
}

const struct command command_record = {
	.name = "record",
	.summary = "Record samples and probe hits in perf.data",
	.usage = "[OPTION...] [--] COMMAND [ARG...]\n[OPTION...] -p PID | -a [-- COMMAND [ARG...]]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only =
		"-b --branch-any -I --intr-regs -j --branch-filter -n --no-samples -r --realtime "
		"-S --snapshot --affinity --aio --all-cgroups --aux-sample --buildid-all "
		"--code-page-size --control --data-page-size --debuginfod --kcore "
		"--kernel-callchains --mmap-flush --namespaces --no-buffering "
		"--num-thread-synthesize --per-thread --phys-data --proc-map-timeout "
		"--running-time --setup-filter --synth --tail-synthesize --threads --timestamp-boundary "
		"--transaction --user-callchains --user-regs",
	.runs_command = true,
	.run = run,
};

#include "session/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "process/off_cpu.h"
#include "process/unwinding.h"

static bool is_pipe_mode(const struct record_options *options)
{
	return !strcmp(options->file.path, "-");
}

/* The file is made only once the command runs, and by then it is late to refuse. */
static struct error *check_output(const struct record_options *options)
{
	const char *path = options->file.path;
	if (is_pipe_mode(options))
		return isatty(STDOUT_FILENO)
			       ? error_new(ERR_USAGE, "will not write a recording to a terminal")
			       : NULL;
	struct stat info;
	bool exists = stat(path, &info) == 0;
	if (exists && S_ISDIR(info.st_mode))
		return error_errno(EISDIR, "cannot write %s", path);
	AUTO(arena) scratch = { 0 };
	const char *needed = exists && !S_ISREG(info.st_mode) ? path : path_folder(&scratch, path);
	return eaccess(needed, W_OK) == 0 ? NULL : error_errno(errno, "cannot write %s", path);
}

/* A probe's hits are paired and filtered after the kernel, so it must report every one. */
static struct error *check_rate(const struct recorder *recorder)
{
	const struct live_options *live = &recorder->session.options;
	if (!recorder->probes.requests.count || (live->period <= 1 && !live->frequency))
		return NULL;
	if (live->period && !recorder->session.requests.count)
		return error_hint(
			error_new(ERR_USAGE,
				  "-c cannot be used with --probe, which records every hit"),
			"keep fewer hits with --filter, or add the probe with 'sonde probe' and record it with -e");
	log_warning("%s does not apply to --probe, which records every hit",
		    live->period ? "-c" : "-F");
	return NULL;
}

/* Opens the pipeline, up to the writer. */
static struct error *open_stages(struct round_hooks *hooks)
{
	struct recorder *recorder = CONTAINER_OF(hooks, struct recorder, hooks);
	struct session *session = &recorder->session;
	const struct record_options *options = &recorder->options;
	struct live_options *live = &session->options;
	if (!options->off_cpu)
		return session_open(session);
	if (session->all_user || live->toggle_ms.count > 1)
		return error_new(
			ERR_USAGE,
			"--off-cpu cannot be used with --all-user, or with spans in --delay");
	if (live->target.cpus.count)
		log_warning("with -C, a wait lasts until its thread is next seen on those CPUs");
	if (!session->requests.count)
		TRY(session_add_events(session, SESSION_DEFAULT_EVENT));
	bool switch_records = live->switch_records;
	size_t index = off_cpu_request(&session->requests, live);
	TRY(session_open(session));
	struct thread_states *threads = session_follow_threads(session);
	session->source =
		off_cpu_wrap(session->source, threads, session->live, index, switch_records);
	return NULL;
}

struct totals {
	struct kept_counts kept;
	uint64_t flushes;
};

/* Copies records until the source ends. Those that come once the file is full are left out. */
static struct error *copy_records(struct session *session, const struct record_options *options,
				  struct writer *writer, struct totals *totals)
{
	bool unflushed = false, full = false;
	for (;;) {
		const struct record *record;
		TRY(session->source->next(session->source, &record));
		if (record && record->type != RECORD_IDLE && !full) {
			TRY(writer_add(writer, record));
			if (record->type == PERF_RECORD_SAMPLE) {
				totals->kept.samples++;
				stack_counts_add(&totals->kept.stacks, record);
			}
			unflushed = true;
		} else if (unflushed) {
			TRY(writer_flush(writer));
			totals->flushes++;
			unflushed = false;
		}
		if (!record)
			return NULL;
		if (!full && options->max_size && writer_size(writer) >= options->max_size) {
			log_notice("[ perf record: perf size limit reached (%" PRIu64
				   " KB), stopping session ]",
				   writer_size(writer) >> 10);
			session_stop(session);
			full = true;
		}
	}
}

struct error *recorder_run(struct recorder *recorder)
{
	struct session *session = &recorder->session;
	struct session_probes *probes = &recorder->probes;
	const struct record_options *options = &recorder->options;
	TRY(check_rate(recorder));
	TRY(check_output(options));
	probes->for_recording = true;
	session->options.target.output_to_stderr = is_pipe_mode(options);
	recorder->hooks.open = open_stages;
	TRY(rounds_open(session, probes, &recorder->hooks));
	struct recording *recording = session->source->recording;
	for (char *const *argv = options->command_line; *argv; argv++)
		vec_push(&recording->command_line, *argv);
	TRY(live_start(session->live));

	AUTO(writer) *writer = NULL;
	struct totals totals = { 0 };
	TRY(writer_open(recording, &options->file, &writer));
	TRY(copy_records(session, options, writer, &totals));
	log_notice("[ perf record: Woken up %" PRIu64 " times to write data ]", totals.flushes);
	if (!options->no_build_ids)
		unwinding_keep_files(session->machine, !options->no_cache, recording);
	TRY(writer_finish(writer));
	session_report_losses(session, &totals.kept);
	session_probes_report(probes);
	log_notice("[ perf record: Captured and wrote %.3f MB %s (%" PRIu64 " samples) ]",
		   (double)writer_size(writer) / (1 << 20), options->file.path,
		   totals.kept.samples);
	return NULL;
}

void recorder_drop(struct recorder *recorder)
{
	source_free(TAKE(recorder->session.source)); /* a probe that is in use cannot be removed */
	session_probes_drop(&recorder->probes);
	session_drop(&recorder->session);
}

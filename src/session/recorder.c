#include "session/recorder.h"

#include <inttypes.h>
#include <time.h>

#include "base/clock.h"
#include "base/log.h"
#include "process/off_cpu.h"
#include "process/unwinding.h"
#include "session/record_files.h"
#include "session/wall_clock.h"

#define WALL_PARTS_PER_FILE 50

static bool has_plain_probes(const struct recorder *recorder)
{
	vec_each (request, &recorder->probes.requests) {
		if (!request->question->takes_snapshots)
			return true;
	}
	return false;
}

/* The events that only ask for a switch go last, since the first carries the side band. They are
 * no reason to leave out the default event, and nor are the probes that ask for snapshots. */
static struct error *set_triggers_aside(struct recorder *recorder)
{
	struct event_requests *requests = &recorder->session.requests;
	struct event_requests *triggers = &recorder->session.last_requests;
	size_t recorded = 0;
	vec_each (request, requests) {
		if (request->is_internal)
			vec_push(triggers, *request);
		else
			requests->at[recorded++] = *request;
	}
	requests->count = recorded;
	if (recorded || recorder->options.wall || has_plain_probes(recorder) ||
	    (!triggers->count && !recorder->probes.requests.count))
		return NULL;
	return session_add_default_event(&recorder->session);
}

static bool cuts_stream(const struct recorder *recorder)
{
	return recorder->options.output.switches || recorder->options.output.overwrites;
}

/* What it takes for files to start and end in the middle of the stream. */
static struct error *prepare_cuts(struct recorder *recorder)
{
	struct session *session = &recorder->session;
	vec_each (request, &session->requests) {
		if (request->reads_group)
			return error_new(
				ERR_USAGE,
				"the counts of :S run from the start, so they need one whole file");
	}
	/* The kernel's own clock cannot be read, to tell which records came before a signal. */
	if (!session->options.has_clock)
		session->options.clock = CLOCK_MONOTONIC;
	session->options.has_clock = true;
	TRY(session_hold_interrupts(session));
	if (recorder->options.switching.on_signal)
		interrupts_expect_requests(session->interrupts);
	return NULL;
}

/* A probe's hits are paired and filtered after the kernel, so it must report every one. */
static struct error *check_rate(const struct recorder *recorder)
{
	const struct live_options *live = &recorder->session.options;
	if (!has_plain_probes(recorder) || (live->period <= 1 && !live->frequency))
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

/* A wait that goes on is recorded in parts, which must be short beside the time in a file. */
static uint64_t wall_interval_ns(const struct record_options *options)
{
	uint64_t file_ns = options->output.keep_ns ?: options->switching.every_ns;
	uint64_t part_ns = file_ns ? file_ns / WALL_PARTS_PER_FILE : NS_PER_S;
	return MIN(part_ns, NS_PER_S);
}

/* Opens the pipeline, up to the writer. */
static struct error *open_stages(struct round_hooks *hooks)
{
	struct recorder *recorder = CONTAINER_OF(hooks, struct recorder, hooks);
	struct session *session = &recorder->session;
	const struct record_options *options = &recorder->options;
	struct live_options *live = &session->options;
	if (options->wall && options->off_cpu)
		return error_new(ERR_USAGE,
				 "--wall cannot be used with --off-cpu: it has the waits too");
	if (options->wall)
		return wall_clock_open(session, wall_interval_ns(options));
	/* A probe's hit is read by the machine as it was at that time. */
	session->reads_ahead = !recorder->probes.requests.count;
	if (!options->off_cpu)
		return session_open(session);
	if (session->all_user || live->toggle_ms.count > 1)
		return error_new(
			ERR_USAGE,
			"--off-cpu cannot be used with --all-user, or with spans in --delay");
	if (live->target.cpus.count)
		log_warning("with -C, a wait lasts until its thread is next seen on those CPUs");
	if (!session->requests.count)
		TRY(session_add_default_event(session));
	bool switch_records = live->switch_records;
	size_t index = off_cpu_request(&session->requests, live);
	TRY(session_open(session));
	session->source = off_cpu_wrap(session->source, session->live, index, switch_records);
	return NULL;
}

/* Leaves out of the files' events those that only ask for a switch. */
static void describe_files(struct recorder *recorder)
{
	const struct recording *given = recorder->session.source->recording;
	struct recording *recording = recorder->recording = recording_copy(given);
	for (char *const *argv = recorder->options.command_line; *argv; argv++)
		vec_push(&recording->command_line, *argv);
	vec_each (event, &recording->events)
		vec_push(&recorder->stored_events, *event);
	const struct session *session = &recorder->session;
	for (size_t i = session->requests.count - session->last_requests.count;
	     i < session->requests.count; i++) {
		const struct event *opened = session->live->recording->events.at[i];
		struct event *trigger =
			*events_by_id_find(&recording->events_by_id, opened->ids.at[0]);
		recorder->stored_events.at[trigger->index] = NULL;
		numbers_drop(&trigger->ids);
	}
	recording->events.count = 0;
	vec_each (event, &recorder->stored_events) {
		if (!*event)
			continue;
		(*event)->index = recording->events.count;
		vec_push(&recording->events, *event);
	}
}

static bool asks_for_snapshot(const struct recorder *recorder, const struct record *sample)
{
	const struct hit *hit = sample->sample.hit;
	return hit &&
	       recorder->probes.planner.plan.probes.at[hit->probe_index]->question->takes_snapshots;
}

static struct error *take_record(struct recorder *recorder, struct switching *switching,
				 const struct record *record)
{
	if (cuts_stream(recorder))
		TRY(switching_advance(switching, record));
	if (record->type == RECORD_IDLE)
		return record_output_flush(switching->output);
	struct record stored = *record;
	stored.event = recorder->stored_events.at[record->event ? record->event->index : 0];
	if (record->type == PERF_RECORD_SAMPLE) {
		if (!stored.event || asks_for_snapshot(recorder, record))
			switching_note_trigger(switching, record->time);
		if (stored.event) {
			recorder->kept.samples++;
			stack_counts_add(&recorder->kept.stacks, record);
		}
	}
	return stored.event ? record_output_add(switching->output, &stored) : NULL;
}

/* Copies records until the source ends. Those that come once the file is full are left out. */
static struct error *copy_records(struct recorder *recorder, struct record_output *output)
{
	struct session *session = &recorder->session;
	const struct record_options *options = &recorder->options;
	struct switching switching = { &options->switching, output, session->interrupts,
				       session->options.clock };
	for (bool full = false;;) {
		const struct record *record;
		TRY(session->source->next(session->source, &record));
		if (!record)
			return switching_finish(&switching, session_result(session).end_time);
		if (full)
			continue;
		TRY(take_record(recorder, &switching, record));
		full = options->max_size && record_output_size(output) >= options->max_size;
		if (full) {
			log_notice("[ perf record: perf size limit reached (%" PRIu64
				   " KB), stopping session ]",
				   record_output_size(output) >> 10);
			TRY(record_output_flush(output));
			session_stop(session);
		}
	}
}

struct error *recorder_run(struct recorder *recorder)
{
	struct session *session = &recorder->session;
	struct session_probes *probes = &recorder->probes;
	const struct output_options *options = &recorder->options.output;
	TRY(set_triggers_aside(recorder));
	TRY(check_rate(recorder));
	TRY(record_path_check(options->file.path));
	if (cuts_stream(recorder))
		TRY(prepare_cuts(recorder));
	probes->for_recording = true;
	session->options.target.output_to_stderr = strcmp(options->file.path, "-") == 0;
	recorder->hooks.open = open_stages;
	TRY(rounds_open(session, probes, &recorder->hooks));
	describe_files(recorder);
	TRY(live_start(session->live));

	AUTO(record_output) *output = NULL;
	TRY(record_output_open(options, recorder->recording, session->machine, &output));
	TRY(copy_records(recorder, output));
	TRY(record_output_finish(output));
	session_report_losses(session, &recorder->kept);
	session_probes_report(probes);
	record_output_summarize(output);
	return NULL;
}

void recorder_drop(struct recorder *recorder)
{
	source_free(TAKE(recorder->session.source)); /* a probe that is in use cannot be removed */
	session_probes_drop(&recorder->probes);
	session_drop(&recorder->session);
	events_drop(&recorder->stored_events);
	recording_free(recorder->recording);
}

#include "session/record_output.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/log.h"
#include "perfdata/history.h"
#include "process/unwinding.h"
#include "session/record_files.h"

#define PAUSE_NS_PER_BYTE 50 /* after a snapshot: 20 MB a second */

/* While `thread` runs, it alone uses this, and the output's `files`. */
struct snapshot_job {
	pthread_t thread;
	struct recording *recording; /* NULL if there is no job */
	struct excerpt excerpt;
	atomic_bool is_done;
};

struct record_output {
	const struct output_options *options;
	struct recording *recording;
	struct machine *machine;
	struct record_files files;
	struct preamble *preamble; /* NULL if all goes into one file */
	uint64_t latest_time, wakeups;
	bool is_unflushed;

	struct writer *writer; /* with a history, NULL until the end */
	uint64_t preamble_size; /* in the writer's file */

	struct history history;
	struct text encoded;
	uint64_t added_size, reached_time, rested_ns;
	struct snapshot_job job;
};

struct error *record_output_open(const struct output_options *options, struct recording *recording,
				 struct machine *machine, struct record_output **out)
{
	AUTO(record_output) *output = NEW(struct record_output);
	output->options = options;
	output->recording = recording;
	output->machine = machine;
	unwinding_gather_generated_names(machine);
	output->files = (struct record_files){ options->file.path, options->most_files };
	if (options->switches || options->overwrites)
		output->preamble = preamble_new();
	output->history = (struct history){ recording, output->preamble, options->keep_bytes };
	if (!options->overwrites)
		TRY(writer_open(recording, &options->file, &output->writer));
	*out = TAKE(output);
	return NULL;
}

struct error *record_output_add(struct record_output *output, const struct record *record)
{
	output->is_unflushed = true;
	output->latest_time = MAX(output->latest_time, record->time);
	if (output->writer) {
		if (output->preamble && record->type != PERF_RECORD_SAMPLE)
			preamble_apply(output->preamble, record);
		return writer_add(output->writer, record);
	}
	output->encoded.count = 0;
	TRY(record_store(output->recording, record, &output->encoded));
	history_add(&output->history, text_bytes(&output->encoded));
	output->added_size += output->encoded.count;
	return NULL;
}

struct error *record_output_flush(struct record_output *output)
{
	output->wakeups += output->is_unflushed;
	output->is_unflushed = false;
	return output->writer ? writer_flush(output->writer) : NULL;
}

void record_output_reach(struct record_output *output, uint64_t time)
{
	uint64_t keep_ns = output->options->keep_ns;
	output->reached_time = MAX(output->reached_time, time);
	if (keep_ns && time > keep_ns)
		history_forget_before(&output->history, time - keep_ns);
}

uint64_t record_output_size(const struct record_output *output)
{
	return output->writer ? writer_size(output->writer) - output->preamble_size
			      : output->added_size;
}

static void keep_files(struct record_output *output)
{
	unwinding_keep_generated_names(output->machine, output->recording);
	if (!output->options->no_build_ids)
		unwinding_keep_files(output->machine, !output->options->no_cache,
				     output->recording);
}

static void take_excerpt(struct record_output *output, struct excerpt *out)
{
	uint64_t keep_ns = output->options->keep_ns, cut = output->history.crowded_out_time;
	if (keep_ns && cut && cut + keep_ns > output->reached_time) {
		log_warning("only the last %.1f s of %g fit in %.1f MB",
			    (double)(MAX(output->reached_time, cut) - cut) / NS_PER_S,
			    (double)keep_ns / NS_PER_S,
			    (double)output->options->keep_bytes / (1 << 20));
		if (log_level() > LOG_QUIET)
			log_hints("take fewer samples, or add a --keep with a larger size");
	}
	history_excerpt(&output->history, out);
}

static struct error *write_snapshot(struct record_output *output)
{
	AUTO(writer) *writer = NULL;
	TRY(writer_open(output->job.recording, &output->options->file, &writer));
	TRY(excerpt_write(&output->job.excerpt, writer));
	TRY(writer_finish(writer));
	return record_files_stamp(&output->files);
}

/* The history is still there, so a full disk need not end a recording of days. */
static void *run_job(void *argument)
{
	struct record_output *output = argument;
	error_warn(error_wrap(write_snapshot(output), "a snapshot is lost"));
	output->job.is_done = true;
	return NULL;
}

static void release_job(struct snapshot_job *job)
{
	recording_free(TAKE(job->recording));
	excerpt_drop(&job->excerpt);
	job->is_done = false;
}

static void await_job(struct snapshot_job *job)
{
	if (job->recording)
		pthread_join(job->thread, NULL);
	release_job(job);
}

static struct error *start_job(struct record_output *output)
{
	struct snapshot_job *job = &output->job;
	await_job(job);
	job->recording = recording_copy(output->recording);
	take_excerpt(output, &job->excerpt);
	output->added_size = 0;
	output->rested_ns = clock_now_ns() + output->history.size * PAUSE_NS_PER_BYTE;
	int failure = pthread_create(&job->thread, NULL, run_job, output);
	if (!failure)
		return NULL;
	release_job(job);
	return error_errno(failure, "cannot start a thread to write a snapshot");
}

bool record_output_is_busy(struct record_output *output)
{
	if (output->job.is_done)
		await_job(&output->job);
	return output->job.recording || clock_now_ns() < output->rested_ns;
}

static struct error *rotate(struct record_output *output)
{
	TRY(writer_finish(output->writer));
	writer_free(TAKE(output->writer));
	TRY(record_files_stamp(&output->files));
	TRY(writer_open(output->recording, &output->options->file, &output->writer));
	AUTO(text) start = { 0 };
	preamble_encode(output->preamble, output->recording->events.at[0], output->latest_time,
			&start);
	TRY(writer_add_encoded(output->writer, text_bytes(&start)));
	TRY(writer_flush(output->writer));
	/* Were it counted, a small limit would leave no room for samples. */
	output->preamble_size = writer_size(output->writer);
	return NULL;
}

struct error *record_output_switch(struct record_output *output)
{
	TRY(record_output_flush(output));
	log_notice("[ perf record: dump data: Woken up %" PRIu64 " times ]", output->wakeups);
	output->wakeups = 0;
	keep_files(output);
	return output->writer ? rotate(output) : start_job(output);
}

struct error *record_output_finish(struct record_output *output)
{
	await_job(&output->job);
	TRY(record_output_flush(output));
	log_notice("[ perf record: Woken up %" PRIu64 " times to write data ]", output->wakeups);
	keep_files(output);
	if (!output->writer) {
		AUTO(excerpt) excerpt = { 0 };
		take_excerpt(output, &excerpt);
		TRY(writer_open(output->recording, &output->options->file, &output->writer));
		TRY(excerpt_write(&excerpt, output->writer));
	}
	TRY(writer_finish(output->writer));
	return output->options->stamps_last ? record_files_stamp(&output->files) : NULL;
}

void record_output_summarize(const struct record_output *output)
{
	const struct output_options *options = output->options;
	AUTO(text) samples = { 0 };
	if (!options->switches || !options->stamps_last)
		text_printf(&samples, " (%" PRIu64 " samples)", writer_samples(output->writer));
	log_notice("[ perf record: Captured and wrote %.3f MB %s%s%s ]",
		   (double)writer_size(output->writer) / (1 << 20), options->file.path,
		   options->stamps_last ? ".<timestamp>" : "", text_string(&samples));
}

void record_output_free(struct record_output *output)
{
	if (!output)
		return;
	await_job(&output->job);
	writer_free(output->writer);
	history_drop(&output->history);
	preamble_free(output->preamble);
	record_files_drop(&output->files);
	text_drop(&output->encoded);
	free(output);
}

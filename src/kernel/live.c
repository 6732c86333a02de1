#include "kernel/live.h"

#include <unistd.h>

#include "base/clock.h"
#include "kernel/drain.h"
#include "kernel/drain_thread.h"
#include "kernel/existing.h"
#include "kernel/system_files.h"

struct live {
	struct source source;
	const struct live_options *options;
	struct interrupts *interrupts;
	struct workload *workload; /* or NULL */
	struct sampler sampler;
	struct queue *queue;
	struct drain_thread *drainer;
	struct mapping_listener *listener; /* or NULL */
	struct feed *feed; /* or NULL */
	bool running; /* from the start until the queue has ended */
	uint32_t own_pid;

	/* Made-up records: they come before the kernel's, and again after them. */
	struct existing made_up;
	size_t made_up_given;

	struct live_result result;
	struct record record;
	struct numbers internal; /* the indexes of such events, whose samples are not counted */
	struct numbers scratch;
	bool can_hold; /* `record` */
	uint64_t last_time, gap_end;
};

static struct live *live_of(const struct source *source)
{
	return CONTAINER_OF(source, struct live, source);
}

/* The kernel reports a loss with the next record that fits, so never that of the last ones. */
static void add_last_losses(struct live *live)
{
	const struct numbers *losses = &live->sampler.lost;
	const struct event *worst = NULL;
	uint64_t total = 0, most = 0;
	for (size_t i = 0; i < losses->count; i++) {
		uint64_t lost = losses->at[i];
		total += lost;
		if (lost > most) {
			most = lost;
			worst = live->source.recording->events.at[i];
		}
	}
	live->result.lost_tracking = MAX(live->result.lost_tracking, live->sampler.lost_tracking);
	if (!worst || total <= live->result.lost)
		return;
	uint64_t id = worst->ids.at[0];
	vec_push(&live->made_up.records,
		 (struct record){ .type = PERF_RECORD_LOST,
				  .event = worst,
				  .time = live->last_time,
				  .id = id,
				  .lost = { id, total - live->result.lost } });
	live->result.lost = total;
}

void live_end_command(struct workload *workload, const struct live_options *options,
		      struct interrupt cause, struct live_result *result)
{
	workload_finish(workload, cause,
			options->pass_signals && signal_asks_to_end(cause.signal) ? cause.signal
										  : SIGTERM);
	if (workload->was_ended)
		result->ended_command_status = workload->status;
	else
		result->command_status = workload->status;
}

static void finish(struct live *live)
{
	struct ending ending = drain_thread_ending(live->drainer);
	struct interrupt interrupt = ending.interrupt;
	live->result.end_time = live->options->has_clock ? ending.time : live->last_time;
	live->running = false;
	live->result.signal = interrupt.signal;
	add_last_losses(live);
	if (live->workload)
		live_end_command(live->workload, live->options, interrupt, &live->result);
}

/* Counts the record. False if it is to be left out. */
static bool admit(struct live *live, const struct record *record)
{
	live->last_time = MAX(live->last_time, record->time);
	if (record->type == RECORD_GAP) {
		struct gap_record gap;
		memcpy(&gap, record->bytes.at, sizeof gap);
		live->gap_end = MAX(live->gap_end, gap.end);
		return false;
	}
	if (overlap_is_double(&live->sampler.overlap, record))
		return false;
	if (record->type == PERF_RECORD_SAMPLE) {
		if (live->options->exclude_self && record->pid == live->own_pid)
			return false;
		live->result.samples += !numbers_contain(&live->internal, record->event->index);
	} else if (record->type == PERF_RECORD_LOST) {
		bool of_tracker = numbers_contain(&live->sampler.tracker_ids, record->lost.id);
		*(of_tracker ? &live->result.lost_tracking : &live->result.lost) +=
			record->lost.count;
		if (!of_tracker)
			live->gap_end = MAX(live->gap_end, record->time);
	}
	return true;
}

static bool take_made_up(struct live *live)
{
	if (live->made_up_given == live->made_up.records.count)
		return false;
	live->record = live->made_up.records.at[live->made_up_given++];
	if (!live->record.event)
		live->record.event = live->source.recording->events.at[0];
	return true;
}

static struct error *decode_own(struct live *live, struct bytes bytes)
{
	struct perf_event_header header;
	memcpy(&header, bytes.at, sizeof header);
	TRY(record_decode(live->source.recording, (struct bytes){ bytes.at, header.size },
			  &live->scratch, &live->record));
	if (bytes.size > header.size)
		live->record.sample.capture =
			(struct bytes){ bytes.at + header.size, bytes.size - header.size };
	live->can_hold = !live->scratch.count;
	return NULL;
}

static struct error *decode(struct live *live, struct bytes bytes)
{
	uint32_t type;
	memcpy(&type, bytes.at, sizeof type);
	if (type != FEED_RECORD)
		return decode_own(live, bytes);
	live->feed->decode(live->feed, bytes, &live->record);
	return NULL;
}

static struct error *live_next(struct source *source, const struct record **out)
{
	struct live *live = live_of(source);
	*out = &live->record;
	for (live->can_hold = false; !take_made_up(live); live->can_hold = false) {
		if (!live->running) {
			*out = NULL;
			return NULL;
		}
		struct bytes bytes;
		switch (queue_next(live->queue, &bytes)) {
		case QUEUE_RECORD:
			TRY(decode(live, bytes));
			if (admit(live, &live->record))
				return NULL;
			break;
		case QUEUE_IDLE:
			live->record = (struct record){ .type = RECORD_IDLE };
			return NULL;
		case QUEUE_END:
			finish(live);
			break;
		}
	}
	return NULL;
}

static void live_release(struct source *source)
{
	struct live *live = live_of(source);
	drain_thread_free(live->drainer);
	workload_free(live->workload);
	sampler_drop(&live->sampler);
	queue_free(live->queue);
	existing_drop(&live->made_up);
	numbers_drop(&live->internal);
	numbers_drop(&live->scratch);
	recording_free(source->recording);
	free(live);
}

struct error *live_open(struct event_requests *requests, const struct live_options *options,
			struct interrupts *interrupts, struct source **out)
{
	if (!requests->count || (target_is_command(&options->target) && !options->target.command))
		return error_new(ERR_USAGE, "there is nothing to watch");
	struct live *live = NEW(struct live);
	live->source = (struct source){ recording_new_here(), live_next, live_release };
	live->options = options;
	live->interrupts = interrupts;
	if (options->has_clock)
		live->source.recording->clock_reference =
			(struct clock_reference){ .clock = (uint32_t)options->clock,
						  .clock_ns = clock_read_ns(options->clock),
						  .wall_ns = clock_read_ns(CLOCK_REALTIME) };
	live->own_pid = (uint32_t)getpid();
	live->queue = queue_new();
	if (options->idle_period_ns)
		queue_set_idle_period(live->queue, options->idle_period_ns);
	live->made_up.tells_versions = options->target.waits;
	AUTO(source) *source = &live->source;
	for (size_t i = 0; i < requests->count; i++) {
		if (requests->at[i].is_internal)
			vec_push(&live->internal, i);
	}
	if (options->target.command)
		TRY(workload_fork(&options->target, live->interrupts, &live->workload));
	raise_descriptor_limit(); /* for the files that later stages hold; not for the command */
	int command_pid = live->workload ? live->workload->pid : 0;
	TRY(sampler_open(requests, options, command_pid, source->recording, &live->sampler));
	*out = TAKE(source);
	return NULL;
}

static void describe_processes(struct live *live)
{
	const struct numbers *tids = &live->sampler.coverage.tids;
	AUTO(numbers) pids = { 0 };
	if (!tids->count)
		folder_numbers("/proc", &pids);
	vec_each (tid, tids) {
		int64_t pid = thread_status_number(*tid, "Tgid");
		if (pid > 0)
			vec_push(&pids, (uint64_t)pid);
	}
	numbers_sort_unique(&pids);
	vec_each (pid, &pids)
		existing_add_process(&live->made_up, (uint32_t)*pid,
				     live->sampler.tracker_attr.mmap_data);
	/* Captures need to know of an interpreter before its first sample. */
	const struct capturer *capturer = live->options->capturer;
	vec_each (record, &live->made_up.records) {
		if (capturer && capturer->guide.is_open && live->listener &&
		    record->type == PERF_RECORD_MMAP2)
			live->listener->notice(live->listener, record);
	}
}

static bool samples_kernel(const struct recording *recording)
{
	vec_each (event, &recording->events) {
		if (!(*event)->attr.exclude_kernel)
			return true;
	}
	return false;
}

void live_tell_mappings(struct source *source, struct mapping_listener *listener)
{
	live_of(source)->listener = listener;
}

void live_take_feed(struct source *source, struct feed *feed)
{
	live_of(source)->feed = feed;
}

const struct coverage *live_coverage(const struct source *source)
{
	return &live_of(source)->sampler.coverage;
}

struct error *live_reopen_watchpoint(struct source *source, size_t index,
				     struct event_request *request)
{
	struct live *live = live_of(source);
	return sampler_open_watchpoint(&live->sampler, index, request, &live->options->target);
}

struct error *live_start(struct source *source)
{
	struct live *live = live_of(source);
	bool follows_command = target_starts_at_exec(&live->options->target);
	if (samples_kernel(source->recording))
		existing_add_kernel(&live->made_up);
	if (follows_command) {
		uint32_t pid = (uint32_t)live->workload->pid;
		existing_add_name(&live->made_up, pid, pid, WORKLOAD_FIRST_NAME);
	} else {
		/* In this order, whatever /proc does not show yet is reported by the kernel. */
		counter_enable(&live->sampler.tracker, true);
		describe_processes(live);
		if (!live->options->toggle_ms.count)
			counters_enable(&live->sampler.counters, true);
	}
	live->sampler.is_enabled = !live->options->toggle_ms.count;
	TRY(drain_thread_start(&(struct drain_inputs){ source->recording, live->options,
						       &live->sampler, live->interrupts,
						       live->workload, live->queue, live->listener,
						       live->feed },
			       &live->drainer));
	live->running = true;
	return live->workload ? workload_start(live->workload) : NULL;
}

void live_stop(struct source *source)
{
	struct live *live = live_of(source);
	if (live->drainer)
		drain_thread_stop(live->drainer);
}

bool live_can_hold(const struct source *source)
{
	return live_of(source)->can_hold;
}

struct queue_block *live_hold(struct source *source)
{
	return queue_hold(live_of(source)->queue);
}

void live_let_go(struct source *source, struct queue_block *held)
{
	queue_let_go(live_of(source)->queue, held);
}

void live_wake_by(struct source *source, uint64_t ns)
{
	queue_idle_by(live_of(source)->queue, ns);
}

uint64_t live_gap_end(const struct source *source)
{
	return live_of(source)->gap_end;
}

void live_expect_additions(struct source *source, size_t like)
{
	source->recording->adopter = source->recording->events.at[like];
}

struct error *live_add(struct source *source, const struct event_request *tracepoint, uint32_t pid)
{
	struct event_request request = *tracepoint;
	request.attr = source->recording->adopter->attr;
	request.attr.config = tracepoint->attr.config;
	return sampler_add(&live_of(source)->sampler, &request, pid);
}

void live_remove(struct source *source, const struct numbers *tracepoints)
{
	sampler_remove(&live_of(source)->sampler, tracepoints);
}

struct live_result live_result(const struct source *source)
{
	return live_of(source)->result;
}

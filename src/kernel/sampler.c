#include "kernel/sampler.h"

#include <unistd.h>

#include "base/log.h"
#include "base/words.h"
#include "kernel/sampling.h"
#include "perfdata/tracepoint.h"

#define TRACKING_RING_SIZE ((size_t)256 << 10)
#define SAMPLE_SIZE_LIMIT ((size_t)12 << 10) /* with raw data and a chain, but no stack copy */
#define MAX_WATCH_ATTEMPTS 10
#define MAX_GENERATIONS 3 /* of threads that start others before they have their events */

/* Halves the rings until they fit the limit on locked memory. */
static struct error *open_rings(struct sampler *sampler, const struct live_options *options,
				const struct numbers *all_cpus, size_t wanted)
{
	const struct perf_event_attr clock = { .use_clockid = options->has_clock,
					       .clockid = options->clock };
	struct perf_event_attr prompt = clock;
	prompt.wakeup_watermark = 1; /* a mapped file must be opened before its process ends */
	size_t page = (size_t)getpagesize();
	for (size_t size = wanted;; size /= 2) {
		size_t tracking =
			MAX(size == wanted ? TRACKING_RING_SIZE : MIN(TRACKING_RING_SIZE, size / 2),
			    page);
		AUTO(error) *err =
			rings_open(all_cpus, tracking, &prompt, &sampler->tracking_rings);
		if (!err)
			err = rings_open(&sampler->coverage.cpus, size, &clock,
					 &sampler->sample_rings);
		if (!err && size < wanted)
			(options->ring_pages ? log_warning : log_debug)(
				"ring buffers have %zu KiB, not %zu: locked memory is limited by "
				"'ulimit -l' and kernel.perf_event_mlock_kb",
				size >> 10, wanted >> 10);
		if (!err || err->kind != ERR_LIMIT || size <= page)
			return TAKE(err);
		rings_drop(&sampler->tracking_rings);
	}
}

static bool fall_back_to_clock(struct event_request *request, struct arena *arena)
{
	struct perf_event_attr *attr = &request->attr;
	if (!request->may_become_clock ||
	    !event_is(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return false;
	log_debug("The cycles event is not supported, trying to fall back to cpu-clock");
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = request->most_precise = false;
	if (starts_with(request->name, "cycles") || starts_with(request->name, "cpu-cycles"))
		request->name = arena_printf(arena, "cpu-clock%s",
					     attr->exclude_kernel ? ":u"
					     : attr->exclude_user ? ":k"
								  : "");
	return true;
}

/* The hardware has no room for a thread to have a watchpoint twice. So if any thread was born
 * meanwhile, and may have inherited it, this starts over. */
struct error *sampler_open_watchpoint(struct sampler *sampler, size_t index,
				      struct event_request *request, const struct target *target)
{
	struct counter *counter = &sampler->counters.at[index];
	AUTO(arena) scratch = { 0 };
	AUTO(numbers) born = { 0 };
	AUTO(coverage) coverage = coverage_copy(&sampler->coverage);
	int attempts = 0;
	do {
		counter_drop(counter);
		TRY(counter_open(request, &coverage, NULL, &scratch, counter));
		born.count = 0;
		coverage_extend(&coverage, target, &born);
	} while (born.count && ++attempts < MAX_WATCH_ATTEMPTS);
	if (born.count)
		log_warning(
			"%zu threads started while sonde attached, and %s may not be watched in them",
			born.count, request->name);
	return rings_attach(&sampler->sample_rings, counter);
}

static struct error *open_counters(struct sampler *sampler, struct event_requests *requests,
				   const struct coverage *coverage, struct arena *arena)
{
	vec_grow_to(&sampler->counters, requests->count);
	const struct counter *group = NULL;
	for (size_t i = 0; i < requests->count; i++) {
		struct event_request *request = &requests->at[i];
		struct counter *counter = &sampler->counters.at[i];
		if (request->finder || (request_is_on_all_cpus(request) && counter->fds.count))
			continue;
		const struct counter *leader = request->in_group ? group : NULL;
		const struct coverage whole_cpus = { .cpus = coverage->cpus };
		struct error *err = counter_open(
			request, request_is_on_all_cpus(request) ? &whole_cpus : coverage, leader,
			arena, counter);
		if (err && err->kind == ERR_UNSUPPORTED && fall_back_to_clock(request, arena)) {
			error_free(err);
			counter_drop(counter);
			err = counter_open(request, coverage, leader, arena, counter);
		}
		TRY(err);
		TRY(rings_attach(&sampler->sample_rings, counter));
		group = leader ? leader : counter;
	}
	return NULL;
}

static struct error *open_events(struct sampler *sampler, struct event_requests *requests,
				 const struct live_options *options, const struct numbers *all_cpus,
				 const struct numbers *tids, struct arena *arena)
{
	struct coverage coverage = sampler->coverage;
	coverage.tids = *tids;
	TRY(open_counters(sampler, requests, &coverage, arena));
	counter_open_anchor(requests, &coverage, &sampler->anchor);
	/* A mapping made on any CPU may be used on the watched ones. */
	coverage.cpus = *all_cpus;
	struct event_request tracker = sampling_tracker(options, requests);
	if (sampler->tracker.fds.count)
		tracker.attr = sampler->tracker_attr;
	TRY(counter_open(&tracker, &coverage, NULL, arena, &sampler->tracker));
	sampler->tracker_attr = tracker.attr;
	return rings_attach(&sampler->tracking_rings, &sampler->tracker);
}

static void close_events(struct sampler *sampler)
{
	counter_drop(&sampler->tracker);
	counters_close(&sampler->counters);
	counters_close(&sampler->added);
	counter_drop(&sampler->anchor);
	capturer_disconnect(sampler->capturer, &sampler->pieces);
}

static struct error *note_overlap(struct sampler *sampler, size_t cpu_limit)
{
	for (size_t i = 0; i <= sampler->counters.count; i++) {
		struct counter *counter = i ? &sampler->counters.at[i - 1] : &sampler->tracker;
		TRY(counter_find_ids(counter));
		each_open_fd (opened, counter)
			overlap_add(&sampler->overlap, opened->id,
				    i * cpu_limit + (size_t)opened->cpu);
	}
	return NULL;
}

static struct error *add_ids(struct counter *counter, struct recording *recording,
			     struct event *event)
{
	TRY(counter_find_ids(counter));
	each_open_fd (opened, counter)
		recording_add_id(recording, event, opened->id);
	return NULL;
}

static struct error *describe_events(struct sampler *sampler, const struct event_requests *requests,
				     struct recording *recording)
{
	const struct event *leader = NULL;
	for (size_t i = 0; i < requests->count; i++) {
		const struct event_request *request = &requests->at[i];
		struct event *event = recording_add_event(recording, request->name, &request->attr);
		event->is_captured = request->is_captured;
		event->leader = leader = request->in_group && leader ? leader : event;
		if (request->tracepoint_format)
			TRY(tracepoint_parse(recording, request->tracepoint_group,
					     request->tracepoint_format, &event->tracepoint));
		TRY(add_ids(&sampler->counters.at[i], recording, event));
	}
	struct event *first = recording->events.at[0];
	sampling_adopt_tracking(&sampler->tracker_attr, &first->attr);
	TRY(add_ids(&sampler->pieces, recording, first)); /* for their records of losses */
	size_t own_ids = first->ids.count;
	TRY(add_ids(&sampler->tracker, recording, first));
	for (size_t i = own_ids; i < first->ids.count; i++)
		vec_push(&sampler->tracker_ids, first->ids.at[i]);
	return NULL;
}

static void set_headroom(struct rings *rings, const struct event_requests *requests)
{
	size_t stack = 0;
	vec_each (request, requests)
		stack = MAX(stack, request->is_captured ? CAPTURE_PIECE_SIZE
							: request->attr.sample_stack_user);
	vec_each (ring, rings)
		ring->headroom = MIN(ring->size / 2, SAMPLE_SIZE_LIMIT + stack);
}

/* A program on a tracepoint would run for everyone who traces it. */
static bool wants_capturer(const struct sampler *sampler, const struct event_request *request)
{
	return request->stack.may_be_captured && !request->is_fed && !request->program &&
	       !request->output_map && request->attr.type != PERF_TYPE_TRACEPOINT &&
	       sampler->sample_rings.at[0].size >= CAPTURER_SMALLEST_RING;
}

/* Without BPF, the kernel's own copy serves. */
static void choose_captured(struct sampler *sampler, struct event_requests *requests,
			    struct capturer *capturer)
{
	for (size_t i = requests->count; i--;) {
		struct event_request *request = &requests->at[i];
		if (wants_capturer(sampler, request) && error_tolerate(capturer_open(capturer))) {
			request->program = &capturer->program;
			request->is_captured = true;
		}
		if (request->is_captured) {
			sampler->capturer = capturer;
			sampler->first_captured = i;
		}
	}
}

struct error *sampler_open(struct event_requests *requests, const struct live_options *options,
			   int command_pid, struct recording *recording, struct sampler *out)
{
	AUTO(numbers) all_cpus = { 0 };
	TRY(cpus_present(&all_cpus));
	TRY(late_cpus_begin(&out->late_cpus));
	out->late_cpus.are_chosen = options->target.cpus.count;
	TRY(coverage_resolve(&options->target, command_pid, true, &out->coverage));
	vec_each (request, requests)
		sampling_settle_stack(options, request);
	TRY(open_rings(out, options, &all_cpus,
		       options->ring_pages
			       ? options->ring_pages * (size_t)getpagesize()
			       : MIN(sampling_ring_size(requests, out->coverage.cpus.count),
				     options->largest_ring ?: SIZE_MAX)));
	choose_captured(out, requests, options->capturer);
	TRY(sampling_configure(options, out->sample_rings.at[0].size, requests, &recording->arena));
	set_headroom(&out->sample_rings, requests);
	TRY(open_events(out, requests, options, &all_cpus, &out->coverage.tids, &recording->arena));
	if (out->capturer)
		TRY(capturer_connect(out->capturer, &out->tracker_attr, &out->sample_rings,
				     &out->pieces));
	int generation = 0;
	for (; generation < MAX_GENERATIONS; generation++) {
		AUTO(numbers) born = { 0 };
		coverage_extend(&out->coverage, &options->target, &born);
		if (!born.count)
			break;
		log_debug("%zu threads started while the events were being opened", born.count);
		TRY(open_events(out, requests, options, &all_cpus, &born, &recording->arena));
	}
	if (generation)
		TRY(note_overlap(out, *vec_last(&all_cpus) + 1));
	for (size_t i = 0; i < requests->count; i++) {
		if (requests->at[i].finder)
			TRY(sampler_open_watchpoint(out, i, &requests->at[i], &options->target));
	}
	return describe_events(out, requests, recording);
}

static struct error *add_counter(struct sampler *sampler, struct event_request *request,
				 uint64_t pid)
{
	AUTO(coverage) threads = { 0 };
	TRY(coverage_resolve(&(struct target){ .pids = { &pid, 1 } }, 0, false, &threads));
	const struct coverage coverage = { threads.tids, sampler->coverage.cpus };
	struct perf_event_attr *attr = &request->attr;
	sampling_adopt_tracking(&(struct perf_event_attr){ 0 }, attr);
	attr->context_switch = attr->enable_on_exec = false;
	attr->disabled = true;
	AUTO(arena) scratch = { 0 };
	vec_push(&sampler->added, (struct counter){ 0 });
	struct counter *counter = vec_last(&sampler->added);
	TRY(counter_open(request, &coverage, NULL, &scratch, counter));
	TRY(rings_attach(&sampler->sample_rings, counter));
	counter_enable(counter, true);
	return NULL;
}

struct error *sampler_add(struct sampler *sampler, struct event_request *request, uint32_t pid)
{
	pthread_mutex_lock(&sampler->lock);
	AUTO(error) *err = sampler->is_stopped ? NULL : add_counter(sampler, request, pid);
	pthread_mutex_unlock(&sampler->lock);
	return err && err->kind != ERR_NOT_FOUND ? TAKE(err) : NULL;
}

static uint64_t lost_by(const struct counter *counter)
{
	uint64_t lost = counter->earlier_losses;
	each_open_fd (opened, counter)
		lost += counter_read(counter, opened).lost;
	return lost;
}

static void note_losses(struct sampler *sampler, size_t index)
{
	vec_grow_to(&sampler->lost, sampler->counters.count);
	sampler->lost.at[index] += lost_by(&sampler->counters.at[index]);
}

/* All are stopped first, since each takes a while to close. */
void sampler_remove(struct sampler *sampler, const struct numbers *tracepoints)
{
	AUTO(counters) removed = { 0 };
	struct counters *const lists[] = { &sampler->counters, &sampler->added };
	pthread_mutex_lock(&sampler->lock);
	for (size_t i = 0; i < COUNT(lists) && !sampler->is_stopped; i++) {
		vec_each (counter, lists[i]) {
			const struct perf_event_attr *attr = &counter->request.attr;
			if (attr->type != PERF_TYPE_TRACEPOINT ||
			    !numbers_contain(tracepoints, attr->config))
				continue;
			counter_enable(counter, false);
			if (lists[i] == &sampler->counters)
				note_losses(sampler, (size_t)(counter - sampler->counters.at));
			vec_push(&removed, *counter);
			*counter = (struct counter){ 0 };
		}
	}
	pthread_mutex_unlock(&sampler->lock);
	counters_close(&removed);
}

void sampler_enable(struct sampler *sampler, bool enabled)
{
	pthread_mutex_lock(&sampler->lock);
	counters_enable(&sampler->counters, enabled);
	sampler->is_enabled = enabled;
	pthread_mutex_unlock(&sampler->lock);
}

void sampler_stop(struct sampler *sampler)
{
	pthread_mutex_lock(&sampler->lock);
	sampler->is_stopped = true;
	pthread_mutex_unlock(&sampler->lock);
	counters_enable(&sampler->counters, false);
	counters_enable(&sampler->added, false);
	counter_enable(&sampler->tracker, false);
	for (size_t i = 0; i < sampler->counters.count; i++)
		note_losses(sampler, i);
	sampler->lost.at[sampler->first_captured] += lost_by(&sampler->pieces);
	sampler->lost_tracking = lost_by(&sampler->tracker);
}

void sampler_close(struct sampler *sampler)
{
	close_events(sampler);
	rings_drop(&sampler->sample_rings);
	rings_drop(&sampler->tracking_rings);
}

void sampler_drop(struct sampler *sampler)
{
	sampler_close(sampler);
	coverage_drop(&sampler->coverage);
	overlap_drop(&sampler->overlap);
	numbers_drop(&sampler->tracker_ids);
	numbers_drop(&sampler->lost);
	numbers_drop(&sampler->late_cpus.lives);
}

#include "perfdata/completion.h"

#include "perfdata/attr.h"

/* Past this, samples no longer wait for their user frames. */
#define MAX_WAITING_BYTES ((size_t)64 << 20)

struct counter {
	uint64_t id;
	uint32_t tid; /* inherited counters count by thread; 0 for the others */
};

static uint64_t hash_counter(struct counter counter)
{
	return hash_pair(counter.id, counter.tid);
}

static bool equal_counters(struct counter a, struct counter b)
{
	return a.id == b.id && a.tid == b.tid;
}

DEFINE_TABLE(readings, struct counter, uint64_t, hash_counter, equal_counters)

struct waiting_sample {
	struct text stored;
};

DEFINE_VEC(waiting_samples, struct waiting_sample)
DEFINE_NUMBER_TABLE(waiting_by_thread, struct waiting_samples)
DEFINE_NUMBER_TABLE(pids_by_tid, uint32_t)

struct completion {
	struct source source;
	struct source *inner;
	bool inner_ended;

	const struct record *reading; /* the sample whose counters are being given; or NULL */
	size_t next_count;
	struct readings readings;
	struct record member;

	struct waiting_by_thread waiting;
	size_t waiting_bytes;
	struct waiting_samples released; /* to be given, from `next_released` on */
	size_t next_released;
	const struct record *cause; /* what released them; it follows them */
	struct numbers scratch, chain;
	struct record joined;

	struct pids_by_tid pids; /* only of threads other than a process's first */
	struct record wait;
};

/* NULL once the sample's counters are used up. */
static const struct record *next_member(struct completion *stage)
{
	const struct recording *recording = stage->source.recording;
	const struct record *sample = stage->reading;
	struct sample_count count;
	while (sample_count_at(recording, sample, stage->next_count++, &count)) {
		struct event **event = events_by_id_find(&recording->events_by_id, count.id);
		if (!event)
			continue;
		struct counter counter = { count.id, (*event)->attr.inherit ? sample->tid : 0 };
		uint64_t *last = &readings_insert(&stage->readings, counter, NULL)->value;
		uint64_t period = count.value - *last;
		*last = count.value;
		if (!period)
			continue;
		stage->member = *sample;
		stage->member.event = *event;
		stage->member.id = count.id;
		stage->member.bytes = (struct bytes){ 0 };
		stage->member.sample.period = period;
		return &stage->member;
	}
	stage->reading = NULL;
	return NULL;
}

/* Such a chain ends in a mark and a cookie. */
static bool is_deferred(struct chain chain)
{
	return chain.count >= 2 && chain.at[chain.count - 2] == CONTEXT_USER_DEFERRED;
}

static void start_waiting(struct completion *stage, const struct record *sample)
{
	struct waiting_sample waiting = { 0 };
	text_add_bytes(&waiting.stored, sample->bytes.at, sample->bytes.size);
	stage->waiting_bytes += sample->bytes.size;
	vec_push(&waiting_by_thread_insert(&stage->waiting, sample->tid, NULL)->value, waiting);
}

static void release(struct completion *stage, struct waiting_samples *samples)
{
	vec_each (sample, samples) {
		stage->waiting_bytes -= sample->stored.count;
		vec_push(&stage->released, *sample);
	}
	waiting_samples_drop(samples);
}

static void release_all(struct completion *stage)
{
	table_each (entry, &stage->waiting)
		release(stage, &entry->value);
	waiting_by_thread_drop(&stage->waiting);
}

/* False if none of the thread's samples was waiting. */
static bool release_thread(struct completion *stage, uint32_t tid)
{
	struct waiting_samples *samples = waiting_by_thread_find(&stage->waiting, tid);
	if (!samples)
		return false;
	release(stage, samples);
	waiting_by_thread_remove(&stage->waiting, tid);
	return true;
}

static void forget_released(struct completion *stage)
{
	vec_each (sample, &stage->released)
		text_drop(&sample->stored);
	stage->released.count = stage->next_released = 0;
}

/* Without its user frames, the chain is marked as cut. */
static void join_chain(struct completion *stage, struct chain *chain)
{
	const struct record *cause = stage->cause;
	stage->chain.count = 0;
	for (size_t i = 0; i + 2 < chain->count; i++)
		vec_push(&stage->chain, chain->at[i]);
	vec_push(&stage->chain, (uint64_t)PERF_CONTEXT_USER);
	if (cause && cause->type == RECORD_CALLCHAIN_DEFERRED &&
	    cause->deferred.cookie == chain->at[chain->count - 1]) {
		vec_each (address, &cause->deferred.chain)
			vec_push(&stage->chain, *address);
	}
	*chain = (struct chain){ stage->chain.at, stage->chain.count };
}

static struct error *next_released(struct completion *stage, const struct record **out)
{
	const struct text *stored = &stage->released.at[stage->next_released++].stored;
	TRY(record_decode(stage->source.recording,
			  (struct bytes){ (const uint8_t *)stored->at, stored->count },
			  &stage->scratch, &stage->joined));
	if (is_deferred(stage->joined.sample.chain))
		join_chain(stage, &stage->joined.sample.chain);
	stage->joined.bytes = (struct bytes){ 0 };
	*out = &stage->joined;
	return NULL;
}

/* True if the record is not to be given now. */
static bool holds_back(struct completion *stage, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE && is_deferred(record->sample.chain)) {
		start_waiting(stage, record);
		if (stage->waiting_bytes > MAX_WAITING_BYTES)
			release_all(stage);
		return true;
	}
	if ((record->type == RECORD_CALLCHAIN_DEFERRED && release_thread(stage, record->tid)) ||
	    (record->type == PERF_RECORD_EXIT && release_thread(stage, record->task.tid))) {
		stage->cause = record;
		return true;
	}
	return false;
}

static struct error *next_joined(struct completion *stage, const struct record **out)
{
	for (;;) {
		if (stage->next_released < stage->released.count)
			return next_released(stage, out);
		forget_released(stage);
		*out = TAKE(stage->cause);
		if (*out || stage->inner_ended)
			return NULL;
		TRY(stage->inner->next(stage->inner, out));
		if (*out && !holds_back(stage, *out))
			return NULL;
		if (!*out) {
			stage->inner_ended = true;
			release_all(stage);
		}
	}
}

static void note_thread(struct completion *stage, uint32_t pid, uint32_t tid)
{
	if (pid != tid)
		pids_by_tid_insert(&stage->pids, tid, NULL)->value = pid;
}

/* The raw data has a word with two ids, the wait's length, and a chain. perf writes the ids in
 * either order, so the threads that have been seen decide. */
static struct error *unpack_wait(struct completion *stage, const struct record **sample)
{
	struct record *wait = &stage->wait;
	*wait = **sample;
	struct cursor c = cursor_over(wait->sample.raw, stage->source.recording->swap);
	uint32_t first = cursor_u32(&c), second = cursor_u32(&c);
	const uint32_t *pid = pids_by_tid_find(&stage->pids, first);
	bool is_swapped = pid && *pid == second;
	wait->pid = is_swapped ? second : first;
	wait->tid = is_swapped ? first : second;
	wait->sample.period = cursor_u64(&c);
	struct numbers *chain = &stage->chain;
	chain->count = 0;
	for (uint64_t left = cursor_u64(&c); left && !c.failed; left--)
		vec_push(chain, cursor_u64(&c));
	if (c.failed)
		return error_new(ERR_INVALID, "a sample of %s does not fit its %zu bytes",
				 wait->event->name, wait->sample.raw.size);
	bool has_frames = chain->count > 1; /* a mark comes first */
	wait->sample.chain = (struct chain){ chain->at, has_frames ? chain->count : 0 };
	wait->sample.ip = has_frames ? chain->at[1] : 0;
	wait->misc = PERF_RECORD_MISC_USER;
	*sample = wait;
	return NULL;
}

static struct error *completion_next(struct source *source, const struct record **out)
{
	struct completion *stage = CONTAINER_OF(source, struct completion, source);
	for (;;) {
		if (stage->reading && (*out = next_member(stage)))
			return NULL;
		TRY(next_joined(stage, out));
		const struct record *record = *out;
		if (record && record->type == PERF_RECORD_COMM)
			note_thread(stage, record->comm.pid, record->comm.tid);
		else if (record && record->type == PERF_RECORD_FORK)
			note_thread(stage, record->task.pid, record->task.tid);
		else if (record && record->type == PERF_RECORD_SAMPLE &&
			 event_has_raw_waits(record->event))
			return unpack_wait(stage, out);
		if (!record || record->type != PERF_RECORD_SAMPLE || !record->sample.counts.size ||
		    !(record->event->attr.read_format & PERF_FORMAT_ID))
			return NULL;
		stage->reading = record;
		stage->next_count = 0;
	}
}

static void completion_release(struct source *source)
{
	struct completion *stage = CONTAINER_OF(source, struct completion, source);
	release_all(stage);
	forget_released(stage);
	waiting_samples_drop(&stage->released);
	pids_by_tid_drop(&stage->pids);
	readings_drop(&stage->readings);
	numbers_drop(&stage->scratch);
	numbers_drop(&stage->chain);
	source_free(stage->inner);
	free(stage);
}

struct source *completion_wrap(struct source *inner)
{
	struct completion *stage = NEW(struct completion);
	stage->source = (struct source){ inner->recording, completion_next, completion_release };
	stage->inner = inner;
	return &stage->source;
}

struct source *completion_inner(struct source *stage)
{
	return CONTAINER_OF(stage, struct completion, source)->inner;
}

bool completion_is_needed(const struct recording *recording)
{
	vec_each (event, &recording->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ ||
		    attr_defers_chains(&(*event)->attr) || event_has_raw_waits(*event))
			return true;
	}
	return false;
}

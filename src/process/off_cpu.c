#include "process/off_cpu.h"

#include <time.h>

#define WAIT_FIELDS                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD)

struct off_cpu {
	struct source source;
	struct source *inner;
	const struct source *live;
	const struct event *event;
	bool keeps_switch_records;

	struct thread_states *threads;
	struct record given;
	const struct record *held; /* the inner record that comes after `given` */
	bool ended;
	struct numbers still_waiting; /* at the end: the threads yet to be given */
};

size_t off_cpu_request(struct event_requests *requests, struct live_options *options)
{
	/* The kernel's own clock cannot be read to time the waits that outlast the session. */
	if (!options->has_clock)
		options->clock = CLOCK_MONOTONIC;
	options->has_clock = true;
	options->switch_records = false; /* this event brings them */
	vec_push(requests,
		 (struct event_request){
			 .name = "offcpu-time",
			 .attr = { .type = PERF_TYPE_SOFTWARE,
				   .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
				   .sample_period = 1,
				   .context_switch = true,
				   .exclude_user = true,
				   .exclude_callchain_kernel = true },
			 .stack.mode = options->stack.mode == STACK_FP ? STACK_FP : STACK_TRUE,
		 });
	return requests->count - 1;
}

static void begin_wait(struct off_cpu *stage, const struct record *record)
{
	const struct chain *chain = &record->sample.chain;
	size_t user = 0;
	while (user < chain->count && chain->at[user] != (uint64_t)PERF_CONTEXT_USER)
		user++;
	if (user + 1 >= chain->count || chain->at[user + 1] >= (uint64_t)PERF_CONTEXT_MAX)
		return; /* a thread of the kernel */
	struct thread_state *thread =
		&thread_states_insert(stage->threads, record->tid, NULL)->value;
	thread->departure = *record;
	thread->departure_stack.count = 0;
	for (size_t i = user; i < chain->count; i++)
		vec_push(&thread->departure_stack, chain->at[i]);
}

/* NULL if the thread is not known to be waiting. Being preempted is no wait. */
static const struct record *end_wait(struct off_cpu *stage, uint64_t tid, uint64_t time)
{
	const struct thread_state *thread = thread_states_find(stage->threads, tid);
	if (!thread || thread->run != THREAD_ASLEEP || !thread->departure_stack.count)
		return NULL;
	const struct numbers *stack = &thread->departure_stack;
	struct record *wait = &stage->given;
	*wait = thread->departure;
	wait->misc = PERF_RECORD_MISC_USER;
	wait->bytes = (struct bytes){ 0 };
	wait->sample = (struct sample){ .ip = stack->at[1],
					.period = time - MIN(wait->time, time),
					.chain = { stack->at, stack->count } };
	wait->time = MAX(wait->time, time);
	return wait;
}

/* What to give for an inner record; NULL for nothing. */
static const struct record *translate(struct off_cpu *stage, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if (record->event != stage->event)
			return record;
		begin_wait(stage, record);
		return NULL;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE: {
		const struct record *kept = stage->keeps_switch_records ? record : NULL,
				    *wait = NULL;
		if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
			wait = end_wait(stage, record->tid, record->time);
		stage->held = wait ? kept : NULL;
		return wait ? wait : kept;
	}
	default:
		return record;
	}
}

static struct error *off_cpu_next(struct source *source, const struct record **out)
{
	struct off_cpu *stage = CONTAINER_OF(source, struct off_cpu, source);
	*out = TAKE(stage->held);
	while (!*out && !stage->ended) {
		const struct record *record;
		TRY(stage->inner->next(stage->inner, &record));
		if (record) {
			*out = translate(stage, record);
			continue;
		}
		stage->ended = true;
		table_each (entry, stage->threads)
			vec_push(&stage->still_waiting, entry->key);
	}
	struct numbers *left = &stage->still_waiting;
	while (!*out && left->count)
		*out = end_wait(stage, left->at[--left->count], live_result(stage->live).end_time);
	return NULL;
}

static void off_cpu_release(struct source *source)
{
	struct off_cpu *stage = CONTAINER_OF(source, struct off_cpu, source);
	numbers_drop(&stage->still_waiting);
	source_free(stage->inner);
	free(stage);
}

struct source *off_cpu_wrap(struct source *inner, struct thread_states *threads,
			    const struct source *live, size_t index, bool keeps_switch_records)
{
	struct event *event = inner->recording->events.at[index];
	struct perf_event_attr *attr = &event->attr;
	attr->config = PERF_COUNT_SW_BPF_OUTPUT; /* which is how perf's tools know the event */
	attr->sample_type = (attr->sample_type | PERF_SAMPLE_PERIOD) & WAIT_FIELDS;
	attr->exclude_user = false;
	attr->context_switch = keeps_switch_records;

	struct off_cpu *stage = NEW(struct off_cpu);
	*stage = (struct off_cpu){ .source = { inner->recording, off_cpu_next, off_cpu_release },
				   .inner = inner,
				   .threads = threads,
				   .live = live,
				   .event = event,
				   .keeps_switch_records = keeps_switch_records };
	return &stage->source;
}

#include "process/off_cpu.h"

#include <time.h>

#include "process/switch_clocks.h"

#define WAIT_FIELDS                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD)

#define EVERY_WAIT 1 /* ns between ticks */

struct off_cpu {
	struct source source;
	struct source *inner;
	const struct source *live;
	bool keeps_switch_records;

	struct wall_ledger ledger;
	const struct record *held; /* the inner record that comes after the ledger's samples */
	bool ended;
};

size_t off_cpu_request(struct event_requests *requests, struct live_options *options)
{
	/* The kernel's own clock cannot be read to time the waits that outlast the session. */
	if (!options->has_clock)
		options->clock = CLOCK_MONOTONIC;
	options->has_clock = true;
	options->switch_records = false; /* this event brings them */
	vec_push(requests, switch_clocks_request("offcpu-time", options->stack.mode));
	return requests->count - 1;
}

/* False if the record is not to be passed on. */
static bool enter(struct off_cpu *stage, const struct record *record)
{
	struct wall_ledger *ledger = &stage->ledger;
	struct wall_thread *thread = wall_threads_find(&ledger->threads, record->tid);
	ledger->now = record->time;
	if (record->type == PERF_RECORD_SAMPLE && record->event == ledger->wall_event) {
		switch_clocks_depart(
			thread ?: switch_clocks_start(ledger, record, record->time, THREAD_UNKNOWN),
			record);
		return false;
	}
	if (record_is_switch(record) && thread)
		switch_clocks_switch(ledger, thread, record, EVERY_WAIT);
	else if (record->type == PERF_RECORD_EXIT)
		wall_ledger_remove(ledger, record->task.tid);
	else if (record->type == PERF_RECORD_LOST)
		switch_clocks_forget(ledger);
	return !record_is_switch(record) || stage->keeps_switch_records;
}

static struct error *off_cpu_next(struct source *source, const struct record **out)
{
	struct off_cpu *stage = CONTAINER_OF(source, struct off_cpu, source);
	struct wall_ledger *ledger = &stage->ledger;
	while (!(*out = wall_ledger_take(ledger) ?: TAKE(stage->held)) && !stage->ended) {
		const struct record *record;
		TRY(stage->inner->next(stage->inner, &record));
		if (record) {
			stage->held = enter(stage, record) ? record : NULL;
			continue;
		}
		stage->ended = true;
		ledger->now = live_result(stage->live).end_time;
		table_each (entry, &ledger->threads)
			wall_ledger_close(ledger, &entry->value, 0);
	}
	return NULL;
}

static void off_cpu_release(struct source *source)
{
	struct off_cpu *stage = CONTAINER_OF(source, struct off_cpu, source);
	wall_ledger_drop(&stage->ledger);
	source_free(stage->inner);
	free(stage);
}

struct source *off_cpu_wrap(struct source *inner, const struct source *live, size_t index,
			    bool keeps_switch_records)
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
				   .live = live,
				   .keeps_switch_records = keeps_switch_records,
				   .ledger = { .wall_event = event, .only_sleep = true } };
	return &stage->source;
}

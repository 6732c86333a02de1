#include "process/unwinding_crew.h"

#include <sys/resource.h>

#include "base/crew.h"
#include "kernel/live.h"

#define BATCH_RECORDS 128
#define BATCH_BYTES ((size_t)1 << 20)

struct held_record {
	struct record record;
	struct frozen_spaces spaces; /* of a sample */
	struct queue_block *block;
};

DEFINE_VEC(held_records, struct held_record)

struct held_batch {
	struct held_records records;
	size_t size;
	struct arena chains;
	int niceness; /* the main thread's, which may have been put ahead of the watched ones */
};

struct unwinding_helper {
	struct unwinder unwinder;
	int niceness;
};

struct unwinding_crew {
	struct crew_job job;
	struct crew *threads;
	struct unwinder *own;
	struct source *live;
	struct held_batch *filling, *giving; /* or NULL */
	size_t given;
	bool is_unwound; /* the batch at hand */
	struct held_batch batches[MAX_SLOTS];
	struct unwinding_helper helpers[MAX_HELPERS];
};

static void visit(struct crew_job *job, size_t index, size_t slot, bool is_own)
{
	struct unwinding_crew *crew = CONTAINER_OF(job, struct unwinding_crew, job);
	struct held_batch *batch = &crew->batches[slot];
	struct unwinding_helper *helper = &crew->helpers[index];
	if (helper->niceness != batch->niceness)
		setpriority(PRIO_PROCESS, 0, batch->niceness);
	helper->niceness = batch->niceness;
	if (!is_own)
		return;
	if (!helper->unwinder.machine)
		helper->unwinder = (struct unwinder){ machine_new_beside(crew->own->machine),
						      crew->own->rules };
	vec_each (held, &batch->records) {
		struct chain *chain = &held->record.sample.chain;
		if (held->record.type != PERF_RECORD_SAMPLE)
			continue;
		unwinder_change(&helper->unwinder, &held->spaces, &held->record);
		chain->at = ARENA_COPY(&batch->chains, chain->at, chain->count);
	}
}

struct unwinding_crew *unwinding_crew_new(struct unwinder *own, struct source *live)
{
	if (!crew_size())
		return NULL;
	struct unwinding_crew *crew = NEW(struct unwinding_crew);
	*crew = (struct unwinding_crew){ { visit }, .own = own, .live = live };
	crew->threads = crew_new(&crew->job);
	return crew;
}

static void let_go(struct unwinding_crew *crew, struct held_batch *batch)
{
	vec_each (held, &batch->records) {
		frozen_spaces_drop(&held->spaces);
		live_let_go(crew->live, held->block);
	}
	batch->records.count = batch->size = 0;
	arena_clear(&batch->chains);
}

void unwinding_crew_free(struct unwinding_crew *crew)
{
	if (!crew)
		return;
	crew_free(crew->threads);
	for (struct held_batch *batch = crew->batches; batch < crew->batches + MAX_SLOTS; batch++) {
		let_go(crew, batch);
		held_records_drop(&batch->records);
		arena_drop(&batch->chains);
	}
	for (size_t i = 0; i < MAX_HELPERS; i++) {
		machine_free(crew->helpers[i].unwinder.machine);
		unwinder_drop(&crew->helpers[i].unwinder);
	}
	free(crew);
}

bool unwinding_crew_has_room(struct unwinding_crew *crew)
{
	size_t slot;
	if (!crew->filling && crew_vacancy(crew->threads, &slot))
		crew->filling = &crew->batches[slot];
	return crew->filling;
}

static void post(struct unwinding_crew *crew)
{
	TAKE(crew->filling)->niceness = getpriority(PRIO_PROCESS, 0);
	crew_post(crew->threads);
}

void unwinding_crew_add(struct unwinding_crew *crew, const struct record *record)
{
	struct held_batch *batch = crew->filling;
	struct held_record held = { *record, .block = live_hold(crew->live) };
	if (record->type == PERF_RECORD_SAMPLE) {
		held.spaces = machine_freeze_spaces(crew->own->machine, record->pid);
		batch->size += record->bytes.size + record->sample.capture.size;
	}
	vec_push(&batch->records, held);
	if (batch->records.count == BATCH_RECORDS || batch->size >= BATCH_BYTES)
		post(crew);
}

struct record *unwinding_crew_next(struct unwinding_crew *crew)
{
	if (crew->giving && crew->given == crew->giving->records.count)
		let_go(crew, TAKE(crew->giving));
	if (!crew->giving)
		return NULL;
	struct held_record *held = &crew->giving->records.at[crew->given++];
	if (!crew->is_unwound && held->record.type == PERF_RECORD_SAMPLE)
		unwinder_change(crew->own, &held->spaces, &held->record);
	return &held->record;
}

bool unwinding_crew_advance(struct unwinding_crew *crew)
{
	size_t slot, helper;
	if (crew->filling && crew->filling->records.count)
		post(crew);
	if (!crew_take(crew->threads, &slot, &helper))
		return false;
	crew->giving = &crew->batches[slot];
	crew->given = 0;
	crew->is_unwound = helper != NO_HELPER;
	return true;
}

void unwinding_crew_count(const struct unwinding_crew *crew, struct stack_ends *ends)
{
	for (size_t i = 0; crew && i < MAX_HELPERS; i++) {
		const struct stack_ends *own = &crew->helpers[i].unwinder.ends;
		for (size_t end = 0; end < COUNT(ends->of_kind); end++)
			ends->of_kind[end] += own->of_kind[end];
		ends->short_captures += own->short_captures;
	}
}

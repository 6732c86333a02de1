#include "kernel/overlap.h"

void overlap_drop(struct overlap *overlap)
{
	table_each (thread, &overlap->heard)
		numbers_drop(&thread->value);
	ids_by_thread_drop(&overlap->heard);
	numbers_by_number_drop(&overlap->slots);
}

void overlap_add(struct overlap *overlap, uint64_t id, size_t slot)
{
	numbers_by_number_insert(&overlap->slots, id, NULL)->value = slot;
}

static void forget(struct overlap *overlap, uint32_t tid)
{
	struct numbers *heard = ids_by_thread_find(&overlap->heard, tid);
	if (!heard)
		return;
	numbers_drop(heard);
	ids_by_thread_remove(&overlap->heard, tid);
}

bool overlap_is_double(struct overlap *overlap, const struct record *record)
{
	const uint64_t *slot = numbers_by_number_find(&overlap->slots, record->id);
	if (!slot || record->type == PERF_RECORD_LOST)
		return false;
	if (record->type == PERF_RECORD_EXIT) { /* which does no harm twice */
		forget(overlap, record->task.tid);
		return false;
	}
	struct numbers *heard = &ids_by_thread_insert(&overlap->heard, record->tid, NULL)->value;
	vec_grow_to(heard, *slot + 1);
	heard->at[*slot] = heard->at[*slot] ?: record->id;
	return heard->at[*slot] != record->id;
}

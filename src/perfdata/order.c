#include "perfdata/order.h"

#include "perfdata/format.h"

/* Past these, the earliest records are given without waiting for their round to end. */
#define MAX_RUNS ((size_t)1 << 20)
#define MAX_HELD_BYTES ((uint64_t)512 << 20)
#define MAX_HELD_BYTES_WITHOUT_ROUNDS ((uint64_t)128 << 20)

static bool comes_before(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void queue_growing_run(struct order *order)
{
	struct run run = order->growing;
	if (!run.block)
		return;
	order->growing.block = NULL;
	vec_push(&order->heap, run);
	struct run *heap = order->heap.at;
	size_t hole = order->heap.count - 1;
	for (; hole && comes_before(&run, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = run;
}

/* Puts `run` in the place of the first. */
static inline void replace_first_run(struct sorted_runs *runs, struct run run)
{
	struct run *heap = runs->at;
	size_t hole = 0;
	for (size_t child; (child = 2 * hole + 1) < runs->count; hole = child) {
		child += child + 1 < runs->count && comes_before(&heap[child + 1], &heap[child]);
		if (!comes_before(&heap[child], &run))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = run;
}

/* One small record keeps its whole block in memory, so it is blocks that count. */
static struct block *hold_for_run(struct order *order, struct block *block)
{
	if (!block->queued_runs++ && !block->is_mapped)
		order->held_bytes += block->size;
	return block_hold(block);
}

static void release_for_run(struct order *order, struct block *block)
{
	if (!--block->queued_runs && !block->is_mapped)
		order->held_bytes -= block->size;
	block_release(block);
}

static inline uint64_t time_of(const struct order *order, struct bytes record)
{
	bool swap = order->recording->swap;
	if (!order->sample_time_offset || stored_header(record, swap).type != PERF_RECORD_SAMPLE)
		return record_time(order->recording, record);
	struct cursor c = cursor_from(record, order->sample_time_offset, swap);
	uint64_t time = cursor_u64(&c);
	return time == UINT64_MAX ? 0 : time;
}

uint64_t order_add(struct order *order, struct block *block, struct bytes record)
{
	uint64_t time = time_of(order, record);
	struct run *run = &order->growing;
	if (run->block != block || run->end != record.at || time < order->growing_time) {
		queue_growing_run(order);
		*run = (struct run){ time, order->sequence++, record.at, NULL,
				     hold_for_run(order, block) };
	}
	run->end = record.at + record.size;
	order->growing_time = time;
	order->latest = MAX(order->latest, time);
	return time;
}

void order_end_round(struct order *order)
{
	order->has_rounds = true;
	order->safe_time = order->previous_round_latest;
	order->previous_round_latest = order->latest;
}

void order_end_input(struct order *order)
{
	order->safe_time = UINT64_MAX;
}

static bool is_overfull(const struct order *order)
{
	return order->heap.count > MAX_RUNS ||
	       order->held_bytes >
		       (order->has_rounds ? MAX_HELD_BYTES : MAX_HELD_BYTES_WITHOUT_ROUNDS);
}

static inline struct bytes first_record(const struct order *order, const struct run *run)
{
	struct bytes rest = { run->at, (size_t)(run->end - run->at) };
	size_t size = stored_header(rest, order->recording->swap).size;
	/* The size was checked on the way in, but a mapped file can change. */
	return (struct bytes){ run->at, MIN(MAX(size, RECORD_HEADER_SIZE), rest.size) };
}

struct bytes order_next(struct order *order)
{
	queue_growing_run(order);
	struct run *run = order->heap.at;
	if (!order->heap.count || (run->time > order->safe_time && !is_overfull(order)))
		return (struct bytes){ 0 };
	if (order->lent != run->block) {
		block_release(order->lent);
		order->lent = block_hold(run->block);
	}
	struct bytes record = first_record(order, run);
	block_touch(run->block, record);
	order->late_records += run->time && run->time < order->last_given_time;
	order->last_given_time = MAX(order->last_given_time, run->time);

	struct run rest = *run;
	rest.at += record.size;
	if (rest.at < rest.end) {
		rest.time = time_of(order, first_record(order, &rest));
	} else {
		release_for_run(order, rest.block);
		rest = order->heap.at[--order->heap.count];
	}
	replace_first_run(&order->heap, rest);
	return record;
}

void order_drop(struct order *order)
{
	queue_growing_run(order);
	vec_each (run, &order->heap)
		block_release(run->block);
	block_release(order->lent);
	sorted_runs_drop(&order->heap);
}

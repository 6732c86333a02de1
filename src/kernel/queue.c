#include "kernel/queue.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/vec.h"

#define BLOCK_SIZE ((size_t)1 << 20)
#define SLACK ((size_t)16 << 10) /* for the small records after a large one */
#define MAX_SPARE_BLOCKS 32
#define IDLE_PERIOD_NS (100 * NS_PER_MS)

struct entry {
	uint64_t time;
	struct queue_block *block;
	uint32_t offset, size;
};

DEFINE_VEC(entries, struct entry)

struct queue_block {
	struct queue_block *next;
	struct entries entries;
	size_t size, used, unread; /* it is sized to fit if it starts with a large record */
	uint64_t settled; /* no later block has a record this old */
	_Alignas(uint64_t) uint8_t bytes[];
};

struct queue {
	/* The writer's. */
	struct queue_block *filling;
	uint64_t promised;

	/* Shared, under the lock. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct queue_block *first, *last, *spares;
	size_t waiting_size, spare_count, most_spares;
	bool closed;

	/* The reader's: entries before `next` were given, and those before `ready` may be. */
	struct entries pending;
	size_t next, ready;
	uint64_t settled, idle_period_ns, idle_at_ns;
	struct queue_block *lent; /* holds the record that was given last */
	bool gave_records; /* since it was last idle */
};

static int compare_entries(const struct entry *a, const struct entry *b)
{
	return COMPARE(a->time, b->time);
}

DEFINE_SORT(sort_entries, struct entry, compare_entries)

struct queue *queue_new(void)
{
	struct queue *queue = NEW(struct queue);
	/* The writer may have real-time priority, and must not wait for a reader that lacks a CPU.
	 */
	pthread_mutexattr_t kind;
	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
	if (pthread_mutex_init(&queue->lock, &kind) != 0)
		pthread_mutex_init(&queue->lock, NULL);
	pthread_mutexattr_destroy(&kind);
	pthread_cond_init(&queue->changed, NULL);
	queue->most_spares = MAX_SPARE_BLOCKS;
	queue_set_idle_period(queue, IDLE_PERIOD_NS);
	return queue;
}

void queue_set_idle_period(struct queue *queue, uint64_t ns)
{
	queue->idle_period_ns = ns;
	queue->idle_at_ns = clock_now_ns() + ns;
}

void queue_keep_less(struct queue *queue, size_t bytes)
{
	queue->most_spares = MIN(queue->most_spares, bytes / BLOCK_SIZE);
}

static void free_blocks(struct queue_block *block)
{
	for (struct queue_block *next; block; block = next) {
		next = block->next;
		entries_drop(&block->entries);
		free(block);
	}
}

static void recycle(struct queue *queue, struct queue_block *block)
{
	block->used = block->entries.count = 0;
	pthread_mutex_lock(&queue->lock);
	if (queue->spare_count < queue->most_spares && block->size == BLOCK_SIZE) {
		block->next = queue->spares;
		queue->spares = TAKE(block);
		queue->spare_count++;
	}
	pthread_mutex_unlock(&queue->lock);
	free_blocks(block);
}

struct queue_block *queue_hold(struct queue *queue)
{
	queue->lent->unread++;
	return queue->lent;
}

void queue_let_go(struct queue *queue, struct queue_block *block)
{
	if (block && --block->unread == 0)
		recycle(queue, block);
}

void queue_free(struct queue *queue)
{
	if (!queue)
		return;
	queue_let_go(queue, queue->lent);
	for (size_t i = queue->next; i < queue->pending.count; i++)
		queue_let_go(queue, queue->pending.at[i].block);
	entries_drop(&queue->pending);
	free_blocks(queue->filling);
	free_blocks(queue->first);
	free_blocks(queue->spares);
	pthread_cond_destroy(&queue->changed);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}

/* All at once is faster. And where all page faults are sampled, each of the writer's own would
 * bring more than a page of records. Kernels before 5.14 refuse this, which does no harm. */
static void fault_in(uint8_t *bytes, size_t size)
{
	size_t into_page = (uintptr_t)bytes % (size_t)getpagesize();
	madvise(bytes - into_page, into_page + size, MADV_POPULATE_WRITE);
}

static void start_block(struct queue *queue, size_t size)
{
	pthread_mutex_lock(&queue->lock);
	struct queue_block *block = size == BLOCK_SIZE ? queue->spares : NULL;
	if (block) {
		queue->spares = TAKE(block->next);
		queue->spare_count--;
	}
	pthread_mutex_unlock(&queue->lock);
	if (!block) {
		block = memory_resize(NULL, 1, sizeof *block + size);
		memset(block, 0, offsetof(struct queue_block, bytes));
		block->size = size;
		fault_in(block->bytes, size);
	}
	queue->filling = block;
}

static void hand_over(struct queue *queue)
{
	struct queue_block *block = TAKE(queue->filling);
	block->settled = queue->promised;
	pthread_mutex_lock(&queue->lock);
	*(queue->first ? &queue->last->next : &queue->first) = block;
	queue->last = block;
	queue->waiting_size += block->size;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->changed);
}

uint8_t *queue_add(struct queue *queue, uint64_t time, size_t size)
{
	if (queue->filling && queue->filling->used + size > queue->filling->size)
		hand_over(queue);
	if (!queue->filling)
		start_block(queue,
			    size > BLOCK_SIZE / 4 ? ROUND_UP(size + SLACK, SLACK) : BLOCK_SIZE);
	struct queue_block *block = queue->filling;
	vec_push(&block->entries,
		 (struct entry){ time, block, (uint32_t)block->used, (uint32_t)size });
	block->used += ROUND_UP(size, sizeof(uint64_t));
	return block->bytes + vec_last(&block->entries)->offset;
}

size_t queue_backlog(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	size_t size = queue->waiting_size;
	pthread_mutex_unlock(&queue->lock);
	return size;
}

static void promise(struct queue *queue, uint64_t time)
{
	if (time > queue->promised && !queue->filling)
		start_block(queue, BLOCK_SIZE);
	queue->promised = time;
}

void queue_settle(struct queue *queue, uint64_t time)
{
	promise(queue, time);
	/* While the reader is behind, blocks are filled to the brim. */
	if (queue->filling && !queue_backlog(queue))
		hand_over(queue);
}

void queue_close(struct queue *queue)
{
	promise(queue, UINT64_MAX);
	hand_over(queue);
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->changed);
}

/* NULL if none came by the deadline, or none ever will. */
static struct queue_block *take_block(struct queue *queue, uint64_t deadline_ns, bool *ended)
{
	struct timespec deadline = { (time_t)(deadline_ns / NS_PER_S),
				     (long)(deadline_ns % NS_PER_S) };
	pthread_mutex_lock(&queue->lock);
	while (!queue->first && !queue->closed && deadline_ns &&
	       pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &deadline) ==
		       0)
		;
	struct queue_block *block = queue->first;
	if (block) {
		queue->first = TAKE(block->next);
		queue->waiting_size -= block->size;
	}
	*ended = !block && queue->closed;
	pthread_mutex_unlock(&queue->lock);
	return block;
}

static void merge_block(struct queue *queue, struct queue_block *block)
{
	struct entries *pending = &queue->pending;
	vec_reserve(pending, block->entries.count);
	pending->count -= queue->next;
	if (queue->next)
		memmove(pending->at, pending->at + queue->next,
			pending->count * sizeof *pending->at);
	queue->next = queue->ready = 0;
	vec_each (entry, &block->entries)
		pending->at[pending->count++] = *entry;

	if (block->settled > queue->settled) {
		queue->settled = block->settled;
		sort_entries(pending->at, pending->count);
		queue->ready =
			PARTITION_POINT(i, pending->count, pending->at[i].time <= queue->settled);
	}
	block->unread = block->entries.count;
	if (!block->unread)
		recycle(queue, block);
}

static enum queue_state go_idle(struct queue *queue)
{
	queue->gave_records = false;
	queue->idle_at_ns = clock_now_ns() + queue->idle_period_ns;
	return QUEUE_IDLE;
}

void queue_idle_by(struct queue *queue, uint64_t ns)
{
	queue->idle_at_ns = MIN(queue->idle_at_ns, ns);
}

enum queue_state queue_next(struct queue *queue, struct bytes *out)
{
	queue_let_go(queue, TAKE(queue->lent));
	while (queue->next == queue->ready) {
		if (clock_now_ns() >= queue->idle_at_ns)
			return go_idle(queue);
		bool ended;
		struct queue_block *block =
			take_block(queue, queue->gave_records ? 0 : queue->idle_at_ns, &ended);
		if (!block)
			return ended ? QUEUE_END : go_idle(queue);
		merge_block(queue, block);
	}
	const struct entry *entry = &queue->pending.at[queue->next++];
	queue->lent = entry->block;
	queue->gave_records = true;
	*out = (struct bytes){ entry->block->bytes + entry->offset, entry->size };
	return QUEUE_RECORD;
}

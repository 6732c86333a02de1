/* kernel/queue.h: carries records from the thread that drains the rings to the one that uses
 * them, and puts them in time order on the way. Its memory is bounded if the writer heeds
 * queue_backlog. */
#pragma once

#include "base/macros.h"

struct queue;
struct queue_block;

struct queue *queue_new(void);
void queue_free(struct queue *queue); /* accepts NULL */

/* For the writer. */

/* Room for a record, aligned to eight bytes, to be filled at once. */
uint8_t *queue_add(struct queue *queue, uint64_t time, size_t size);
/* Promises that all records up to `time` have been added, which lets the reader have them. */
void queue_settle(struct queue *queue, uint64_t time);
void queue_close(struct queue *queue);
size_t queue_backlog(struct queue *queue); /* bytes that the reader has yet to look at */

/* For the reader. */

enum queue_state {
	QUEUE_RECORD, /* `*out` lasts until the next call */
	QUEUE_IDLE, /* it has just run dry, or a tenth of a second has passed since this last came
		     */
	QUEUE_END,
};

void queue_set_idle_period(struct queue *queue, uint64_t ns); /* in place of that tenth */
/* Before the writer starts: limits the memory that is kept for reuse. */
void queue_keep_less(struct queue *queue, size_t bytes);
enum queue_state queue_next(struct queue *queue, struct bytes *out);
/* Makes the record that was given last stay until it is let go, which must be before the end. */
struct queue_block *queue_hold(struct queue *queue);
void queue_let_go(struct queue *queue, struct queue_block *block);
/* Has the next QUEUE_IDLE come no later than that time of clock_now_ns. */
void queue_idle_by(struct queue *queue, uint64_t ns);

/* kernel/feed.h: records that reach a live session another way than by perf's rings. They are
 * merged with the others by time. Its owner embeds this. */
#pragma once

#include "kernel/queue.h"
#include "perfdata/source.h"

/* What a feed puts in the queue starts with this, in 32 bits, in place of a record's type. */
#define FEED_RECORD (RECORD_IDLE - 2)

struct feed {
	int fd; /* readable when it should be drained before its usual turn */

	/* On the thread that drains the rings. It moves what has come to the queue, and raises
	 * `*latest` to the greatest time. False if some must wait for a record still being written.
	 */
	bool (*drain)(struct feed *feed, struct queue *queue, uint64_t *latest);
	/* On that thread too, once the session is over: the first moves all that is left, and the
	 * second, which may be slow, comes after the queue's end. */
	void (*finish)(struct feed *feed, struct queue *queue);
	void (*close)(struct feed *feed);

	/* On the session's own thread. The record lasts until the next call. */
	void (*decode)(struct feed *feed, struct bytes bytes, struct record *out);
};

/* kernel/drain_thread.h: the thread of a live session. It drains the rings into a queue until the
 * session is over, then closes the queue. It goes on to close the sampler, which is slow, while
 * the queue's reader finishes its own work. */
#pragma once

#include "kernel/feed.h"
#include "kernel/sampler.h"
#include "kernel/workload.h"

/* All are borrowed until drain_thread_free. */
struct drain_inputs {
	const struct recording *recording;
	const struct live_options *options;
	struct sampler *sampler;
	struct interrupts *interrupts;
	const struct workload *workload; /* or NULL */
	struct queue *queue;
	struct mapping_listener *listener; /* or NULL */
	struct feed *feed; /* or NULL */
};

struct drain_thread;

MUST_USE struct error *drain_thread_start(const struct drain_inputs *inputs,
					  struct drain_thread **out);
void drain_thread_stop(struct drain_thread *drainer); /* does not wait */

/* How and when a session ended. */
struct ending {
	struct interrupt interrupt;
	uint64_t time; /* by the clock of the options */
};

/* Known once the queue has ended. */
struct ending drain_thread_ending(const struct drain_thread *drainer);
void drain_thread_free(struct drain_thread *drainer); /* accepts NULL; stops it and waits */

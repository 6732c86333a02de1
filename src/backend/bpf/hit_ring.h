/* backend/bpf/hit_ring.h: empties a BPF ring buffer into a session's queue. */
#pragma once

#include <time.h>

#include "backend/bpf/workspace.h"
#include "base/error.h"
#include "kernel/queue.h"

/* Made up for the queue. It starts as a struct sent_hit does. */
struct sent_loss {
	uint32_t type, action;
	uint64_t time, count;
};

#define LOSS_ACTION UINT32_MAX

struct hit_ring;

/* Borrows a set of maps. Times are turned into those of `clock`. Wake-ups go to the epoll
 * descriptor `poller`. */
MUST_USE struct error *hit_ring_open(const int *maps, uint32_t size, clockid_t clock, int poller,
				     struct hit_ring **out);
void hit_ring_free(struct hit_ring *ring); /* accepts NULL */
DEFINE_DROP(hit_ring)

/* As the `drain` and `finish` of a feed. */
bool hit_ring_drain(struct hit_ring *ring, struct queue *queue, uint64_t *latest);
void hit_ring_finish(struct hit_ring *ring, struct queue *queue);

/* For any thread: when a hit was last found lost without its call being marked so; or 0. */
uint64_t hit_ring_gap_end(const struct hit_ring *ring);

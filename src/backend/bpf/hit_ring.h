/* backend/bpf/hit_ring.h: empties the BPF ring buffer into a session's queue. For one thread. */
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

/* Borrows the descriptors of MAP_RING and MAP_LOSSES. Times are turned into those of `clock`. */
MUST_USE struct error *hit_ring_open(int map, uint32_t size, int losses, clockid_t clock,
				     struct hit_ring **out);
void hit_ring_free(struct hit_ring *ring); /* accepts NULL */
DEFINE_DROP(hit_ring)

/* As the `fd` and the `drain` of a feed. */
int hit_ring_fd(const struct hit_ring *ring);
bool hit_ring_drain(struct hit_ring *ring, struct queue *queue, uint64_t *latest);

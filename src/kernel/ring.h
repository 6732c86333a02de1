/* kernel/ring.h: the buffers that the kernel writes records to. One thread reads each. */
#pragma once

#include <linux/perf_event.h>

#include "base/text.h"
#include "kernel/counter.h"

/* The latest capture that came through a ring: see kernel/capturer.h. */
struct ring_pieces {
	uint64_t id; /* of the event that sends them; 0 if none does */
	size_t raw_offset; /* in its samples */
	struct text capture;
	uint64_t thread; /* its pid and tid */
	uint64_t taker; /* the id of the sample that it last went with */
};

/* See kernel/late_cpus.h. */
struct id_alias {
	uint64_t id, known_id;
};

DEFINE_VEC(id_aliases, struct id_alias)

/* A ring belongs to an idle event of sonde's own, so that it outlives any watched thread and
 * its size is known before the real events are opened. */
struct ring {
	int fd; /* readable once an eighth is full */
	int cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	uint64_t head, tail; /* as far as the reader has looked, and has read */
	/* The kernel drops a record that does not fit, and says so only with a later one. If the
	 * ring had less room than `headroom`, records may be missing after `crowded_from`. */
	size_t headroom;
	uint64_t crowded_from; /* or 0; the reader resets it */
	struct ring_pieces pieces;
	struct id_aliases aliases;
};

/* One ring a CPU, all of one size. */
struct rings {
	struct ring *at;
	size_t count;
};

/* `size` is a power of two, of a page or more. `like` gives the clock, which must be that of
 * the events, and any wakeup_watermark. ERR_LIMIT means that a smaller size may do. */
MUST_USE struct error *rings_open(const struct numbers *cpus, size_t size,
				  const struct perf_event_attr *like, struct rings *out);
void rings_drop(struct rings *rings);
struct ring *rings_find(const struct rings *rings, int cpu); /* which must have one */
/* Sends the records of each descriptor to the ring of its CPU. */
MUST_USE struct error *rings_attach(const struct rings *rings, struct counter *counter);

#define RECORD_SIZE_LIMIT ((size_t)1 << 16)

/* Notes how far the kernel has written. */
void ring_look(struct ring *ring);
/* The next record up to there; empty if none. The call after gives its room back to the kernel.
 * One that wraps around is put together in `spare`, which has RECORD_SIZE_LIMIT bytes. */
struct bytes ring_next(struct ring *ring, uint8_t *spare);

#include "kernel/drain.h"

#include "base/clock.h"
#include "kernel/capturer.h"
#include "kernel/late_cpus.h"

/* The kernel stamps a record and then writes it, without sleeping. Once this long has passed
 * since a record was seen, all older ones are in their rings. */
#define SETTLE_NS (10 * NS_PER_MS)

/* A lost mapping spoils every later sample, so those go on being taken for longer. */
#define SAMPLES_BACKLOG_LIMIT ((size_t)256 << 20)
#define TRACKING_BACKLOG_LIMIT ((size_t)320 << 20)

/* A smaller sample has too little padding to be worth decoding twice. */
#define TRIM_FROM_SIZE 1024

static uint8_t *add(struct drain *drain, uint64_t time, size_t size)
{
	drain->latest = MAX(drain->latest, time);
	return queue_add(drain->queue, time, size);
}

/* A stack copy is its size, that many bytes, and the count of those that are valid. The kernel
 * always takes the full size; this leaves the rest out. */
static bool add_trimmed(struct drain *drain, struct bytes bytes)
{
	struct record record;
	if (!error_tolerate(record_decode(drain->recording, bytes, &drain->scratch, &record)) ||
	    record.type != PERF_RECORD_SAMPLE || !record.sample.user_stack.at)
		return false;
	size_t start = (size_t)(record.sample.user_stack.at - bytes.at);
	uint64_t full, kept = ROUND_UP(MAX(record.sample.user_stack.size, 1), sizeof(uint64_t));
	memcpy(&full, bytes.at + start - sizeof full, sizeof full);
	if (kept >= full)
		return false;

	uint16_t size = (uint16_t)(bytes.size - (full - kept));
	uint8_t *copy = add(drain, record.time, size);
	memcpy(copy, bytes.at, start + kept);
	memcpy(copy + start + kept, bytes.at + start + full, bytes.size - start - full);
	memcpy(copy + start - sizeof kept, &kept, sizeof kept);
	memcpy(copy + offsetof(struct perf_event_header, size), &size, sizeof size);
	return true;
}

/* A sample's capture follows it. */
static void add_record(struct drain *drain, uint64_t time, struct bytes bytes, struct bytes capture)
{
	if (!capture.size && bytes.size >= TRIM_FROM_SIZE && add_trimmed(drain, bytes))
		return;
	uint8_t *copy = memcpy(add(drain, time, bytes.size + capture.size), bytes.at, bytes.size);
	if (capture.size)
		memcpy(copy + bytes.size, capture.at, capture.size);
}

static void tell_of_mapping(struct drain *drain, struct bytes bytes)
{
	uint32_t type;
	memcpy(&type, bytes.at, sizeof type);
	struct record record;
	if ((type == PERF_RECORD_MMAP2 || type == PERF_RECORD_FORK) &&
	    error_tolerate(record_decode(drain->recording, bytes, &drain->scratch, &record)))
		drain->listener->notice(drain->listener, &record);
}

static void add_gap(struct drain *drain, uint64_t start)
{
	struct gap_record gap = { { .type = RECORD_GAP, .size = sizeof gap },
				  clock_read_ns(*drain->gap_clock) };
	memcpy(add(drain, start, sizeof gap), &gap, sizeof gap);
}

static void empty_rings(struct drain *drain, struct rings *rings)
{
	vec_each (ring, rings) {
		uint64_t complete_until = drain->candidate;
		ring_look(ring);
		for (struct bytes bytes; (bytes = ring_next(ring, drain->spare)).size;) {
			bytes = late_cpus_relabel(ring, bytes, drain->spare);
			struct bytes capture;
			if (capturer_take(drain->recording, ring, bytes, &capture))
				continue;
			uint64_t time = record_time(drain->recording, bytes);
			if (rings == drain->tracking && drain->listener)
				tell_of_mapping(drain, bytes);
			add_record(drain, time, bytes, capture);
			if (!ring->crowded_from || ring->tail <= ring->crowded_from)
				complete_until = time;
		}
		if (ring->crowded_from && rings == drain->samples && drain->gap_clock)
			add_gap(drain, complete_until);
		ring->crowded_from = 0;
	}
}

static bool empty_feed(struct drain *drain)
{
	return !drain->feed || drain->feed->drain(drain->feed, drain->queue, &drain->latest);
}

bool drain_rings(struct drain *drain)
{
	size_t backlog = queue_backlog(drain->queue);
	bool candidate_is_ripe = clock_now_ns() - drain->candidate_since_ns >= SETTLE_NS;
	if (backlog < TRACKING_BACKLOG_LIMIT)
		empty_rings(drain, drain->tracking);
	if (backlog >= (drain->most_backlog ?: SAMPLES_BACKLOG_LIMIT))
		return false;
	empty_rings(drain, drain->samples);
	if (empty_feed(drain) && candidate_is_ripe) {
		queue_settle(drain->queue, drain->candidate);
		drain->candidate = drain->latest;
		drain->candidate_since_ns = clock_now_ns();
	}
	return true;
}

void drain_finish(struct drain *drain)
{
	empty_rings(drain, drain->tracking);
	empty_rings(drain, drain->samples);
	if (drain->feed)
		drain->feed->finish(drain->feed, drain->queue);
	queue_close(drain->queue);
	numbers_drop(&drain->scratch);
}

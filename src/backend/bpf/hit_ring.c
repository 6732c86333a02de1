#include "backend/bpf/hit_ring.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/table.h"
#include "kernel/feed.h"

#define CLOCK_PRECISION_NS 500
#define CLOCK_ATTEMPTS 8

/* At the end, a record that is still being written is waited for so long. */
#define MOST_WAITS 1000
#define WAIT_US 1000

DEFINE_NUMBER_TABLE(early_captures, struct text)

/* libbpf has a reader, but it neither stops while records keep coming, nor tells of one that is
 * still being written, which holds up all the later ones. */
struct hit_ring {
	const int *maps;
	size_t page_size, size;
	uint64_t *consumed; /* the kernel's positions, each in a page of its own */
	uint8_t *mapping; /* the other position, then the data twice over */
	clockid_t clock;
	uint64_t clock_offset;
	struct losses losses; /* that were told of */
	struct early_captures
		captures; /* by thread: those that came in pieces, ahead of their hits */
	_Atomic uint64_t gap_end;
};

static size_t mapping_size(const struct hit_ring *ring)
{
	return ring->page_size + 2 * ring->size;
}

struct error *hit_ring_open(const int *maps, uint32_t size, clockid_t clock, int poller,
			    struct hit_ring **out)
{
	int map = maps[MAP_RING];
	AUTO(hit_ring) *ring = NEW(struct hit_ring);
	*ring = (struct hit_ring){ maps, (size_t)getpagesize(), size, .clock = clock };
	ring->consumed = mmap(NULL, ring->page_size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	ring->mapping =
		mmap(NULL, mapping_size(ring), PROT_READ, MAP_SHARED, map, (off_t)ring->page_size);
	/* The map itself is readable whenever it holds a record; the poller only after a wake-up.
	 */
	struct epoll_event wakeups = { .events = EPOLLIN | EPOLLET };
	if (ring->consumed == MAP_FAILED || ring->mapping == MAP_FAILED ||
	    epoll_ctl(poller, EPOLL_CTL_ADD, map, &wakeups) != 0)
		return error_errno(errno, "cannot read the BPF ring buffer");
	*out = TAKE(ring);
	return NULL;
}

void hit_ring_free(struct hit_ring *ring)
{
	if (!ring)
		return;
	if (ring->consumed != MAP_FAILED)
		munmap(ring->consumed, ring->page_size);
	if (ring->mapping != MAP_FAILED)
		munmap(ring->mapping, mapping_size(ring));
	table_each (entry, &ring->captures)
		text_drop(&entry->value);
	early_captures_drop(&ring->captures);
	free(ring);
}

/* Programs have the monotonic clock. Another one may drift from it, or be set. */
static void compare_clocks(struct hit_ring *ring)
{
	for (int i = 0; ring->clock != CLOCK_MONOTONIC && i < CLOCK_ATTEMPTS; i++) {
		uint64_t before = clock_now_ns(), other = clock_read_ns(ring->clock);
		uint64_t span = clock_now_ns() - before;
		if (span <= CLOCK_PRECISION_NS || !ring->clock_offset)
			ring->clock_offset = other - before - span / 2;
		if (span <= CLOCK_PRECISION_NS)
			return;
	}
}

static void add_loss(struct hit_ring *ring, struct queue *queue, uint64_t time)
{
	struct losses losses = ring->losses;
	bpf_map_lookup_elem(ring->maps[MAP_LOSSES], &(uint32_t){ 0 }, &losses);
	struct sent_loss loss = { FEED_RECORD, LOSS_ACTION, time, losses.hits - ring->losses.hits };
	if (loss.count)
		memcpy(queue_add(queue, time, sizeof loss), &loss, sizeof loss);
	if (losses.unseen != ring->losses.unseen)
		ring->gap_end = clock_read_ns(ring->clock);
	ring->losses = losses;
}

/* False if the record is no piece. */
static bool add_piece(struct hit_ring *ring, struct bytes record)
{
	struct sent_piece piece;
	memcpy(&piece, record.at, sizeof piece);
	if (piece.action != PIECE_ACTION)
		return false;
	capture_add_piece(&early_captures_insert(&ring->captures, piece.tid, NULL)->value,
			  (struct bytes){ record.at + sizeof piece, record.size - sizeof piece });
	return true;
}

/* A capture that came ahead of the hit follows it in the queue. */
static uint64_t add_hit(struct hit_ring *ring, struct queue *queue, struct bytes record)
{
	struct sent_hit hit;
	memcpy(&hit, record.at, sizeof hit);
	AUTO(text) capture = { 0 };
	struct text *early =
		hit.flags & HIT_IS_CAPTURED ? early_captures_find(&ring->captures, hit.tid) : NULL;
	if (early) {
		capture = *early;
		early_captures_remove(&ring->captures, hit.tid);
	}
	uint64_t time = hit.time + ring->clock_offset;
	uint8_t *copy =
		memcpy(queue_add(queue, time, record.size + capture.count), record.at, record.size);
	memcpy(copy + offsetof(struct sent_hit, time), &time, sizeof time);
	if (capture.count)
		memcpy(copy + record.size, capture.at, capture.count);
	return time;
}

bool hit_ring_drain(struct hit_ring *ring, struct queue *queue, uint64_t *latest)
{
	compare_clocks(ring);
	uint64_t produced = __atomic_load_n((uint64_t *)(void *)ring->mapping, __ATOMIC_ACQUIRE);
	uint64_t at = *ring->consumed;
	while (at != produced) {
		uint8_t *header = ring->mapping + ring->page_size + (at & (ring->size - 1));
		uint32_t size = __atomic_load_n((uint32_t *)(void *)header, __ATOMIC_ACQUIRE);
		if (size & BPF_RINGBUF_BUSY_BIT)
			break;
		struct bytes record = { header + BPF_RINGBUF_HDR_SZ, size };
		uint64_t time = add_piece(ring, record) ? 0 : add_hit(ring, queue, record);
		*latest = MAX(*latest, time);
		at += BPF_RINGBUF_HDR_SZ + size;
		__atomic_store_n(ring->consumed, at, __ATOMIC_RELEASE);
	}
	add_loss(ring, queue, *latest);
	return at == produced;
}

/* The entries that are still held are those of calls that were not seen to end. */
void hit_ring_finish(struct hit_ring *ring, struct queue *queue)
{
	uint64_t latest = clock_read_ns(ring->clock);
	for (int waits = 0; !hit_ring_drain(ring, queue, &latest) && waits < MOST_WAITS; waits++)
		usleep(WAIT_US);
	int map = ring->maps[MAP_HELD];
	union {
		struct sent_hit hit;
		uint8_t bytes[HELD_SIZE];
	} held;
	for (struct call_id key; bpf_map_get_next_key(map, NULL, &key) == 0 &&
				 bpf_map_lookup_and_delete_elem(map, &key, &held) == 0;)
		add_hit(ring, queue, (struct bytes){ held.bytes, held.hit.values_size });
}

uint64_t hit_ring_gap_end(const struct hit_ring *ring)
{
	return ring->gap_end;
}

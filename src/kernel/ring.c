#include "kernel/ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/refusal.h"

/* The kernel reads the tail for each record, so it is moved in steps: a sixteenth of the ring. */
#define TAIL_STEPS 16

static struct error *ring_open(int cpu, size_t size, const struct perf_event_attr *like,
			       struct ring *out)
{
	struct event_request owner = {
		.name = "events",
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_DUMMY,
			  .disabled = true,
			  .exclude_kernel = true,
			  .watermark = true,
			  .wakeup_watermark = like->wakeup_watermark ?: (uint32_t)(size / 8),
			  .use_clockid = like->use_clockid,
			  .clockid = like->clockid },
	};
	AUTO_FD fd = event_open(&owner.attr, 0, cpu, -1, 0);
	if (fd == -EINVAL && like->use_clockid)
		return error_new(ERR_INVALID, "the kernel cannot time events by clock %d",
				 like->clockid);
	if (fd < 0) {
		struct error *err = event_refusal(&owner, 0, -fd);
		err->kind = err->kind == ERR_LIMIT ? ERR_FAILED : err->kind;
		return err;
	}
	size_t page = (size_t)getpagesize();
	void *map = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED && (errno == EPERM || errno == ENOMEM))
		return error_hint(
			error_new(ERR_LIMIT, "no locked memory is left for the ring buffers"),
			"raise 'ulimit -l' or kernel.perf_event_mlock_kb, or run with CAP_IPC_LOCK");
	if (map == MAP_FAILED)
		return error_errno(errno, "cannot map a ring buffer");
	*out = (struct ring){ .fd = fd_take(&fd),
			      .cpu = cpu,
			      .control = map,
			      .data = (const uint8_t *)map + page,
			      .size = size };
	return NULL;
}

struct error *rings_open(const struct numbers *cpus, size_t size,
			 const struct perf_event_attr *like, struct rings *out)
{
	AUTO(rings) rings = { .at = NEW_ARRAY(struct ring, cpus->count) };
	for (; rings.count < cpus->count; rings.count++)
		TRY(ring_open((int)cpus->at[rings.count], size, like, &rings.at[rings.count]));
	*out = rings;
	rings = (struct rings){ 0 };
	return NULL;
}

void rings_drop(struct rings *rings)
{
	vec_each (ring, rings) {
		munmap(ring->control, (size_t)getpagesize() + ring->size);
		close(ring->fd);
		text_drop(&ring->pieces.capture);
		id_aliases_drop(&ring->aliases);
	}
	free(rings->at);
	*rings = (struct rings){ 0 };
}

struct ring *rings_find(const struct rings *rings, int cpu)
{
	return &rings->at[PARTITION_POINT(i, rings->count - 1, rings->at[i].cpu < cpu)];
}

struct error *rings_attach(const struct rings *rings, struct counter *counter)
{
	each_open_fd (opened, counter) {
		if (opened->has_ring)
			continue;
		opened->has_ring = true;
		if (ioctl(opened->fd, PERF_EVENT_IOC_SET_OUTPUT,
			  rings_find(rings, opened->cpu)->fd) != 0)
			return error_errno(errno,
					   "cannot join an event to the ring buffer of CPU %d",
					   opened->cpu);
	}
	return NULL;
}

void ring_look(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static void give_back_room(struct ring *ring)
{
	uint64_t limit = ring->control->data_tail + ring->size - ring->headroom;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_SEQ_CST);
	if (!ring->crowded_from &&
	    __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST) >= limit)
		ring->crowded_from = limit;
}

struct bytes ring_next(struct ring *ring, uint8_t *spare)
{
	bool at_end = ring->tail == ring->head;
	if (at_end || ring->tail - ring->control->data_tail >= ring->size / TAIL_STEPS)
		give_back_room(ring);
	if (at_end)
		return (struct bytes){ 0 };

	/* Records are multiples of eight bytes, so a header never wraps. */
	size_t offset = ring->tail & (ring->size - 1), to_end = ring->size - offset;
	struct perf_event_header header;
	memcpy(&header, ring->data + offset, sizeof header);
	if (header.size < sizeof header || header.size > ring->head - ring->tail) {
		ring->tail = ring->head; /* nothing after it can be found */
		return (struct bytes){ 0 };
	}
	ring->tail += header.size;
	if (header.size <= to_end)
		return (struct bytes){ ring->data + offset, header.size };
	memcpy(spare, ring->data + offset, to_end);
	memcpy(spare + to_end, ring->data, header.size - to_end);
	return (struct bytes){ spare, header.size };
}

#include "kernel/sample_clock.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define TRIES 4

struct timed_sample {
	struct perf_event_header header;
	uint64_t time;
};

void sample_clock_follow(struct sample_clock *clock, const struct perf_event_attr *attr)
{
	clock->has_id = attr->use_clockid;
	clock->id = attr->clockid;
}

/* Each of `fresh` pages faults once, between two readings of the clock. The closest pair counts. */
static void time_faults(const struct perf_event_mmap_page *ring, volatile char *fresh, size_t page,
			struct clock_pair *out)
{
	uint64_t shortest = UINT64_MAX;
	for (size_t i = 0; i < TRIES; i++) {
		uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		uint64_t before = clock_now_ns();
		fresh[i * page] = 1;
		uint64_t span = clock_now_ns() - before;
		struct timed_sample sample;
		if (__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) == head ||
		    head + sizeof sample > page)
			continue;
		memcpy(&sample, (const char *)ring + page + head, sizeof sample);
		if (sample.header.type == PERF_RECORD_SAMPLE && span < shortest) {
			shortest = span;
			*out = (struct clock_pair){ before + span / 2, sample.time };
		}
	}
}

/* By samples of this thread's own page faults. Zero if that fails. */
static struct clock_pair read_scheduler_clock(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_PAGE_FAULTS,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = true,
					.exclude_hv = true };
	size_t page = (size_t)getpagesize();
	AUTO_FD fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct clock_pair pair = { 0 };
	if (ring == MAP_FAILED)
		return pair;
	void *fresh = mmap(NULL, TRIES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	if (fresh != MAP_FAILED) {
		time_faults(ring, fresh, page, &pair);
		munmap(fresh, TRIES * page);
	}
	munmap(ring, 2 * page);
	return pair;
}

void sample_clock_compare(struct sample_clock *clock)
{
	uint64_t now = clock_now_ns();
	if (now < clock->next_ns)
		return;
	clock->next_ns = now + NS_PER_S;
	struct clock_pair pair = { now, now };
	if (!clock->has_id)
		pair = read_scheduler_clock();
	else if (clock->id != CLOCK_MONOTONIC)
		pair.sampled = clock_read_ns(clock->id);
	if (pair.sampled)
		vec_push(&clock->pairs, pair);
}

bool sample_clock_convert(const struct sample_clock *clock, uint64_t monotonic, uint64_t *out)
{
	const struct clock_pair *pairs = clock->pairs.at;
	if (!clock->pairs.count)
		return false;
	size_t nearest =
		PARTITION_POINT(i, clock->pairs.count - 1,
				(pairs[i].monotonic + pairs[i + 1].monotonic) / 2 < monotonic);
	uint64_t sum = monotonic + pairs[nearest].sampled;
	*out = sum - MIN(sum, pairs[nearest].monotonic);
	return true;
}

void sample_clock_drop(struct sample_clock *clock)
{
	clock_pairs_drop(&clock->pairs);
}

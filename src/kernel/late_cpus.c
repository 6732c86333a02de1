#include "kernel/late_cpus.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/sampler.h"

#define LOOK_INTERVAL_NS (20 * NS_PER_MS)
#define CLOSE_LOOK_INTERVAL_NS NS_PER_S

static struct counter_fd *fd_on(const struct counter *counter, int cpu)
{
	vec_each (opened, &counter->fds) {
		if (opened->cpu == cpu)
			return opened;
	}
	return NULL;
}

static struct error *reopen(struct counter *counter, const struct counter *leader,
			    struct rings *rings, int cpu)
{
	struct counter_fd *slot = fd_on(counter, cpu);
	if (!slot || slot->tid >= 0)
		return NULL;
	/* Readers take the difference between two counts of one id. */
	if (counter->request.attr.sample_type & PERF_SAMPLE_READ)
		return error_new(ERR_UNSUPPORTED, "the counts of :S cannot start anew");
	TRY(counter_reopen(counter, slot, leader ? fd_on(leader, cpu) : NULL));
	uint64_t id;
	if (slot->fd < 0 || ioctl(slot->fd, PERF_EVENT_IOC_ID, &id) != 0)
		return NULL;
	vec_push(&rings_find(rings, cpu)->aliases, (struct id_alias){ id, slot->id });
	return rings_attach(rings, counter);
}

static void start(const struct counter *counter, int cpu)
{
	const struct counter_fd *slot = fd_on(counter, cpu);
	if (slot && slot->tid < 0 && slot->fd >= 0)
		ioctl(slot->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static struct error *watch_cpu(struct sampler *sampler, int cpu)
{
	TRY(reopen(&sampler->tracker, NULL, &sampler->tracking_rings, cpu));
	start(&sampler->tracker, cpu);
	TRY(reopen(&sampler->pieces, NULL, &sampler->sample_rings, cpu));
	const struct counter *leader = NULL;
	bool has_event = false;
	vec_each (counter, &sampler->counters) {
		leader = counter->request.in_group ? leader : counter;
		TRY(reopen(counter, leader == counter ? NULL : leader, &sampler->sample_rings,
			   cpu));
		each_open_fd (opened, counter)
			has_event |= opened->cpu == cpu;
	}
	vec_each (counter, &sampler->counters) {
		if (sampler->is_enabled)
			start(counter, cpu);
	}
	if (has_event || (sampler->late_cpus.are_chosen && !fd_on(sampler->counters.at, cpu)))
		return NULL;
	return error_new(ERR_UNSUPPORTED, "no event could be opened for it at the start");
}

/* It differs each time that the CPU has come online, since the kernel then makes this folder anew.
 * So it tells of a pause that no look fell into, as when the machine was suspended. Never 0. */
static uint64_t life_of(uint64_t cpu)
{
	AUTO_FREE char *path =
		memory_printf("/sys/devices/system/cpu/cpu%" PRIu64 "/topology", cpu);
	struct stat folder;
	return stat(path, &folder) == 0 ? folder.st_ino : 1;
}

struct error *late_cpus_begin(struct late_cpus *cpus)
{
	AUTO(numbers) online = { 0 };
	TRY(cpus_online(&online));
	vec_each (cpu, &online) {
		vec_grow_to(&cpus->lives, *cpu + 1);
		cpus->lives.at[*cpu] = life_of(*cpu);
	}
	return NULL;
}

/* It is listed as online a moment before it takes events. */
static bool is_ready(int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = true };
	AUTO_FD fd = event_open(&attr, -1, cpu, -1, 0);
	return fd != -ENODEV;
}

static void begin_life(struct sampler *sampler, uint64_t cpu)
{
	uint64_t life = life_of(cpu), *known = &sampler->late_cpus.lives.at[cpu];
	if (life == *known || !is_ready((int)cpu))
		return;
	*known = life;
	pthread_mutex_lock(&sampler->lock);
	error_warn(error_wrap(watch_cpu(sampler, (int)cpu),
			      "CPU %" PRIu64
			      " came online after the start, and what runs there is left out",
			      cpu));
	pthread_mutex_unlock(&sampler->lock);
}

void late_cpus_follow(struct sampler *sampler)
{
	struct late_cpus *cpus = &sampler->late_cpus;
	uint64_t now = clock_now_ns();
	AUTO(numbers) online = { 0 };
	if (now < cpus->next_look_ns || !error_tolerate(cpus_online(&online)) || !online.count)
		return;
	cpus->next_look_ns = now + LOOK_INTERVAL_NS;
	bool looks_closely = now >= cpus->next_close_look_ns;
	if (looks_closely)
		cpus->next_close_look_ns = now + CLOSE_LOOK_INTERVAL_NS;
	numbers_sort_unique(&online);
	vec_grow_to(&cpus->lives, *vec_last(&online) + 1);
	for (size_t cpu = 0, next = 0; cpu < cpus->lives.count; cpu++) {
		bool is_online = next < online.count && online.at[next] == cpu;
		next += is_online;
		if (!is_online)
			cpus->lives.at[cpu] = 0;
		else if (looks_closely || !cpus->lives.at[cpu])
			begin_life(sampler, cpu);
	}
}

static void relabel_at(const struct ring *ring, uint8_t *at)
{
	uint64_t id;
	memcpy(&id, at, sizeof id);
	vec_each (alias, &ring->aliases) {
		if (alias->id == id)
			memcpy(at, &alias->known_id, sizeof id);
	}
}

/* A sample starts with its id, and any other record ends with it. */
struct bytes late_cpus_relabel(const struct ring *ring, struct bytes record, uint8_t *spare)
{
	struct perf_event_header header;
	if (!ring->aliases.count || record.size < sizeof header + sizeof(uint64_t))
		return record;
	memmove(spare, record.at, record.size);
	memcpy(&header, spare, sizeof header);
	if (header.type == PERF_RECORD_SAMPLE || header.type == PERF_RECORD_LOST)
		relabel_at(ring, spare + sizeof header);
	if (header.type != PERF_RECORD_SAMPLE)
		relabel_at(ring, spare + record.size - sizeof(uint64_t));
	return (struct bytes){ spare, record.size };
}

#include "kernel/late_cpus.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/file.h"

#define LOOK_INTERVAL_NS (20 * NS_PER_MS)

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
	if (has_event || (sampler->has_chosen_cpus && !fd_on(sampler->counters.at, cpu)))
		return NULL;
	return error_new(ERR_UNSUPPORTED, "no event could be opened for it at the start");
}

void late_cpus_follow(struct sampler *sampler)
{
	uint64_t now = clock_now_ns();
	if (now < sampler->next_look_ns)
		return;
	sampler->next_look_ns = now + LOOK_INTERVAL_NS;
	AUTO(numbers) online = { 0 };
	if (!error_tolerate(cpus_online(&online)) ||
	    (online.count == sampler->online.count &&
	     memcmp(online.at, sampler->online.at, online.count * sizeof *online.at) == 0))
		return;
	AUTO(numbers) before = sampler->online;
	sampler->online = online;
	online = (struct numbers){ 0 };
	pthread_mutex_lock(&sampler->lock);
	vec_each (cpu, &sampler->online) {
		if (!numbers_contain(&before, *cpu))
			error_warn(error_wrap(
				watch_cpu(sampler, (int)*cpu),
				"CPU %" PRIu64
				" came online after the start, and what runs there is left out",
				*cpu));
	}
	pthread_mutex_unlock(&sampler->lock);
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

/* kernel/counter.h: one event, open in the kernel for each thread and CPU of a coverage. */
#pragma once

#include "kernel/request.h"
#include "kernel/target.h"

struct counter_fd {
	int fd; /* -1 if the thread has gone, or the CPU is offline or not served by the PMU */
	int tid, cpu; /* -1: any */
	bool has_ring;
	uint64_t id; /* see counter_find_ids */
};

DEFINE_VEC(counter_fds, struct counter_fd)

struct counter {
	struct counter_fds fds; /* by thread, then CPU */
	struct event_request request; /* as it was settled */
	uint64_t earlier_losses; /* of descriptors that were replaced */
};

DEFINE_VEC(counters, struct counter)

#define each_open_fd(opened, counter)      \
	vec_each (opened, &(counter)->fds) \
		if (opened->fd >= 0)

/* Opens `request->attr` as it stands, with the request's filter and cgroup. `leader` is NULL, or
 * open on the same coverage. Where the kernel or the user's rights allow only less (no kernel
 * space, less precision, no count of losses), the request is changed to match, with names from
 * `arena`. ERR_UNSUPPORTED means that this machine lacks the event.
 * If `out` is open already, these threads are added to it. */
MUST_USE struct error *counter_open(struct event_request *request, const struct coverage *coverage,
				    const struct counter *leader, struct arena *arena,
				    struct counter *out);
/* Replaces one descriptor on a whole CPU, which is left closed if the event's PMU does not serve
 * it. `leader` is NULL, or on the same CPU. */
MUST_USE struct error *counter_reopen(struct counter *counter, struct counter_fd *slot,
				      const struct counter_fd *leader);
/* Gives each descriptor its id. One that is closed gets another's, to go by if it is opened. */
MUST_USE struct error *counter_find_ids(struct counter *counter);
/* To switch quickly between related tasks, the kernel swaps their events. A user probe then ends
 * with the wrong task, and the other's hits are lost. While `out` is open, that cannot happen.
 * It stays empty if no probe is inherited, and before Linux 6.12. */
void counter_open_anchor(const struct event_requests *requests, const struct coverage *coverage,
			 struct counter *out);
void counter_drop(struct counter *counter);
/* Starts or stops it, in the threads that inherited it too. */
void counter_enable(const struct counter *counter, bool enabled);
void counters_enable(const struct counters *counters, bool enabled);
/* Drops each, and then the vector. */
void counters_close(struct counters *counters);
/* For one that has rings: whether its threads and all their heirs have ended. `*known` counts
 * the descriptors already seen to have; start it at 0. */
bool counter_has_ended(const struct counter *counter, size_t *known);

struct counter_values {
	uint64_t value;
	uint64_t enabled_ns, running_ns, lost; /* 0 unless the read format has them */
};

struct counter_values counter_read(const struct counter *counter, const struct counter_fd *opened);

/* To the hard limit. False if it was there already. */
bool raise_descriptor_limit(void);
/* The bare system call, which raises the limit on descriptors if need be. -errno on failure. */
int event_open(const struct perf_event_attr *attr, int tid, int cpu, int leader, unsigned flags);
/* Whether the user could count this event in a program of their own. */
bool event_is_available(uint32_t type, uint64_t config);

/* kernel/thread_clock.h: one thread's wall-clock time, by state.
 *
 * The clock ticks at a steady rate whatever the thread does, and the time since the last tick goes
 * to the state that the thread is in at the next. A wait matters only if a tick falls into it. That
 * is so for every long wait, and for short ones in proportion to their length, so there is no bias.
 * Times are by CLOCK_MONOTONIC. BPF programs share this layout. */
#pragma once

#include "perfdata/wall_sample.h"

/* A young thread's ticks come sooner, since its life may be short: after this part of its age,
 * and at least this part of the period. */
#define YOUTH_AGE_SHIFT 4
#define YOUTH_PERIOD_SHIFT 6

/* Why a clock is reported. The thread's stack at that moment comes with it. */
enum clock_occasion {
	OCCASION_RUNS,
	OCCASION_LEAVES, /* its CPU */
	OCCASION_RESUMES, /* so the stack is still that of the wait */
	OCCASION_EXITS,
};

struct thread_clock {
	uint64_t ns[TIMED_STATES]; /* up to `tick` */
	uint64_t tick, next_tick;
	uint64_t born; /* 0 if the thread is older than its clock */
	uint64_t sampled_ns; /* of running, when it was last reported as running */
	uint32_t state; /* enum run_state; a woken thread stays asleep until it runs */
	uint32_t occasion; /* enum clock_occasion */
	uint32_t reports; /* so far */
	uint32_t key; /* names the thread in a waker's note */
	int64_t syscall; /* that it is in; negative if none, or not known */
	uint64_t address_limit; /* tells a 32-bit program; or 0 */

	/* Of the latest wait. */
	uint64_t left, woken;
	uint64_t slept_until, queued_until; /* ticks */
	uint32_t waker_kind, waker_tid;
	char waker_comm[16];

	uint32_t phase, owes_report; /* for the BPF programs alone */
};

/* Gives the ticks up to `now` to the clock's state. */
static inline void thread_clock_advance(struct thread_clock *clock, uint64_t now, uint64_t period)
{
	if (now < clock->next_tick)
		return;
	period = MIN(period,
		     MAX((now - clock->born) >> YOUTH_AGE_SHIFT, period >> YOUTH_PERIOD_SHIFT));
	uint64_t last = now - (now - clock->next_tick) % period;
	clock->ns[clock->state] += last - clock->tick;
	clock->tick = last;
	clock->next_tick = last + period;
}

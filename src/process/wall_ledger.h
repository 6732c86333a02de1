/* process/wall_ledger.h: turns readings of threads' clocks, and their stacks, into the samples of
 * `record --wall`. Each nanosecond of a thread's life goes into exactly one sample. Time whose
 * stack is not known gets a sample without one. */
#pragma once

#include "base/table.h"
#include "kernel/thread_clock.h"

/* A zeroed one is not known. */
struct kept_stack {
	struct numbers chain;
	uint64_t ip;
	bool in_kernel;
	const char *syscall; /* or NULL */
};

void kept_stack_drop(struct kept_stack *stack);
/* Without `with_kernel`, only the user's part is kept. */
void kept_stack_set(struct kept_stack *stack, struct chain chain, bool with_kernel);
void kept_stack_clear(struct kept_stack *stack);

static inline bool kept_stack_is_cut(const struct kept_stack *stack)
{
	return stack->chain.count && *vec_last(&stack->chain) == (uint64_t)PERF_CONTEXT_USER;
}

struct wall_thread {
	uint32_t pid, tid, cpu;
	struct thread_clock clock; /* as it was last entered */
	uint64_t unsampled_ns; /* of running, which the next stack of that will stand for */
	uint64_t unseen_ns; /* of sleep that no look fell into */
	uint64_t look_gap_ns; /* between the look that found this wait and the one before */
	uint64_t ahead_ns; /* of a wait that goes on: given out before the clock has counted it */
	struct kept_stack running, waiting; /* the latest of each */
	enum run_state resting; /* if it is known to be still at `waiting`; else THREAD_UNKNOWN */
	enum run_state latest; /* of its latest sample */
	bool waiting_is_past; /* it is the stack of an earlier wait than the next */
	uint8_t looks; /* into it from outside, during this wait */
	struct record exit; /* to follow its last sample; zeroed while it lives */
	uint64_t gone_by; /* when its clock was found to be no more; or 0 */
};

/* The time up to which the thread is accounted for. */
static inline uint64_t wall_thread_horizon(const struct wall_thread *thread)
{
	return thread->clock.tick + thread->ahead_ns;
}

/* The stack of a thread as it woke another. */
struct waker_stack {
	uint32_t pid, tid, cpu;
	uint64_t time;
	struct kept_stack stack;
};

/* Where the chain and the raw data of a sample are, until it is taken. */
struct due_sample {
	struct record record;
	size_t chain_start, raw_start;
};

DEFINE_NUMBER_TABLE(wall_threads, struct wall_thread) /* by thread id */
DEFINE_NUMBER_TABLE(waker_stacks, struct waker_stack) /* by the key of the woken thread's clock */
DEFINE_VEC(due_samples, struct due_sample)

/* Set the first four, and zero the rest. */
struct wall_ledger {
	const struct event *wall_event, *waker_event;
	bool only_sleep; /* with a stack: all other time is left out */
	bool stacks_are_sampled; /* those of sleep: only looks from outside find them */
	uint64_t now; /* the time of the samples that are made; the owner moves it on */
	struct wall_threads threads;
	struct waker_stacks wakers;
	uint64_t ran_ns; /* of all threads so far */
	uint64_t waited_ns, stackless_ns; /* of all waits so far, and of those without a stack */

	struct due_samples due;
	size_t taken;
	struct numbers chains;
	struct text raws;
};

void wall_ledger_drop(struct wall_ledger *ledger);
/* The next sample or exit, which lasts until the next call of any kind; or NULL. */
const struct record *wall_ledger_take(struct wall_ledger *ledger);

/* Starts on a thread at the time that `clock` did. The result moves as threads come and go. */
struct wall_thread *wall_ledger_open(struct wall_ledger *ledger, uint32_t pid, uint32_t tid,
				     const struct thread_clock *clock);
/* Enters the time since the last reading. That of waits goes to the stack `thread->waiting`. */
void wall_ledger_enter(struct wall_ledger *ledger, struct wall_thread *thread,
		       const struct thread_clock *clock);
/* Gives the running time that was entered so far to the stack `thread->running`. */
void wall_ledger_give_running(struct wall_ledger *ledger, struct wall_thread *thread);
/* Looks find a wait that is shorter than their gap only by that share, so one that was found stands
 * for a whole gap. This gives the difference to its stack, out of the sleep that was not seen. */
void wall_ledger_give_unseen(struct wall_ledger *ledger, struct wall_thread *thread,
			     uint64_t wait_ns);
/* For a thread that is resting: gives out its wait so far. */
void wall_ledger_give_rest(struct wall_ledger *ledger, struct wall_thread *thread);
/* Gives out all that is left, and then its `exit`. Up to `slack_ns` since its last tick count as
 * that tick did, and more than that is of an unknown state, unless the thread is resting. */
void wall_ledger_close(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t slack_ns);
void wall_ledger_remove(struct wall_ledger *ledger, uint32_t tid);
/* After an exec: the thread that is left of a process takes its id. False if there is none. */
bool wall_ledger_promote(struct wall_ledger *ledger, uint32_t pid);
/* `sample` is of a thread that woke the one with that key. */
void wall_ledger_note_waker(struct wall_ledger *ledger, uint32_t key, const struct record *sample);

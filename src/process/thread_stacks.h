/* process/thread_stacks.h: the stacks that threads have now, without waiting for an event.
 *
 * A thread that is off its CPU is unwound in place, and then checked not to have run meanwhile.
 * The two registers that /proc gives mostly suffice, and a BPF program reads the rest. A thread
 * that runs is sampled once. Only what is left after that is stopped, if the caller allows it. */
#pragma once

#include "kernel/capturer.h"
#include "kernel/thread_registers.h"
#include "process/machine.h"

struct thread_stack {
	struct thread_snapshot thread;
	struct numbers chain; /* as in a sample; empty if it has no stack */
	enum stack_end end;
	bool has_all_registers; /* so that a stop would not help */
	bool lacks_interpreted; /* frames that more of its memory would give */
};

struct thread_stacks {
	struct thread_stack *at;
	size_t count, capacity;
};

void thread_stacks_drop(struct thread_stacks *stacks);

static inline bool thread_stack_is_whole(const struct thread_stack *stack)
{
	return stack->chain.count && !stack_end_is_cut(stack->end);
}

/* Whether it was made from a copy that is too short. */
static inline bool thread_stack_lacks_memory(const struct thread_stack *stack)
{
	return stack->end == END_OF_COPY || stack->end == END_NO_COPY || stack->lacks_interpreted;
}

/* Set the machine, which must know the threads' mappings, and zero the rest. For
 * thread_stacks_capture, the machine must have the guide of this capturer. */
struct stack_taker {
	struct machine *machine;
	struct saved_registers saved;
	struct capturer capturer;
};

void stack_taker_drop(struct stack_taker *taker);

/* Each of these is for the stacks' `thread.pid` and `thread.tid`. */

/* Leaves the chain empty if the thread is on a CPU, or ran meanwhile. Fails only if the user may
 * not look into it. */
MUST_USE struct error *thread_stack_take_resting(struct stack_taker *taker,
						 struct thread_stack *stack);
/* The same, and then samples those that run. */
MUST_USE struct error *thread_stacks_take(struct stack_taker *taker, struct thread_stacks *stacks);
/* Where BPF allows, samples anew those that run and lack memory. */
void thread_stacks_capture(struct stack_taker *taker, struct thread_stacks *stacks);
MUST_USE struct error *thread_stack_take_stopped(struct stack_taker *taker,
						 struct thread_stack *stack);

/* For a snapshot that has its registers from elsewhere. */
void thread_stack_unwind(struct machine *machine, struct thread_memory *memory,
			 struct thread_stack *stack);
void thread_stack_unwind_sample(struct machine *machine, const struct record *sample,
				struct thread_stack *stack);
/* Valid until the machine gives another stack. */
struct stack thread_stack_frames(struct machine *machine, const struct thread_stack *stack);

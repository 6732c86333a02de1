#include "process/thread_stacks.h"

#include <poll.h>

#include "base/clock.h"
#include "process/machine_state.h"

#define ATTEMPTS 3
#define MOST_TRAPS 32 /* at once: each locks a ring in memory */
#define TRAP_PATIENCE_MS 20
#define ALL_PATIENCE_NS NS_PER_S

static const struct event unwound_event = { .attr.sample_type = PERF_SAMPLE_STACK_USER };
static const struct event chain_event = { .attr.sample_type = PERF_SAMPLE_CALLCHAIN };

void thread_stacks_drop(struct thread_stacks *stacks)
{
	vec_each (stack, stacks)
		numbers_drop(&stack->chain);
	free(stacks->at);
}

void stack_taker_drop(struct stack_taker *taker)
{
	saved_registers_drop(&taker->saved);
	capturer_drop(&taker->capturer);
}

static struct record sample_of(const struct thread_snapshot *thread, const struct event *event)
{
	return (struct record){ .type = PERF_RECORD_SAMPLE,
				.misc = PERF_RECORD_MISC_USER,
				.event = event,
				.pid = thread->pid,
				.tid = thread->tid };
}

void thread_stack_unwind_sample(struct machine *machine, const struct record *sample,
				struct thread_stack *stack)
{
	const struct sample_calls *found = machine_calls(machine, NULL, sample, SIZE_MAX);
	stack->end = found->end;
	stack->lacks_interpreted = found->lacking && found->lacking->python.support == PYTHON_KNOWN;
	if (found->lacking && !stack->lacks_interpreted)
		found->lacking->lacked_python_frames = true;
	sample_calls_to_chain(found, machine_images(machine)->recording->arch, &stack->chain);
}

static void unwind_from(struct machine *machine, struct thread_memory *memory, struct bytes copy,
			struct thread_stack *stack)
{
	const struct thread_snapshot *thread = &stack->thread;
	uint64_t values[PERF_REGISTER_BITS], *next = values;
	for (uint64_t left = thread->register_mask; left; left &= left - 1)
		*next++ = thread->registers[__builtin_ctzll(left)];
	struct record sample = sample_of(thread, &unwound_event);
	sample.sample = (struct sample){
		.user_regs = { thread->is_32_bit ? PERF_SAMPLE_REGS_ABI_32
						 : PERF_SAMPLE_REGS_ABI_64,
			       thread->register_mask, values },
		.user_stack = copy,
		.memory = memory,
	};
	thread_stack_unwind_sample(machine, &sample, stack);
}

void thread_stack_unwind(struct machine *machine, struct thread_memory *memory,
			 struct thread_stack *stack)
{
	unwind_from(machine, memory, (struct bytes){ 0 }, stack);
}

static void unwind_in_place(struct stack_taker *taker, struct thread_stack *stack)
{
	struct live_memory memory;
	thread_stack_unwind(taker->machine, live_memory_init(&memory, stack->thread.tid), stack);
}

/* False if the thread ran meanwhile. */
static bool unwind_resting(struct stack_taker *taker, struct thread_stack *stack)
{
	struct thread_snapshot *thread = &stack->thread;
	if (thread->register_mask)
		unwind_in_place(taker, stack);
	if (thread_stack_is_whole(stack) || !saved_registers_read(&taker->saved, thread))
		return !stack->chain.count || thread_snapshot_holds(thread);
	stack->has_all_registers = true;
	unwind_in_place(taker, stack);
	return saved_registers_read(&taker->saved, thread);
}

struct error *thread_stack_take_resting(struct stack_taker *taker, struct thread_stack *stack)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		TRY(thread_snapshot_take(&stack->thread));
		stack->chain.count = 0;
		stack->has_all_registers = false;
		if (stack->thread.state == THREAD_EXITED || unwind_resting(taker, stack))
			return NULL;
	}
	stack->thread.state = THREAD_RUNNING;
	stack->thread.syscall = NO_SYSCALL;
	stack->chain.count = 0;
	return NULL;
}

static bool needs_sample(const struct thread_stack *stack)
{
	return !stack->chain.count && stack->thread.state == THREAD_RUNNING;
}

struct trapped {
	struct thread_stack *stack;
	struct register_trap trap;
};

static void collect(struct stack_taker *taker, struct trapped *all, size_t count)
{
	uint64_t deadline = clock_now_ns() + TRAP_PATIENCE_MS * NS_PER_MS * count;
	for (struct trapped *each = all; each < all + count; each++) {
		uint64_t now = clock_now_ns();
		poll(&(struct pollfd){ .fd = each->trap.fd, .events = POLLIN }, 1,
		     (int)((deadline - MIN(now, deadline)) / NS_PER_MS));
		struct bytes copy;
		if (register_trap_read(&each->trap, &each->stack->thread, &copy))
			unwind_from(taker->machine, NULL, copy, each->stack);
		register_trap_drop(&each->trap);
	}
}

/* False if there was none that could be sampled. */
static bool sample_running(struct stack_taker *taker, struct thread_stacks *stacks)
{
	struct trapped trapped[MOST_TRAPS];
	size_t count = 0;
	bool found = false;
	vec_each (stack, stacks) {
		if (!needs_sample(stack) ||
		    !error_tolerate(register_trap_open(stack->thread.tid, &trapped[count].trap)))
			continue;
		found = true;
		trapped[count++].stack = stack;
		if (count == MOST_TRAPS) {
			collect(taker, trapped, count);
			count = 0;
		}
	}
	collect(taker, trapped, count);
	return found;
}

struct error *thread_stacks_take(struct stack_taker *taker, struct thread_stacks *stacks)
{
	vec_each (stack, stacks)
		TRY(thread_stack_take_resting(taker, stack));
	/* One that was running may have gone to sleep before it could be sampled. */
	uint64_t deadline = clock_now_ns() + ALL_PATIENCE_NS;
	while (clock_now_ns() < deadline && sample_running(taker, stacks)) {
		vec_each (stack, stacks) {
			if (needs_sample(stack))
				TRY(thread_stack_take_resting(taker, stack));
		}
	}
	return NULL;
}

struct error *thread_stack_take_stopped(struct stack_taker *taker, struct thread_stack *stack)
{
	TRY(thread_snapshot_take(&stack->thread));
	AUTO(thread_stop) stop = { 0 };
	TRY(thread_stop_begin(&stack->thread, &stop));
	stack->has_all_registers = true;
	unwind_in_place(taker, stack);
	return NULL;
}

struct stack thread_stack_frames(struct machine *machine, const struct thread_stack *stack)
{
	struct record sample = sample_of(&stack->thread, &chain_event);
	sample.sample.chain = (struct chain){ stack->chain.at, stack->chain.count };
	return machine_stack(machine, &sample, SIZE_MAX);
}

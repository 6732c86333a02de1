/* The stacks of running threads, by a short session whose samples have captures. */
#include "base/clock.h"
#include "kernel/captured_memory.h"
#include "kernel/live.h"
#include "process/machine_state.h"
#include "process/thread_stacks.h"

#define PERIOD_NS NS_PER_MS
#define PATIENCE_NS NS_PER_S

DEFINE_NUMBER_TABLE(awaited_stacks, struct thread_stack *)

static struct error *await_samples(struct machine *machine, struct source *live,
				   struct awaited_stacks *awaited)
{
	uint64_t deadline = clock_now_ns() + PATIENCE_NS;
	AUTO(captured_memory) captured = { 0 };
	while (awaited->count && clock_now_ns() < deadline) {
		const struct record *record;
		TRY(live->next(live, &record));
		if (!record)
			break;
		struct thread_stack **stack = awaited_stacks_find(awaited, record->tid);
		if (record->type != PERF_RECORD_SAMPLE || !stack || !record->sample.capture.size)
			continue;
		struct record sample = *record;
		captured_memory_open(&captured, &sample.sample);
		thread_stack_unwind_sample(machine, &sample, *stack);
		awaited_stacks_remove(awaited, record->tid);
	}
	return NULL;
}

static struct error *capture(struct stack_taker *taker, struct live_options *options,
			     struct awaited_stacks *awaited)
{
	TRY(capturer_open(&taker->capturer));
	AUTO(event_requests) requests = { 0 };
	vec_push(&requests, (struct event_request){ .name = "cpu-clock",
						    .attr = { .type = PERF_TYPE_SOFTWARE,
							      .config = PERF_COUNT_SW_CPU_CLOCK,
							      .exclude_callchain_kernel = true } });
	struct interrupts none = { .fd = -1 };
	AUTO(source) *live = NULL;
	TRY(live_open(&requests, options, &none, &live));
	if (!requests.at[0].is_captured)
		return NULL;
	live_tell_mappings(live, machine_listener(taker->machine));
	TRY(live_start(live));
	return await_samples(taker->machine, live, awaited);
}

void thread_stacks_capture(struct stack_taker *taker, struct thread_stacks *stacks)
{
	struct live_options options = { .target.no_inherit = true,
					.stack.mode = STACK_TRUE,
					.capturer = &taker->capturer,
					.period = PERIOD_NS };
	AUTO(awaited_stacks) awaited = { 0 };
	vec_each (stack, stacks) {
		if (stack->thread.state != THREAD_RUNNING || !thread_stack_lacks_memory(stack))
			continue;
		vec_push(&options.target.tids, stack->thread.tid);
		awaited_stacks_insert(&awaited, stack->thread.tid, NULL)->value = stack;
	}
	if (awaited.count)
		error_tolerate(capture(taker, &options, &awaited));
	target_drop(&options.target);
}

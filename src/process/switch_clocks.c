#include "process/switch_clocks.h"

struct event_request switch_clocks_request(const char *name, enum stack_mode stack)
{
	return (struct event_request){
		.name = name,
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
			  .sample_period = 1,
			  .context_switch = true,
			  .exclude_user = true,
			  .exclude_callchain_kernel = true },
		.stack.mode = stack == STACK_FP ? STACK_FP : STACK_TRUE,
	};
}

struct wall_thread *switch_clocks_start(struct wall_ledger *ledger, const struct record *of_thread,
					uint64_t time, enum run_state state)
{
	bool is_fork = of_thread->type == PERF_RECORD_FORK;
	struct wall_thread *thread =
		wall_ledger_open(ledger, is_fork ? of_thread->task.pid : of_thread->pid,
				 is_fork ? of_thread->task.tid : of_thread->tid,
				 &(struct thread_clock){ .tick = time });
	thread->clock.next_tick = time;
	thread->clock.born = state == THREAD_UNKNOWN ? 0 : time;
	thread->clock.state = state;
	return thread;
}

/* `implied` is what the thread must have been doing until now, as far as the record tells. */
static void change_state(struct wall_ledger *ledger, struct wall_thread *thread,
			 enum run_state implied, enum run_state next, uint64_t period)
{
	struct thread_clock clock = thread->clock;
	if (clock.state == THREAD_UNKNOWN && !clock.left)
		clock.state = implied;
	else if ((clock.state == THREAD_RUNNING) != (implied == THREAD_RUNNING))
		clock.state = THREAD_UNKNOWN; /* a record is missing */
	thread_clock_advance(&clock, ledger->now, period);
	if (implied != THREAD_RUNNING)
		clock.slept_until = clock.queued_until = clock.tick;
	clock.state = next;
	clock.left = ledger->now;
	wall_ledger_enter(ledger, thread, &clock);
	thread->resting = next == THREAD_RUNNING ? THREAD_UNKNOWN : next;
}

void switch_clocks_depart(struct wall_thread *thread, const struct record *sample)
{
	thread->cpu = sample->cpu;
	kept_stack_set(&thread->waiting, sample->sample.chain, false);
	thread->waiting_is_past = false;
}

void switch_clocks_switch(struct wall_ledger *ledger, struct wall_thread *thread,
			  const struct record *record, uint64_t period)
{
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		uint64_t wait_ns = ledger->now - thread->clock.left;
		if (thread->clock.state != THREAD_ASLEEP)
			thread->look_gap_ns = 0;
		change_state(ledger, thread, THREAD_ASLEEP, THREAD_RUNNING, period);
		wall_ledger_give_unseen(ledger, thread, wait_ns);
		thread->waiting_is_past = true;
		thread->looks = 0;
		return;
	}
	change_state(ledger, thread, THREAD_RUNNING,
		     record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? THREAD_RUNNABLE
									: THREAD_ASLEEP,
		     period);
	if (thread->waiting_is_past)
		kept_stack_clear(&thread->waiting);
}

void switch_clocks_observe(struct wall_ledger *ledger, struct wall_thread *thread,
			   enum run_state state, uint64_t period)
{
	if (state == THREAD_RUNNING ||
	    (thread->clock.state == THREAD_UNKNOWN && thread->clock.left))
		change_state(ledger, thread, state, state, period);
	else if (thread->clock.state == THREAD_UNKNOWN || state == THREAD_UNINTERRUPTIBLE)
		thread->resting = thread->clock.state = state;
}

void switch_clocks_forget(struct wall_ledger *ledger)
{
	table_each (entry, &ledger->threads) {
		struct wall_thread *thread = &entry->value;
		thread->resting = thread->clock.state = THREAD_UNKNOWN;
		thread->clock.left = ledger->now;
		thread->looks = 0;
		kept_stack_clear(&thread->waiting);
	}
}

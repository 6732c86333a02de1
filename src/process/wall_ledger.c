#include "process/wall_ledger.h"

#include "base/clock.h"

#define MOST_UNSEEN_NS (NS_PER_S / 2)

static const struct kept_stack no_stack;

void kept_stack_drop(struct kept_stack *stack)
{
	numbers_drop(&stack->chain);
}

void kept_stack_clear(struct kept_stack *stack)
{
	stack->chain.count = 0;
	*stack = (struct kept_stack){ .chain = stack->chain };
}

void kept_stack_set(struct kept_stack *stack, struct chain chain, bool with_kernel)
{
	kept_stack_clear(stack);
	for (; !with_kernel && chain.count && *chain.at != (uint64_t)PERF_CONTEXT_USER;
	     chain.count--)
		chain.at++;
	stack->in_kernel = chain.count && chain.at[0] == (uint64_t)PERF_CONTEXT_KERNEL;
	vec_each (entry, &chain) {
		vec_push(&stack->chain, *entry);
		if (!stack->ip && *entry < (uint64_t)PERF_CONTEXT_MAX)
			stack->ip = *entry;
	}
	if (!stack->ip)
		kept_stack_clear(stack);
}

static void wall_thread_drop(struct wall_thread *thread)
{
	kept_stack_drop(&thread->running);
	kept_stack_drop(&thread->waiting);
}

void wall_ledger_drop(struct wall_ledger *ledger)
{
	table_each (entry, &ledger->threads)
		wall_thread_drop(&entry->value);
	table_each (entry, &ledger->wakers)
		kept_stack_drop(&entry->value.stack);
	wall_threads_drop(&ledger->threads);
	waker_stacks_drop(&ledger->wakers);
	due_samples_drop(&ledger->due);
	numbers_drop(&ledger->chains);
	text_drop(&ledger->raws);
}

const struct record *wall_ledger_take(struct wall_ledger *ledger)
{
	if (ledger->taken == ledger->due.count) {
		ledger->taken = ledger->due.count = ledger->chains.count = ledger->raws.count = 0;
		return NULL;
	}
	struct due_sample *due = &ledger->due.at[ledger->taken++];
	if (due->record.type != PERF_RECORD_SAMPLE)
		return &due->record;
	struct sample *sample = &due->record.sample;
	sample->chain.at = ledger->chains.at + due->chain_start;
	sample->raw.at = (const uint8_t *)ledger->raws.at + due->raw_start;
	return &due->record;
}

static struct record *add_sample(struct wall_ledger *ledger, const struct event *event,
				 const struct kept_stack *stack, uint64_t ns)
{
	vec_push(&ledger->due,
		 (struct due_sample){
			 .record = { .type = PERF_RECORD_SAMPLE,
				     .misc = stack->in_kernel ? PERF_RECORD_MISC_KERNEL
							      : PERF_RECORD_MISC_USER,
				     .event = event,
				     .time = ledger->now,
				     .sample = { .ip = stack->ip,
						 .period = ns,
						 .chain.count = stack->chain.count } },
			 .chain_start = ledger->chains.count,
			 .raw_start = ledger->raws.count,
		 });
	vec_reserve(&ledger->chains, stack->chain.count);
	vec_reserve(&ledger->raws, 1);
	vec_each (entry, &stack->chain)
		vec_push(&ledger->chains, *entry);
	return &vec_last(&ledger->due)->record;
}

static void give(struct wall_ledger *ledger, struct wall_thread *thread,
		 const struct kept_stack *stack, uint64_t ns, struct wall_sample wall)
{
	if (ledger->only_sleep && (wall.state != THREAD_ASLEEP || !stack->chain.count))
		return;
	struct record *record = add_sample(ledger, ledger->wall_event, stack, ns);
	record->cpu = thread->cpu;
	record->pid = thread->pid;
	record->tid = thread->tid;
	wall.syscall = stack->syscall ?: "";
	wall.waker.comm = wall.waker.comm ?: "";
	size_t start = ledger->raws.count;
	wall_sample_encode(&wall, &ledger->raws);
	record->sample.raw.size = ledger->raws.count - start;
	thread->latest = wall.state;
	if (wall.state != THREAD_RUNNING) {
		ledger->waited_ns += ns;
		ledger->stackless_ns += stack->chain.count ? 0 : ns;
	}
}

struct wall_thread *wall_ledger_open(struct wall_ledger *ledger, uint32_t pid, uint32_t tid,
				     const struct thread_clock *clock)
{
	wall_ledger_remove(ledger, tid);
	struct wall_thread *thread = &wall_threads_insert(&ledger->threads, tid, NULL)->value;
	*thread = (struct wall_thread){
		.pid = pid,
		.tid = tid,
		.clock = { .tick = clock->tick, .key = clock->key },
		.latest = THREAD_RUNNING,
	};
	for (int state = 0; state < TIMED_STATES; state++)
		thread->clock.tick -= clock->ns[state];
	return thread;
}

/* Gives the waker's stack too, if that was taken. */
static struct waker give_waker(struct wall_ledger *ledger, const struct thread_clock *clock,
			       uint64_t ns)
{
	struct waker waker = { .kind = clock->waker_kind };
	if (waker.kind != WAKER_THREAD)
		return waker;
	waker.tid = clock->waker_tid;
	waker.comm = clock->waker_comm;
	struct waker_stack *noted = waker_stacks_find(&ledger->wakers, clock->key);
	if (!noted || noted->time < clock->slept_until)
		return waker;
	struct record *record = add_sample(ledger, ledger->waker_event, &noted->stack, ns);
	record->cpu = noted->cpu;
	record->pid = noted->pid;
	record->tid = waker.tid = noted->tid;
	return waker;
}

static uint64_t time_in(struct wall_thread *thread, const struct thread_clock *clock,
			enum run_state state)
{
	uint64_t ns = clock->ns[state] - MIN(clock->ns[state], thread->clock.ns[state]);
	uint64_t given = MIN(ns, thread->ahead_ns);
	thread->ahead_ns -= given;
	return ns - given;
}

static void give_unseen(struct wall_ledger *ledger, struct wall_thread *thread,
			const struct kept_stack *stack, uint64_t most)
{
	uint64_t ns = MIN(thread->unseen_ns, most);
	if (ns)
		give(ledger, thread, stack, ns,
		     (struct wall_sample){ .end = ledger->now, .state = THREAD_ASLEEP });
	thread->unseen_ns -= ns;
}

void wall_ledger_give_unseen(struct wall_ledger *ledger, struct wall_thread *thread,
			     uint64_t wait_ns)
{
	if (thread->look_gap_ns > wait_ns)
		give_unseen(ledger, thread, &thread->waiting, thread->look_gap_ns - wait_ns);
	thread->look_gap_ns = 0;
	if (thread->unseen_ns > MOST_UNSEEN_NS)
		give_unseen(ledger, thread, &no_stack, MOST_UNSEEN_NS / 2);
}

void wall_ledger_enter(struct wall_ledger *ledger, struct wall_thread *thread,
		       const struct thread_clock *clock)
{
	for (enum run_state state = THREAD_UNINTERRUPTIBLE; state >= THREAD_ASLEEP; state--) {
		/* Its end is told even if all of its time has been given out. */
		if (clock->ns[state] <= thread->clock.ns[state])
			continue;
		uint64_t ns = time_in(thread, clock, state);
		if (ledger->stacks_are_sampled && state == THREAD_ASLEEP &&
		    !thread->waiting.chain.count) {
			thread->unseen_ns += ns;
			continue;
		}
		give(ledger, thread, &thread->waiting, ns,
		     (struct wall_sample){ .end = clock->slept_until,
					   .state = state,
					   .waker = give_waker(ledger, clock, ns) });
	}
	uint64_t queued = time_in(thread, clock, THREAD_RUNNABLE);
	if (queued)
		give(ledger, thread, &thread->waiting, queued,
		     (struct wall_sample){ .end = clock->queued_until, .state = THREAD_RUNNABLE });
	uint64_t unknown = time_in(thread, clock, THREAD_UNKNOWN);
	if (unknown)
		give(ledger, thread, &no_stack, unknown,
		     (struct wall_sample){ .end = clock->tick });
	uint64_t ran = time_in(thread, clock, THREAD_RUNNING);
	thread->unsampled_ns += ran;
	ledger->ran_ns += ran;
	thread->clock = *clock;
}

void wall_ledger_give_running(struct wall_ledger *ledger, struct wall_thread *thread)
{
	if (thread->unsampled_ns)
		give(ledger, thread, &thread->running, thread->unsampled_ns,
		     (struct wall_sample){ .end = thread->clock.tick, .state = THREAD_RUNNING });
	thread->unsampled_ns = 0;
}

static uint64_t lived_until(const struct wall_ledger *ledger, const struct wall_thread *thread)
{
	return thread->exit.time ?: ledger->now;
}

static uint64_t time_left(const struct wall_ledger *ledger, const struct wall_thread *thread)
{
	uint64_t end = lived_until(ledger, thread);
	return end - MIN(end, wall_thread_horizon(thread));
}

static void give_time_left(struct wall_ledger *ledger, struct wall_thread *thread,
			   enum run_state state, enum waker_kind waker)
{
	uint64_t ns = time_left(ledger, thread);
	const struct kept_stack *stack = state == THREAD_UNKNOWN   ? &no_stack
					 : state == THREAD_RUNNING ? &thread->running
								   : &thread->waiting;
	if (ns)
		give(ledger, thread, stack, ns,
		     (struct wall_sample){ .end = lived_until(ledger, thread),
					   .state = state,
					   .waker.kind = state >= THREAD_ASLEEP ? waker
										: WAKER_UNKNOWN });
	thread->ahead_ns += ns;
}

void wall_ledger_give_rest(struct wall_ledger *ledger, struct wall_thread *thread)
{
	give_time_left(ledger, thread, thread->resting, WAKER_NOT_YET);
}

void wall_ledger_close(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t slack_ns)
{
	enum run_state latest =
		thread->clock.tick > thread->clock.queued_until ? THREAD_RUNNING : thread->latest;
	wall_ledger_give_running(ledger, thread);
	give_unseen(ledger, thread, &no_stack, UINT64_MAX);
	if (thread->resting)
		wall_ledger_give_rest(ledger, thread);
	else
		give_time_left(ledger, thread,
			       time_left(ledger, thread) <= slack_ns ? latest : THREAD_UNKNOWN,
			       WAKER_UNKNOWN);
	if (!thread->exit.time)
		return;
	struct record exit = thread->exit;
	exit.time = exit.task.time = ledger->now;
	exit.bytes = (struct bytes){ 0 };
	vec_push(&ledger->due, (struct due_sample){ exit });
}

void wall_ledger_remove(struct wall_ledger *ledger, uint32_t tid)
{
	struct wall_thread *thread = wall_threads_find(&ledger->threads, tid);
	if (!thread)
		return;
	struct waker_stack *noted = waker_stacks_find(&ledger->wakers, thread->clock.key);
	if (noted)
		kept_stack_drop(&noted->stack);
	waker_stacks_remove(&ledger->wakers, thread->clock.key);
	wall_thread_drop(thread);
	wall_threads_remove(&ledger->threads, tid);
}

bool wall_ledger_promote(struct wall_ledger *ledger, uint32_t pid)
{
	table_each (entry, &ledger->threads) {
		struct wall_thread thread = entry->value;
		if (thread.pid != pid)
			continue;
		wall_threads_remove(&ledger->threads, thread.tid);
		thread.tid = pid;
		wall_threads_insert(&ledger->threads, pid, NULL)->value = thread;
		return true;
	}
	return false;
}

void wall_ledger_note_waker(struct wall_ledger *ledger, uint32_t key, const struct record *sample)
{
	struct waker_stack *noted = &waker_stacks_insert(&ledger->wakers, key, NULL)->value;
	noted->pid = sample->pid;
	noted->tid = sample->tid;
	noted->cpu = sample->cpu;
	noted->time = sample->time;
	kept_stack_set(&noted->stack, sample->sample.chain, false);
}

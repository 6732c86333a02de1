#include "session/wall_clock.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "ebpf/features.h"
#include "kernel/clock_programs.h"
#include "kernel/counter.h"
#include "kernel/sampling.h"
#include "kernel/system_files.h"
#include "process/switch_clocks.h"
#include "process/thread_stacks.h"
#include "syscall/table.h"

#define DEFAULT_FREQUENCY 997 /* no round number, so that it keeps in step with no program */
#define TICKS_PER_TIMER 2 /* whose interrupts cost more than ticks do */
#define SHORTEST_PERIOD (10 * NS_PER_US)
#define MOST_SLOWDOWN 256
#define MOST_SLOWDOWN_AT_ONCE 4
#define PACE_WINDOW_NS (100 * NS_PER_MS)
/* A record has arrived by then, unless others are still ahead of it. */
#define LONG_SILENCE_NS (100 * NS_PER_MS)
#define MOST_LOOKS 3 /* into one wait, while they give no whole stack */
#define SHORTEST_PAUSE_NS (19 * NS_PER_MS)
#define PAUSE_PER_LOOK 9 /* times as long as the look took */

#define WALL_FIELDS                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD)

/* A thread as it was seen from outside, at some moment between two times. */
struct sighting {
	uint64_t from, until;
	uint64_t gap_ns; /* since the look before */
	struct thread_stack stack;
};

DEFINE_VEC(sightings, struct sighting)

struct wall_clock {
	struct source source;
	struct source *inner;
	const struct source *live;
	const struct target *target;
	struct clock_programs *programs; /* or NULL */
	struct capturer *capturer; /* of the programs; or NULL */
	bool has_departures; /* without programs: a sample comes at each switch */
	size_t first_event; /* of two: that of the switches or the programs, and the CPU clock */
	uint32_t own_pid;

	struct wall_ledger ledger;
	const struct record *held; /* the inner record that comes after the ledger's samples */
	uint64_t begun_ns; /* when all threads that existed had their clocks; 0 until then */
	bool has_ended, heard_since_idle;
	uint64_t interval_ns, next_rest_ns, silent_from_ns;
	uint64_t gap_passed; /* the end of the latest loss of reports that was dealt with */

	/* Ticks come less often while there would be too many stacks to copy. */
	uint64_t base_period, period;
	uint64_t window_start, window_stacks, window_ran_ns;

	struct stack_taker taker;
	struct sightings sightings; /* that the records have yet to catch up with */
	size_t sightings_used;
	uint64_t last_look_ns, next_look_ns;
	bool was_refused_a_look;
};

static void keep_pace(struct wall_clock *stage)
{
	uint64_t passed = stage->ledger.now - stage->window_start;
	if (passed < PACE_WINDOW_NS)
		return;
	/* As many as a profile of the CPUs would take, and some more for the waits. */
	uint64_t ran_ns = stage->ledger.ran_ns - stage->window_ran_ns;
	uint64_t most = (ran_ns / TICKS_PER_TIMER + passed) / stage->base_period + 1,
		 period = stage->period;
	if (stage->window_stacks > most)
		period *= MIN(stage->window_stacks / most + 1, MOST_SLOWDOWN_AT_ONCE);
	else if (stage->window_stacks < most / 3)
		period /= 2;
	period = MIN(MAX(period, stage->base_period), stage->base_period * MOST_SLOWDOWN);
	if (stage->programs && period != stage->period)
		clock_programs_set_period(stage->programs, period);
	stage->period = period;
	stage->window_start = stage->ledger.now;
	stage->window_ran_ns = stage->ledger.ran_ns;
	stage->window_stacks = 0;
}

static const char *name_of_syscall(int64_t number, bool is_32_bit)
{
	return number < 0 ? NULL : syscall_name(number, is_32_bit);
}

static struct wall_thread *find_thread(struct wall_clock *stage, uint32_t tid)
{
	return wall_threads_find(&stage->ledger.threads, tid);
}

static void end_thread(struct wall_clock *stage, struct wall_thread *thread, uint64_t slack_ns)
{
	wall_ledger_close(&stage->ledger, thread, slack_ns);
	wall_ledger_remove(&stage->ledger, thread->tid);
}

static void give_running(struct wall_clock *stage, struct wall_thread *thread,
			 const struct record *sample)
{
	kept_stack_set(&thread->running, sample->sample.chain, true);
	wall_ledger_give_running(&stage->ledger, thread);
}

/* What the BPF programs report. */

static void set_waiting(struct wall_thread *thread, const struct record *sample,
			const struct thread_clock *clock)
{
	kept_stack_set(&thread->waiting, sample->sample.chain, false);
	/* No table tells how to unwind a new thread before it has run, but it has no callers. */
	struct numbers *chain = &thread->waiting.chain;
	if (clock->born && !clock->left && thread->tid != thread->pid &&
	    kept_stack_is_cut(&thread->waiting))
		chain->count--;
	thread->waiting.syscall = name_of_syscall(
		clock->syscall, clock->address_limit && clock->address_limit <= UINT32_MAX);
}

static void take_clock(struct wall_clock *stage, const struct record *sample,
		       const struct thread_clock *clock)
{
	struct wall_ledger *ledger = &stage->ledger;
	struct wall_thread *thread =
		find_thread(stage, sample->tid)
			?: wall_ledger_open(ledger, sample->pid, sample->tid, clock);
	thread->cpu = sample->cpu;
	/* After a loss the states are still right, but the time is that of several stacks. */
	if (clock->reports != thread->clock.reports + 1)
		kept_stack_clear(&thread->waiting);
	else if (clock->occasion == OCCASION_RESUMES)
		set_waiting(thread, sample, clock);
	wall_ledger_enter(ledger, thread, clock);
	thread->resting = THREAD_UNKNOWN;
	thread->looks = 0;
	stage->window_stacks += clock->occasion != OCCASION_LEAVES || ledger->due.count;
	if (clock->occasion == OCCASION_RUNS) {
		give_running(stage, thread, sample);
	} else if (clock->occasion == OCCASION_LEAVES) {
		set_waiting(thread, sample, clock);
		thread->resting = clock->state;
	} else if (clock->occasion == OCCASION_EXITS) {
		end_thread(stage, thread, UINT64_MAX);
	}
}

static void take_report(struct wall_clock *stage, const struct record *sample)
{
	struct thread_clock clock;
	struct waker_note note;
	if (sample->sample.raw.size >= sizeof clock) {
		memcpy(&clock, sample->sample.raw.at, sizeof clock);
		clock.waker_comm[sizeof clock.waker_comm - 1] = '\0';
		take_clock(stage, sample, &clock);
	} else if (sample->sample.raw.size >= sizeof note) {
		memcpy(&note, sample->sample.raw.at, sizeof note);
		wall_ledger_note_waker(&stage->ledger, note.key, sample);
		stage->window_stacks++;
	}
}

static void start_clock(struct wall_clock *stage, uint32_t pid, uint32_t tid)
{
	struct thread_clock clock;
	if (!find_thread(stage, tid) &&
	    clock_programs_visit(stage->programs, tid, VISIT_STARTS, &clock))
		wall_ledger_open(&stage->ledger, pid, tid, &clock);
}

/* Looks from outside. */

static bool lacks_stack(const struct wall_thread *thread)
{
	return thread->looks < MOST_LOOKS &&
	       (!thread->resting || !thread->waiting.chain.count ||
		(thread->looks && kept_stack_is_cut(&thread->waiting)));
}

/* False if the thread is on a CPU, or cannot be looked into. */
static bool take_stack(struct wall_clock *stage, const struct wall_thread *thread,
		       struct thread_stack *out)
{
	out->thread = (struct thread_snapshot){ thread->pid, thread->tid };
	stage->was_refused_a_look |= !error_tolerate(thread_stack_take_resting(&stage->taker, out));
	enum run_state *state = &out->thread.state;
	*state = *state == THREAD_STOPPED ? THREAD_ASLEEP : *state;
	return *state > THREAD_RUNNING && *state < TIMED_STATES;
}

static void use_stack(struct wall_thread *thread, const struct thread_stack *stack)
{
	kept_stack_set(&thread->waiting, (struct chain){ stack->chain.at, stack->chain.count },
		       false);
	thread->waiting.syscall = name_of_syscall(stack->thread.syscall, stack->thread.is_32_bit);
	thread->looks++;
}

/* The clock tells whether the wait is the one that follows the thread's last report. */
static void look_with_clock(struct wall_clock *stage, struct wall_thread *thread)
{
	uint64_t began_by = stage->has_ended ? stage->ledger.now : UINT64_MAX;
	struct thread_clock before, clock;
	if (!clock_programs_visit(stage->programs, thread->tid, VISIT_READS, &before) ||
	    before.state == THREAD_RUNNING || before.left > began_by)
		return;
	bool lacks_reports = before.reports != thread->clock.reports;
	if (lacks_reports && before.left > stage->ledger.now) /* they may yet come */
		return;
	/* Until a tick has fallen into the wait, it might end without a report. */
	if (!stage->has_ended && clock_now_ns() < before.next_tick)
		return;
	struct thread_stack stack = { 0 };
	take_stack(stage, thread, &stack);
	if (clock_programs_visit(stage->programs, thread->tid, VISIT_READS, &clock) &&
	    clock.state == before.state && clock.left == before.left) {
		if (lacks_reports) {
			kept_stack_clear(&thread->waiting);
			wall_ledger_enter(&stage->ledger, thread, &clock);
		}
		use_stack(thread, &stack);
		if (clock.woken > clock.left && clock.state != THREAD_RUNNABLE) {
			thread_clock_advance(&clock, MIN(clock.woken, began_by), stage->period);
			clock.slept_until = clock.tick;
			clock.state = THREAD_RUNNABLE;
		}
		wall_ledger_enter(&stage->ledger, thread, &clock);
		thread->resting = clock.state;
	}
	numbers_drop(&stack.chain);
}

static void look_ahead_of_records(struct wall_clock *stage, const struct wall_thread *thread,
				  uint64_t gap_ns)
{
	struct sighting sighting = { .from = clock_now_ns(), .gap_ns = gap_ns };
	if (!take_stack(stage, thread, &sighting.stack)) {
		numbers_drop(&sighting.stack.chain);
		return;
	}
	sighting.until = clock_now_ns();
	vec_push(&stage->sightings, sighting);
}

static void use_sightings(struct wall_clock *stage, uint64_t time)
{
	struct sightings *all = &stage->sightings;
	for (; stage->sightings_used < all->count; stage->sightings_used++) {
		struct sighting *sighting = &all->at[stage->sightings_used];
		if (sighting->until > time)
			return;
		struct wall_thread *thread = find_thread(stage, sighting->stack.thread.tid);
		if (thread && thread->clock.state != THREAD_RUNNING &&
		    thread->clock.left <= sighting->from && lacks_stack(thread)) {
			switch_clocks_observe(&stage->ledger, thread, sighting->stack.thread.state,
					      stage->period);
			use_stack(thread, &sighting->stack);
			thread->look_gap_ns = sighting->gap_ns;
		}
		numbers_drop(&sighting->stack.chain);
	}
}

static void forget_used_sightings(struct wall_clock *stage)
{
	struct sightings *all = &stage->sightings;
	all->count -= stage->sightings_used;
	if (all->count)
		memmove(all->at, all->at + stage->sightings_used, all->count * sizeof *all->at);
	stage->sightings_used = 0;
}

static bool needs_look(const struct wall_clock *stage, const struct wall_thread *thread)
{
	uint64_t now = stage->ledger.now, silence = MAX(LONG_SILENCE_NS, 2 * stage->period);
	if (stage->programs)
		return lacks_stack(thread) &&
		       (!stage->begun_ns || wall_thread_horizon(thread) + silence < now);
	if (stage->has_departures)
		return thread->clock.state == THREAD_UNKNOWN;
	/* The records lag, so a thread may be in its next wait already. */
	return lacks_stack(thread) || thread->clock.left + LONG_SILENCE_NS > now;
}

static void look_at_threads(struct wall_clock *stage)
{
	uint64_t start = clock_now_ns(), gap_ns = start - stage->last_look_ns;
	if (start < stage->next_look_ns)
		return;
	uint64_t start_cpu = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	forget_used_sightings(stage);
	table_each (entry, &stage->ledger.threads) {
		struct wall_thread *thread = &entry->value;
		if (!needs_look(stage, thread))
			continue;
		if (stage->programs)
			look_with_clock(stage, thread);
		else
			look_ahead_of_records(stage, thread, gap_ns);
	}
	stage->last_look_ns = start;
	uint64_t pause = PAUSE_PER_LOOK * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu);
	stage->next_look_ns = start + MIN(MAX(pause, SHORTEST_PAUSE_NS), NS_PER_S);
}

/* The stream of records. */

static bool may_lack_reports(const struct wall_clock *stage)
{
	return stage->programs && live_gap_end(stage->live) > stage->gap_passed;
}

/* Any thread may have gone on to another wait, so each is looked into again. */
static void pass_gap(struct wall_clock *stage)
{
	stage->gap_passed = live_gap_end(stage->live);
	table_each (entry, &stage->ledger.threads) {
		entry->value.resting = THREAD_UNKNOWN;
		entry->value.looks = 0;
	}
}

static void move_on(struct wall_clock *stage, uint64_t time)
{
	use_sightings(stage, time);
	stage->ledger.now = MAX(stage->ledger.now, time);
	if (may_lack_reports(stage) && (stage->has_ended || time >= live_gap_end(stage->live)))
		pass_gap(stage);
	keep_pace(stage);
}

/* Ends the threads whose last report was lost. */
static void end_gone_threads(struct wall_clock *stage)
{
	AUTO(numbers) gone = { 0 };
	table_each (entry, &stage->ledger.threads) {
		struct wall_thread *thread = &entry->value;
		struct thread_clock clock;
		if (thread->gone_by && thread->gone_by < stage->ledger.now)
			vec_push(&gone, thread->tid);
		else if (thread->exit.time && !thread->gone_by &&
			 !clock_programs_visit(stage->programs, thread->tid, VISIT_READS, &clock))
			thread->gone_by = clock_now_ns() + LONG_SILENCE_NS;
	}
	vec_each (tid, &gone)
		end_thread(stage, find_thread(stage, (uint32_t)*tid), 2 * stage->period);
}

/* Before its id goes to another thread. */
static void end_if_exited(struct wall_clock *stage, uint32_t tid)
{
	struct wall_thread *thread = find_thread(stage, tid);
	if (thread && thread->exit.time)
		end_thread(stage, thread, 2 * stage->period);
}

static void while_idle(struct wall_clock *stage)
{
	struct wall_ledger *ledger = &stage->ledger;
	uint64_t now = clock_now_ns();
	if (stage->heard_since_idle)
		stage->silent_from_ns = now;
	else if (now - stage->silent_from_ns >= LONG_SILENCE_NS / 2)
		move_on(stage, now - 2 * LONG_SILENCE_NS);
	stage->heard_since_idle = false;
	end_gone_threads(stage);
	look_at_threads(stage);
	if (ledger->now < stage->next_rest_ns || may_lack_reports(stage))
		return;
	stage->next_rest_ns = ledger->now + stage->interval_ns;
	table_each (entry, &ledger->threads) {
		struct wall_thread *thread = &entry->value;
		if (thread->resting && wall_thread_horizon(thread) + LONG_SILENCE_NS < ledger->now)
			wall_ledger_give_rest(ledger, thread);
	}
}

/* All of a process's threads are described, also where only some are wanted. */
static void take_existing_thread(struct wall_clock *stage, const struct record *record)
{
	const struct numbers *wanted = &live_coverage(stage->live)->tids;
	if (record->pid == stage->own_pid ||
	    (stage->target->tids.count && !stage->target->pids.count &&
	     !numbers_contain(wanted, record->tid)))
		return;
	if (stage->programs)
		start_clock(stage, record->pid, record->tid);
	else if (thread_status_number(record->tid, "VmSize") > 0) /* no thread of the kernel */
		switch_clocks_start(&stage->ledger, record, clock_now_ns(), THREAD_UNKNOWN);
}

static void take_fork(struct wall_clock *stage, const struct record *record)
{
	if (!record->time) {
		take_existing_thread(stage, record);
		return;
	}
	end_if_exited(stage, record->task.tid);
	if (stage->target->no_inherit || !find_thread(stage, record->task.parent_tid))
		return;
	if (stage->programs &&
	    record->time < stage->begun_ns) /* its parent may have had no clock */
		start_clock(stage, record->task.pid, record->task.tid);
	if (!find_thread(stage, record->task.tid))
		switch_clocks_start(&stage->ledger, record, record->time, THREAD_RUNNABLE);
}

/* It starts the command, or gives the process's id to another of its threads than the first. */
static void take_exec(struct wall_clock *stage, const struct record *record)
{
	end_if_exited(stage, record->tid);
	if (find_thread(stage, record->tid) || wall_ledger_promote(&stage->ledger, record->pid))
		return;
	if (stage->programs && !target_starts_at_exec(stage->target))
		start_clock(stage, record->pid, record->tid);
	else
		switch_clocks_start(&stage->ledger, record, record->time, THREAD_RUNNING);
}

static bool is_own_event(const struct wall_clock *stage, const struct event *event)
{
	return event == stage->ledger.wall_event || event == stage->ledger.waker_event;
}

static void take_own_sample(struct wall_clock *stage, struct wall_thread *thread,
			    const struct record *sample)
{
	if (stage->programs) {
		take_report(stage, sample);
	} else if (thread && sample->event->index == stage->first_event) {
		switch_clocks_depart(thread, sample);
	} else if (thread) {
		switch_clocks_observe(&stage->ledger, thread, THREAD_RUNNING, stage->period);
		give_running(stage, thread, sample);
	}
}

/* False if the record is not to be passed on. */
static bool take_record(struct wall_clock *stage, const struct record *record)
{
	if (!stage->begun_ns && (record->time || record->type == RECORD_IDLE)) {
		look_at_threads(stage); /* all that existed have been described */
		stage->begun_ns = clock_now_ns();
	}
	if (record->type == RECORD_IDLE) {
		while_idle(stage);
		return true;
	}
	stage->heard_since_idle = true;
	move_on(stage, record->time);
	struct wall_thread *thread = find_thread(
		stage, record->type == PERF_RECORD_EXIT ? record->task.tid : record->tid);
	if (record->type == PERF_RECORD_SAMPLE && is_own_event(stage, record->event)) {
		take_own_sample(stage, thread, record);
		return false;
	}
	if (record_is_switch(record) && thread) {
		size_t due = stage->ledger.due.count;
		switch_clocks_switch(&stage->ledger, thread, record, stage->period);
		stage->window_stacks += stage->ledger.due.count - due;
	} else if (record->type == PERF_RECORD_FORK) {
		take_fork(stage, record);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		take_exec(stage, record);
	} else if (record->type == PERF_RECORD_EXIT && thread && stage->programs) {
		/* Its last report was lost, or is yet to come: some kernels, such as the later
		 * ones of 6.12, tell perf of an exit before they pass its tracepoint. */
		thread->resting = THREAD_UNKNOWN;
		thread->exit = *record;
		return false;
	} else if (record->type == PERF_RECORD_EXIT && thread) {
		switch_clocks_observe(&stage->ledger, thread, THREAD_RUNNING, stage->period);
		end_thread(stage, thread, 2 * stage->period);
	} else if (record->type == PERF_RECORD_LOST && !stage->programs) {
		switch_clocks_forget(&stage->ledger);
	}
	return !record_is_switch(record);
}

static void finish(struct wall_clock *stage)
{
	struct wall_ledger *ledger = &stage->ledger;
	stage->has_ended = true;
	move_on(stage, live_result(stage->live).end_time);
	table_each (entry, &ledger->threads) {
		struct wall_thread *thread = &entry->value;
		if (stage->programs && !thread->resting)
			look_with_clock(stage, thread);
	}
	table_each (entry, &ledger->threads)
		wall_ledger_close(ledger, &entry->value, 2 * stage->period + NS_PER_MS);
	if (ledger->stackless_ns > ledger->waited_ns / 100)
		log_warning(
			"%.0f%% of the time that threads waited has no stack%s",
			100.0 * (double)ledger->stackless_ns / (double)ledger->waited_ns,
			stage->was_refused_a_look
				? "; to look into a thread that sleeps takes the right to trace "
				  "it: see kernel.yama.ptrace_scope"
				: "");
}

static struct error *stage_next(struct source *source, const struct record **out)
{
	struct wall_clock *stage = CONTAINER_OF(source, struct wall_clock, source);
	while (!(*out = wall_ledger_take(&stage->ledger) ?: TAKE(stage->held)) &&
	       !stage->has_ended) {
		const struct record *record;
		TRY(stage->inner->next(stage->inner, &record));
		if (!record)
			finish(stage);
		else if (take_record(stage, record))
			stage->held = record;
	}
	return NULL;
}

static void stage_release(struct source *source)
{
	struct wall_clock *stage = CONTAINER_OF(source, struct wall_clock, source);
	source_free(stage->inner);
	clock_programs_free(stage->programs);
	wall_ledger_drop(&stage->ledger);
	stack_taker_drop(&stage->taker);
	vec_each (sighting, &stage->sightings)
		numbers_drop(&sighting->stack.chain);
	sightings_drop(&stage->sightings);
	free(stage);
}

/* Opening. */

static struct error *check_options(const struct session *session)
{
	const struct live_options *options = &session->options;
	const struct {
		bool is_given;
		const char *flag;
	} conflicts[] = {
		{ options->target.cpus.count, "-C" },
		{ session->cgroups_given, "-G" },
		{ options->toggle_ms.count, "--delay" },
		{ session->all_user || session->all_kernel, "--all-user or --all-kernel" },
		{ options->switch_records, "--switch-events" },
		{ options->has_clock && options->clock != CLOCK_MONOTONIC,
		  "another clock than monotonic" },
		{ options->stack.mode == STACK_DWARF || options->stack.mode == STACK_NONE,
		  "--call-graph dwarf or no" },
	};
	for (size_t i = 0; i < COUNT(conflicts); i++) {
		if (conflicts[i].is_given)
			return error_new(ERR_USAGE, "--wall cannot be used with %s",
					 conflicts[i].flag);
	}
	return NULL;
}

static bool may_watch_kernel(void)
{
	AUTO_FD fd = event_open(&(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							   .config = PERF_COUNT_SW_DUMMY,
							   .disabled = true },
				0, -1, -1, 0);
	return fd >= 0;
}

static void add_requests(struct wall_clock *stage, struct session *session)
{
	enum stack_mode stack = session->options.stack.mode;
	struct event_request switches = switch_clocks_request(WALL_EVENT, stack);
	struct event_request timer = {
		.name = WALL_EVENT,
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_CPU_CLOCK,
			  .sample_period = TICKS_PER_TIMER * stage->base_period },
		.stack.mode = stack,
	};
	if (stage->programs) {
		/* A timer of each thread's own would be set at every switch, which is slow. */
		timer.stack.mode = STACK_NONE;
		timer.program = clock_programs_for_timer(stage->programs);
		timer.program_chooses = true;
		switches.is_captured = stage->capturer;
		switches.output_map = clock_programs_output(stage->programs);
		switches.attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							  .config = PERF_COUNT_SW_BPF_OUTPUT,
							  .sample_period = 1,
							  .sample_type = PERF_SAMPLE_RAW };
	} else if (!stage->has_departures) {
		/* Looks that came only after records would keep in step with the threads. */
		session->options.idle_period_ns = SHORTEST_PAUSE_NS / 3;
		switches.attr.config = PERF_COUNT_SW_DUMMY;
		switches.attr.exclude_user = false;
		switches.stack.mode = STACK_NONE;
	}
	stage->first_event = session->requests.count;
	vec_push(&session->requests, switches);
	vec_push(&session->requests, timer);
}

static bool may_capture(const struct live_options *options)
{
	struct event_request settled = { 0 };
	sampling_settle_stack(options, &settled);
	return settled.stack.may_be_captured &&
	       (!options->ring_pages ||
		options->ring_pages * (size_t)getpagesize() >= CAPTURER_SMALLEST_RING) &&
	       error_tolerate(capturer_open(options->capturer));
}

static void choose_means(struct wall_clock *stage, const struct live_options *options)
{
	stage->capturer = may_capture(options) ? options->capturer : NULL;
	AUTO(error) *err =
		ebpf_explain(clock_programs_open(stage->period, stage->capturer, &stage->programs),
			     EBPF_THREAD_VISITS);
	if (!err)
		return;
	stage->has_departures = may_watch_kernel();
	log_warning(
		"without BPF, wakers are not known, and a woken thread counts as sleeping until it runs: %s",
		err->text);
	if (stage->has_departures)
		log_warning(
			"system calls and uninterruptible waits are not told apart either, and every context switch costs a stack");
	else
		log_warning(
			"with kernel.perf_event_paranoid above 1, the stacks of waits are sampled only some 40 times a second, and time in the kernel goes to the program's other stacks");
}

static const struct event *relabel(struct event *event, const char *name, uint64_t more_fields)
{
	struct perf_event_attr *attr = &event->attr;
	event->name = name;
	attr->config = PERF_COUNT_SW_DUMMY;
	attr->sample_type = (attr->sample_type & WALL_FIELDS) | PERF_SAMPLE_CALLCHAIN |
			    PERF_SAMPLE_PERIOD | more_fields;
	attr->exclude_user = attr->context_switch = false;
	return event;
}

static struct error *follow_target(struct wall_clock *stage)
{
	TRY(clock_programs_set_inherit(stage->programs, !stage->target->no_inherit));
	struct thread_clock clock;
	if (target_starts_at_exec(stage->target) &&
	    !clock_programs_visit(stage->programs, (uint32_t)live_coverage(stage->live)->tids.at[0],
				  VISIT_STARTS_AT_EXEC, &clock))
		return error_new(ERR_FAILED, "cannot give the command a clock");
	return NULL;
}

struct error *wall_clock_open(struct session *session, uint64_t interval_ns)
{
	struct live_options *options = &session->options;
	TRY(check_options(session));
	options->has_clock = true;
	options->clock = CLOCK_MONOTONIC;
	options->extra_sample_type |= PERF_SAMPLE_CPU;
	options->stack.mode = options->stack.mode == STACK_FP ? STACK_FP : STACK_TRUE;
	uint64_t period = options->period ?: NS_PER_S / (options->frequency ?: DEFAULT_FREQUENCY);
	period = MIN(MAX(period, SHORTEST_PERIOD), NS_PER_S);

	struct wall_clock *stage = NEW(struct wall_clock);
	*stage = (struct wall_clock){ .source = { NULL, stage_next, stage_release },
				      .target = &options->target,
				      .own_pid = (uint32_t)getpid(),
				      .interval_ns = interval_ns,
				      .base_period = period,
				      .period = period,
				      .heard_since_idle = true };
	AUTO(source) *source = &stage->source;
	choose_means(stage, options);
	add_requests(stage, session);
	TRY(session_open(session));

	stage->inner = session->source;
	session->source = TAKE(source);
	struct recording *recording = stage->source.recording = stage->inner->recording;
	stage->live = session->live;
	stage->taker.machine = session->machine;
	struct event **events = recording->events.at + stage->first_event;
	stage->ledger.wall_event = relabel(events[0], WALL_EVENT, PERF_SAMPLE_RAW);
	stage->ledger.waker_event = relabel(events[1], WAKER_EVENT, 0);
	stage->ledger.stacks_are_sampled = !stage->programs && !stage->has_departures;
	events[0]->attr.sample_period = period;
	return stage->programs ? follow_target(stage) : NULL;
}

#include "session/stacks.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "binary/core_file.h"
#include "kernel/existing.h"
#include "kernel/processes.h"
#include "kernel/system_files.h"
#include "syscall/table.h"
#include "text/stacks_text.h"

struct inspection {
	const struct stacks_options *options;
	struct arena arena;
	struct core_file core;
	struct thread_memory core_memory;
	struct recording *recording;
	struct stack_taker taker;
	struct thread_stacks stacks;
	struct process_dump dump; /* in the order of `stacks` */
};

static void inspection_drop(struct inspection *self)
{
	thread_stacks_drop(&self->stacks);
	stack_taker_drop(&self->taker);
	machine_free(self->taker.machine);
	recording_free(self->recording);
	core_file_drop(&self->core);
	arena_drop(&self->arena);
}

/* The numbers are those of this machine's headers. */
static const char *syscall_of(struct inspection *self, const struct thread_snapshot *thread)
{
	const struct arch *arch = self->recording->arch;
	if (thread->syscall == NO_SYSCALL || (arch != arch_host() && arch != arch_host()->compat))
		return NULL;
	return syscall_name(thread->syscall, thread->is_32_bit)
		       ?: arena_printf(&self->arena, "syscall_%" PRId64, thread->syscall);
}

/* signal(7) lists those that fail after a stop, and a read or write may return early. */
static bool stop_goes_unnoticed(struct inspection *self, const struct thread_snapshot *thread)
{
	static const char *const restarted[] = {
		"futex",	 "nanosleep",	    "clock_nanosleep", "poll",	   "ppoll",
		"select",	 "wait4",	    "waitid",	       "pselect6", "pause",
		"rt_sigsuspend", "restart_syscall", "flock",
	};
	const char *call = syscall_of(self, thread);
	for (size_t i = 0; call && i < COUNT(restarted); i++) {
		if (!strcmp(call, restarted[i]))
			return true;
	}
	return thread->state == THREAD_STOPPED;
}

static bool stop_would_help(const struct thread_stack *stack)
{
	const struct thread_snapshot *thread = &stack->thread;
	if (thread->state == THREAD_RUNNING) /* a sample has all registers, but a short copy */
		return !stack->chain.count || thread_stack_lacks_memory(stack);
	return thread->state != THREAD_UNINTERRUPTIBLE && stack->chain.count &&
	       !thread_stack_is_whole(stack) && !stack->has_all_registers;
}

static void stop_the_rest(struct inspection *self)
{
	enum stopping stopping = self->options->stopping;
	size_t stopped = 0, spared = 0;
	vec_each (stack, &self->stacks) {
		if (!stop_would_help(stack))
			continue;
		if (stopping == STOP_ANY ||
		    (stopping == STOP_UNNOTICED && stop_goes_unnoticed(self, &stack->thread)))
			stopped += error_warn(thread_stack_take_stopped(&self->taker, stack));
		else
			spared++;
	}
	if (stopped)
		log_warning("stopped %zu thread%s for a moment with ptrace, as the last resort",
			    stopped, stopped == 1 ? "" : "s");
	if (spared)
		log_warning("%zu thread%s must be stopped to give a whole stack: '--stop any' does "
			    "so, though a system call may then fail with EINTR",
			    spared, spared == 1 ? "" : "s");
}

static struct error *list_threads(struct inspection *self)
{
	const struct target *target = self->options->target;
	AUTO(numbers) pids = { 0 };
	vec_each (id, &target->pids) {
		int64_t leader = thread_status_number(*id, "Tgid");
		if (leader > 0)
			vec_push(&pids, (uint64_t)leader);
		else if (!target_was_searched(target))
			return error_new(ERR_NOT_FOUND, "there is no process %" PRIu64, *id);
	}
	numbers_sort_unique(&pids);
	AUTO(existing) existing = { 0 };
	vec_each (pid, &pids)
		existing_add_process(&existing, (uint32_t)*pid, false);
	vec_each (record, &existing.records) {
		machine_apply(self->taker.machine, record);
		if (record->type == PERF_RECORD_FORK)
			vec_push(&self->stacks,
				 (struct thread_stack){ { record->pid, record->tid } });
	}
	return self->stacks.count ? NULL : error_new(ERR_NOT_FOUND, "the process has ended");
}

/* Decompressing libc's takes as long as looking at hundreds of threads, and can go on meanwhile. */
static void prefetch_debug_info(struct inspection *self)
{
	struct thread_stack *first = self->stacks.at;
	struct machine *machine = self->taker.machine;
	if (!error_tolerate(thread_stack_take_resting(&self->taker, first)))
		return;
	struct stack frames = thread_stack_frames(machine, first);
	vec_each (frame, &frames) {
		struct binary *bin = machine_binary(machine, frame->place->object);
		if (bin)
			binary_prefetch_dwarf(bin);
	}
}

static struct error *look_at_processes(struct inspection *self)
{
	struct machine_options options = self->options->machine;
	options.live = true;
	options.guide = &self->taker.capturer.guide;
	self->taker.machine = machine_new(self->recording, &options);
	TRY(list_threads(self));
	if (self->options->detail.inlined || self->options->detail.lines)
		prefetch_debug_info(self);
	struct error *err = thread_stacks_take(&self->taker, &self->stacks);
	if (err) {
		AUTO(text) who = { 0 };
		processes_add_text(&self->options->target->pids, &who);
		return error_hint(error_wrap(err, "cannot look into %s", text_string(&who)),
				  "that takes the right to trace it: see kernel.yama.ptrace_scope, "
				  "or run sonde as root");
	}
	thread_stacks_capture(&self->taker, &self->stacks);
	stop_the_rest(self);
	size_t kept = 0;
	vec_each (stack, &self->stacks) {
		if (stack->thread.state != THREAD_EXITED || stack->thread.tid == stack->thread.pid)
			self->stacks.at[kept++] = *stack;
		else
			numbers_drop(&stack->chain);
	}
	self->stacks.count = kept;
	return NULL;
}

static struct bytes core_bytes_at(struct thread_memory *memory, uint64_t address)
{
	return core_file_bytes_at(&CONTAINER_OF(memory, struct inspection, core_memory)->core,
				  address);
}

static void map_core(struct machine *machine, const struct core_file *core)
{
	vec_each (mapping, &core->code) {
		struct record record = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER };
		record.mmap = (struct record_mmap){ .pid = core->pid,
						    .tid = core->pid,
						    .start = mapping->start,
						    .size = mapping->end - mapping->start,
						    .offset = mapping->offset,
						    .build_id = mapping->build_id,
						    .prot = PROT_READ | PROT_EXEC,
						    .path = mapping->path };
		machine_apply(machine, &record);
	}
}

static struct error *look_at_core(struct inspection *self)
{
	const struct core_file *core = &self->core;
	const char *path = self->options->core;
	TRY(core_file_open(path, &self->core));
	if (core->is_cut_short)
		log_warning("%s is cut short, so its stacks may be too", path);
	self->core_memory.bytes_at = core_bytes_at;
	self->recording->arch = core->arch;
	self->recording->hostname = NULL; /* it may be from anywhere */
	self->dump.signal = core->signal;
	struct machine *machine = self->taker.machine =
		machine_new(self->recording, &self->options->machine);
	map_core(machine, core);
	vec_each (dumped, &core->threads) {
		vec_push(&self->stacks,
			 (struct thread_stack){ { core->pid, dumped->tid, dumped->tid,
						  .is_32_bit = core->arch->word_size == 4,
						  .syscall = NO_SYSCALL } });
		struct thread_stack *stack = vec_last(&self->stacks);
		if (!thread_snapshot_set_registers(&stack->thread, core->arch, dumped->registers))
			return error_new(ERR_INVALID, "%s lacks the registers of thread %u", path,
					 dumped->tid);
		thread_snapshot_set_syscall(&stack->thread, core->arch, dumped->registers);
		thread_stack_unwind(machine, &self->core_memory, stack);
	}
	return NULL;
}

static struct mutex_wait mutex_of(struct inspection *self, const struct thread_snapshot *thread,
				  const struct dumped_thread *dumped)
{
	if (!dumped->syscall ||
	    (strcmp(dumped->syscall, "futex") != 0 && strcmp(dumped->syscall, "futex_time64") != 0))
		return (struct mutex_wait){ 0 };
	struct live_memory live;
	return mutex_wait_find(self->recording->arch, thread, dumped->stack,
			       self->options->core ? &self->core_memory
						   : live_memory_init(&live, thread->tid));
}

DEFINE_NUMBER_TABLE(dumped_threads, const struct dumped_thread *)

/* Processes in different namespaces use the same numbers. */
static uint64_t key_of(uint32_t pid, uint32_t inner_tid)
{
	return (uint64_t)pid << 32 | inner_tid;
}

static void describe_threads(struct inspection *self)
{
	struct process_dump *dump = &self->dump;
	dump->at = ARENA_ARRAY(&self->arena, struct dumped_thread, self->stacks.count);
	AUTO(dumped_threads) by_inner_tid = { 0 };
	vec_each (stack, &self->stacks) {
		const struct thread_snapshot *thread = &stack->thread;
		struct dumped_thread *dumped = &dump->at[dump->count++];
		*dumped = (struct dumped_thread){
			.pid = thread->pid,
			.tid = thread->tid,
			.comm = self->options->core ? self->core.comm : thread->comm,
			.state = thread->state,
			.syscall = syscall_of(self, thread),
			.stack = thread_stack_frames(self->taker.machine, stack),
		};
		dumped->stack.at = ARENA_COPY(&self->arena, dumped->stack.at, dumped->stack.count);
		dumped->stack.cut |= thread->state == THREAD_RUNNING && !dumped->stack.count;
		dumped->mutex = mutex_of(self, thread, dumped);
		dumped_threads_insert(&by_inner_tid, key_of(thread->pid, thread->inner_tid), NULL)
			->value = dumped;
	}
	vec_each (dumped, dump) {
		const struct dumped_thread **holder = dumped_threads_find(
			&by_inner_tid, key_of(dumped->pid, dumped->mutex.holder));
		dumped->holder = dumped->mutex.address && holder ? *holder : NULL;
	}
}

/* Threads are looked at one by one, so a cycle counts only if each of them is waiting still. */
static bool waits_for_good(const struct inspection *self, const struct dumped_thread *dumped)
{
	const struct thread_snapshot *thread = &self->stacks.at[dumped - self->dump.at].thread;
	return !dumped->mutex.is_timed && (self->options->core || thread_snapshot_holds(thread));
}

static void find_deadlocks(struct inspection *self)
{
	struct process_dump *dump = &self->dump;
	vec_each (first, dump) {
		const struct dumped_thread *other = first->holder;
		for (size_t steps = 0; other > first && steps < dump->count; steps++)
			other = other->holder;
		if (other != first) /* it is in no cycle, or not the first of one */
			continue;
		bool is_deadlock = true;
		do
			is_deadlock &= waits_for_good(self, other);
		while ((other = other->holder) != first);
		do
			dump->at[other - dump->at].is_deadlocked = is_deadlock;
		while ((other = other->holder) != first);
	}
}

struct error *stacks_run(const struct stacks_options *options)
{
	AUTO(inspection) self = { options, .recording = recording_new_here() };
	TRY(options->core ? look_at_core(&self) : look_at_processes(&self));
	machine_tell_of_runtimes(self.taker.machine);
	describe_threads(&self);
	find_deadlocks(&self);
	AUTO(output) output = { .fd = -1 };
	TRY(output_open(NULL, &output));
	(options->as_json ? stacks_add_json : stacks_add_text)(&self.dump, self.taker.machine,
							       options->detail, &output.text);
	return output_flush(&output);
}

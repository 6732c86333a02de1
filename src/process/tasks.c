#include "process/tasks.h"

#include <stdio.h>

const char *tasks_intern(struct tasks *tasks, const char *name)
{
	bool added;
	struct comms_entry *entry = comms_insert(&tasks->comms, name, &added);
	if (added)
		entry->key = arena_strdup(&tasks->arena, name);
	return entry->key;
}

struct process *tasks_find_process(const struct tasks *tasks, uint32_t pid)
{
	struct process **process = processes_find(&tasks->processes, pid);
	return process ? *process : NULL;
}

/* An earlier process with this pid lasts as long as its threads, but is no longer found. */
static struct process *process_new(struct tasks *tasks, uint32_t pid)
{
	struct process *process = NEW(struct process);
	*process = (struct process){ .pid = pid, .version = ++tasks->last_version };
	processes_insert(&tasks->processes, pid, NULL)->value = process;
	return process;
}

static void process_leave(struct tasks *tasks, struct process *process)
{
	if (!process || --process->thread_count)
		return;
	if (tasks_find_process(tasks, process->pid) == process)
		processes_remove(&tasks->processes, process->pid);
	space_drop(&process->space);
	free(process);
}

static struct thread *thread_in(struct tasks *tasks, struct process *process, uint32_t tid)
{
	struct thread *thread = &threads_insert(&tasks->threads, tid, NULL)->value;
	process->thread_count++;
	process_leave(tasks, thread->process);
	thread->process = process;
	return thread;
}

struct process *tasks_process(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct process *process = tasks_find_process(tasks, pid);
	return thread_in(tasks, process ? process : process_new(tasks, pid), tid)->process;
}

void tasks_map(struct tasks *tasks, struct process *process, const struct mapping *mapping)
{
	space_map(&process->space, mapping);
	process->version = ++tasks->last_version;
}

void tasks_clear_space(struct tasks *tasks, struct process *process)
{
	space_drop(&process->space);
	process->version = ++tasks->last_version;
}

static void apply_comm(struct tasks *tasks, const struct record_comm *comm, bool is_exec)
{
	struct process *process = tasks_process(tasks, comm->pid, comm->tid);
	struct thread *thread = threads_find(&tasks->threads, comm->tid);
	thread->comm = tasks_intern(tasks, comm->name);
	if (!is_exec)
		return;
	/* Another thread that calls exec takes over the id of the first, which has exited. */
	thread->exit_number = 0;
	tasks_clear_space(tasks, process);
}

static void apply_fork(struct tasks *tasks, const struct record_task *task, bool is_made_up)
{
	struct process *process = tasks_find_process(tasks, task->pid);
	const struct thread *parent = threads_find(&tasks->threads, task->parent_tid);
	const char *comm = parent ? parent->comm : NULL;
	if (!process || (task->pid == task->tid && task->pid != task->parent_pid)) {
		const struct process *source = tasks_find_process(tasks, task->parent_pid);
		process = process_new(tasks, task->pid);
		process->parent_pid = task->parent_pid;
		/* The mappings of a process that was there before the recording are listed next. */
		if (source && !is_made_up) {
			process->space = space_copy(&source->space);
			process->version = source->version;
		}
	}
	struct thread *thread = thread_in(tasks, process, task->tid);
	thread->comm = comm;
	thread->exit_number = 0;
}

static void apply_exit(struct tasks *tasks, uint32_t tid)
{
	struct thread *thread = threads_find(&tasks->threads, tid);
	if (!thread || thread->exit_number)
		return;
	uint64_t number = thread->exit_number = ++tasks->exit_count;

	uint32_t *oldest = &tasks->exited[number % TASKS_KEPT_AFTER_EXIT];
	thread = number > TASKS_KEPT_AFTER_EXIT ? threads_find(&tasks->threads, *oldest) : NULL;
	if (thread && thread->exit_number == number - TASKS_KEPT_AFTER_EXIT) {
		process_leave(tasks, thread->process);
		threads_remove(&tasks->threads, *oldest);
	}
	*oldest = tid;
}

void tasks_apply(struct tasks *tasks, const struct record *record)
{
	if (record->type == PERF_RECORD_COMM)
		apply_comm(tasks, &record->comm, record->misc & PERF_RECORD_MISC_COMM_EXEC);
	else if (record->type == PERF_RECORD_FORK)
		apply_fork(tasks, &record->task, record->misc & PERF_RECORD_MISC_FORK_EXEC);
	else
		apply_exit(tasks, record->task.tid);
}

const char *tasks_comm(struct tasks *tasks, uint32_t tid)
{
	const struct thread *thread = threads_find(&tasks->threads, tid);
	if (thread && thread->comm)
		return thread->comm;
	if (tid == 0)
		return tasks_intern(tasks, "swapper");
	char name[16];
	snprintf(name, sizeof name, ":%d", (int32_t)tid);
	return tasks_intern(tasks, name);
}

void tasks_drop(struct tasks *tasks)
{
	table_each (entry, &tasks->threads)
		process_leave(tasks, entry->value.process);
	threads_drop(&tasks->threads);
	processes_drop(&tasks->processes);
	comms_drop(&tasks->comms);
	arena_drop(&tasks->arena);
}

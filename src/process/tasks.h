/* process/tasks.h: the threads and processes that exist at one moment. A zeroed set is empty. */
#pragma once

#include "base/table.h"
#include "perfdata/record.h"
#include "process/space.h"

/* A thread is still sampled for a moment after its exit is recorded, so the latest are kept. */
#define TASKS_KEPT_AFTER_EXIT 1024

struct process {
	uint32_t pid, parent_pid;
	size_t thread_count;
	struct space space;
	uint64_t version; /* of its space: changes with it, and is never 0 */
};

struct thread {
	struct process *process;
	const char *comm; /* NULL if unknown */
	uint64_t exit_number; /* from 1; 0 while it lives */
};

DEFINE_NUMBER_TABLE(threads, struct thread)
DEFINE_NUMBER_TABLE(processes, struct process *)
DEFINE_STRING_TABLE(comms, bool)

struct tasks {
	struct threads threads;
	struct processes processes;
	struct comms comms;
	struct arena arena;
	uint64_t last_version, exit_count;
	uint32_t exited[TASKS_KEPT_AFTER_EXIT];
};

/* Takes in a COMM, FORK or EXIT. */
void tasks_apply(struct tasks *tasks, const struct record *record);
/* Notes the thread and its process, if they are new. */
struct process *tasks_process(struct tasks *tasks, uint32_t pid, uint32_t tid);
/* NULL if unknown. */
struct process *tasks_find_process(const struct tasks *tasks, uint32_t pid);
void tasks_map(struct tasks *tasks, struct process *process, const struct mapping *mapping);
void tasks_clear_space(struct tasks *tasks, struct process *process);
/* One pointer for each distinct name. */
const char *tasks_comm(struct tasks *tasks, uint32_t tid);
const char *tasks_intern(struct tasks *tasks, const char *name);
void tasks_drop(struct tasks *tasks);

/* process/process_dump.h: what `stacks` shows: each thread of some processes at one moment. */
#pragma once

#include "process/mutex_wait.h"

struct dumped_thread {
	uint32_t pid, tid;
	const char *comm;
	enum run_state state;
	const char *syscall; /* or NULL */
	struct stack stack;
	struct mutex_wait mutex;
	const struct dumped_thread *holder; /* of that mutex; NULL unless it is in its process */
	bool is_deadlocked; /* following `holder` leads back to it, and none of those will give up
			     */
};

struct process_dump {
	int signal; /* of a core: what its first thread got; or 0 */
	struct dumped_thread *at;
	size_t count;
};

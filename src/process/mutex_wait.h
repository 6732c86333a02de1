/* process/mutex_wait.h: the mutex that a thread waits for, and the thread that holds it.
 * glibc notes the holder in each pthread mutex. A lock with priority inheritance has it in the
 * futex itself, whatever made it. */
#pragma once

#include "process/thread_stacks.h"

struct mutex_wait {
	uint64_t address; /* 0 if it waits for none */
	uint32_t holder; /* as the process's own pid namespace has it */
	bool is_timed; /* it will give up */
};

/* For a thread that is in the system call `futex`, with these frames. */
struct mutex_wait mutex_wait_find(const struct arch *arch, const struct thread_snapshot *thread,
				  struct stack stack, struct thread_memory *memory);

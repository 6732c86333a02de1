#include "process/mutex_wait.h"

#include <linux/futex.h>

#include "base/words.h"

#define CONTENDED 2 /* the futex of a plain mutex that has waiters */
#define OWNER_OFFSET 8
#define LOCKING_FRAMES 4 /* from the system call to the function that the program called */

static bool is_within(struct stack stack, const char *pattern)
{
	for (size_t i = 0; i < MIN(stack.count, LOCKING_FRAMES); i++) {
		const char *name = stack.at[i].place->symbol;
		if (name && glob_matches(pattern, name))
			return true;
	}
	return false;
}

/* Other locks also wait for a futex of 2. Without glibc's debug file, the function behind
 * pthread_mutex_timedlock has no name, and is known by what it is not. */
static bool is_in_mutex_function(struct stack stack, bool is_timed)
{
	if (is_within(stack, "*pthread_mutex_*lock*"))
		return true;
	if (!is_timed || stack.count < 2)
		return false;
	stack.count = 2;
	return starts_with(stack.at[0].place->object->short_name, "libc.") &&
	       stack.at[1].place->object == stack.at[0].place->object &&
	       !is_within(stack, "*pthread_*") && !is_within(stack, "*sem_*") &&
	       !is_within(stack, "syscall");
}

struct mutex_wait mutex_wait_find(const struct arch *arch, const struct thread_snapshot *thread,
				  struct stack stack, struct thread_memory *memory)
{
	uint64_t address = thread->arguments[0], word, owner;
	int command = (int)thread->arguments[1] & FUTEX_CMD_MASK;
	uint32_t expected = (uint32_t)thread->arguments[2];
	struct mutex_wait none = { 0 }, wait = { address, .is_timed = thread->arguments[3] };
	if (!thread_memory_read(memory, arch, address, sizeof(uint32_t), &word))
		return none;
	wait.holder = word & FUTEX_TID_MASK;
	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
		return wait.holder ? wait : none;
	if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || word != expected ||
	    !thread_memory_read(memory, arch, address + OWNER_OFFSET, sizeof(uint32_t), &owner) ||
	    !owner)
		return none;
	if (word & FUTEX_WAITERS) /* a robust mutex */
		return wait.holder == owner ? wait : none;
	wait.holder = (uint32_t)owner;
	return word == CONTENDED && is_in_mutex_function(stack, wait.is_timed) ? wait : none;
}

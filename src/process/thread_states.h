/* process/thread_states.h: the stage that knows which system call each thread is in. Later stages
 * read the states, and add what they learn from their own samples.
 *
 * A record takes effect when the next one is asked for. Whoever handles it therefore sees the
 * state that it ends: the call that a thread exits in. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "perfdata/source.h"

struct open_syscall {
	bool is_open; /* without it, only strings and copies count: they come just before the entry
		       */
	size_t index; /* in the table of system calls */
	uint64_t time, registers[SYSCALL_MAX_ARGUMENTS];
	uint32_t pid, tid, cpu;
	const char *comm;
	uint64_t noticed_ns; /* by our clock, when it was first found blocked; or 0 */
	bool was_shown;
	uint8_t known_strings, cut_strings; /* a bit for each argument */
	struct text strings[SYSCALL_MAX_ARGUMENTS];
	struct text copies; /* pieces of the program's memory */
};

struct thread_state {
	bool is_32_bit;
	struct open_syscall syscall;
};

DEFINE_NUMBER_TABLE(thread_states, struct thread_state) /* by thread id */

/* Wraps and owns `inner`. `*states` is the stage's own, and starts empty: a thread is followed
 * from when a later stage inserts it until it exits. */
struct source *thread_states_wrap(struct source *inner, struct thread_states **states);

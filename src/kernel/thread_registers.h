/* kernel/thread_registers.h: three ways to get all the registers of another thread. */
#pragma once

#include "kernel/thread_snapshot.h"

/* By a BPF program, from a thread that is not on a CPU. The thread notices nothing. */

/* A zeroed one is new. It loads its program on first use. */
struct saved_registers {
	bool was_tried, is_loaded;
	int program;
};

void saved_registers_drop(struct saved_registers *reader);
/* False if the thread is on a CPU or has left one since the snapshot, or without the right to
 * BPF. A thread that passed for running becomes runnable. */
bool saved_registers_read(struct saved_registers *reader, struct thread_snapshot *thread);

/* By one sample of the CPU clock, from a thread that runs. */

struct register_trap {
	int fd; /* readable once it has its sample */
	struct perf_event_mmap_page *ring;
	size_t size;
};

MUST_USE struct error *register_trap_open(uint32_t tid, struct register_trap *out);
/* False if the thread has not run since. `*stack` lasts as long as the trap. */
bool register_trap_read(const struct register_trap *trap, struct thread_snapshot *thread,
			struct bytes *stack);
void register_trap_drop(struct register_trap *trap);

/* By ptrace, which stops the thread. Some system calls then fail with EINTR or return early. */

struct thread_stop {
	uint32_t tid; /* 0 unless it is stopped */
	int signal; /* that was on its way to it */
};

MUST_USE struct error *thread_stop_begin(struct thread_snapshot *thread, struct thread_stop *out);
void thread_stop_drop(struct thread_stop *stop); /* lets it go on */

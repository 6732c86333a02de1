/* kernel/thread_snapshot.h: a thread's state and registers at one moment, read from outside.
 * /proc has the state and two registers of a thread that sleeps. kernel/thread_registers.h has
 * the ways to get more. */
#pragma once

#include "base/error.h"
#include "perfdata/record.h"
#include "perfdata/run_state.h"
#include "unwind/sampled_state.h"

#define NO_SYSCALL (-1)
#define PERF_REGISTER_BITS 64

struct thread_snapshot {
	uint32_t pid, tid;
	uint32_t inner_tid; /* as its own pid namespace has it */
	char comm[64];
	enum run_state state;
	uint64_t switches; /* how often it had left a CPU */
	bool is_32_bit; /* on a 64-bit kernel */
	int64_t syscall; /* that it is in, or NO_SYSCALL */
	uint64_t arguments[SYSCALL_MAX_ARGUMENTS];
	uint64_t register_mask, registers[PERF_REGISTER_BITS]; /* by perf's bit */
};

/* Set `pid` and `tid`; this fills in the rest. A thread that has gone is THREAD_EXITED, and one
 * that is runnable passes for running. Fails only if the user may not look into it. */
MUST_USE struct error *thread_snapshot_take(struct thread_snapshot *thread);
/* Whether a thread that was not running has not run since. */
bool thread_snapshot_holds(const struct thread_snapshot *thread);
/* Takes the registers from a dump in the layout of `arch`. False if it is too short. */
bool thread_snapshot_set_registers(struct thread_snapshot *thread, const struct arch *arch,
				   struct bytes dump);
/* Takes the system call from one, where the architecture dumps it. */
void thread_snapshot_set_syscall(struct thread_snapshot *thread, const struct arch *arch,
				 struct bytes dump);

#define MEMORY_PIECE_SIZE 4096

/* The memory of a running process. It keeps the piece last read, so make one for each look. */
struct live_memory {
	struct thread_memory memory;
	uint32_t tid;
	bool has_piece;
	uint64_t piece_address;
	uint8_t piece[MEMORY_PIECE_SIZE];
};

struct thread_memory *live_memory_init(struct live_memory *live, uint32_t tid);

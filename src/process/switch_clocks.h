/* process/switch_clocks.h: keeps threads' clocks from perf's records of context switches, which
 * need no BPF. They do not tell when a thread is woken, so it counts as asleep until it runs. */
#pragma once

#include "kernel/request.h"
#include "process/wall_ledger.h"

/* An event that brings those records, and a sample of each thread as it leaves its CPU. It takes
 * the right to watch the kernel. */
struct event_request switch_clocks_request(const char *name, enum stack_mode stack);

/* Starts on a thread at `time`. With THREAD_UNKNOWN, its first record tells what it was doing. */
struct wall_thread *switch_clocks_start(struct wall_ledger *ledger, const struct record *of_thread,
					uint64_t time, enum run_state state);

/* Each of these enters what a record about the thread tells. `period` is that of the ticks. */
void switch_clocks_depart(struct wall_thread *thread, const struct record *sample);
void switch_clocks_switch(struct wall_ledger *ledger, struct wall_thread *thread,
			  const struct record *record, uint64_t period);
/* It is known to run, or was found in this state from outside. */
void switch_clocks_observe(struct wall_ledger *ledger, struct wall_thread *thread,
			   enum run_state state, uint64_t period);

/* After a loss of records, any thread may have run. */
void switch_clocks_forget(struct wall_ledger *ledger);

static inline bool record_is_switch(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

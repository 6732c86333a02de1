/* session/tracer.h: a run of `trace`: probe hits, system calls and other events, printed as they
 * happen. */
#pragma once

#include "session/answers.h"
#include "session/rounds.h"
#include "syscall/copier.h"
#include "syscall/pairing.h"
#include "text/trace_sink.h"
#include "value/event_fields.h"

enum syscall_choice { SYSCALLS_BY_DEFAULT, SYSCALLS_ON, SYSCALLS_OFF };

/* Initialise `syscall_events.table`, and zero the rest. */
struct tracer {
	/* What to trace, and how to show it. */
	struct session session;
	struct session_probes probes;
	struct answers answers;
	struct syscall_events syscall_events;
	struct trace_options options;
	enum syscall_choice syscalls;
	bool kernel_stacks;
	bool hides_data; /* of system calls */
	const char *path, *cgroup; /* or NULL */
	struct numbers unwanted_pids;

	/* The state of the run. */
	struct round_hooks hooks;
	struct output output;
	struct trace_sink *sink;
	struct syscall_pairing *pairing; /* NULL without system calls */
	struct syscall_copier *copier; /* or NULL */
	struct event_fields fields;
	uint64_t lost;
};

/* Call it once the session has its target. */
MUST_USE struct error *tracer_run(struct tracer *tracer);
void tracer_drop(struct tracer *tracer);

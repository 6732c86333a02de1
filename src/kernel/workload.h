/* kernel/workload.h: the command that is watched.
 * The command keeps sonde's standard streams, terminal and signal dispositions. */
#pragma once

#include <sys/resource.h>

#include "kernel/interrupts.h"
#include "kernel/target.h"

/* The name of the child until it becomes the command. Scripts know it from perf. */
#define WORKLOAD_FIRST_NAME "perf-exec"

struct workload {
	const char *name;
	int pid;
	int exit_fd; /* readable once it has ended */
	int channel; /* to the child, until it is started */
	bool is_held; /* it is the command, but stands at its start */
	bool finished;
	/* Set by workload_finish. */
	bool was_ended; /* by sonde */
	int status; /* as from waitpid */
	struct rusage usage;
};

/* Forks the command's child, which waits for workload_start, so that events can be opened on it
 * first. For a target that needs addresses, it waits as the command, with its files loaded. */
MUST_USE struct error *workload_fork(const struct target *target,
				     const struct interrupts *interrupts, struct workload **out);
/* Returns once the command has replaced the child, or could not. */
MUST_USE struct error *workload_start(struct workload *workload);
/* Collects its status. If it still runs it is sent `signal`, unless `cause` is seen to end it.
 * One that outlasts that by seconds is left running, with a warning. */
void workload_finish(struct workload *workload, struct interrupt cause, int signal);
void workload_free(struct workload *workload); /* accepts NULL; finishes it with SIGTERM */
DEFINE_DROP(workload)

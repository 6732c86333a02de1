/* kernel/counting.h: one run of counting events, for `stat`. */
#pragma once

#include "kernel/request.h"
#include "kernel/workload.h"

enum count_split { SPLIT_NONE, SPLIT_BY_CPU, SPLIT_BY_THREAD };

struct count {
	const struct event_request *request;
	/* With a split, the CPU or thread. The name lasts as long as the requests' arena. */
	int cpu_or_tid;
	const char *thread_name;

	bool supported;
	double value; /* in the request's unit, and scaled up where it ran only part of the time */
	uint64_t enabled_ns, running_ns;
};

DEFINE_VEC(counts, struct count)

struct counting_options {
	const struct target *target;
	struct interrupts *interrupts;
	enum count_split split;
	bool unscaled;
	bool starts_stopped; /* until counting_enable */
};

struct counting;

/* Opens the events and starts the command. One that this machine lacks is no error. Borrows
 * `requests`, which it updates with names from `arena`, and `options`. */
MUST_USE struct error *counting_start(struct event_requests *requests,
				      const struct counting_options *options, struct arena *arena,
				      struct counting **out);
void counting_free(struct counting *counting); /* accepts NULL */
DEFINE_DROP(counting)

void counting_enable(struct counting *counting);
/* Waits until `ns` after the start. False if the command or the targets ended first, or a signal
 * came; the run is then stopped. */
bool counting_wait(struct counting *counting, uint64_t ns);
/* Stops the events and ends the command, if that has not been done. */
void counting_stop(struct counting *counting);
/* Replaces `out` by what was counted since the last call, by event and then place. */
void counting_read(struct counting *counting, struct counts *out);

struct counting_result {
	uint64_t elapsed_ns; /* until the stop, or else until now */
	/* Once it has stopped: */
	uint64_t user_ns, system_ns; /* of the command */
	int command_status; /* as from waitpid */
	int signal; /* that ended the run; or 0 */
};

struct counting_result counting_result(const struct counting *counting);

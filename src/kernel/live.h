/* kernel/live.h: the kernel's ring buffers as a source, for `record`, `trace` and `top`. */
#pragma once

#include "kernel/capturer.h"
#include "kernel/feed.h"
#include "kernel/request.h"
#include "kernel/workload.h"
#include "perfdata/source.h"

struct live_options {
	struct target target;
	struct stack_request stack;
	struct capturer *capturer; /* copies true stacks, if it can be opened; or NULL */
	uint64_t frequency, period; /* 0: the event's default */
	uint64_t extra_sample_type; /* PERF_SAMPLE_* that every event gets */
	size_t ring_pages; /* 0: chosen to fit the samples and the locked-memory limit */
	size_t largest_ring; /* in bytes, if `ring_pages` is 0; or 0 */
	size_t most_backlog; /* bytes of samples that may wait to be read; 0 for the usual */
	bool has_clock; /* times are by `clock`, not the kernel's own */
	int clock;
	/* When to start, stop, start again and so on, in ms from live_start. Empty: at once. */
	struct numbers toggle_ms;
	uint64_t idle_period_ns; /* the longest time without RECORD_IDLE; 0 for the usual */
	bool switch_records; /* PERF_RECORD_SWITCH* */
	bool thread_counts; /* PERF_RECORD_READ, as each thread ends */
	bool exclude_self; /* leave out the samples of sonde's own threads */
	bool pass_signals; /* end the command by the signal that sonde got, not by SIGTERM */
};

/* Opens the events and forks the command, which waits for live_start. The source's events are
 * the requests, in order; each request's `stack` is updated to what was settled on. Its first
 * records describe the kernel and the processes that already exist.
 * `options` and `interrupts` must outlive it.
 * It ends when the command or the targets do, on an interrupt, or after live_stop. */
MUST_USE struct error *live_open(struct event_requests *requests,
				 const struct live_options *options, struct interrupts *interrupts,
				 struct source **out);

/* These take the result of live_open, also once another source wraps it. */
void live_tell_mappings(struct source *source, struct mapping_listener *listener); /* borrows it */
void live_take_feed(struct source *source, struct feed *feed); /* borrows it; before the start */
const struct coverage *live_coverage(const struct source *source);
/* Before the start: opens the watchpoint at that index anew, as `request` now has it. */
MUST_USE struct error *live_reopen_watchpoint(struct source *source, size_t index,
					      struct event_request *request);
MUST_USE struct error *live_start(struct source *source); /* fails if the command cannot be run */
void live_stop(struct source *source); /* what was already recorded still comes */
/* The source waits for records no longer than until that time of clock_now_ns, once. */
void live_wake_by(struct source *source, uint64_t ns);

/* Whether the record that it gave last is as the kernel wrote it. If so, all that it points to can
 * be held, and then lasts until it is let go. */
bool live_can_hold(const struct source *source);
struct queue_block *live_hold(struct source *source);
void live_let_go(struct source *source, struct queue_block *held);

/* Samples between the latest record and this time may be missing; 0 if none were so far. A
 * record of a loss comes only after it, so this foresees one only if the options have a clock. */
uint64_t live_gap_end(const struct source *source);

/* Opens a tracepoint while the session runs, on the threads of one process. It is sampled as the
 * event at index `like` is, which must be named before the start. Its samples pass for that
 * event's: their raw data tells them apart.
 * It is no error if the process or the session has ended. */
void live_expect_additions(struct source *source, size_t like);
MUST_USE struct error *live_add(struct source *source, const struct event_request *tracepoint,
				uint32_t pid);

/* Closes the events of these tracepoints for good, while the session runs. */
void live_remove(struct source *source, const struct numbers *tracepoints);

/* The counts are those so far; the rest is known once the source has ended. */
struct live_result {
	uint64_t samples, lost;
	uint64_t lost_tracking; /* records of mappings and threads */
	uint64_t end_time; /* without a clock in the options, that of the last record */
	int command_status; /* as from waitpid; 0 if there was none or sonde ended it */
	int ended_command_status; /* as from waitpid, if sonde ended it; or 0 */
	int signal; /* that ended the session; or 0 */
};

struct live_result live_result(const struct source *source);
/* For a command that outlives one source: finishes it as the source would, and sets its status. */
void live_end_command(struct workload *workload, const struct live_options *options,
		      struct interrupt cause, struct live_result *result);

/* session/session.h: what every run over live events has: the events, the target, and the first
 * stages of its pipeline.
 *
 *	AUTO(session) session = { 0 };
 *	TRY(session_add_events(&session, "cycles"));
 *	TRY(session_set_target(&session, command));
 *	TRY(session_open(&session));
 *	TRY(live_start(session.live));
 *	... session.source->next() ... */
#pragma once

#include "kernel/live.h"
#include "process/thread_states.h"
#include "process/unwinding.h"
#include "session/target_watch.h"

/* A zeroed one is empty. Its owner may change `requests` and `options` until it opens. */
struct session {
	struct arena arena;
	struct tracefs *tracefs; /* NULL until something needs it */
	struct interrupts *interrupts; /* likewise */
	struct event_requests requests;
	struct event_requests last_requests; /* session_open adds them, after those of all stages */
	struct live_options options;
	size_t latest_events; /* the first request of the last -e */
	size_t cgroups_given;
	bool all_user, all_kernel;
	struct strings debug_folders; /* in the arena */
	struct capturer capturer;
	bool as_perf; /* called through the link: the kernel copies stacks, and all frames are
			 native */
	bool reads_ahead; /* as by unwinding_read_ahead */
	bool shows_interpreter; /* as in struct machine_options */
	const struct machine_options *naming; /* how `machine` is to name frames; or NULL */
	struct target_watch target_watch;
	bool has_probes; /* in probes_own_group: they are removed with the session */

	/* Set by session_open. `live` is inside `source`, which is the unwinding stage. Whoever
	 * wraps `source` in another stage stores that one here, to be freed with the session.
	 */
	struct source *live, *unwinding, *source;
	struct machine *machine; /* the unwinding stage keeps it up to date */
	struct recording *here; /* describes the host to `machine` */
	struct live_result past; /* of the rounds that have ended; see session/rounds.h */
	bool is_stopped;
};

void session_drop(struct session *session);

/* These do what -e, --filter and -G do. */
MUST_USE struct error *session_add_events(struct session *session, const char *text);
/* Cycles, or the CPU clock where the machine cannot count them. */
MUST_USE struct error *session_add_default_event(struct session *session);
MUST_USE struct error *session_add_filter(struct session *session, const char *filter);
MUST_USE struct error *session_add_cgroups(struct session *session, const char *list);
/* Call it once the options are set. `command` ends in NULL, and may be empty. With no target at
 * all, the whole system is watched. */
MUST_USE struct error *session_set_target(struct session *session, char *const *command);
/* Applies to the requests the flags that hold for all of them. session_open calls it. */
void session_settle_events(struct session *session);
/* From here until the session is dropped, an interrupt ends it in good order. Call it before
 * adding to the kernel what must be removed; session_open does so too. */
MUST_USE struct error *session_hold_interrupts(struct session *session);
/* With no request, samples CPU cycles, or the CPU clock where they cannot be counted. */
MUST_USE struct error *session_open(struct session *session);
/* These are live_stop and live_result, for all the rounds of a session that waits. */
void session_stop(struct session *session);
struct live_result session_result(const struct session *session);
/* Adds the stage that knows each thread's state, after those that are there. */
struct thread_states *session_follow_threads(struct session *session);

/* What reached the end of a pipeline. */
struct kept_counts {
	uint64_t samples;
	struct stack_counts stacks;
};

/* Warns of lost records and cut stacks, with the way to avoid them. The totals are those of
 * `kept`, or of all that the kernel gave if that is NULL. */
void session_report_losses(const struct session *session, const struct kept_counts *kept);

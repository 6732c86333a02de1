/* session/probes.h: --probe, for `trace` and `record`: probes that last as long as one session.
 *
 *	TRY(session_probes_prepare(&probes, &session));
 *	TRY(session_open(&session));
 *	TRY(session_probes_attach(&probes, &session)); */
#pragma once

#include "probe/requests.h"
#include "session/hit_stage.h"
#include "session/session.h"

/* A zeroed one is empty. Drop it after the session's source. */
struct session_probes {
	struct arena arena;
	struct probe_requests requests;
	bool takes_filter; /* a --filter that comes now is for the latest request */
	struct probe_binaries binaries;
	struct plan_options options;
	const char *engine; /* NULL is "auto" */
	bool as_tree, with_pending;
	struct stack_store *span_stacks; /* keeps those of open spans; or NULL */
	uint64_t least_duration_ns;
	double most_overhead; /* in percent; or 0 */
	bool insists_on_exits; /* by --return-probes exits */
	bool for_recording;

	struct spec *specs; /* one for each request */
	struct strings files;
	struct strings earlier_files; /* that were probed before session_probes_detach */
	bool lacks_file; /* planning failed to find the file of a request */
	struct planner planner;
	bool hides_stacks;
	const struct backend *backend;
	struct overhead *overhead; /* or NULL */
	struct attachment *attachment; /* NULL without probes */
	size_t first_event, event_count; /* the back end's, among the session's requests */
	struct source *stage;
};

void session_probes_drop(struct session_probes *probes);

/* Finds the faults that show without a look at the target. session_probes_prepare calls it. */
MUST_USE struct error *session_probes_check(struct session_probes *probes, struct session *session);
/* Once the session has its target: plans the probes, and adds a back end's events to the session.
 */
MUST_USE struct error *session_probes_prepare(struct session_probes *probes,
					      struct session *session);
/* Wraps the session's source. */
MUST_USE struct error *session_probes_attach(struct session_probes *probes,
					     struct session *session);
/* Once the stage has been freed: forgets the plan, so that the probes can be prepared again. */
void session_probes_detach(struct session_probes *probes);
/* Takes what the kernel has counted, as an attachment's `collect` does. */
void session_probes_collect(struct session_probes *probes, struct kernel_counts *out);
/* The calls of a probe that began, and that no hit shows the end of. */
uint64_t session_probes_unfinished(const struct session_probes *probes,
				   const struct probe_plan *probe);
/* Warns of hits and calls that were left out. */
void session_probes_report(const struct session_probes *probes);

/* session/probes.h: --probe, for `trace` and `record`: probes that last as long as one session.
 *
 *	TRY(one_shot_define(&probes, &session));
 *	TRY(session_open(&session));
 *	TRY(one_shot_attach(&probes, &session)); */
#pragma once

#include "capture/hit_stage.h"
#include "probe/probe_binaries.h"
#include "probe/requests.h"
#include "process/machine.h"
#include "session/session.h"

/* A zeroed one is empty. Drop it after the session's source. */
struct one_shot {
	struct arena arena;
	struct probe_requests shots;
	bool takes_filter;
	struct probe_binaries binaries;
	struct site_options sites;
	struct watch_options options; /* a command may set `pairing` */
	bool as_text; /* and this, as for hit_stage_wrap; each function then has events of its own
		       */

	struct watches watches;
	struct outlets outlets;
	size_t first_request;
	struct tracefs *tracefs; /* NULL until there are probes to remove */
	struct source *stage; /* NULL without probes */
	struct shadow_stack shadow_stack;
};

void one_shot_drop(struct one_shot *probes);

/* Once the session has its target: adds the probes to the kernel, and their events to the session.
 */
MUST_USE struct error *one_shot_define(struct one_shot *probes, struct session *session);
/* Wraps the session's source. */
MUST_USE struct error *one_shot_attach(struct one_shot *probes, struct session *session);
/* The hit that the source's latest record is; or NULL. */
const struct hit *one_shot_hit(const struct one_shot *probes);
/* Warns of hits and calls that were left out. */
void one_shot_report(const struct one_shot *probes);

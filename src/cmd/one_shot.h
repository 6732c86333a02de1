/* cmd/one_shot.h: --probe, for `trace` and `record`: probes that last as long as one session.
 *
 *	vec_each (given, &call->flags)
 *		if (one_shot_takes(&probes, given))
 *			TRY(one_shot_flag(&probes, given));
 *	TRY(one_shot_define(&probes, &session));
 *	TRY(session_open(&session));
 *	TRY(one_shot_attach(&probes, &session)); */
#pragma once

#include "capture/hit_stage.h"
#include "cmd/probe_requests.h"
#include "cmd/session.h"
#include "probe/probe_binaries.h"
#include "process/machine.h"

enum {
	FLAG_PROBE = FLAG_FIRST_LONG + 0x500,
	FLAG_MODULE,
	FLAG_VMLINUX,
	FLAG_SOURCE,
	FLAG_DEPTH,
	FLAG_MAX_SITES,
	FLAG_NOT_INLINED
};

/* clang-format off */
#define ONE_SHOT_FLAGS \
	{ FLAG_PROBE, "probe", "SPEC", "probe this place, and show these values: 'FUNC[:LINE] VALUE...'" }, \
	{ 'x', "exec", "FILE", "the program or library that the next --probe is in" }, \
	{ FLAG_MODULE, "module", "NAME|FILE", "the kernel module that the next --probe is in" }, \
	{ FLAG_VMLINUX, "vmlinux", "FILE", "the kernel's debug file" }, \
	{ FLAG_SOURCE, "source", "FOLDER", "where the source is, for FUNC;PATTERN" }, \
	{ FLAG_DEPTH, "depth", "N", "open this many levels of structs and arrays (default 4)" }, \
	{ FLAG_MAX_SITES, "max-probes", "N", "allow a --probe this many sites (default 1024)" }, \
	{ FLAG_NOT_INLINED, "no-inlines", NULL, "leave out inlined copies of a probed function" }
/* clang-format on */

/* A zeroed one is ready for flags. Drop it after the session's source. */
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

/* Whether the flag is one of the above, or a --filter that follows a --probe. Ask for each. */
bool one_shot_takes(struct one_shot *probes, const struct given_flag *given);
MUST_USE struct error *one_shot_flag(struct one_shot *probes, const struct given_flag *given);
/* Once the session has its target: adds the probes to the kernel, and their events to the session.
 */
MUST_USE struct error *one_shot_define(struct one_shot *probes, struct session *session);
/* Wraps the session's source. */
MUST_USE struct error *one_shot_attach(struct one_shot *probes, struct session *session);
/* The hit that the source's latest record is; or NULL. */
const struct hit *one_shot_hit(const struct one_shot *probes);
/* Warns of hits and calls that were left out. */
void one_shot_report(const struct one_shot *probes);

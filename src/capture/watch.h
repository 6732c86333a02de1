/* capture/watch.h: the plan for one probe of `sonde trace`: what is taken where.
 * A hit may need two probes: one at a function's entry, whose data waits for the other. */
#pragma once

#include "capture/shape.h"
#include "probe/condition.h"
#include "probe/events.h"

enum pairing {
	PAIR_IF_NEEDED, /* a return probe that shows parameters or a stack */
	PAIR_IF_HARMLESS, /* for a histogram */
	PAIR_ALWAYS,
};

struct watch_options {
	const char *condition; /* or NULL */
	enum pairing pairing;
	bool with_stacks;
	unsigned depth;
};

/* One value, and the probe that takes it. */
struct taken {
	struct shape *shape;
	bool at_entry;
};

/* What a function was called with, kept for sites further in. */
struct memo {
	struct terms terms;
	struct capture *capture;
	const struct node *frame, **nodes;
};

struct watch_site {
	const struct watch *watch;
	struct capture *capture;
	struct capture *entry; /* if `capture` is at the return, and is paired; else NULL */
	const struct node *frame, *entry_frame; /* the CFA, where either is needed */
	const struct node *return_address; /* at entry; or NULL */
	struct memo *memo; /* or NULL */
	struct taken *arguments, *operands;
	struct shape *result; /* or NULL */
	struct slot *
		*filter_slots; /* for each operand; an entry is NULL if the kernel cannot see it */
	struct condition_field *fields;
	const char *function, *file;
	unsigned line;
};

DEFINE_VEC(watch_sites, struct watch_site *)
DEFINE_VEC(memos, struct memo *)

struct watch {
	size_t index;
	struct probe_event event;
	struct strings names; /* of the arguments */
	bool has_condition;
	bool was_return; /* as the user gave it */
	bool is_call; /* its hits have a result and a duration */
	struct condition condition;
	struct watch_sites sites;
	struct memos memos;
};

/* The spec to find events with: a call is found as its return is. */
const struct spec *watch_spec(struct probe_binary *probed, struct arena *arena,
			      const struct spec *spec, const struct watch_options *options);
/* `event` comes from watch_spec, and `given` is the user's own. All lives in `arena`. */
MUST_USE struct error *watch_plan(struct arena *arena, const struct probe_event *event,
				  const struct spec *given, const struct watch_options *options,
				  struct watch *out);

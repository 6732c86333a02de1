/* plan/plan.h: where breakpoints go, and what is done at each. A plan is plain data in an arena.
 * It has no back end's words in it: a back end turns it into snapshots, and plan/hits.h turns
 * those into hits. */
#pragma once

#include "plan/question.h"
#include "plan/reads.h"
#include "probe/calls.h"

enum probe_role {
	ROLE_PLAIN,
	ROLE_SPAN_START,
	/* The user sees no event for these two. */
	ROLE_SPAN_END,
	ROLE_PATH, /* a function of --within */
};

/* One event as the user sees it: a --probe, or one function of its glob. */
struct probe_plan {
	size_t index;
	const char *group, *name;
	struct strings value_names;
	bool is_return; /* its hits are at the ends of calls */
	bool is_timed; /* and each has a result and a duration */
	bool tells_beginnings; /* a call makes a hit as it begins too, so its entry must not wait */
	bool with_stack;
	bool needs_only_totals; /* of its groups: no stage looks at a hit by itself */
	bool is_counted_in_kernel; /* set by a back end that then yields few of its hits */
	size_t batch; /* see struct breakpoint */
	enum probe_role role;
	const struct question *question; /* both ends of a span have the same */
	const char *path; /* with ROLE_PATH, the function as the question names it */
};

DEFINE_VEC(actions, struct action *)

/* The calls of one copy of a function, for one probe. An action finds a call that is under way by
 * this, the process, and its frame's `owner` and `frame`. */
struct call_plan {
	size_t index;
	const struct probe_plan *probe;
	/* What its ends show, in its own file and in any other; NULL without exits. */
	const struct display *display, *display_elsewhere;
	const struct probe_binary *probed;
	struct terms kept; /* the numbers that later actions want through TERM_AT_ENTRY */
	bool has_exits; /* else a call stays until the next one takes its frame */
	bool has_loops;
	struct actions resumptions; /* after its known callers, if it makes a blind jump */
	bool by_kernel_return; /* tail calls then end one by one, and the owner is the thread */
};

enum action_kind {
	ACTION_LOOP_END, /* takes back ACTION_LOOP: the jump was not taken */
	ACTION_ENTRY, /* a call begins, unless ACTION_LOOP came before: this only takes that back */
	ACTION_HIT, /* leaves the call, if there is one, as it is */
	ACTION_LOOP, /* the call may be about to pass its entry again */
	ACTION_HAND_OVER, /* the call may be about to go on in another function */
	ACTION_RETURN, /* the call ends */
	ACTION_TAIL_RETURN, /* the call ends, if it was handed over */
};

struct action {
	size_t index; /* in the plan */
	enum action_kind kind;
	const struct breakpoint *breakpoint;
	const struct probe_plan *probe;
	const struct call_plan *call; /* NULL for an ACTION_HIT that stands alone */
	struct call_frame frame; /* if it has a call */
	const struct term *guard; /* the action is skipped if this is zero; or NULL */
	/* The hit, or the call that begins here, is not wanted if this is zero; or NULL. Leaving it
	 * out in the kernel is optional, and safe by itself only where there is no `call`. */
	const struct term *filter;
	struct needs needs; /* of all its terms, the above included */
	bool with_stack;
	bool is_blind; /* it hands over to code whose returns have no breakpoints */
	bool reenters; /* it hands over to the entry of its own function: both calls end as one */
	const struct display *display; /* what its hit shows; NULL if it makes none */
};

#define ALL_BATCHES SIZE_MAX

struct breakpoint {
	size_t index;
	struct probe_binary *probed;
	/* Terms are as at this address. With `is_return` it is the kernel's return probe. */
	struct site site;
	/* Where it is put, which is further on if that is cheaper. No input differs there but the
	 * stack pointer, which is `sp_delta` more. */
	uint64_t placed_at;
	int64_t sp_delta;
	/* Those of one batch can be removed without the others, so they share no event with them.
	 */
	size_t batch;
	struct actions actions; /* in the order in which they are done */
};

DEFINE_VEC(breakpoints, struct breakpoint *)
DEFINE_VEC(call_plans, struct call_plan *)
DEFINE_VEC(probe_plans, struct probe_plan *)

struct plan {
	struct probe_plans probes;
	struct breakpoints breakpoints; /* no two of a kind are placed at one address */
	struct actions actions;
	struct call_plans calls;
	/* As the user set it; else 0, and a back end that pays for each byte may cut text short. */
	uint32_t max_bytes;
	size_t last_batch;
	uint64_t least_duration_ns; /* a shorter call is not counted */
};

/* What a back end yields: the actions of one breakpoint that one snapshot serves. */
struct raw_hit {
	struct action *const *actions;
	size_t action_count;
	const struct snapshot *snapshot;
	/* Of a probe that is counted in the kernel, a hit may come with its call already paired. */
	uint64_t duration_ns;
	uint32_t tally; /* that has further hits of the same group, numbered from 1; or 0 */
};

#define TALLY_BITS 5

/* Hits that were counted in the kernel. Their measures share their sign and their top TALLY_BITS
 * bits. */
struct hit_tally {
	uint32_t number;
	bool is_measured;
	uint64_t count;
	__int128_t sum, least, most;
};

DEFINE_VEC(hit_tallies, struct hit_tally)

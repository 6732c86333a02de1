/* plan/planner.h: from specs to a plan. */
#pragma once

#include "plan/plan.h"
#include "probe/probe_binaries.h"

enum call_timing {
	TIME_IF_ASKED, /* by @return */
	TIME_IF_POSSIBLE, /* for a histogram */
	TIME_ALWAYS,
};

struct plan_options {
	struct site_options sites;
	struct value_limits limits;
	enum call_timing timing;
	bool kernel_returns; /* user functions too get the kernel's return probe */
	bool with_stacks;
	bool stacks_at_entry; /* the end of a call shows the stack of its entry */
};

static inline uint64_t breakpoint_hash(const struct breakpoint *breakpoint)
{
	return hash_pair((uintptr_t)breakpoint->probed, breakpoint->site.address);
}

static inline bool breakpoint_same_place(const struct breakpoint *a, const struct breakpoint *b)
{
	return a->probed == b->probed && a->site.address == b->site.address &&
	       a->site.is_return == b->site.is_return && a->site.watched == b->site.watched;
}

DEFINE_TABLE(breakpoints_by_place, const struct breakpoint *, struct breakpoint *, breakpoint_hash,
	     breakpoint_same_place)

/* Set the first four, which it borrows, and zero the rest. */
struct planner {
	struct arena *arena;
	const struct plan_options *options;
	struct probe_binaries *binaries;
	const struct strings *files; /* that the target has loaded, in search order; may be empty */

	struct plan plan;
	struct breakpoints_by_place places;
};

void planner_drop(struct planner *planner);

/* Adds a probe for each function that the spec names. `condition` may be NULL. */
MUST_USE struct error *planner_add(struct planner *planner, struct probe_binary *probed,
				   const struct spec *spec, const char *condition);
/* After the last: puts each breakpoint's actions in order, and the breakpoint in its place. */
void planner_finish(struct planner *planner);
/* After that: a further breakpoint, which ends the calls that `blind` has handed over and that
 * return to that address. */
MUST_USE struct error *planner_add_resumption(struct planner *planner, const struct action *blind,
					      struct probe_binary *probed, uint64_t return_address,
					      const struct breakpoint **out);

/* For the planner's own files. Adds a copy of `action` to the breakpoint at that site. */
struct action *planner_add_action(struct planner *planner, struct probe_binary *probed,
				  const struct site *site, struct action action);

/* What `trace -v` prints. */
void plan_add_text(const struct plan *plan, struct text *out);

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
	bool tells_beginnings; /* of timed calls */
	bool groups_all; /* no hit is shown by itself */
	bool takes_totals; /* and no hit of a group need be seen by itself */
	uint64_t least_duration_ns;
	bool with_stacks;
	bool stacks_at_entry; /* the stack of a call is that of its entry, not of its end */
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

DEFINE_STRING_TABLE(probe_names, bool)

/* Set the first four, which it borrows, and zero the rest. */
struct planner {
	struct arena *arena;
	const struct plan_options *options;
	struct probe_binaries *binaries;
	const struct strings *files; /* that the target has loaded, in search order; may be empty */

	struct plan plan;
	struct breakpoints_by_place places;
	struct probe_names names;
	size_t caller_searches;
};

void planner_drop(struct planner *planner);

struct probe_order {
	struct probe_binary *probed;
	const struct spec *spec;
	const char *condition; /* or NULL */
	enum probe_role role;
	struct question *question; /* a span's end must be added before its start */
	const char *path;
	size_t batch; /* those that turn out to share a breakpoint become one */
};

/* Adds a probe for each function that the spec names. */
MUST_USE struct error *planner_add(struct planner *planner, const struct probe_order *order);
/* After the last: puts each breakpoint's actions in order, and the breakpoint in its place. */
void planner_finish(struct planner *planner);
/* After that: a further breakpoint, which ends the calls that `blind` has handed over and that
 * return to that address. */
MUST_USE struct error *planner_add_resumption(struct planner *planner, const struct action *blind,
					      struct probe_binary *probed, uint64_t return_address,
					      const struct breakpoint **out);
/* What `trace -v` prints. */
void plan_add_text(const struct plan *plan, struct text *out);

/* The rest is for the planner's own files. */

static inline bool planner_uses_kernel_return(const struct planner *planner,
					      const struct probe_binary *probed)
{
	return probed->kind != PROBED_USER || planner->options->kernel_returns;
}

/* With `was_entry`, the user named the function, and not its return. */
MUST_USE struct error *planner_add_sites(struct planner *planner, const struct probe_event *event,
					 struct probe_plan *probe, const struct expr *condition,
					 bool was_entry);
/* Adds a copy of `action` to the breakpoint at that site. */
struct action *planner_add_action(struct planner *planner, struct probe_binary *probed,
				  const struct site *site, struct action action);

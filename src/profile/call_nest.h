/* profile/call_nest.h: the timed calls that are under way in each thread, one within another. It
 * gives --tree its order and depths, and --pending the calls that have not ended. */
#pragma once

#include "profile/kept_items.h"

struct call_nest_options {
	/* Calls are passed on in the order in which they began, so each waits for those before it.
	 */
	bool as_tree;
	uint64_t least_duration_ns; /* shorter ones need not wait: they are passed on at once */
};

struct call_nest;

/* Borrows `stacks` and `listener`, which gets each whole hit. */
struct call_nest *call_nest_new(struct call_nest_options options, struct stack_store *stacks,
				struct item_listener *listener);
void call_nest_free(struct call_nest *nest); /* accepts NULL */

/* Takes a probe's item of any phase. */
void call_nest_add(struct call_nest *nest, const struct trace_item *item);
/* Any call under way may have ended unseen. */
void call_nest_note_loss(struct call_nest *nest);
/* Passes on all that still waits. */
void call_nest_finish(struct call_nest *nest);
void call_nest_list_pending(struct call_nest *nest, struct pending_items *out);

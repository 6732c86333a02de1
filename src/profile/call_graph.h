/* profile/call_graph.h: the call graph of one row, opened a branch at a time.
 * A branch is a bundle of stacks that are walked in step, so only what is shown costs anything. */
#pragma once

#include "profile/ranking.h"

/* What is left to walk of one tally's stack. */
struct stack_cursor {
	const uint32_t *next;
	uint32_t key; /* of the next frame */
	uint16_t left;
	int16_t step; /* 1 towards the callers, -1 towards the callees */
	struct weight weight;
};

struct branch {
	const struct profile_frame *frame; /* NULL at the root */
	uint32_t key;
	struct weight weight; /* of all that pass through it */
	struct stack_cursor
		*cursors; /* those that go on; opening the branch reorders and advances them */
	size_t cursor_count;
};

DEFINE_VEC(stack_cursors, struct stack_cursor)
DEFINE_VEC(branches, struct branch)

enum graph_key { GRAPH_BY_FUNCTION, GRAPH_BY_LINE, GRAPH_BY_ADDRESS };

/* Set the first two members, and zero the rest. It holds one root's branches at a time. */
struct call_graph {
	const struct profile *profile;
	enum graph_key key; /* all but the first need a profile by address */
	struct stack_cursors cursors, spare;
	struct ids keys; /* by frame; empty where a frame is its own key */
	struct ids slots; /* by key: its branch plus one, while one is being opened */
	struct interner lines;
};

void call_graph_drop(struct call_graph *graph);

enum graph_shape {
	/* As perf has them: whole stacks for the row's own samples, the rest from the row on. */
	GRAPH_FROM_CALLERS,
	GRAPH_FROM_CALLEES,
	/* What lies beyond the row's frame. */
	GRAPH_CALLEES_OF_ROW,
	GRAPH_CALLERS_OF_ROW,
};

struct branch call_graph_root(struct call_graph *graph, const struct row *row,
			      enum graph_shape shape);
/* Appends the branches one frame further, heaviest first. A branch can be opened once. Those with
 * a period below `least` get no cursors, which saves most of the work. */
void call_graph_open(struct call_graph *graph, const struct branch *branch, uint64_t least,
		     struct branches *out);
/* Steps to the next frame, if every stack of the branch goes on to the same one. */
bool call_graph_follow(struct call_graph *graph, struct branch *branch);
void call_graph_add_name(const struct call_graph *graph, const struct profile_frame *frame,
			 struct text *out);

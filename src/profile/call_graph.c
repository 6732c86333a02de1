#include "profile/call_graph.h"

/* Walking in step, nearly every read of a stack misses the cache: ask this many cursors ahead. */
#define LOOK_AHEAD 16

void call_graph_drop(struct call_graph *graph)
{
	stack_cursors_drop(&graph->cursors);
	stack_cursors_drop(&graph->spare);
	ids_drop(&graph->keys);
	ids_drop(&graph->slots);
	interner_drop(&graph->lines);
}

/* Where the row's own function is in a stack of its own samples: past the calls inlined in it. */
static size_t own_position(const struct profile *profile, const struct tally *tally)
{
	struct id_list stack = profile_stack(profile, tally);
	if (profile_frame(profile, tally->key.leaf)->function->inlined)
		return 0;
	size_t position = 0;
	while (position + 1 < stack.count &&
	       profile_frame(profile, stack.at[position])->function->inlined)
		position++;
	return position;
}

static struct stack_cursor cursor_of(const struct profile *profile, const struct visit *visit,
				     enum graph_shape shape)
{
	const struct tally *tally = &profile->tallies.at[visit->tally];
	struct id_list stack = profile_stack(profile, tally);
	size_t own = visit->is_self ? own_position(profile, tally) : 0;
	size_t start = 0, end = stack.count;
	switch (shape) {
	case GRAPH_FROM_CALLERS:
		end = visit->is_self ? stack.count : visit->outermost + 1u;
		break;
	case GRAPH_FROM_CALLEES:
		start = visit->innermost;
		break;
	case GRAPH_CALLEES_OF_ROW:
		end = MAX(own, visit->outermost);
		break;
	case GRAPH_CALLERS_OF_ROW:
		start = MAX(own, visit->innermost) + 1;
		break;
	}
	bool outwards = shape == GRAPH_FROM_CALLEES || shape == GRAPH_CALLERS_OF_ROW;
	return (struct stack_cursor){
		.next = stack.at + (outwards || !end ? start : end - 1),
		.left = (uint16_t)(end - start),
		.step = outwards ? 1 : -1,
		.weight = tally->weight,
	};
}

static uint32_t find_key(struct call_graph *graph, const struct profile_frame *frame)
{
	if (graph->key == GRAPH_BY_FUNCTION)
		return frame->function->id;
	AUTO(text) name = { 0 };
	call_graph_add_name(graph, frame, &name);
	return interner_add_text(&graph->lines, &name);
}

/* Keys are below the number of frames. */
static void find_keys(struct call_graph *graph)
{
	const struct profile_frames *frames = &graph->profile->frames;
	vec_grow_to(&graph->slots, frames->all.count);
	if (!frames->by_address || graph->key == GRAPH_BY_ADDRESS)
		return;
	while (graph->keys.count < frames->all.count)
		vec_push(&graph->keys, find_key(graph, frames->all.at[graph->keys.count]));
}

static inline struct stack_cursor with_key(const struct call_graph *graph,
					   struct stack_cursor cursor)
{
	cursor.key = graph->keys.count ? graph->keys.at[*cursor.next] : *cursor.next;
	return cursor;
}

static inline void look_ahead(const struct stack_cursor *cursors, size_t index, size_t count)
{
	if (index + LOOK_AHEAD < count)
		__builtin_prefetch(cursors[index + LOOK_AHEAD].next);
}

struct branch call_graph_root(struct call_graph *graph, const struct row *row,
			      enum graph_shape shape)
{
	find_keys(graph);
	graph->cursors.count = 0;
	vec_reserve(&graph->cursors, row->visits.count);
	vec_reserve(&graph->spare, row->visits.count);
	vec_each (visit, &row->visits) {
		struct stack_cursor cursor = cursor_of(graph->profile, visit, shape);
		if (cursor.left)
			graph->cursors.at[graph->cursors.count++] = cursor;
	}
	for (size_t i = 0; i < graph->cursors.count; i++) {
		look_ahead(graph->cursors.at, i, graph->cursors.count);
		graph->cursors.at[i] = with_key(graph, graph->cursors.at[i]);
	}
	return (struct branch){
		.weight = row->figures->children,
		.cursors = graph->cursors.at,
		.cursor_count = graph->cursors.count,
	};
}

/* Steps over one frame, and adds the cursor to `branch` unless that was its last. */
static inline void pass_into(const struct call_graph *graph, struct branch *branch,
			     struct stack_cursor cursor)
{
	if (!--cursor.left)
		return;
	cursor.next += cursor.step;
	branch->cursors[branch->cursor_count++] = with_key(graph, cursor);
}

static int compare_branches(const struct branch *a, const struct branch *b)
{
	return COMPARE(b->weight.period, a->weight.period);
}

DEFINE_SORT(sort_branches, struct branch, compare_branches)

void call_graph_open(struct call_graph *graph, const struct branch *branch, uint64_t least,
		     struct branches *out)
{
	size_t first = out->count, count = branch->cursor_count;
	uint32_t *slots = graph->slots.at;
	struct stack_cursor *cursors = graph->spare.at;
	for (size_t i = 0; i < count; i++) {
		struct stack_cursor cursor = cursors[i] = branch->cursors[i];
		if (!slots[cursor.key]) {
			vec_push(out, (struct branch){
					      .frame = profile_frame(graph->profile, *cursor.next),
					      .key = cursor.key });
			slots[cursor.key] = (uint32_t)out->count;
		}
		struct branch *child = &out->at[slots[cursor.key] - 1];
		weight_add(&child->weight, cursor.weight);
		child->cursor_count++;
	}
	if (!count)
		return;
	struct stack_cursor *room = branch->cursors;
	for (struct branch *child = out->at + first; child < out->at + out->count; child++) {
		child->cursors = child->weight.period >= least ? room : NULL;
		room += child->cursor_count;
		child->cursor_count = 0;
	}
	for (size_t i = 0; i < count; i++) {
		struct branch *child = &out->at[slots[cursors[i].key] - 1];
		look_ahead(cursors, i, count);
		if (child->cursors)
			pass_into(graph, child, cursors[i]);
	}
	for (size_t i = first; i < out->count; i++)
		slots[out->at[i].key] = 0;
	sort_branches(out->at + first, out->count - first);
}

bool call_graph_follow(struct call_graph *graph, struct branch *branch)
{
	size_t count = branch->cursor_count;
	uint64_t samples = 0;
	for (size_t i = 0; i < count && branch->cursors[i].key == branch->cursors->key; i++)
		samples += branch->cursors[i].weight.samples;
	if (!count || samples != branch->weight.samples)
		return false;
	branch->frame = profile_frame(graph->profile, *branch->cursors->next);
	branch->key = branch->cursors->key;
	branch->cursor_count = 0;
	for (size_t i = 0; i < count; i++) {
		look_ahead(branch->cursors, i, count);
		pass_into(graph, branch, branch->cursors[i]);
	}
	return true;
}

void call_graph_add_name(const struct call_graph *graph, const struct profile_frame *frame,
			 struct text *out)
{
	const struct profile_function *function = frame->function;
	if (!function->name) {
		text_add(out, "0x");
		text_add_hex(out, function->address, 0, ' ');
		return;
	}
	text_add(out, function->name);
	if (graph->key != GRAPH_BY_FUNCTION &&
	    profile_frame_source(&graph->profile->frames, frame).line) {
		text_add_char(out, ' ');
		profile_frame_add_line(&graph->profile->frames, frame, out);
	} else if (graph->key != GRAPH_BY_FUNCTION) {
		text_add(out, " +0x");
		text_add_hex(out, profile_frame_offset(frame), 0, ' ');
	}
	if (function->inlined)
		text_add(out, " (inlined)");
}

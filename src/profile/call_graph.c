#include "profile/call_graph.h"

/* Walking in step, nearly every read of a stack misses the cache: ask this many strands ahead. */
#define LOOK_AHEAD 16

void call_graph_drop(struct call_graph *graph)
{
	strands_drop(&graph->strands);
	strands_drop(&graph->spare);
	ids_drop(&graph->keys);
	ids_drop(&graph->slots);
	interner_drop(&graph->lines);
}

/* Where the row's own function is in a stack of its own samples: past the calls inlined in it. */
static size_t own_position(const struct profile *profile, struct id_list stack)
{
	size_t position = 0;
	while (position + 1 < stack.count &&
	       profile_spot(profile, stack.at[position])->function->inlined)
		position++;
	return position;
}

static struct strand strand_of(const struct profile *profile, const struct visit *visit,
			       enum graph_shape shape)
{
	const struct tally *tally = &profile->tallies.at[visit->tally];
	struct id_list stack = profile_stack(profile, tally);
	size_t own = visit->is_self ? own_position(profile, stack) : 0;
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
	return (struct strand){
		.next = stack.at + (outwards || !end ? start : end - 1),
		.left = (uint16_t)(end - start),
		.step = outwards ? 1 : -1,
		.weight = tally->weight,
	};
}

static uint32_t find_key(struct call_graph *graph, const struct spot *spot)
{
	if (graph->key == GRAPH_BY_FUNCTION)
		return spot->function->id;
	AUTO(text) name = { 0 };
	call_graph_add_name(graph, spot, &name);
	return interner_add_text(&graph->lines, &name);
}

/* Keys are below the number of spots. */
static void find_keys(struct call_graph *graph)
{
	const struct spots *spots = &graph->profile->spots;
	vec_grow_to(&graph->slots, spots->all.count);
	if (!spots->by_address || graph->key == GRAPH_BY_ADDRESS)
		return;
	while (graph->keys.count < spots->all.count)
		vec_push(&graph->keys, find_key(graph, spots->all.at[graph->keys.count]));
}

static inline struct strand with_key(const struct call_graph *graph, struct strand strand)
{
	strand.key = graph->keys.count ? graph->keys.at[*strand.next] : *strand.next;
	return strand;
}

static inline void look_ahead(const struct strand *strands, size_t index, size_t count)
{
	if (index + LOOK_AHEAD < count)
		__builtin_prefetch(strands[index + LOOK_AHEAD].next);
}

struct branch call_graph_root(struct call_graph *graph, const struct row *row,
			      enum graph_shape shape)
{
	find_keys(graph);
	graph->strands.count = 0;
	vec_reserve(&graph->strands, row->visits.count);
	vec_reserve(&graph->spare, row->visits.count);
	vec_each (visit, &row->visits) {
		struct strand strand = strand_of(graph->profile, visit, shape);
		if (strand.left)
			graph->strands.at[graph->strands.count++] = strand;
	}
	for (size_t i = 0; i < graph->strands.count; i++) {
		look_ahead(graph->strands.at, i, graph->strands.count);
		graph->strands.at[i] = with_key(graph, graph->strands.at[i]);
	}
	return (struct branch){
		.weight = row->figures->children,
		.strands = graph->strands.at,
		.strand_count = graph->strands.count,
	};
}

/* Steps over one frame, and adds the strand to `branch` unless that was its last. */
static inline void pass_into(const struct call_graph *graph, struct branch *branch,
			     struct strand strand)
{
	if (!--strand.left)
		return;
	strand.next += strand.step;
	branch->strands[branch->strand_count++] = with_key(graph, strand);
}

static int compare_branches(const struct branch *a, const struct branch *b)
{
	return COMPARE(b->weight.period, a->weight.period);
}

DEFINE_SORT(sort_branches, struct branch, compare_branches)

void call_graph_open(struct call_graph *graph, const struct branch *branch, uint64_t least,
		     struct branches *out)
{
	size_t first = out->count, count = branch->strand_count;
	uint32_t *slots = graph->slots.at;
	struct strand *strands = graph->spare.at;
	for (size_t i = 0; i < count; i++) {
		struct strand strand = strands[i] = branch->strands[i];
		if (!slots[strand.key]) {
			vec_push(out, (struct branch){
					      .spot = profile_spot(graph->profile, *strand.next),
					      .key = strand.key });
			slots[strand.key] = (uint32_t)out->count;
		}
		struct branch *child = &out->at[slots[strand.key] - 1];
		weight_add(&child->weight, strand.weight);
		child->strand_count++;
	}
	if (!count)
		return;
	struct strand *room = branch->strands;
	for (struct branch *child = out->at + first; child < out->at + out->count; child++) {
		child->strands = child->weight.period >= least ? room : NULL;
		room += child->strand_count;
		child->strand_count = 0;
	}
	for (size_t i = 0; i < count; i++) {
		struct branch *child = &out->at[slots[strands[i].key] - 1];
		look_ahead(strands, i, count);
		if (child->strands)
			pass_into(graph, child, strands[i]);
	}
	for (size_t i = first; i < out->count; i++)
		slots[out->at[i].key] = 0;
	sort_branches(out->at + first, out->count - first);
}

bool call_graph_follow(struct call_graph *graph, struct branch *branch)
{
	size_t count = branch->strand_count;
	uint64_t samples = 0;
	for (size_t i = 0; i < count && branch->strands[i].key == branch->strands->key; i++)
		samples += branch->strands[i].weight.samples;
	if (!count || samples != branch->weight.samples)
		return false;
	branch->spot = profile_spot(graph->profile, *branch->strands->next);
	branch->key = branch->strands->key;
	branch->strand_count = 0;
	for (size_t i = 0; i < count; i++) {
		look_ahead(branch->strands, i, count);
		pass_into(graph, branch, branch->strands[i]);
	}
	return true;
}

void call_graph_add_name(const struct call_graph *graph, const struct spot *spot, struct text *out)
{
	const struct function *function = spot->function;
	if (!function->name) {
		text_add(out, "0x");
		text_add_hex(out, function->address, 0, ' ');
		return;
	}
	text_add(out, function->name);
	if (graph->key != GRAPH_BY_FUNCTION && spot_source(&graph->profile->spots, spot).line) {
		text_add_char(out, ' ');
		spot_add_line(&graph->profile->spots, spot, out);
	} else if (graph->key != GRAPH_BY_FUNCTION) {
		text_add(out, " +0x");
		text_add_hex(out, spot->place->symbol_offset + spot->offset_bias, 0, ' ');
	}
	if (function->inlined)
		text_add(out, " (inlined)");
}

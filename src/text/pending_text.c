#include "text/pending_text.h"

#include "text/trace_json.h"

/* Of those that share a stack; without stacks, all are shown. */
#define MAX_SHOWN 10

DEFINE_VEC(gatherings, struct pending_items)
DEFINE_NUMBER_TABLE(gathering_indexes, size_t)

static int compare_ages(const struct kept_item *const *a, const struct kept_item *const *b)
{
	return COMPARE((*a)->item.time, (*b)->item.time);
}

DEFINE_SORT(sort_by_age, const struct kept_item *, compare_ages)

static struct trace_item aged(const struct kept_item *kept, uint64_t now, struct arena *arena)
{
	struct hit *hit;
	arena_clear(arena);
	struct trace_item item = kept_item_get(kept, arena, &hit);
	item.is_pending = hit->is_call = true;
	item.is_in_tree = false;
	hit->duration_ns = now - MIN(item.time, now);
	return item;
}

static void add_gathering(const struct pending_items *alike, uint64_t now,
			  const struct trace_style *style, struct frame_printer *frames,
			  struct text *out)
{
	AUTO(arena) scratch = { 0 };
	const struct stack *stack = alike->at[0]->item.stack;
	size_t shown = stack ? MIN(alike->count, MAX_SHOWN) : alike->count;
	text_printf(out, "\n %zu pending of ", alike->count);
	text_add_name(out, aged(alike->at[0], now, &scratch).hit->event);
	text_add(out, stack ? " from one stack:\n" : ":\n");
	for (size_t i = 0; i < shown; i++) {
		struct trace_item item = aged(alike->at[i], now, &scratch);
		trace_add_text(style, &item, out);
	}
	if (shown < alike->count)
		text_printf(out, "       ... and %zu more\n", alike->count - shown);
	if (stack)
		frame_print_stack(frames, *stack, out);
}

void pending_add_text(struct pending_items *pending, uint64_t now, const struct trace_style *style,
		      struct frame_printer *frames, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(gatherings) gatherings = { 0 };
	AUTO(gathering_indexes) indexes = { 0 };
	sort_by_age(pending->at, pending->count);
	vec_each (kept, pending) {
		if (!style) {
			struct trace_item item = aged(*kept, now, &scratch);
			trace_add_json(&item, item.stack, frames, out);
			continue;
		}
		size_t *index = &gathering_indexes_insert(&indexes,
							  hash_pair((uintptr_t)(*kept)->item.stack,
								    (*kept)->probe_index),
							  NULL)
					 ->value;
		*index = *index ?: gatherings.count + 1;
		vec_grow_to(&gatherings, *index);
		vec_push(&gatherings.at[*index - 1], *kept);
	}
	vec_each (alike, &gatherings) {
		add_gathering(alike, now, style, frames, out);
		pending_items_drop(alike);
	}
	if (style && !pending->count)
		text_add(out, "\n Nothing is pending.\n");
}

#include "profile/kept_items.h"

#include "value/codec.h"

void stack_store_drop(struct stack_store *store)
{
	interner_drop(&store->keys);
	numbers_drop(&store->key);
}

const struct stack *stack_store_keep(struct stack_store *store, const struct trace_item *item)
{
	if (item->stack || !trace_item_has_chain(item))
		return item->stack;
	struct stack stack = machine_stack(store->machine, item->sample, SIZE_MAX);
	store->key.count = 0;
	vec_push(&store->key, stack.cut);
	vec_each (frame, &stack)
		vec_push(&store->key, frame_number(frame));
	bool is_new;
	uint32_t id = interner_add(&store->keys, store->key.at,
				   store->key.count * sizeof *store->key.at, &is_new);
	if (is_new) {
		struct arena *arena = &store->keys.arena;
		stack.at = arena_copy(arena, stack.at, stack.count, sizeof *stack.at);
		vec_push_in(arena, &store->stacks, ARENA_COPY(arena, &stack, 1));
	}
	return store->stacks.at[id];
}

void kept_item_set(struct kept_item *kept, const struct trace_item *item,
		   struct stack_store *stacks)
{
	kept->item = *item;
	kept->item.stack = stacks ? stack_store_keep(stacks, item) : NULL;
	kept->item.hit = NULL;
	kept->item.sample = NULL;
	kept->probe_index = item->hit->probe_index;
	kept->hit.count = 0;
	hit_encode(item->hit, SIZE_MAX, &kept->hit);
}

struct trace_item kept_item_get(const struct kept_item *kept, struct arena *arena, struct hit **hit)
{
	struct trace_item item = kept->item;
	item.hit = *hit = ARENA_NEW(arena, struct hit);
	if (!hit_decode((struct bytes){ (const uint8_t *)kept->hit.at, kept->hit.count }, arena,
			*hit))
		(*hit)->argument_count = 0; /* nested more deeply than any shape is */
	(*hit)->probe_index = kept->probe_index;
	return item;
}

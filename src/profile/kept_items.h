/* profile/kept_items.h: an item of a trace that is kept for later, when its process may be gone. */
#pragma once

#include "process/trace_item.h"
#include "profile/interner.h"

/* Gives each distinct stack one copy. Set `machine`, and zero the rest. */
struct stack_store {
	struct machine *machine;
	struct interner keys;
	struct kept_stacks {
		struct stack **at;
		size_t count, capacity;
	} stacks; /* by id; in the interner's arena */
	struct numbers key;
};

void stack_store_drop(struct stack_store *store);
/* NULL if the item has none. Stacks that read the same are one pointer. */
const struct stack *stack_store_keep(struct stack_store *store, const struct trace_item *item);

struct kept_item {
	struct trace_item item; /* without its hit and its sample */
	size_t probe_index;
	struct text hit; /* encoded */
};

/* `kept` is zeroed, or holds an earlier one. Without `stacks`, it keeps no stack. */
void kept_item_set(struct kept_item *kept, const struct trace_item *item,
		   struct stack_store *stacks);
/* Its hit is in the arena, and borrows from `kept`. */
struct trace_item kept_item_get(const struct kept_item *kept, struct arena *arena,
				struct hit **hit);

static inline void kept_item_drop(struct kept_item *kept)
{
	text_drop(&kept->hit);
}

/* The calls and spans that never ended. It borrows them. */
DEFINE_VEC(pending_items, const struct kept_item *)

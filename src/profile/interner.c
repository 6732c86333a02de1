#include "profile/interner.h"

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size, bool *added)
{
	bool is_new;
	struct item_ids_entry *entry =
		item_ids_insert(&interner->ids, (struct bytes){ size ? bytes : "", size }, &is_new);
	if (is_new) {
		uint8_t *copy = arena_alloc(&interner->arena, size + 1, 1);
		entry->key.at = memcpy(copy, entry->key.at, size);
		entry->value = (uint32_t)interner->items.count;
		vec_push(&interner->items, entry->key);
	}
	if (added)
		*added = is_new;
	return entry->value;
}

void interner_drop(struct interner *interner)
{
	arena_drop(&interner->arena);
	item_ids_drop(&interner->ids);
	interned_items_drop(&interner->items);
}

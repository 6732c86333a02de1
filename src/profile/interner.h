/* profile/interner.h: gives each distinct run of bytes one copy and a dense number, from 0.
 * A zeroed interner is empty. Copies never move, are aligned, and are followed by a zero byte. */
#pragma once

#include "base/table.h"
#include "base/text.h"

static inline uint64_t hash_item(struct bytes run)
{
	return hash_bytes(run.at, run.size);
}

static inline bool equal_items(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || memcmp(a.at, b.at, a.size) == 0);
}

DEFINE_TABLE(item_ids, struct bytes, uint32_t, hash_item, equal_items)
DEFINE_VEC(interned_items, struct bytes)
DEFINE_VEC(ids, uint32_t)

struct interner {
	struct arena arena;
	struct item_ids ids;
	struct interned_items items; /* by id */
};

/* `added` may be NULL. */
uint32_t interner_add(struct interner *interner, const void *bytes, size_t size, bool *added);
void interner_drop(struct interner *interner);

static inline uint32_t interner_add_text(struct interner *interner, const struct text *text)
{
	return interner_add(interner, text->at, text->count, NULL);
}

static inline uint32_t interner_add_string(struct interner *interner, const char *string)
{
	return interner_add(interner, string, strlen(string), NULL);
}

static inline const char *interner_string(const struct interner *interner, uint32_t id)
{
	return (const char *)interner->items.at[id].at;
}

/* Lists of ids are interned too: a stack is a list of frames. */
struct id_list {
	const uint32_t *at;
	size_t count;
};

static inline uint32_t interner_add_list(struct interner *interner, const uint32_t *ids,
					 size_t count)
{
	return interner_add(interner, ids, count * sizeof *ids, NULL);
}

static inline struct id_list interner_list(const struct interner *interner, uint32_t id)
{
	struct bytes run = interner->items.at[id];
	return (struct id_list){ (const uint32_t *)run.at, run.size / sizeof(uint32_t) };
}

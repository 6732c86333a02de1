/* base/table.h: typed hash tables. A zeroed one is empty; inserting and removing move entries. */
#pragma once

#include <string.h>

#include "base/memory.h"

uint64_t hash_bytes(const void *bytes, size_t size);

/* Wide enough to stand for the bytes: two differ unless someone has worked to make them equal. */
struct digest {
	uint64_t low, high;
};

struct digest digest_bytes(const void *bytes, size_t size);

static inline uint64_t hash_digest(struct digest digest)
{
	return digest.low;
}

static inline bool equal_digests(struct digest a, struct digest b)
{
	return a.low == b.low && a.high == b.high;
}

static inline uint64_t hash_number(uint64_t number)
{
	__uint128_t product =
		(__uint128_t)(number ^ UINT64_C(0x2d358dccaa6c78a5)) * UINT64_C(0x9e3779b97f4a7c15);
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
	return hash_number(hash_number(first) + second);
}

static inline uint64_t hash_string(const char *string)
{
	return hash_bytes(string, strlen(string));
}

static inline bool equal_numbers(uint64_t a, uint64_t b)
{
	return a == b;
}

static inline bool equal_strings(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* Defines `struct name`, `struct name_entry { key, value }` and:
 *   name_find(table, key)            the value, or NULL
 *   name_insert(table, key, &added)  the entry, its value zeroed if new; `added` may be NULL
 *   name_remove(table, key), name_prefetch(table, key), name_drop(table)
 * A new entry's key may be replaced by an equal one that lives longer. */
#define DEFINE_TABLE(name, key_type, value_type, hash, equal)                                    \
	struct name##_entry {                                                                    \
		key_type key;                                                                    \
		value_type value;                                                                \
		uint32_t tag; /* the hash with its top bit set; 0 if the slot is free */         \
	};                                                                                       \
	struct name {                                                                            \
		struct name##_entry *slots;                                                      \
		size_t count, capacity;                                                          \
	};                                                                                       \
	static inline struct name##_entry *name##_slot(const struct name *t, key_type key,       \
						       uint32_t tag)                             \
	{                                                                                        \
		size_t mask = t->capacity - 1, i = tag & mask;                                   \
		while (t->slots[i].tag &&                                                        \
		       (t->slots[i].tag != tag || !equal(t->slots[i].key, key)))                 \
			i = (i + 1) & mask;                                                      \
		return &t->slots[i];                                                             \
	}                                                                                        \
	UNUSED static inline __typeof__(value_type) *name##_find(const struct name *t,           \
								 key_type key)                   \
	{                                                                                        \
		if (!t->count)                                                                   \
			return NULL;                                                             \
		struct name##_entry *slot = name##_slot(t, key, TABLE_TAG(hash(key)));           \
		return slot->tag ? &slot->value : NULL;                                          \
	}                                                                                        \
	UNUSED static inline void name##_prefetch(const struct name *t, key_type key)            \
	{                                                                                        \
		if (t->count)                                                                    \
			__builtin_prefetch(&t->slots[TABLE_TAG(hash(key)) & (t->capacity - 1)]); \
	}                                                                                        \
	static inline void name##_grow(struct name *t)                                           \
	{                                                                                        \
		struct name old = *t;                                                            \
		t->capacity = old.capacity ? old.capacity * 2 : 16;                              \
		t->slots = NEW_ARRAY(struct name##_entry, t->capacity);                          \
		table_each (entry, &old)                                                         \
			*name##_slot(t, entry->key, entry->tag) = *entry;                        \
		free(old.slots);                                                                 \
	}                                                                                        \
	UNUSED static inline struct name##_entry *name##_insert(struct name *t, key_type key,    \
								bool *added)                     \
	{                                                                                        \
		if (t->count * 8 >= t->capacity * 5)                                             \
			name##_grow(t);                                                          \
		uint32_t tag = TABLE_TAG(hash(key));                                             \
		struct name##_entry *slot = name##_slot(t, key, tag);                            \
		if (added)                                                                       \
			*added = !slot->tag;                                                     \
		if (!slot->tag) {                                                                \
			*slot = (struct name##_entry){ .key = key, .tag = tag };                 \
			t->count++;                                                              \
		}                                                                                \
		return slot;                                                                     \
	}                                                                                        \
	UNUSED static inline void name##_remove(struct name *t, key_type key)                    \
	{                                                                                        \
		if (!t->count)                                                                   \
			return;                                                                  \
		size_t mask = t->capacity - 1;                                                   \
		size_t hole = (size_t)(name##_slot(t, key, TABLE_TAG(hash(key))) - t->slots);    \
		if (!t->slots[hole].tag)                                                         \
			return;                                                                  \
		/* Later entries of the run move back, unless that would pass their home. */     \
		for (size_t i = (hole + 1) & mask; t->slots[i].tag; i = (i + 1) & mask) {        \
			if (((i - t->slots[i].tag) & mask) >= ((i - hole) & mask)) {             \
				t->slots[hole] = t->slots[i];                                    \
				hole = i;                                                        \
			}                                                                        \
		}                                                                                \
		t->slots[hole].tag = 0;                                                          \
		t->count--;                                                                      \
	}                                                                                        \
	UNUSED static inline void name##_drop(struct name *t)                                    \
	{                                                                                        \
		free(t->slots);                                                                  \
		*t = (struct name){ 0 };                                                         \
	}

#define TABLE_TAG(hash) ((uint32_t)(hash) | UINT32_C(1) << 31)

#define DEFINE_NUMBER_TABLE(name, value_type) \
	DEFINE_TABLE(name, uint64_t, value_type, hash_number, equal_numbers)
#define DEFINE_STRING_TABLE(name, value_type) \
	DEFINE_TABLE(name, const char *, value_type, hash_string, equal_strings)

/* `entry` points at each entry in turn, in no useful order. */
#define table_each(entry, t)                                       \
	for (__typeof__((t)->slots) entry = (t)->slots;            \
	     entry && entry < (t)->slots + (t)->capacity; entry++) \
		if (entry->tag)

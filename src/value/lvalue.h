/* value/lvalue.h: a typed thing at one site, such as a variable, a member or the result of a sum:
 * its type, and where its bits are. Nothing here reads the program; it only builds terms. */
#pragma once

#include "debuginfo/bounds.h"

#define DEFAULT_DEPTH 4
#define MAX_DEPTH 16
#define MAX_TEXT_BYTES (1 << 20)
#define MAX_ITEMS 65536

/* How much of a value is shown. A zero is the default, which depends on the kind of value. */
struct value_limits {
	unsigned depth; /* levels of structs and arrays that are opened */
	uint32_t bytes, items;
	bool as_members; /* only what plain --json knows of libraries is shown by its content */
};

struct value_context {
	struct arena *arena; /* for all results */
	const struct arch *arch;
	struct types *types;
	struct value_limits limits;
};

struct lvalue {
	struct type *type;
	const struct location *location; /* may be unknown */
	uint64_t offset; /* within the location, in bits */
	unsigned bits; /* of a bitfield; else 0 */
	/* A kernel probe must be told what lies in user memory. */
	bool in_user_memory, points_to_user;
	bool is_pointed_to; /* so it may be a part of an object of a derived class */
	/* What it stands for if its type does not tell, as for a slice or $comm; else NULL. */
	const struct content *content;
	/* Of a dynamic array: what its bounds refer to, and of an element, its row. Or NULL. */
	const struct surroundings *surroundings;
	const struct dimension *dimension;
};

/* It has the low bits of `number`. */
struct lvalue lvalue_of_number(const struct value_context *context, struct type *type,
			       const struct term *number);
struct lvalue lvalue_in_memory(const struct value_context *context, struct type *type,
			       const struct term *address);
struct lvalue lvalue_unknown(const struct value_context *context, struct type *type,
			     const char *reason);

/* The same if `condition` holds, else unknown for that reason. */
struct lvalue lvalue_provided(const struct value_context *context, const struct term *condition,
			      struct lvalue lvalue, const char *reason);

struct lvalue lvalue_member(const struct value_context *context, struct lvalue whole,
			    const struct member *member);
/* `path` is names of members, with dots between. False if one is missing. */
bool lvalue_find(const struct value_context *context, struct lvalue whole, const char *path,
		 struct lvalue *out);
/* What a pointer or a reference points to, or an array's first element. */
struct lvalue lvalue_target(const struct value_context *context, struct lvalue lvalue);
/* The bytes from it to the next of its row. */
const struct term *lvalue_stride(const struct value_context *context, struct lvalue element);
/* The thing of its type that lies `count` of them further on. */
struct lvalue lvalue_step(const struct value_context *context, struct lvalue first,
			  const struct term *count);

/* Its bits as an unsigned number. */
const struct term *lvalue_number(const struct value_context *context, struct lvalue lvalue);
/* The same, sign-extended if its type is signed. */
const struct term *lvalue_integer(const struct value_context *context, struct lvalue lvalue);
/* NULL unless it lies in memory. */
const struct term *lvalue_address(const struct value_context *context, struct lvalue lvalue);

static inline bool type_is_pointer(const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
}

static inline bool type_is_scalar(const struct type *type)
{
	return type->kind != TYPE_OPAQUE && type->kind != TYPE_ARRAY && !type_is_aggregate(type);
}

static inline bool type_is_void(const struct type *type)
{
	return type->kind == TYPE_OPAQUE && !type->size;
}

/* Whether a value of that type can be followed: a pointer, or an integer of that size. */
static inline bool type_holds_address(const struct type *type)
{
	return type_is_pointer(type) ||
	       (type->kind == TYPE_INTEGER && type->size == type->owner->word_size);
}

/* value/content.h: what a value stands for to a programmer, where that is not its bits or members:
 * a char * is text, a std::vector a sequence. Each language's own types have a file here. */
#pragma once

#include "value/lvalue.h"

enum content_kind {
	CONTENT_TEXT,
	CONTENT_ARRAY, /* `length` elements in a row */
	CONTENT_WALK, /* the items of a linked structure */
};

struct content {
	enum content_kind kind;
	const struct term *length; /* in elements or bytes; NULL if only reading it tells */
	/* Of an array, or of text with a length, the first. Of a walk, the one that is at hand. */
	struct lvalue item;
	const struct term *text;
	const struct term *pointer; /* to text, if a null one is a value and no fault; else NULL */
	const struct walk *walk;
	uint32_t most_items; /* of an array, by default; 0 leaves it to the kind of element */
};

/* False for a plain number or struct. */
bool content_of(const struct value_context *context, struct lvalue lvalue, struct content *out);

/* `length` elements from `first` on. With `is_text`, they are bytes. */
struct content content_of_counted(const struct value_context *context, struct lvalue first,
				  const struct term *length, bool is_text);
/* An lvalue that is nothing but its content. */
struct lvalue lvalue_of_content(const struct value_context *context, struct content content);

/* By default a C string is shown up to a page, and a linked list up to so many nodes. */
#define DEFAULT_STRING_BYTES 4096
#define DEFAULT_ITEMS 64

/* The same text, cut after `bytes` at the latest. */
const struct term *text_limited(struct arena *arena, const struct term *text, uint32_t bytes);

/* Which variant a Rust enum with fields holds, by its position. */
const struct term *variant_position(const struct value_context *context, struct lvalue lvalue);
/* Whether it holds that one. */
const struct term *variant_holds(const struct value_context *context, struct lvalue lvalue,
				 const struct variant *variant);

/* Ada's records have variants beside their members, and are not Rust's enums. */
static inline bool type_has_variants(struct type *type)
{
	return type_complete(type)->variants.count && !type->members.count;
}

/* One for each language. They get a struct that has a tag. */
bool cxx_content(const struct value_context *context, struct lvalue lvalue, struct content *out);
bool rust_content(const struct value_context *context, struct lvalue lvalue, struct content *out);

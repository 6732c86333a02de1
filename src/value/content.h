/* value/content.h: what a value stands for to a programmer, where that is not its bits or members:
 * a char * is text, a std::vector a sequence. Each language's own types have a file here. */
#pragma once

#include "value/lvalue.h"

enum content_kind {
	CONTENT_TEXT,
	CONTENT_ARRAY, /* `length` elements in a row */
	CONTENT_INDEXED, /* `length` elements, each found from its index: a deque */
	CONTENT_WALK, /* the items of a linked structure or a hash table */
	CONTENT_INNER, /* it is seen through, to `item`: an atomic, a Cell, a Box */
	CONTENT_POINTER, /* a smart pointer; `item` is the plain one, and is never shown as text */
	CONTENT_TUPLE, /* all of `parts` */
	CONTENT_CHOICE, /* one of `parts`: an optional, a variant, an interface, a dynamic type */
};

/* A field of a tuple, or a case of a choice. */
struct content_part {
	struct lvalue lvalue; /* has no type if the case holds nothing: nullopt, nil */
	/* Of a case. One that holds nothing is shown by its name; type() gives that of any. */
	const char *name;
	const struct term *guard; /* no two hold at once; NULL for the case that holds otherwise */
};

DEFINE_VEC(content_parts, struct content_part)

struct content {
	enum content_kind kind;
	/* In items or bytes; NULL if only reading it tells. A walk that finds another number of
	 * items is shown as damaged. */
	const struct term *length;
	/* Of an array, or of text with a length, the first. Of a walk, the one that is at hand. Of
	 * what is indexed, the one at `index`. */
	struct lvalue item;
	/* Plain --json and --members show a library's type as its members, unless this is set. The
	 * set is frozen, since scripts rely on it. */
	bool is_in_json_v1;

	const struct term *text;
	const struct term *pointer; /* to text, if a null one is a value and no fault; else NULL */

	uint32_t most_items; /* that are shown by default; 0 leaves it to the kind of item */
	const struct term *index;
	/* Leave its bounds zero. It gets `steps_per_item` (0 means 1) for each item that is wanted,
	 * and `spare_steps` more. */
	struct walk *walk;
	uint32_t steps_per_item, spare_steps;
	struct lvalue key; /* of the item at hand, in a map; else it has no type */
	bool keys_repeat;
	bool may_be_ring; /* else an item that comes again means damage */

	struct content_parts parts;
	bool is_enum; /* a case is shown by its name and its fields, and compares by its name */
	/* The cases are its classes. The last is the one that it was declared as, and stands in for
	 * any other; the first is that too, if `knows_own_class`. */
	bool is_one_object, knows_own_class;
	bool is_open_ended; /* the last case can stand in for any other, if they are too many */
	const char *why_no_case; /* or NULL */
	const struct term *type_name; /* a text for type(), if it knows more than the cases do */
};

/* False for a plain number or struct. */
bool content_of(const struct value_context *context, struct lvalue lvalue, struct content *out);
/* The same, but only if it is shown that way under the context's limits. */
bool content_shown(const struct value_context *context, struct lvalue lvalue, struct content *out);

/* `length` elements from `first` on. With `is_text`, they are bytes. */
struct content content_of_counted(const struct value_context *context, struct lvalue first,
				  const struct term *length, bool is_text);
/* The caller makes `item` from the result's `index`. */
struct content content_of_indexed(const struct value_context *context, const struct term *length);
/* Of what is indexed. `index` is not checked. */
struct lvalue content_item_at(const struct value_context *context, const struct content *indexed,
			      const struct term *index);
/* Its walk, for at most so many items. */
const struct walk *content_walk(const struct content *content, uint32_t most_items);
void content_add_part(const struct value_context *context, struct content *content,
		      struct content_part part);
/* An lvalue that is nothing but its content. */
struct lvalue lvalue_of_content(const struct value_context *context, struct content content);

#define LINKS_FORM_A_RING "in a container that is damaged or changing: its links form a ring"

/* By default a C string is shown up to a page, and a linked list up to so many nodes. */
#define DEFAULT_STRING_BYTES 4096
#define DEFAULT_ITEMS 64

/* The same text, cut after `bytes` at the latest. */
const struct term *text_limited(struct arena *arena, const struct term *text, uint32_t bytes);

/* One step through a reference, a wrapper, a smart pointer (to the plain one), or a choice with
 * only one case that holds something. False if it is none of these. */
bool lvalue_open(const struct value_context *context, struct lvalue *lvalue);

/* A Rust enum with fields, as a choice. */
struct content content_of_variants(const struct value_context *context, struct lvalue lvalue);
/* Whether that case of a choice holds. */
const struct term *choice_holds(struct arena *arena, const struct content *choice,
				const struct content_part *part);
/* The position of the case that holds. */
const struct term *choice_position(struct arena *arena, const struct content *choice);
const char *choice_why_none(const struct content *choice);
/* A member, or a tuple's field as __0, __1 and so on. It looks through wrappers, and into the cases
 * of a choice; a case of an enum is a member too. `follows_pointers` is for Rust and Go. */
bool lvalue_find_within(const struct value_context *context, struct lvalue whole, const char *name,
			bool follows_pointers, struct lvalue *out);
/* The name of the type that it, or what it points to, has at run time: a text. */
const struct term *lvalue_type_name(const struct value_context *context, struct lvalue lvalue);

/* Ada's records have variants beside their members, and are not Rust's enums. */
static inline bool type_has_variants(struct type *type)
{
	return type_complete(type)->variants.count && !type->members.count;
}

/* One for each language. They get a struct that has a tag; all but the first, a pointer too. */
bool cxx_content(const struct value_context *context, struct lvalue lvalue, struct content *out);
bool ada_content(const struct value_context *context, struct lvalue lvalue, struct content *out);
bool fortran_content(const struct value_context *context, struct lvalue lvalue,
		     struct content *out);
bool go_content(const struct value_context *context, struct lvalue lvalue, struct content *out);
bool pascal_content(const struct value_context *context, struct lvalue lvalue, struct content *out);
bool rust_content(const struct value_context *context, struct lvalue lvalue, struct content *out);

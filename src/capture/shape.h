/* capture/shape.h: how to make an lvalue's value, as it reads in the source, from a capture. */
#pragma once

#include "capture/capture.h"
#include "value/value.h"

#define DEFAULT_DEPTH 4
#define MAX_DEPTH 16
#define MAX_SHAPES 4096

enum shape_kind {
	SHAPE_FIXED, /* `value` is known beforehand */
	SHAPE_NUMBER,
	SHAPE_STRING, /* as the kernel reads it, up to a NUL */
	SHAPE_BYTES, /* text from `parts`, which are numbers: `length` bytes, or up to a NUL */
	SHAPE_PARTS, /* a list or a record; `length` of them if that is set */
	SHAPE_EITHER, /* the first of `parts` if `number` is zero, else the second */
	SHAPE_VARIANT, /* the one of `type` that `number` picks; `parts` are their fields, or NULL
			*/
};

DEFINE_VEC(shapes, struct shape *)

struct shape {
	enum shape_kind kind;
	struct value value; /* its kind and name, and room for its items or its text */
	struct type *type;
	unsigned bits;
	bool is_signed;
	const struct node *number, *length;
	const struct string_node *string;
	uint64_t capacity; /* of an array, in elements; 0 if open */
	bool is_pointer; /* so null is a value, not a fault */
	struct shapes parts;
	uint8_t *buffer;
};

/* The fields of a variant, and the shape that is to stand for them. */
struct unplanned_fields {
	struct lookup lookup;
	struct capture *capture;
	struct lvalue lvalue;
	unsigned level;
	size_t open_lists;
	struct shape *shape;
};

DEFINE_VEC(unplanned, struct unplanned_fields)

struct shaping {
	const struct lookup *lookup;
	struct capture *capture;
	unsigned depth; /* how many levels of structs and arrays are opened */
	struct unplanned *unplanned; /* in the arena */
	size_t made, open_lists;
};

/* `cast` is as the user gave it; or NULL. */
MUST_USE struct error *shape_of_argument(struct shaping *shaping, struct lvalue lvalue,
					 const char *cast, struct shape **out);
/* Call it after the last argument of a site. Empties `unplanned`. */
void shape_plan_fields(struct unplanned *unplanned, unsigned depth);
struct shape *shape_fixed(struct arena *arena, struct value value);
struct shape *shape_unavailable(struct arena *arena, const char *reason);

/* Valid until the shape is read again, and while the capture's data lasts. */
struct value shape_read(const struct capture *capture, struct shape *shape);

/* The rest is for the files that make shapes. */
struct shape *shape_of_members(struct shaping *shaping, struct lvalue lvalue, unsigned level);
struct shape *shape_of_variants(struct shaping *shaping, struct lvalue lvalue, unsigned level);
/* Text of `length` bytes, at most `capacity` unless that is 0, from `first` on. */
struct shape *shape_of_bytes(struct shaping *shaping, struct lvalue first, uint64_t capacity,
			     const struct term *length);
/* `pointer` points at the first of `length` characters or elements. */
struct shape *shape_of_counted(struct shaping *shaping, struct lvalue pointer,
			       const struct term *length, bool is_text, unsigned level);
/* The strings and sequences of C++ and Rust; NULL for any other struct. */
struct shape *shape_of_library_type(struct shaping *shaping, struct lvalue lvalue, unsigned level);

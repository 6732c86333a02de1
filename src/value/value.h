/* value/value.h: a value as it reads in the source. */
#pragma once

#include "base/text.h"

/* Recordings hold these numbers, so a new kind goes at the end. */
enum value_kind {
	VALUE_UNAVAILABLE, /* `text` is the reason */
	VALUE_SIGNED, /* `text` may name an error */
	VALUE_UNSIGNED,
	VALUE_HEX, /* a pointer, or a number with no known type; `text` may name a function */
	VALUE_BOOL,
	VALUE_CHAR, /* `number` is sign-extended if the type is signed */
	VALUE_FLOAT, /* `real`; `number` is the type's size in bytes */
	VALUE_DIGITS, /* `text` is a number in decimal that is too wide for the kinds above */
	/* `text` is the name of `number`, which is sign-extended. A Rust variant is numbered by its
	 * position; one with fields has them as its only item, under that name. */
	VALUE_ENUM,
	VALUE_TEXT, /* any bytes */
	VALUE_LIST,
	VALUE_RECORD, /* the items have names */
};

#define VALUE_KINDS (VALUE_RECORD + 1)

/* What a list or a record is in the source. JSON does not tell. */
enum value_form {
	FORM_PLAIN,
	FORM_TUPLE,
	FORM_MAP, /* a list of pairs; or a record, if its keys are texts that are known in full */
};

struct value {
	enum value_kind kind;
	const char *name; /* of an argument or a member */
	bool is_cut; /* the text, list or record goes on */
	bool is_from_entry; /* memory that was read when the call began, and is shown at its end */
	uint64_t number;
	double real;
	struct bytes text;
	struct value *items;
	size_t count;
	enum value_form form;
};

DEFINE_VEC(values, struct value)

static inline bool value_is_integer(const struct value *value)
{
	return (value->kind >= VALUE_SIGNED && value->kind <= VALUE_CHAR) ||
	       (value->kind == VALUE_ENUM && !value->count);
}

static inline __int128_t value_integer(const struct value *value)
{
	return value->kind == VALUE_UNSIGNED || value->kind == VALUE_HEX ? (__int128_t)value->number
									 : (int64_t)value->number;
}

/* As in C: -3, 0x7f10, true, 'a', GREEN, Some(1), "cut"..., [1, 2, ...], {x = 1}, <optimised out>.
 * A tuple is (1, 2), and a map {"a": 1}. The result cannot steer a terminal. */
void value_add_text(struct text *out, const struct value *value);
/* What is unavailable is null. */
void value_add_json(struct text *out, const struct value *value);
/* The key of one of an object's members, which no other has: its name, or else its position. The
 * last of a name keeps it, as a C++ member hides its base's; the others are NAME#1, NAME#2...
 * `scratch` must be empty, and may come to hold the result. */
const char *value_key(const struct value *members, size_t count, size_t index,
		      struct text *scratch);
/* Appends "KEY": */
void value_add_json_key(struct text *out, const struct value *members, size_t count, size_t index);

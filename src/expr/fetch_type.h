/* expr/fetch_type.h: the kernel's types for a fetched value, as they stand after a colon. */
#pragma once

#include "value/lvalue.h"

#define MAX_FETCH_ELEMENTS 64
#define FETCH_TYPE_NAMES \
	"types: u8..u64, s8..s64, x8..x64, u, s, x, char, string, ustring, symbol, symstr, bW@O/N, TYPE[N]"

enum fetch_type_kind {
	FETCH_NONE,
	FETCH_INTEGER,
	FETCH_BITFIELD,
	FETCH_CHAR,
	FETCH_STRING, /* and ustring */
	FETCH_ADDRESS, /* a word that the kernel prints its own way: symbol, symstr, %pd, %pD */
};

struct fetch_type {
	enum fetch_type_kind kind;
	char letter; /* u, s or x; for a string u if it is a ustring */
	unsigned width; /* in bits; 0 if left to the variable */
	unsigned field_width, field_shift; /* of a bitfield */
	unsigned count; /* of an array; else 0 */
	const char *text;
};

/* Steps `*at` over one. False if none starts there. */
bool fetch_type_parse(struct arena *arena, const char **at, struct fetch_type *out);
/* The lvalue as that type. It never reads past a variable: those bits would be anything. */
MUST_USE struct error *fetch_type_apply(const struct value_context *context,
					const struct fetch_type *type, struct lvalue *lvalue);

/* Whether the kernel has integers of that many bits. */
static inline bool is_kernel_width(uint64_t bits)
{
	return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

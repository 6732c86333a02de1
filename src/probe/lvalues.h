/* probe/lvalues.h: the thing that an argument such as c->peer->port names at one site: its type,
 * and where its bits are. */
#pragma once

#include "debuginfo/globals.h"
#include "probe/cast.h"
#include "probe/sites.h"

struct lvalue {
	struct type *type;
	const struct location *location; /* may be unknown */
	uint64_t offset; /* within the location, in bits */
	unsigned bits; /* of a bitfield; else 0 */
	const char *special; /* in place of all that: text that the kernel has, $comm or \"text" */
	bool in_user_memory;
};

struct named_lvalue {
	const char *name;
	struct lvalue lvalue;
	bool is_parameter;
};

DEFINE_VEC(named_lvalues, struct named_lvalue)
DEFINE_STRING_TABLE(skimmed_by_name, struct skimmed_list)

/* Set the first two, and `site` before each use. Results live in the arena. */
struct lookup {
	struct probe_binary *probed;
	struct arena *arena;
	const struct site *site;
	struct skimmed_by_name globals; /* each name is searched for once */
};

void lookup_drop(struct lookup *lookup);

/* Appends what can be named at the site, parameters first and each name once, globals aside.
 * Fails if there is no debug info, but not for a function that is written in assembler. */
MUST_USE struct error *lookup_locals(const struct lookup *lookup, struct named_lvalues *out);
/* One of those. An error of kind ERR_NOT_FOUND means that there is none of that name. */
MUST_USE struct error *lookup_local(const struct lookup *lookup, const char *name,
				    struct lvalue *out);
/* A local, a member of `this`, a global or $retval. An error of kind ERR_NOT_FOUND means that
 * there is no such variable; one that is optimised out is no error. */
MUST_USE struct error *lookup_variable(struct lookup *lookup, const char *name, struct lvalue *out);
/* A variable with its members and indexes, or a raw argument. */
MUST_USE struct error *lookup_argument(struct lookup *lookup, const struct argument *argument,
				       struct lvalue *out);
MUST_USE struct error *lookup_raw(const struct lookup *lookup, const struct argument *argument,
				  struct lvalue *out);

struct lvalue lvalue_member(const struct lookup *lookup, struct lvalue whole,
			    const struct member *member);
/* Of an array, or counted from what a pointer or a reference points to. */
struct lvalue lvalue_element(const struct lookup *lookup, struct lvalue whole, int64_t index);
/* Its bits as an unsigned number. */
const struct term *lvalue_number(const struct lookup *lookup, struct lvalue lvalue);
/* NULL unless it lies in memory. */
const struct term *lvalue_address(const struct lookup *lookup, struct lvalue lvalue);

/* Whether a value of that type can be followed: a pointer, or an integer of that size. */
static inline bool holds_address(const struct lookup *lookup, const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE ||
	       (type->kind == TYPE_INTEGER && type->size == lookup->probed->arch->word_size);
}

/* debuginfo/term.h: a 64-bit number, or a text, as a formula over the registers and memory at a
 * hit. DWARF's locations and the user's expressions both become terms.
 * Terms are immutable, live in an arena, and are simplified as they are made. */
#pragma once

#include "base/vec.h"

/* A term that needs an unknown part is unknown too. */
enum term_kind {
	TERM_UNKNOWN, /* `reason` */
	TERM_CONSTANT,
	TERM_ADDRESS, /* where the binary's address `number` is at run time */

	/* Inputs: what a back end hands over as it is. */
	TERM_REGISTER, /* by DWARF number */
	TERM_NAMED, /* what the kernel fetches as `name`: %ip, $stack3; or @symbol's address */
	TERM_CONTEXT, /* the enum context `number` */

	TERM_LOAD, /* `width` bits, unsigned, from the address `a` */
	TERM_BITS, /* `width` bits of `a`, from bit `number` up */
	TERM_OPERATION, /* `a` and `b`, under `op` */
	TERM_AND, /* 0 if `a` or `b` is zero, though the other be unknown; else 1 */
	TERM_OR, /* 1 if `a` or `b` is not zero, though the other be unknown; else 0 */
	TERM_DURATION, /* of the call that ends here, in nanoseconds */
	TERM_CURSOR, /* state variable `number` of `walk`, within that walk */
	TERM_COUNT, /* the items of `walk`; unknown if it reaches a bound */
	TERM_LENGTH, /* of the text `a`; unknown if that is cut */
	TERM_ORDER, /* -1, 0 or 1, as the text `a` is before, like or after `b` */
	TERM_MATCH, /* whether the text `a` matches the glob `b`, a literal */

	/* Numbers or texts. */
	TERM_AT_ENTRY, /* `a` as it was when the function was entered */
	TERM_CHOICE, /* `b` if `a` is not zero, else `c` */

	/* Texts. One in memory is cut after `width` bytes. */
	TERM_LITERAL, /* the `number` bytes of `name`; a NUL follows them */
	TERM_STRING, /* at the address `a`, up to a NUL, or the end of an array of `number` if not 0
		      */
	TERM_SPAN, /* `b` bytes at the address `a` */
	/* Up to a NUL: the `width` bits of `a` as memory would hold them, then `b` if it is set.
	 * With `number`, more would follow that is not known. */
	TERM_PACKED,
	TERM_COMM, /* the thread's name */
	TERM_CALLER, /* the name of the function that the return address `a` leads into */
	TERM_CLASS, /* the name of a C++ class, from the text `a` that its type_info has */
};

enum context {
	CONTEXT_PID, /* as sonde's pid namespace numbers them */
	CONTEXT_TID,
	CONTEXT_CPU,
	CONTEXT_THREAD_POINTER, /* of user space: fsbase, tpidr_el0, r13, a0:a1 */
	CONTEXT_PER_CPU_OFFSET, /* from a per-CPU variable's address to this CPU's copy */
	CONTEXT_TLS_BLOCK, /* the binary's thread-local block; probe/lookup.c replaces it */
};

enum term_op {
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE, /* these four are unknown for a divisor of zero */
	OP_DIVIDE_UNSIGNED,
	OP_MODULO,
	OP_MODULO_UNSIGNED,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHIFT_LEFT, /* a shift by 64 or more leaves no bit of `a` but its sign */
	OP_SHIFT_RIGHT,
	OP_SHIFT_SIGNED,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_LESS, /* these four are signed */
	OP_AT_MOST,
	OP_GREATER,
	OP_AT_LEAST,
	OP_BELOW, /* unsigned */
	/* On the bits of doubles. */
	OP_REAL_EQUAL,
	OP_REAL_LESS,
	OP_REAL_ADD,
	OP_REAL_SUBTRACT,
	OP_REAL_MULTIPLY,
	OP_REAL_DIVIDE,
	/* Conversions of `a`; `b` is 0. */
	OP_REAL_FROM_FLOAT,
	OP_REAL_FROM_SIGNED,
	OP_REAL_FROM_UNSIGNED,
	OP_REAL_TO_FLOAT,
	OP_REAL_TO_SIGNED, /* unknown if it does not fit */
};

struct term {
	enum term_kind kind;
	enum term_op op;
	unsigned width;
	unsigned weight; /* its size as a tree, which is bounded */
	bool in_user_memory; /* a kernel probe must be told so of a load, a string or a span */
	uint64_t number;
	const struct term *a, *b, *c;
	const struct walk *walk;
	const char *reason, *name;
};

DEFINE_VEC(terms, const struct term *)

#define WALK_STATES 4

/* A bounded loop over the items of an array, a list or a tree:
 *
 *	for (state = start; goes_on && items < most_items && steps++ < most_steps; state = next)
 *		if (has_item)
 *			items++, and the item is at hand;
 *
 * It also stops at the first of these terms that is unknown. */
struct walk {
	size_t state_count;
	const struct term *start[WALK_STATES];
	/* These are made of its cursors. `has_item` is NULL if each step has one. */
	const struct term *next[WALK_STATES], *goes_on, *has_item;
	uint32_t most_items, most_steps;
	/* Of an array, the size of an element; else 0. Its state is then the element's address and
	 * the count of those that are left, so it can be unrolled. */
	uint64_t stride;
	bool in_user_memory; /* the array */
};

/* `reason` completes "the value is ...", and must outlive the term. */
const struct term *term_unknown(struct arena *arena, const char *reason);
const struct term *term_constant(struct arena *arena, uint64_t number);
const struct term *term_register(struct arena *arena, uint64_t number);
const struct term *term_named(struct arena *arena, const char *name);
const struct term *term_context(struct arena *arena, enum context context);
const struct term *term_address(struct arena *arena, uint64_t address);
const struct term *term_load(struct arena *arena, const struct term *address, unsigned width);
const struct term *term_bits(struct arena *arena, const struct term *a, unsigned shift,
			     unsigned width);
const struct term *term_sign_extend(struct arena *arena, const struct term *a, unsigned width);
const struct term *term_at_entry(struct arena *arena, const struct term *a);
const struct term *term_operation(struct arena *arena, enum term_op op, const struct term *a,
				  const struct term *b);
/* The same, with a constant for `b`. */
const struct term *term_with(struct arena *arena, enum term_op op, const struct term *a,
			     uint64_t b);
const struct term *term_offset(struct arena *arena, const struct term *a, int64_t offset);
const struct term *term_choice(struct arena *arena, const struct term *condition,
			       const struct term *then, const struct term *otherwise);
/* `a` if `condition` holds, else unknown for that reason. */
const struct term *term_provided(struct arena *arena, const struct term *condition,
				 const struct term *a, const char *reason);
const struct term *term_cursor(struct arena *arena, const struct walk *walk, unsigned state);
const struct term *term_literal(struct arena *arena, struct bytes text);
/* A term of any kind. */
const struct term *term_make(struct arena *arena, struct term term);

/* Decides what becomes of each part of a term, from the leaves up. Embed it, and use CONTAINER_OF.
 */
struct term_rewriter {
	struct arena *arena;
	const struct term *(*rewrite)(struct term_rewriter *rewriter, const struct term *part);
};

/* Neither enters a walk, nor what was taken at entry. */
const struct term *term_rewrite(struct term_rewriter *rewriter, const struct term *term);
const struct term *term_replace(struct arena *arena, const struct term *term,
				const struct term *old, const struct term *replacement);

bool term_equal(const struct term *a, const struct term *b);
void terms_add_once(struct arena *arena, struct terms *terms, const struct term *term);
bool term_is_text(const struct term *term);
/* Takes off an added constant. */
const struct term *term_base(const struct term *term, int64_t *offset);
/* False unless a constant of at most 32 bits lies between them. */
bool term_distance(const struct term *from, const struct term *to, int64_t *out);
/* Its first part of that kind, from the leaves up; or NULL. */
const struct term *term_part_of_kind(const struct term *term, enum term_kind kind);
/* False if the result is unknown. */
bool term_apply(enum term_op op, uint64_t a, uint64_t b, uint64_t *out);
/* False unless that DW_OP_* makes one number of two. */
bool term_op_of_dwarf(unsigned atom, enum term_op *out);

static inline bool term_is_input(const struct term *term)
{
	return term->kind >= TERM_REGISTER && term->kind <= TERM_CONTEXT;
}

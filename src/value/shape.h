/* value/shape.h: how to make a value, as it reads in the source, from a snapshot. A shape is a
 * tree like the value's, with terms for leaves. It is planned once, and read at each hit. */
#pragma once

#include "value/evaluate.h"
#include "value/lvalue.h"
#include "value/value.h"

enum shape_kind {
	SHAPE_FIXED, /* `value` is known beforehand */
	SHAPE_NUMBER, /* `term`, of `type` */
	SHAPE_WIDE, /* a number of `type`, whose low and high half are the terms of its `parts` */
	SHAPE_TEXT, /* `term`; but a null pointer if `address` is set, and zero */
	SHAPE_GUESS, /* the text `term` if that is plausible, else the number `address` */
	SHAPE_PARTS, /* `parts` are its items */
	/* Its one part, for each item of `walk`, until an `address` comes again. `term`, if it is
	 * set, says how many there should be. */
	SHAPE_WALK,
	SHAPE_CHOICE, /* the first of `parts` whose `guard` holds; else unavailable for `value.text`
		       */
};

DEFINE_VEC(shapes, struct shape *)

struct shape {
	enum shape_kind kind;
	struct value value; /* all that is known of it beforehand: its kind and name at least */
	const struct term *term, *address, *guard;
	struct type *type;
	const struct walk *walk;
	bool may_be_ring;
	struct shapes parts;
};

struct shape *shape_of(const struct value_context *context, struct lvalue lvalue);
struct shape *shape_unavailable(struct arena *arena, const char *reason);

/* The result points into the evaluation's snapshots and scratch. */
struct value shape_read(struct evaluation *evaluation, const struct shape *shape);

/* expr/operands.h: what the files that bind expressions share. */
#pragma once

#include "expr/bind.h"
#include "value/content.h"

/* "'TEXT' " and the rest. */
MUST_USE PRINTF(3, 4) struct error *bind_refusal(struct binder *binder, const struct expr *expr,
						 const char *format, ...);
/* As bind_value, but a reference is what it refers to. */
MUST_USE struct error *bind_referred(struct binder *binder, const struct expr *expr,
				     struct operand *out);
/* The same, but also a wrapper is what it holds, and a smart pointer the plain one. */
MUST_USE struct error *bind_operand(struct binder *binder, const struct expr *expr,
				    struct operand *out);
/* Both of `expr`'s. Each may name a case of the other's enum. */
MUST_USE struct error *bind_sides(struct binder *binder, const struct expr *expr, struct operand *a,
				  struct operand *b);
/* Refuses what is no integer. */
MUST_USE struct error *bind_integer(struct binder *binder, const struct expr *expr,
				    struct operand *out);
MUST_USE struct error *bind_type(struct binder *binder, struct type_name name, struct type **out);

static inline enum moment moment_of_both(enum moment a, enum moment b)
{
	return MAX(a, b);
}

/* A term of the moment `own`, as a part of one of the moment `whole`. */
const struct term *term_as_of(struct binder *binder, const struct term *term, enum moment own,
			      enum moment whole);
/* Sign-extended if it is signed, and as of the moment `whole`. */
const struct term *operand_integer(struct binder *binder, struct operand operand,
				   enum moment whole);
/* The bits of a double. It is a float or an integer. */
const struct term *operand_real(struct binder *binder, struct operand operand, enum moment whole);
struct operand operand_of(struct binder *binder, struct type *type, const struct term *number,
			  enum moment moment);
/* An array is a pointer to its first element; anything else stays as it is. */
struct operand operand_decayed(struct binder *binder, struct operand operand);
struct type *bool_type(struct binder *binder);

static inline bool type_is_integral(const struct type *type)
{
	return type->kind == TYPE_INTEGER || type->kind == TYPE_BOOL || type->kind == TYPE_ENUM;
}

/* One for each group of expr kinds. */
MUST_USE struct error *bind_path(struct binder *binder, const struct expr *expr,
				 struct operand *out);
MUST_USE struct error *bind_arithmetic(struct binder *binder, const struct expr *expr,
				       struct operand *out);
MUST_USE struct error *bind_cast(struct binder *binder, const struct expr *expr,
				 struct operand *out);
MUST_USE struct error *bind_sizeof(struct binder *binder, const struct expr *expr,
				   struct operand *out);
MUST_USE struct error *bind_choice(struct binder *binder, const struct expr *expr,
				   struct operand *out);
/* Any expression, as true or false: a bool. */
MUST_USE struct error *bind_truth(struct binder *binder, const struct expr *expr,
				  struct operand *out);

/* expr/bind.h: gives an expression its meaning at one site, as typed terms. */
#pragma once

#include "expr/expr.h"
#include "value/content.h"

/* When a value is taken. A hit at the end of a call has values of both moments. */
enum moment {
	MOMENT_ANY, /* a constant */
	MOMENT_ENTRY, /* its terms are for the snapshot of the call's entry */
	MOMENT_HIT,
};

struct operand {
	struct lvalue lvalue;
	enum moment moment;
};

/* What names mean at the site. Embed it, and use CONTAINER_OF. An error of kind ERR_NOT_FOUND
 * means that nothing has the name. */
struct resolver {
	/* Also $retval, %di and their like. Under @return, what lasts is to be taken at the hit. */
	MUST_USE struct error *(*variable)(struct resolver *resolver, const char *name,
					   bool at_return, struct operand *out);
	MUST_USE struct error *(*type)(struct resolver *resolver, const char *name,
				       struct type **out);
	MUST_USE struct error *(*enumerator)(struct resolver *resolver, const char *name,
					     struct enum_constant *out);
};

/* A name that the user gave a value, or that it is shown under. */
struct alias {
	const char *name;
	const struct expr *expr;
};

DEFINE_VEC(aliases, struct alias)

struct binder {
	struct value_context context;
	struct resolver *resolver;
	struct aliases aliases;
	/* Set by an error: the part that caused it. */
	const struct expr *culprit;
	const char *missing_type; /* if that is the cause */

	bool at_return;
	struct type *nearby_enum; /* whose cases go without their qualifiers */
	struct content_parts nearby_cases; /* of a choice; likewise */
};

MUST_USE struct error *bind_value(struct binder *binder, const struct expr *expr,
				  struct operand *out);
/* A number for the snapshot of the hit. What it needs of the entry is in TERM_AT_ENTRY. */
MUST_USE struct error *bind_condition(struct binder *binder, const struct expr *expr,
				      const struct term **out);

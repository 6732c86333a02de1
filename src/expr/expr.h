/* expr/expr.h: the one language of values and conditions: C's expressions, with slices, a few
 * functions, and the kernel's syntax for registers and memory. Trees live in an arena. */
#pragma once

#include "base/error.h"
#include "expr/fetch_type.h"

#define RETVAL "$retval"
#define DURATION "$duration"
#define NO_CALLS "sonde never calls the program's functions"
#define OWN_FUNCTIONS "its own are len, type, chain, container_of and sizeof"

enum expr_kind {
	EXPR_NAME, /* `name`: a variable, an enumerator, $retval, %di, @symbol+8 */
	EXPR_NUMBER, /* `number`, of the kind `literal` */
	EXPR_TEXT, /* `text` */

	EXPR_DOT, /* a.name */
	EXPR_ARROW, /* a->name */
	EXPR_INDEX, /* a[b] */
	EXPR_SUBSCRIPT, /* a(b) or a[..., b]; `a` holds the `number` subscripts before it */
	EXPR_SLICE, /* a[b..c]; either bound may be NULL */
	EXPR_TARGET, /* *a */
	EXPR_ADDRESS, /* &a */
	EXPR_MEMORY, /* +number(a), as the kernel writes it */
	EXPR_USER_MEMORY, /* +unumber(a) */

	EXPR_CAST, /* (type)a */
	EXPR_FETCH_TYPE, /* a:fetch_type */
	EXPR_USER, /* a@user */
	EXPR_AT_RETURN, /* a@return */

	EXPR_SIZEOF, /* of `a`, or else of `type` */
	EXPR_LEN, /* len(a) */
	EXPR_TYPE, /* type(a) */
	EXPR_CHAIN, /* chain(a, name) */
	EXPR_CONTAINER_OF, /* container_of(a, type, name) */

	EXPR_NEGATE,
	EXPR_COMPLEMENT,
	EXPR_ARITHMETIC, /* a op b, where `op` is that for signed integers */
	EXPR_COMPARISON, /* likewise */
	EXPR_MATCH, /* a ~ b */
	EXPR_NOT,
	EXPR_AND,
	EXPR_OR,
	EXPR_CHOICE, /* a ? b : c */
};

enum literal_kind {
	LITERAL_INT,
	LITERAL_UNSIGNED,
	LITERAL_LONG,
	LITERAL_UNSIGNED_LONG,
	LITERAL_CHAR,
	LITERAL_BOOL,
	LITERAL_FLOAT, /* its bits */
	LITERAL_DOUBLE, /* likewise */
	LITERAL_WORD, /* NULL, or the kernel's \42 */
};

struct type_name {
	const char *name; /* "struct job", "size_t" */
	unsigned stars;
};

struct expr {
	enum expr_kind kind;
	const char *line, *start, *end; /* where it stands in what the user wrote */
	const struct expr *a, *b, *c;
	const char *name;
	union {
		struct {
			uint64_t number;
			enum literal_kind literal;
		};
		struct bytes text;
		enum term_op op;
		struct type_name type;
		struct fetch_type fetch_type;
	};
};

/* All of `text`. A syntax error shows it, and points at the column. */
MUST_USE struct error *expr_parse(struct arena *arena, const char *text, const struct expr **out);
/* The word that starts at `*at` within `line`, which must outlive the tree. It ends at a space
 * outside brackets, and a :TYPE, @user or @return at its end is about all of it. */
MUST_USE struct error *expr_parse_word(struct arena *arena, const char *line, const char **at,
				       const struct expr **out);

/* Whether any part of it is of that kind, and if `name` is set, has that name. */
bool expr_contains(const struct expr *expr, enum expr_kind kind, const char *name);
/* Whether a word such as "len(x)" starts by calling one of the language's functions. */
bool expr_is_call(const char *word);
/* Whether `text` starts with what can only be a function's parameter types: (), (int), (A, B). */
bool expr_lists_types(struct arena *arena, const char *text);
const char *expr_spelling(struct arena *arena, const struct expr *expr);

/* Appends to the error's text the line, and a caret under `at`. */
MUST_USE struct error *error_point_at(struct error *err, const char *line, const char *at);
MUST_USE PRINTF(3, 4) struct error *syntax_error(const char *line, const char *at,
						 const char *format, ...);

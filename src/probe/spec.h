/* probe/spec.h: a probe as the user wrote it, taken apart. All strings live in the arena. */
#pragma once

#include "expr/expr.h"

#define MAX_EVENT_NAME 63
#define MAX_ARGUMENT_NAME 32
#define MAX_ARGUMENTS 128

struct argument {
	enum argument_kind { ARGUMENT_VALUE, ARGUMENT_PARAMS, ARGUMENT_VARS } kind;
	const char *text; /* all of it */
	const char *name; /* from NAME=; or NULL */
	const struct expr *expr; /* of a value */
};

DEFINE_VEC(arguments, struct argument)

enum point_kind {
	POINT_ENTRY,
	POINT_RETURN,
	POINT_OFFSET,
	POINT_LINE, /* relative to the function if there is one */
	POINT_PATTERN,
	POINT_ADDRESS,
	POINT_MARKER, /* SDT */
	POINT_DATA, /* wherever the first argument is written */
};

struct spec {
	const char *group, *event; /* or NULL */
	const char *point_text;
	enum point_kind point;
	/* What stands first: a function, a marker, or perhaps a file, which only the binary tells.
	 */
	const char *name;
	const char *file; /* after @, where it may also be a symbol's version; or NULL */
	const char *provider; /* of a marker; or NULL */
	const char *pattern;
	uint64_t number; /* the offset, line or address */
	uint64_t last_line; /* of a range of lines */
	struct arguments arguments;
};

/* A syntax error shows the text, and points at its column. */
MUST_USE struct error *spec_parse(struct arena *arena, const char *text, struct spec *out);
/* The text of a --watch: values alone, as a spec of kind POINT_DATA. */
MUST_USE struct error *spec_parse_watch(struct arena *arena, const char *text, struct spec *out);
/* FUNC[@FILE][:FIRST[+COUNT|-LAST]] or FILE[:...], as a spec of kind POINT_LINE. */
MUST_USE struct error *spec_parse_lines(struct arena *arena, const char *text, struct spec *out);
/* Steps `*at` over one argument within `line`, which must outlive it. */
MUST_USE struct error *argument_parse(struct arena *arena, const char *line, const char **at,
				      struct argument *out);
/* The value without the :TYPE, @user or @return at its end. */
const struct expr *argument_path(const struct argument *argument);
const struct fetch_type *argument_fetch_type(const struct argument *argument); /* never NULL */
/* Its last member, or its variable; NULL if it has none. */
const char *argument_default_name(struct arena *arena, const struct argument *argument);

/* probe/names.h: C++ and Rust names as people write them. Spaces, ABI tags and anonymous
 * namespaces do not count; outer scopes, template arguments and parameters may be left out. */
#pragma once

#include "base/words.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

/* Past one token of the name that begins at `start`: an operator's name, brackets with all they
 * hold, "::", an escaped character, or else one character. */
const char *name_skip_token(const char *start, const char *at);

struct name_part {
	const char *base;
	const char *arguments; /* "<int>", or "" */
};

DEFINE_VEC(name_parts, struct name_part)

struct name {
	const char *squeezed; /* all of it */
	struct name_parts parts;
	const char *parameters; /* "(int)const", or "" */
	bool is_rooted; /* it starts with "::" */
};

struct name name_parse(struct arena *arena, const char *text);

enum name_match { NAME_DIFFERS, NAME_ENDS_ALIKE, NAME_SAME };

/* Leaves parameters aside. With `globs`, each part of `wanted` is a pattern. */
enum name_match name_match(const struct name *wanted, const struct name *candidate, bool globs);
bool parameters_match(const struct name *wanted, const struct name *candidate);
/* As a C identifier of at most `most` characters, for the kernel: shop_Cart_add. */
char *name_for_kernel(struct arena *arena, const char *name, size_t most);

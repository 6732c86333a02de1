#include "probe/names.h"

#include "base/text.h"
#include "base/words.h"

static const char *skip_operator(const char *at)
{
	static const char *const longest_first[] = {
		"<=>", "<<=", ">>=", "->*", "()", "[]", "->", "++", "--", "<<", ">>", "<=", ">=",
		"==",  "!=",  "&&",  "||",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "\"\"",
	};
	at += strlen("operator");
	if (*at == ' ') { /* new, delete, or a type */
		for (at++; is_name_byte(*at);)
			at++;
		return at + (starts_with(at, "[]") ? 2 : 0);
	}
	for (size_t i = 0; i < COUNT(longest_first); i++) {
		if (starts_with(at, longest_first[i]))
			return at + strlen(longest_first[i]);
	}
	return at + (*at && strchr("+-*/%&|^~!=<>,", *at) && !starts_with(at, "%return"));
}

static bool at_operator(const char *start, const char *at)
{
	return starts_with(at, "operator") && !is_name_byte(at[strlen("operator")]) &&
	       (at == start || !is_name_byte(at[-1]));
}

const char *name_skip_token(const char *start, const char *at)
{
	if (at_operator(start, at))
		return skip_operator(at);
	if (starts_with(at, "::") || (at[0] == '\\' && at[1]))
		return at + 2;
	if (!strchr("(<[{", *at))
		return at + 1;
	size_t depth = 0;
	for (const char *inside = at; *inside; inside++) {
		if (at_operator(start, inside))
			inside = skip_operator(inside) - 1;
		else if (strchr("(<[{", *inside))
			depth++;
		else if (strchr(")>]}", *inside) && !(*inside == '>' && inside[-1] == '-') &&
			 !--depth)
			return inside + 1;
	}
	return at + 1;
}

static void add_squeezed(struct text *text, const char *from, const char *to)
{
	while (from < to) {
		if (starts_with(from, ANONYMOUS_NAMESPACE "::"))
			from += strlen(ANONYMOUS_NAMESPACE "::");
		else if (starts_with(from, "[abi:") && strchr(from, ']'))
			from = strchr(from, ']') + 1;
		else if (*from++ != ' ')
			text_add_char(text, from[-1]);
	}
}

static char *squeezed(struct arena *arena, const char *from, const char *to)
{
	AUTO(text) text = { 0 };
	add_squeezed(&text, from, to);
	return arena_strdup(arena, text_string(&text));
}

static void add_part(struct arena *arena, struct name *name, const char *base,
		     const char *arguments, const char *end)
{
	struct name_part part = { squeezed(arena, base, arguments ? arguments : end),
				  arguments ? squeezed(arena, arguments, end) : "" };
	if (strcmp(part.base, "(anonymousnamespace)") != 0)
		vec_push_in(arena, &name->parts, part);
}

struct name name_parse(struct arena *arena, const char *text)
{
	struct name name = { .is_rooted = starts_with(text, "::"), .parameters = "" };
	text += name.is_rooted ? 2 : 0;
	const char *end = strchr(text, '\0'), *base = text, *arguments = NULL, *parameters = NULL;
	name.squeezed = squeezed(arena, text, end);
	for (const char *at = text, *next; *at; at = next) {
		next = name_skip_token(text, at);
		if (starts_with(at, "::<")) { /* Rust's way to give arguments */
			arguments = arguments ? arguments : at;
		} else if (starts_with(at, "::")) {
			add_part(arena, &name, base, arguments, parameters ? parameters : at);
			base = next;
			arguments = parameters = NULL;
		} else if (*at == '<' && at > base && !arguments && !parameters) {
			arguments = at;
		} else if (*at == '(' && at > base && at[-1] != '.' && !parameters) {
			parameters = at;
		}
	}
	add_part(arena, &name, base, arguments, parameters ? parameters : end);
	vec_each (part, &name.parts)
		part->arguments += starts_with(part->arguments, "::") ? 2 : 0;
	if (parameters)
		name.parameters = squeezed(arena, parameters, end);
	return name;
}

enum name_match name_match(const struct name *wanted, const struct name *candidate, bool globs)
{
	size_t count = wanted->parts.count;
	if (!count || count > candidate->parts.count)
		return NAME_DIFFERS;
	size_t skipped = candidate->parts.count - count;
	for (size_t i = 0; i < count; i++) {
		const struct name_part *a = &wanted->parts.at[i],
				       *b = &candidate->parts.at[skipped + i];
		if (!(globs ? glob_matches(a->base, b->base) : strcmp(a->base, b->base) == 0) ||
		    (*a->arguments && strcmp(a->arguments, b->arguments) != 0))
			return NAME_DIFFERS;
	}
	return !skipped ? NAME_SAME : wanted->is_rooted ? NAME_DIFFERS : NAME_ENDS_ALIKE;
}

bool parameters_match(const struct name *wanted, const struct name *candidate)
{
	return starts_with(candidate->parameters, wanted->parameters) ||
	       (strcmp(wanted->parameters, "(void)") == 0 &&
		starts_with(candidate->parameters, "()"));
}

char *name_for_kernel(struct arena *arena, const char *name, size_t most)
{
	AUTO(text) plain = { 0 };
	bool gap = false;
	for (; *name; name++) {
		bool kept = isascii(*name) && (isalnum(*name) || *name == '_');
		if (kept && (plain.count ? gap : isdigit(*name) != 0))
			text_add_char(&plain, '_');
		if (kept)
			text_add_char(&plain, *name);
		gap = !kept;
	}
	return arena_strndup(arena, plain.count ? text_string(&plain) : "_", most);
}

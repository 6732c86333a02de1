#include "binary/short_name.h"

#include "base/words.h"

#define DIGITS "0123456789"
#define RUST_HASH_DIGITS 16

/* Steps over the first of the words that comes next. */
static bool skip_any(const char **at, const char *const *words)
{
	for (; *words; words++) {
		if (skip_prefix(at, *words))
			return true;
	}
	return false;
}

/* Steps over the keyword and its sign, if it has one: those brackets do not come in pairs. */
static bool skip_operator(const char **at, char before)
{
	static const char *const signs[] = { "()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
					     ">>", "<=", ">=",	"->",  "<",   ">",   NULL };
	const char *rest = *at;
	if (is_name_byte(before) || !skip_prefix(&rest, "operator") || is_name_byte(*rest))
		return false;
	if (!skip_any(&rest, signs))
		rest += strspn(rest, "+-*/%^&|~!=,");
	*at = rest;
	return true;
}

/* What follows the bracket that closes the one at `at`; NULL if none does. Within other brackets,
 * < and > may be comparisons. */
static const char *after_brackets(const char *at)
{
	size_t angles = 0, others = 0;
	for (char before = ' '; *at; before = at[-1]) {
		if (skip_operator(&at, before) || skip_prefix(&at, "->"))
			continue;
		char c = *at++;
		if (c == '(' || c == '[')
			others++;
		else if ((c == ')' || c == ']') && others)
			others--;
		else if (!others)
			angles += (size_t)((c == '<') - (c == '>'));
		if (!angles && !others)
			return at;
	}
	return NULL;
}

/* NULL if the parentheses are followed by something else than a signature is, as in a path. */
static const char *after_parameters(const char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &", NULL };
	static const char *const sequels[] = { "::", " [", "[", "#", "@", NULL };
	at = after_brackets(at);
	while (at && skip_any(&at, qualifiers))
		;
	const char *sequel = at;
	return at && (!*at || skip_any(&sequel, sequels)) ? at : NULL;
}

static bool is_suffix(const char *at)
{
	static const char *const clones[] = { ".isra.", ".constprop.", ".part.",
					      ".llvm.", ".lto_priv.",  NULL };
	if (skip_prefix(&at, "::h"))
		return strspn(at, DIGITS "abcdef") == RUST_HASH_DIGITS && !at[RUST_HASH_DIGITS];
	if (*at == '@')
		return (at[1] == '@' || isupper((unsigned char)at[1])) && !strchr(at, '/');
	return skip_any(&at, clones) && strspn(at, DIGITS);
}

/* NULL unless template arguments or a tag start here. */
static const char *after_decoration(const char *at, bool follows_name)
{
	static const char *const tags[] = { "[abi:", " [clone ", "[go.shape.", "[...]", NULL };
	static const char *const names[] = { "::<impl ", "::<init>", "::<clinit>", NULL };
	const char *rest = at;
	if (skip_any(&rest, tags))
		return after_brackets(strchr(at, '['));
	if (starts_with(at, "::<") && !skip_any(&rest, names))
		return after_brackets(at + strlen("::"));
	if (follows_name && (*at == '<' || starts_with(at, " <")))
		return after_brackets(strchr(at, '<'));
	return NULL;
}

/* What is copied in one go: parentheses that are no parameters, but for a Go method's (*T[...]),
 * and all that follows a bracket which is never closed. */
static const char *after_piece(const char *at)
{
	if (!strchr("(<[", *at))
		return at + 1;
	const char *end = after_brackets(at);
	if (!end)
		return at + strlen(at);
	return *at == '(' && at[1] != '*' ? end : at + 1;
}

void short_name_add(const char *name, struct text *out)
{
	static const char *const roles[] = { "non-virtual thunk to ",	   "virtual thunk to ",
					     "covariant return thunk to ", "TLS init function for ",
					     "TLS wrapper function for ",  NULL };
	const char *at = name;
	if (starts_with(name, "0x") || *name == '[') /* made up, of a file's name */
		at += strlen(name);
	skip_any(&at, roles);
	text_add_bytes(out, name, (size_t)(at - name));

	size_t start = out->count, return_type_size = 0, open_angles = 0;
	bool follows_name = false, follows_operator = false, may_be_return_type = true;
	while (*at && !(at > name && is_suffix(at))) {
		const char *from = at, *next = NULL;
		if (*at != ' ' || at[1] != '<' || follows_operator)
			next = after_decoration(at, follows_name);
		if (!next && *at == '(' && follows_name && (next = after_parameters(at))) {
			if (return_type_size)
				memmove(out->at + start, out->at + start + return_type_size,
					out->count - start - return_type_size);
			out->count -= return_type_size;
			return_type_size = 0;
			may_be_return_type = false;
		}
		if (next && at > name) {
			at = next;
			continue;
		}
		follows_operator = skip_operator(&at, at > name ? at[-1] : ' ');
		if (!follows_operator)
			at = after_piece(at);
		text_add_bytes(out, from, (size_t)(at - from));
		follows_name = follows_operator || is_name_byte(*from) || *from == ']';
		open_angles += (size_t)((*from == '<') - (*from == '>' && open_angles));
		may_be_return_type &= !follows_operator;
		if (*from == ' ' && may_be_return_type && !open_angles)
			return_type_size = out->count - start;
	}
}

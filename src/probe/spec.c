#include "probe/spec.h"

#include <ctype.h>

#include "base/text.h"
#include "base/words.h"
#include "probe/names.h"

#define SPACES " \t\r\n"
#define MAX_LINE_NUMBER INT32_MAX

struct parser {
	struct arena *arena;
	const char *line;
	const char *at, *end; /* what is left of the probe point */
};

/* A pointer to a function, within a signature: (A::*)() or (*f<int>(int))(char). */
static bool is_declarator(const char *word)
{
	if (*word != '(')
		return false;
	const char *end = name_skip_token(word, word);
	return *end == '(' && (word[1] == '*' || word[1] == '&' ||
			       memmem(word, (size_t)(end - word), "::*)", strlen("::*)")));
}

/* Whether the word is an argument whatever brackets it has: +8(%sp), n=(a - b), len(s), *(int *)p.
 * In a signature, a name comes before the parameters. */
static bool is_argument(const char *word)
{
	const char *name = word + strspn(word, "*&"), *end = name;
	if (starts_with(name, ANONYMOUS_NAMESPACE) || is_declarator(word))
		return false;
	while (is_name_byte(*end) || *end == '~' || starts_with(end, "::") ||
	       (*end == '<' && name_skip_token(name, end) > end + 1) || starts_with(end, "[abi:"))
		end = name_skip_token(name, end);
	if (end == name)
		return *end && !strchr(SPACES, *end) && !starts_with(name, "[clone ");
	/* No parameter's type has an arrow, so this is meant as a call. */
	if (end == name + identifier_size(name) && *end == '(' &&
	    memmem(end, strcspn(end, ")"), "->", 2))
		return true;
	return *name == '$' || expr_is_call(name) ||
	       (*end == '(' && (isdigit((unsigned char)end[1]) || end[1] == '-')) ||
	       (*end && !strchr("(*&" SPACES, *end)) ||
	       (*end && strchr("*&", *end) && end[1] == '(' && end[2] != ')');
}

/* To the next space outside brackets. A pattern, which follows a ';', has no brackets to speak of.
 */
static const char *word_end(const char *at, const char *start, bool *has_parameters)
{
	while (*at && !strchr(SPACES, *at)) {
		if (*at == ';')
			return at + strcspn(at, SPACES);
		*has_parameters |= *at == '(' && !starts_with(at, ANONYMOUS_NAMESPACE);
		at = name_skip_token(start, at);
	}
	return at;
}

static bool is_qualifier(const char *word)
{
	size_t size = identifier_size(word);
	return (size == strlen("const") && starts_with(word, "const")) ||
	       (size == strlen("volatile") && starts_with(word, "volatile")) ||
	       (*word == '&' && strchr("%:@;+" SPACES, word[strspn(word, "&")])) ||
	       starts_with(word, "[clone ");
}

/* A C++ signature has spaces of its own: "unsigned int twice<int>(int) const". */
static const char *point_end(struct arena *arena, const char *start)
{
	bool is_signature = false;
	const char *end = word_end(start, start, &is_signature);
	const char *digits = end;
	while (digits > start && isdigit((unsigned char)digits[-1]))
		digits--;
	/* No signature follows a line, so there a(i) is an element of an array. */
	if (!is_signature && (memchr(start, ';', (size_t)(end - start)) ||
			      (digits > start && digits < end && digits[-1] == ':')))
		return end;
	for (const char *at = end, *word; *(word = at + strspn(at, SPACES));) {
		bool has_parameters = false;
		bool follows_end = at == end,
		     is_qualified = follows_end && is_signature && is_qualifier(word);
		if (!is_qualified && is_argument(word) &&
		    (is_signature || !follows_end || !expr_lists_types(arena, word)))
			break;
		at = word_end(word, start, &has_parameters);
		if (has_parameters || is_qualified)
			end = at;
		is_signature |= has_parameters;
	}
	return end;
}

static struct error *check_name(const struct parser *p, const char *at, size_t size,
				const char *what)
{
	size_t good = 0;
	while (good < size && (isalpha((unsigned char)at[good]) || at[good] == '_' ||
			       (good && isdigit((unsigned char)at[good]))))
		good++;
	if (!size || good < size)
		return syntax_error(p->line, at + good,
				    "'%.*s' is bad for %s name: it must follow C's rules for names",
				    (int)size, at, what);
	if (size > MAX_EVENT_NAME)
		return syntax_error(p->line, at + MAX_EVENT_NAME,
				    "%s name has at most %d characters", what, MAX_EVENT_NAME);
	return NULL;
}

static struct error *parse_event_name(struct parser *p, struct spec *out)
{
	const char *equals = p->at;
	while (*equals && !strchr("=;@+%(< \t", *equals))
		equals = name_skip_token(p->at, equals);
	if (*equals != '=')
		return NULL;
	const char *colon = memchr(p->at, ':', (size_t)(equals - p->at));
	if (colon) {
		TRY(check_name(p, p->at, (size_t)(colon - p->at), "a group"));
		out->group = arena_strndup(p->arena, p->at, (size_t)(colon - p->at));
		p->at = colon + 1;
	}
	TRY(check_name(p, p->at, (size_t)(equals - p->at), "an event"));
	out->event = arena_strndup(p->arena, p->at, (size_t)(equals - p->at));
	p->at = equals + 1;
	return NULL;
}

/* Up to one of `stops`, or a colon that stands alone, outside brackets and not escaped. */
static const char *take_name(struct parser *p, const char *stops)
{
	AUTO(text) name = { 0 };
	for (const char *start = p->at; p->at < p->end;) {
		const char *next = MIN(name_skip_token(start, p->at), p->end);
		bool is_plus_in_file =
			*p->at == '+' && (p->at[1] == '+' || p->at[1] == '/' || p->at[1] == '.');
		if (next == p->at + 1 && (*p->at == ':' || strchr(stops, *p->at)) &&
		    !is_plus_in_file)
			break;
		p->at += *p->at == '\\' && next > p->at + 1;
		text_add_bytes(&name, p->at, (size_t)(next - p->at));
		p->at = next;
	}
	return arena_strdup(p->arena, text_string(&name));
}

static struct error *take_number(struct parser *p, const char *what, uint64_t most, uint64_t *out)
{
	size_t size = 0;
	while (p->at + size < p->end && isalnum((unsigned char)p->at[size]))
		size++;
	if (!string_to_unsigned(arena_strndup(p->arena, p->at, size), out) || *out > most)
		return syntax_error(p->line, p->at, "%s is not a valid number", what);
	p->at += size;
	return NULL;
}

static bool accept(struct parser *p, char c)
{
	bool found = p->at < p->end && *p->at == c;
	p->at += found;
	return found;
}

static struct error *parse_place(struct parser *p, struct spec *out)
{
	out->name = take_name(p, "@+%;");
	if (!*out->name && (p->at == p->end || *p->at != '@'))
		return syntax_error(p->line, p->at, "a function or a file is needed here");
	if (!accept(p, '@'))
		return NULL;
	bool is_default_version = accept(p, '@');
	out->file = take_name(p, "+%;");
	if (!*out->file)
		return syntax_error(p->line, p->at, "a file is needed after '@'");
	if (is_default_version)
		out->name = arena_printf(p->arena, "%s@@%s", out->name, TAKE(out->file));
	return NULL;
}

static struct error *parse_marker(struct parser *p, struct spec *out)
{
	accept(p, '%');
	out->point = POINT_MARKER;
	out->name = take_name(p, "");
	if (accept(p, ':')) {
		out->provider = out->name + (starts_with(out->name, "sdt_") ? strlen("sdt_") : 0);
		out->name = take_name(p, "");
	}
	return *out->name ? NULL : syntax_error(p->line, p->at, "a marker's name is needed here");
}

static bool is_marker(const struct parser *p)
{
	const char *colon = p->at + identifier_size(p->at);
	return *p->at == '%' ||
	       (starts_with(p->at, "sdt_") && *colon == ':' && identifier_size(colon + 1));
}

static struct error *parse_point(struct parser *p, struct spec *out)
{
	if (is_marker(p))
		return parse_marker(p, out);
	/* With a file in brackets, it is the name of a function without a symbol. */
	if (starts_with(p->at, "0x") && p->at[identifier_size(p->at + 1) + 1] != '[') {
		out->point = POINT_ADDRESS;
		out->name = "";
		return take_number(p, "the address", UINT64_MAX, &out->number);
	}
	TRY(parse_place(p, out));
	if (accept(p, ':')) {
		out->point = POINT_LINE;
		TRY(take_number(p, "the line", MAX_LINE_NUMBER, &out->number));
		out->last_line = out->number;
	} else if (accept(p, '+')) {
		out->point = POINT_OFFSET;
		TRY(take_number(p, "the offset", UINT32_MAX, &out->number));
	} else if (accept(p, ';')) {
		out->point = POINT_PATTERN;
		out->pattern = arena_strndup(p->arena, p->at, (size_t)(p->end - p->at));
		if (!*out->pattern)
			return syntax_error(p->line, p->at, "a pattern is needed after ';'");
		p->at = p->end;
	} else if (accept(p, '%')) {
		if (!starts_with(p->at, "return"))
			return syntax_error(p->line, p->at, "only 'return' may follow '%%'");
		out->point = POINT_RETURN;
		p->at += strlen("return");
	}
	if (!out->file && accept(p, '@')) /* as `probe -l` shows it: FUNC:3@FILE */
		out->file = take_name(p, "+%;");
	return NULL;
}

static struct error *expect_end(const struct parser *p, const struct spec *spec)
{
	if (p->at < p->end)
		return syntax_error(
			p->line, p->at, "%s",
			strchr(":+%;", *p->at)
				? "only one of a line, an offset, a pattern and %return can be given"
				: "this does not belong in a probe point");
	bool takes_file = spec->point == POINT_LINE || spec->point == POINT_PATTERN;
	if (!*spec->name && spec->file && !takes_file)
		return syntax_error(p->line, p->at, "a file needs a line or a pattern");
	return NULL;
}

/* Spaces and commas as C would have them. Some of the pieces would pass for the kernel's syntax. */
static struct error *check_spacing(const char *line, const char *word)
{
	if (starts_with(word, "%return") || (*word == '%' && !identifier_size(word + 1)))
		return syntax_error(line, word - 1, "no space may come before or within %%return");
	size_t symbols = strspn(word, "+-*/&|^?<>=!");
	if (symbols && strchr(SPACES, word[symbols]) && !starts_with(word, "->") &&
	    (symbols > 1 || *word != '='))
		return syntax_error(line, word - 1,
				    "a space ends a value: put the whole of it in parentheses");
	if (starts_with(word, "->") || strchr(".:=[", *word))
		return syntax_error(line, word - 1,
				    "a space ends a place or a value: leave it out");
	return NULL;
}

static struct error *parse_arguments(struct arena *arena, const char *line, const char *at,
				     struct spec *out)
{
	while (*(at += strspn(at, SPACES))) {
		struct argument argument;
		if (out->arguments.count == MAX_ARGUMENTS)
			return syntax_error(line, at, "a probe has at most %d arguments",
					    MAX_ARGUMENTS);
		TRY(check_spacing(line, at));
		TRY(argument_parse(arena, line, &at, &argument));
		vec_push_in(arena, &out->arguments, argument);
	}
	return NULL;
}

struct error *spec_parse(struct arena *arena, const char *text, struct spec *out)
{
	const char *line = string_trim(arena, text, strlen(text));
	struct parser p = { arena, line, line };
	*out = (struct spec){ 0 };
	TRY(parse_event_name(&p, out));
	p.end = point_end(arena, p.at);
	out->point_text = arena_strndup(arena, p.at, (size_t)(p.end - p.at));
	TRY(parse_point(&p, out));
	TRY(expect_end(&p, out));
	return parse_arguments(arena, line, p.end, out);
}

struct error *spec_parse_watch(struct arena *arena, const char *text, struct spec *out)
{
	const char *line = string_trim(arena, text, strlen(text));
	*out = (struct spec){ .point = POINT_DATA };
	TRY(parse_arguments(arena, line, line, out));
	bool has_values = out->arguments.count;
	vec_each (argument, &out->arguments)
		has_values &= argument->kind == ARGUMENT_VALUE;
	if (!has_values)
		return error_new(ERR_USAGE, "--watch takes a variable, such as config.limit");
	const struct argument *watched = out->arguments.at;
	out->point_text = watched->text;
	out->name = watched->name ?: argument_default_name(arena, watched) ?: "watch";
	return NULL;
}

struct error *spec_parse_lines(struct arena *arena, const char *text, struct spec *out)
{
	const char *line = string_trim(arena, text, strlen(text));
	struct parser p = { arena, line, line, strchr(line, '\0') };
	*out = (struct spec){ .point_text = line,
			      .point = POINT_LINE,
			      .last_line = MAX_LINE_NUMBER };
	TRY(parse_place(&p, out));
	if (accept(&p, ':')) {
		TRY(take_number(&p, "the start line", MAX_LINE_NUMBER, &out->number));
		const char *last = p.at + 1;
		if (accept(&p, '-')) {
			TRY(take_number(&p, "the end line", MAX_LINE_NUMBER, &out->last_line));
		} else if (accept(&p, '+')) {
			TRY(take_number(&p, "the count of lines", MAX_LINE_NUMBER,
					&out->last_line));
			out->last_line = out->last_line ? out->number + out->last_line - 1 : 0;
		}
		if (out->last_line < out->number)
			return syntax_error(line, last, "the range ends before it starts");
	}
	if (p.at < p.end)
		return syntax_error(line, p.at, "this does not belong in a range of lines");
	return NULL;
}

#include "expr/literal.h"

#include <errno.h>

#include "base/text.h"
#include "base/words.h"

#define DIGITS "0123456789"

/* From the character after the backslash. */
static bool parse_escape(struct arena *arena, const char **at, char *out)
{
	static const char letters[] = "abefnrtv\\'\"?", meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
	const char *letter = **at ? strchr(letters, **at) : NULL;
	if (letter) {
		*out = meanings[letter - letters];
		++*at;
		return true;
	}
	bool is_hex = **at == 'x';
	const char *digits = *at + is_hex;
	size_t size = strspn(digits, is_hex ? DIGITS "abcdefABCDEF" : "01234567");
	size = MIN(size, is_hex ? 2u : 3u);
	unsigned long code = strtoul(arena_strndup(arena, digits, size), NULL, is_hex ? 16 : 8);
	*out = (char)code;
	*at = digits + size;
	return size && code <= UINT8_MAX;
}

struct error *quoted_parse(struct arena *arena, struct expr *out)
{
	const char *at = out->start + 1;
	AUTO(text) text = { 0 };
	while (*at != *out->start) {
		const char *here = at;
		char c = *at++;
		if (!c)
			return syntax_error(out->line, out->start, "this quote is not closed");
		if (c == '\\' && !parse_escape(arena, &at, &c))
			return syntax_error(out->line, here, "there is no such escape");
		text_add_char(&text, c);
	}
	out->end = at + 1;
	const uint8_t *bytes = arena_copy(arena, text_string(&text), text.count + 1, 1);
	/* The kernel's filters take strings in single quotes, so people write them. */
	out->kind = *at == '\'' && text.count == 1 ? EXPR_NUMBER : EXPR_TEXT;
	if (out->kind == EXPR_TEXT) {
		out->text = (struct bytes){ bytes, text.count };
	} else {
		out->number = bytes[0];
		out->literal = LITERAL_CHAR;
	}
	return NULL;
}

bool starts_number(const char *at)
{
	at += *at == '-' || *at == '+';
	return isdigit((unsigned char)at[*at == '.']);
}

static enum literal_kind integer_kind(uint64_t size, bool is_decimal, const char *suffix,
				      size_t letters)
{
	bool is_long = memchr(suffix, 'l', letters) || memchr(suffix, 'L', letters);
	bool is_unsigned = memchr(suffix, 'u', letters) || memchr(suffix, 'U', letters);
	if (!is_long && !is_unsigned && size <= INT32_MAX)
		return LITERAL_INT;
	if (!is_long && (is_unsigned || !is_decimal) && size <= UINT32_MAX)
		return LITERAL_UNSIGNED;
	return is_unsigned || size > INT64_MAX ? LITERAL_UNSIGNED_LONG : LITERAL_LONG;
}

struct error *number_parse(struct expr *out)
{
	const char *start = out->start, *digits = start + (*start == '-' || *start == '+');
	char *end, *real_end;
	double real = strtod(start, &real_end);
	errno = 0;
	uint64_t size = strtoull(digits, &end, 0);
	bool negative = *start == '-';
	out->kind = EXPR_NUMBER;
	if (real_end > end && real_end > digits + strspn(digits, DIGITS) &&
	    !starts_with(end, "..")) {
		bool is_float = *real_end == 'f';
		out->literal = is_float ? LITERAL_FLOAT : LITERAL_DOUBLE;
		memcpy(&out->number, &real, sizeof real);
		if (is_float)
			term_apply(OP_REAL_TO_FLOAT, out->number, 0, &out->number);
		out->end = real_end + is_float;
	} else if (errno || (negative && size > (uint64_t)INT64_MAX + 1)) {
		return syntax_error(out->line, start, "this number does not fit in 64 bits");
	} else {
		size_t letters = strspn(end, "uUlL");
		out->literal = integer_kind(MIN(size, negative ? INT64_MAX : UINT64_MAX),
					    *digits != '0' || negative, end, letters);
		out->number = negative ? -size : size;
		out->end = end + letters;
	}
	if (is_name_byte(*out->end) || (*out->end == '.' && out->end[1] != '.'))
		return syntax_error(out->line, start, "this is not a number");
	return NULL;
}

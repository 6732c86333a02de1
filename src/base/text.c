#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

void text_printf(struct text *text, const char *format, ...)
{
	for (size_t room = 128;;) {
		vec_reserve(text, room);
		room = text->capacity - text->count;
		va_list list;
		va_start(list, format);
		int size = vsnprintf(text->at + text->count, room, format, list);
		va_end(list);
		if (size < 0)
			return;
		if ((size_t)size < room) {
			text->count += (size_t)size;
			return;
		}
		room = (size_t)size + 1;
	}
}

void text_add_repeated(struct text *text, char c, size_t count)
{
	vec_reserve(text, count);
	memset(text->at + text->count, c, count);
	text->count += count;
}

/* Makes room for a number of `size` digits, after its fill, and gives the end of that room. */
static inline char *room_for_number(struct text *text, size_t size, size_t width, char fill)
{
	width = MAX(width, size);
	vec_reserve(text, width);
	char *at = text->at + text->count, *end = at + width;
	text->count += width;
	if (width > size)
		memset(at, fill, width - size);
	return end;
}

void text_add_decimal(struct text *text, uint64_t value, size_t width, char fill)
{
	enum { MOST_DIGITS = 20 };
	size_t size = 1;
	for (uint64_t limit = 10; size < MOST_DIGITS && value >= limit; limit *= 10)
		size++;
	char *end = room_for_number(text, size, width, fill);
	for (; value >= 100; value /= 100) { /* each division waits for the one before */
		uint32_t pair = (uint32_t)(value % 100);
		*--end = (char)('0' + pair % 10);
		*--end = (char)('0' + pair / 10);
	}
	*--end = (char)('0' + (uint32_t)value % 10);
	if (value >= 10)
		*--end = (char)('0' + (uint32_t)value / 10);
}

void text_add_hex(struct text *text, uint64_t value, size_t width, char fill)
{
	size_t size = 16 - (size_t)__builtin_clzll(value | 1) / 4;
	for (char *end = room_for_number(text, size, width, fill); size--; value >>= 4)
		*--end = "0123456789abcdef"[value % 16];
}

void text_add_uleb(struct text *text, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		text_add_char(text, (char)(value | 0x80));
	text_add_char(text, (char)value);
}

void text_add_joined(struct text *text, const struct strings *strings, const char *separator)
{
	vec_each (string, strings) {
		if (string != strings->at)
			text_add(text, separator);
		text_add(text, *string);
	}
}

size_t decode_utf8(const uint8_t *at, size_t left, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	*code = at[0];
	if (at[0] < 0x80)
		return 1;
	size_t size = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
	if (at[0] < 0xc0 || at[0] >= 0xf8 || size > left)
		return 0;
	*code &= 0x7fu >> size;
	for (size_t i = 1; i < size; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (at[i] & 0x3f);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < smallest[size] || *code > 0x10ffff || surrogate ? 0 : size;
}

/* C0 and C1 controls, line separators, and the marks that reorder text. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

enum dialect { PLAIN, C_LITERAL, JSON };

/* Whether all eight bytes are printable ASCII: one that is not sets a top bit. */
static bool is_plain_word(const uint8_t *at)
{
	const uint64_t ones = UINT64_MAX / UINT8_MAX;
	uint64_t word;
	memcpy(&word, at, sizeof word);
	return !(((word - ones * ' ') | (word + ones) | word) & ones * 0x80);
}

static void add_escaped(struct text *text, const char *bytes, size_t size, enum dialect dialect)
{
	const uint8_t *at = (const uint8_t *)bytes;
	size_t clean = 0; /* where the run that needs no escapes starts */
	size_t i = 0;
	while (dialect == PLAIN && size - i >= sizeof(uint64_t) && is_plain_word(at + i))
		i += sizeof(uint64_t);
	while (i < size) {
		if (at[i] >= ' ' && at[i] <= '~' && dialect == PLAIN) { /* nearly always */
			i++;
			continue;
		}
		uint32_t code;
		size_t length = decode_utf8(at + i, size - i, &code);
		bool delimiter = dialect != PLAIN && (code == '"' || code == '\\');
		if (length && !is_control(code) && !delimiter) {
			i += length;
			continue;
		}
		text_add_bytes(text, at + clean, i - clean);
		if (length == 1 && delimiter) {
			text_printf(text, "\\%c", at[i]);
		} else if (at[i] == '\n' || at[i] == '\t' || at[i] == '\r') {
			text_add(text, at[i] == '\n' ? "\\n" : at[i] == '\t' ? "\\t" : "\\r");
		} else if (dialect == JSON && length) {
			text_add(text, "\\u");
			text_add_hex(text, code, 4, '0');
			i += length - 1;
		} else {
			text_add(text, dialect == JSON ? "\\\\x" : "\\x");
			text_add_hex(text, at[i], 2, '0');
		}
		clean = ++i;
	}
	if (size > clean)
		text_add_bytes(text, at + clean, size - clean);
}

void text_add_printable(struct text *text, const char *bytes, size_t size)
{
	add_escaped(text, bytes, size, PLAIN);
}

void text_add_printable_lines(struct text *text, const char *bytes, size_t size)
{
	for (size_t start = 0, end = 0; end <= size; end++) {
		if (end < size && bytes[end] != '\n' && bytes[end] != '\t')
			continue;
		if (end > start)
			text_add_printable(text, bytes + start, end - start);
		if (end < size)
			text_add_char(text, bytes[end]);
		start = end + 1;
	}
}

void text_add_quoted(struct text *text, const char *bytes, size_t size)
{
	text_add_char(text, '"');
	add_escaped(text, bytes, size, C_LITERAL);
	text_add_char(text, '"');
}

void text_add_json(struct text *text, const char *bytes, size_t size)
{
	text_add_char(text, '"');
	add_escaped(text, bytes, size, JSON);
	text_add_char(text, '"');
}

void text_add_shell_word(struct text *text, const char *word)
{
	bool plain = *word;
	for (const char *at = word; *at; at++)
		plain &= isalnum((unsigned char)*at) || strchr("+,-./:@_", *at);
	AUTO(text) quoted = { 0 };
	for (const char *at = word; *at; at++)
		text_printf(&quoted, *at == '\'' ? "'\\'%c" : "%c", *at);
	text_add(text, plain ? "" : "'");
	text_add_name(text, text_string(&quoted));
	text_add(text, plain ? "" : "'");
}

/* base/text.h: a growing buffer of text or bytes, with fast formatting and escaping. */
#pragma once

#include "base/vec.h"

DEFINE_VEC(text, char)

static inline void text_add_bytes(struct text *text, const void *bytes, size_t size)
{
	vec_reserve(text, size);
	if (size)
		memcpy(text->at + text->count, bytes, size);
	text->count += size;
}

static inline void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(struct text *text, char c)
{
	vec_push(text, c);
}

/* The content as a C string, valid until the next change. */
static inline char *text_string(struct text *text)
{
	vec_reserve(text, 1);
	text->at[text->count] = '\0';
	return text->at;
}

static inline struct bytes text_bytes(const struct text *text)
{
	return (struct bytes){ (const uint8_t *)text->at, text->count };
}

PRINTF(2, 3) void text_printf(struct text *text, const char *format, ...);
void text_add_repeated(struct text *text, char c, size_t count);
/* Adds spaces until the text has `size` bytes. */
static inline void text_pad_to(struct text *text, size_t size)
{
	text_add_repeated(text, ' ', size - MIN(size, text->count));
}
/* Numbers are right-aligned in at least `width` columns, filled with `fill`. */
void text_add_decimal(struct text *text, uint64_t value, size_t width, char fill);
void text_add_hex(struct text *text, uint64_t value, size_t width, char fill);
/* Seven bits a byte, lowest first: what cursor_uleb reads, and protobuf calls a varint. */
void text_add_uleb(struct text *text, uint64_t value);
void text_add_joined(struct text *text, const struct strings *strings, const char *separator);

/* Outside text cannot steer a terminal through these: control characters and bytes that are
 * not UTF-8 become \n, \t, \r or \xNN. */
void text_add_printable(struct text *text, const char *bytes, size_t size);
static inline void text_add_name(struct text *text, const char *name)
{
	text_add_printable(text, name, strlen(name));
}
/* The same, but newlines and tabs stay. */
void text_add_printable_lines(struct text *text, const char *bytes, size_t size);
/* A C literal: in double quotes, with quotes and backslashes escaped too. */
void text_add_quoted(struct text *text, const char *bytes, size_t size);
/* One word of a command that the user may paste into a shell. */
void text_add_shell_word(struct text *text, const char *word);
/* A JSON string. A byte that is not UTF-8 becomes the four characters \xNN. */
void text_add_json(struct text *text, const char *bytes, size_t size);

/* The length of the UTF-8 character at `at`, whose value goes to `code`; 0 if there is none. */
size_t decode_utf8(const uint8_t *at, size_t left, uint32_t *code);

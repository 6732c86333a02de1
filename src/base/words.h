/* base/words.h: taking apart what people type. */
#pragma once

#include <ctype.h>

#include "base/error.h"
#include "base/vec.h"

static inline bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *string, const char *suffix)
{
	size_t size = strlen(string), tail = strlen(suffix);
	return size >= tail && memcmp(string + size - tail, suffix, tail) == 0;
}

/* Either may be NULL, which equals only NULL. */
static inline bool string_equal(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

/* Without its NUL. */
static inline struct bytes string_bytes(const char *string)
{
	return (struct bytes){ (const uint8_t *)string, strlen(string) };
}

/* Steps `*at` over `prefix`, if that is what comes next. */
static inline bool skip_prefix(const char **at, const char *prefix)
{
	if (!starts_with(*at, prefix))
		return false;
	*at += strlen(prefix);
	return true;
}

static inline bool is_name_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || !isascii(c);
}

/* Of the longest identifier that `text` starts with. */
size_t identifier_size(const char *text);

/* What follows the last slash. */
static inline const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

/* What precedes the last slash, or ".". */
char *path_folder(struct arena *arena, const char *path);
/* A copy of the first `size` bytes without the white space around them. */
char *string_trim(struct arena *arena, const char *string, size_t size);
/* Appends the trimmed, non-empty parts between any of the `separators`. */
void string_split(struct arena *arena, const char *string, const char *separators,
		  struct strings *out);
/* Decimal, or hexadecimal after 0x. False unless that is the whole string and it fits. */
MUST_USE bool string_to_unsigned(const char *string, uint64_t *out);
/* The same, with an optional sign. */
MUST_USE bool string_to_signed(const char *string, int64_t *out);
/* A real number within the bounds, which white space may surround. */
MUST_USE bool string_to_real(const char *string, double least, double most, double *out);
/* Reads a number of a line from /proc, and steps over the one character that ends it. */
uint64_t next_number(char **rest, int base);

/* Whether `word` is one of `words`, which have spaces between them. */
bool is_among_words(const char *word, const char *words);

bool is_glob(const char *pattern);
bool glob_matches(const char *pattern, const char *string);

/* The few names closest to a misspelt one. Set `wanted`, zero the rest, and offer candidates,
 * which must outlive it. */
struct near_names {
	const char *wanted;
	size_t count;
	struct near_name {
		const char *name;
		size_t distance;
	} best[5];
};

void near_names_offer(struct near_names *near, const char *candidate);
/* Adds "did you mean ..." to `err`, if any name was near. */
MUST_USE struct error *near_names_hint(const struct near_names *near, struct error *err);
/* For a name that was not found: adds a hint if it holds what only looks like a space or a quote,
 * as text copied from a web page or a document may. */
MUST_USE struct error *name_hint_look_alike(const char *name, struct error *err);

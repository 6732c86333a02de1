#include "base/words.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include "base/text.h"

#define LONGEST_COMPARED_NAME 128

char *path_folder(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');
	if (!slash)
		return arena_strdup(arena, ".");
	return arena_strndup(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

char *string_trim(struct arena *arena, const char *string, size_t size)
{
	for (; size && isspace((unsigned char)*string); size--)
		string++;
	while (size && isspace((unsigned char)string[size - 1]))
		size--;
	return arena_strndup(arena, string, size);
}

void string_split(struct arena *arena, const char *string, const char *separators,
		  struct strings *out)
{
	while (*string) {
		size_t size = strcspn(string, separators);
		const char *part = string_trim(arena, string, size);
		if (*part)
			vec_push(out, part);
		string += size + (string[size] != '\0');
	}
}

bool string_to_unsigned(const char *string, uint64_t *out)
{
	if (!isdigit((unsigned char)string[0]))
		return false;
	char *end;
	errno = 0;
	*out = strtoull(string, &end, string[1] == 'x' || string[1] == 'X' ? 16 : 10);
	return !errno && !*end;
}

bool string_to_signed(const char *string, int64_t *out)
{
	bool negative = *string == '-';
	uint64_t size;
	if (!string_to_unsigned(string + (negative || *string == '+'), &size) ||
	    size > (uint64_t)INT64_MAX + negative)
		return false;
	*out = (int64_t)(negative ? -size : size);
	return true;
}

bool string_to_real(const char *string, double least, double most, double *out)
{
	char *end;
	*out = strtod(string, &end);
	return end != string && !end[strspn(end, " \t\r\n")] && *out >= least && *out <= most;
}

uint64_t next_number(char **rest, int base)
{
	uint64_t number = strtoull(*rest, rest, base);
	*rest += **rest != '\0';
	return number;
}

bool is_among_words(const char *word, const char *words)
{
	size_t size = strlen(word);
	for (const char *at = words; size && (at = strstr(at, word)); at++) {
		if ((at == words || at[-1] == ' ') && (!at[size] || at[size] == ' '))
			return true;
	}
	return false;
}

bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[") != NULL;
}

bool glob_matches(const char *pattern, const char *string)
{
	return fnmatch(pattern, string, 0) == 0;
}

/* Insertions, deletions, changes and swaps from `a` to `b`, ignoring case; or more than `limit`. */
static size_t edit_distance(const char *a, const char *b, size_t limit)
{
	size_t a_size = strlen(a), b_size = strlen(b), rows[3][LONGEST_COMPARED_NAME + 1];
	if (b_size > LONGEST_COMPARED_NAME || MAX(a_size, b_size) - MIN(a_size, b_size) > limit)
		return SIZE_MAX;
	for (size_t j = 0; j <= b_size; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_size; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];
		size_t least = row[0] = i;
		for (size_t j = 1; j <= b_size; j++) {
			bool same = tolower((unsigned char)a[i - 1]) ==
				    tolower((unsigned char)b[j - 1]);
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], older[j - 2] + 1);
			least = MIN(least, row[j]);
		}
		if (least > limit)
			return SIZE_MAX;
	}
	return rows[a_size % 3][b_size];
}

void near_names_offer(struct near_names *near, const char *candidate)
{
	size_t size = strlen(near->wanted), limit = MIN(1 + size / 5, 3);
	size_t distance = edit_distance(near->wanted, candidate, limit);
	if (distance > limit) {
		if (size < 4 || !strstr(candidate, near->wanted))
			return;
		distance = limit + strlen(candidate) - size;
	}
	size_t place = 0;
	for (size_t i = 0; i < near->count; i++) {
		if (strcmp(near->best[i].name, candidate) == 0)
			return;
		place += near->best[i].distance <= distance;
	}
	if (place == COUNT(near->best))
		return;
	near->count = MIN(near->count + 1, COUNT(near->best));
	memmove(&near->best[place + 1], &near->best[place],
		(near->count - 1 - place) * sizeof near->best[0]);
	near->best[place] = (struct near_name){ candidate, distance };
}

struct error *near_names_hint(const struct near_names *near, struct error *err)
{
	AUTO(text) names = { 0 };
	for (size_t i = 0; i < near->count; i++)
		text_printf(&names, "%s%s", i ? ", " : "", near->best[i].name);
	return near->count ? error_hint(err, "did you mean: %s", text_string(&names)) : err;
}

size_t identifier_size(const char *text)
{
	size_t size = 0;
	while (is_name_byte(text[size]) && (size || !isdigit((unsigned char)*text)))
		size++;
	return size;
}

struct error *name_hint_look_alike(const char *name, struct error *err)
{
	static const struct {
		const char *spelling, *what;
	} look_alikes[] = {
		{ u8"\u00a0", "a no-break space (U+00A0)" },
		{ u8"\u202f", "a no-break space (U+202F)" },
		{ u8"\u3000", "a wide space (U+3000)" },
		{ u8"\u200b", "a zero-width space (U+200B)" },
		{ u8"\ufeff", "a byte order mark (U+FEFF)" },
		{ u8"\u2018", "a curly quote (U+2018)" },
		{ u8"\u2019", "a curly quote (U+2019)" },
		{ u8"\u201c", "a curly quote (U+201C)" },
		{ u8"\u201d", "a curly quote (U+201D)" },
	};
	for (size_t i = 0; i < COUNT(look_alikes); i++) {
		if (strstr(name, look_alikes[i].spelling))
			return error_hint(err, "the name holds %s: type it afresh",
					  look_alikes[i].what);
	}
	return err;
}

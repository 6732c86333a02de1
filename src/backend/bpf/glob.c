#include "backend/bpf/glob.h"

#include <wctype.h>

#include "base/words.h"

/* The size of the "[:alpha:]" at `text`; 0 if it is no such thing. */
static size_t class_size(const char *text)
{
	const char *end = text[1] == ':' && text[-1] != '-' ? strstr(text + 2, ":]") : NULL;
	if (!end)
		return 0;
	AUTO_FREE char *name = memory_printf("%.*s", (int)(end - text - 2), text + 2);
	return wctype(name) ? (size_t)(end + 2 - text) : 0;
}

/* The size of what stands for one byte at the start of `glob`; 0 if that is in doubt. */
static size_t token_size(const char *glob)
{
	if (*glob == '\\')
		return glob[1] ? 2 : 0;
	if (*glob != '[')
		return 1;
	size_t size = glob[1] == '!' || glob[1] == '^' ? 2 : 1;
	size += glob[size] == ']';
	while (glob[size] != ']') {
		const char *at = glob + size;
		size_t step = 1;
		if (!at[0] || at[0] == '\\')
			step = at[0] && at[1] ? 2 : 0;
		else if (at[0] == '[' && at[1] && strchr(":.=", at[1]))
			step = class_size(at);
		if (!step)
			return 0;
		size += step;
	}
	return size + 1;
}

bool glob_compile(const char *glob, struct glob_tokens *out)
{
	for (size_t size; *glob; glob += size) {
		struct glob_token token = { .kind = TOKEN_BYTE };
		size = token_size(glob);
		if (!size)
			return false;
		if (*glob == '*')
			token.kind = glob[1] ? TOKEN_STAR : TOKEN_LAST_STAR;
		AUTO_FREE char *pattern = memory_printf("%.*s", (int)size, glob);
		for (int byte = 1; byte <= UINT8_MAX; byte++) {
			if (glob_matches(pattern, (char[]){ (char)byte, '\0' }))
				token.matches[byte / 8] |= (uint8_t)(1 << byte % 8);
		}
		vec_push(out, token);
	}
	vec_push(out, (struct glob_token){ .kind = TOKEN_END });
	return true;
}

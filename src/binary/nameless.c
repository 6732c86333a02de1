#include "binary/nameless.h"

#include <inttypes.h>

#include "base/words.h"

void nameless_add_name(struct nameless function, struct text *out)
{
	text_printf(out, function.file[0] == '[' ? "0x%" PRIx64 "%s" : "0x%" PRIx64 "[%s]",
		    function.address, function.file);
}

bool nameless_parse(struct arena *arena, const char *name, struct nameless *out)
{
	const char *bracket = strchr(name, '[');
	if (!starts_with(name, "0x") || !bracket || !ends_with(name, "]"))
		return false;
	out->file = arena_strndup(arena, bracket + 1, strlen(bracket) - strlen("[]"));
	return string_to_unsigned(arena_strndup(arena, name, (size_t)(bracket - name)),
				  &out->address);
}

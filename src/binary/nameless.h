/* binary/nameless.h: what a function without a symbol is called: 0x3a40[libz.so.1], by its start
 * address in the file and the file's last name. Profiles show this name, and probes take it. */
#pragma once

#include "base/text.h"

struct nameless {
	uint64_t address;
	const char *file;
};

void nameless_add_name(struct nameless function, struct text *out);
/* False for any other name. */
bool nameless_parse(struct arena *arena, const char *name, struct nameless *out);

/* text/json.h: what the sinks that write JSON share. */
#pragma once

#include "base/text.h"

/* Appends `"key":"string"`, or `"key":null`. */
static inline void json_add_member(struct text *out, const char *key, const char *string)
{
	text_add_char(out, '"');
	text_add(out, key);
	text_add(out, "\":");
	if (string)
		text_add_json(out, string, strlen(string));
	else
		text_add(out, "null");
}

/* cmd/released_flags.h: the long flags that each release knew, perf's that it refused among them.
 * They decide what an abbreviation means, so that a later flag cannot take it away. A release
 * appends rows for the commands that gained flags; no row is ever changed. */
#pragma once

#include "base/macros.h"

struct released_flags {
	const char *command;
	const char *names; /* without dashes, and with spaces between */
};

extern const struct released_flags released_flags[];
extern const size_t released_flags_count;

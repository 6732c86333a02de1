/* probe/folded.h: functions whose code was the same, and of which the linker or the compiler kept
 * one copy. Their symbols look like aliases, but each has variables and types of its own. */
#pragma once

#include "probe/sites.h"

/* `functions` were found by their symbols and described by their addresses. Gives those that got
 * another function's description their own; or, where that has lost its addresses, a model. */
void folded_describe(struct probe_binary *probed, struct functions *functions);
/* Says so if calls of another function will hit the sites too. */
void folded_warn(struct probe_binary *probed, const struct sites *sites);

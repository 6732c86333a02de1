/* probe/blacklist.h: the kernel code that takes no probe. */
#pragma once

#include "probe/probe_binary.h"

void blacklist_free(struct blacklist *blacklist); /* accepts NULL */

/* Whether it is start-up code, which will never run again. */
bool blacklist_is_gone(struct probe_binary *probed, uint64_t address);
/* Says why the kernel would refuse `address`, which lies in `symbol`. */
MUST_USE struct error *blacklist_check(struct probe_binary *probed, const struct symbol *symbol,
				       uint64_t address);

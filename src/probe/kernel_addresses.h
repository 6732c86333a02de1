/* probe/kernel_addresses.h: where the data of the running kernel and its modules is, by kallsyms.
 * For a per-CPU variable, that is the copy of the CPU that is hit. */
#pragma once

#include "probe/probe_binary.h"

/* False if kallsyms cannot be read, or hides its addresses. The others must not be called then. */
bool kernel_addresses_are_known(struct probe_binary *probed);
/* For an address in the probed file. */
const struct term *kernel_address_of(struct probe_binary *probed, struct arena *arena,
				     uint64_t address);
/* The probed module's own symbols come first, then the kernel's, then those of other modules. */
MUST_USE struct error *kernel_symbol_find(struct probe_binary *probed, struct arena *arena,
					  const char *name, const struct term **out);

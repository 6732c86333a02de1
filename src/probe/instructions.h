/* probe/instructions.h: which addresses in a program's code can safely take a probe. */
#pragma once

#include "probe/functions.h"

/* Refuses an address that is not known to start an instruction of `symbol`, which may be NULL. */
MUST_USE struct error *instruction_check_start(struct probe_binary *probed,
					       const struct symbol *symbol, uint64_t address);
/* The kernel drops a user probe on some instructions without a word, and misreads others. This
 * moves `*address` past those, where that leaves the general registers and the count of hits alone.
 */
MUST_USE struct error *instruction_make_probeable(struct probe_binary *probed,
						  const struct symbol *symbol, uint64_t *address,
						  bool *passed_store);
/* x86's uprobes carry out a call without pushing its return address on the shadow stack, so a
 * program that has one dies at the return. True of a call on a machine that offers such stacks. */
bool instruction_breaks_shadow_stack(const struct instruction *instruction);

/* backend/bpf/kernel_symbols.h: where the variables of the running kernel and its modules are.
 * These give false if kallsyms does not tell. */
#pragma once

#include "probe/probe_binary.h"

/* One of the probed module's own comes first. */
bool kernel_symbol_address(struct probe_binary *probed, const char *name, uint64_t *out);
/* How far what the probed file has at `address` lies from there. */
bool kernel_bias_at(struct probe_binary *probed, uint64_t address, uint64_t *out);

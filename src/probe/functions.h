/* probe/functions.h: every place where a call of a named function begins. */
#pragma once

#include "probe/probe_binary.h"

/* One copy of a function. */
struct function {
	const char *name; /* the one that was asked for, or that a glob matched */
	uint64_t address;
	const struct symbol *symbol; /* that the address lies in; or NULL */
	bool is_described; /* by DWARF, in `instance` */
	struct instance instance;
	bool is_implementation; /* of an IFUNC */
	struct die model; /* its own entry, where that has no code: see probe/folded.h */
};

DEFINE_VEC(functions, struct function)

static inline bool function_is_inlined(const struct function *function)
{
	return function->is_described && function->instance.is_inlined;
}

/* Appends the copies, by name and then by address. They include remainders of split functions,
 * at which no call begins. `file` narrows the search to one source file or symbol version.
 * The error, of kind ERR_NO_SITE, offers near names. */
MUST_USE struct error *functions_find(struct probe_binary *probed, struct arena *arena,
				      const char *name, const char *file, struct functions *out);
/* The copy that holds `address`, which need not be its entry. */
struct function function_holding(struct probe_binary *probed, uint64_t address);
/* gcc's DWARF leaves out the no-ops of -fpatchable-function-entry, which start each function of an
 * arm64 kernel. Among them, all is as at the entry that it does describe. */
uint64_t function_described_address(const struct function *function, uint64_t address);

/* Appends the entries that gcc added when it duplicated an inlined copy, by unrolling a loop or
 * threading a jump. The debug info gives each copy one entry only. */
void functions_add_duplicated_entries(struct probe_binary *probed, struct functions *functions);
/* Whether it is a part that resumes or destroys a C++ coroutine, and was not asked for by that
 * part's own name. */
bool function_resumes_coroutine(const struct function *function);

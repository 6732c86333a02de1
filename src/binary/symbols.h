/* binary/symbols.h: names for addresses, from ELF symbol tables or kallsyms. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "binary/binary.h"

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_IFUNC, /* the address is the resolver's */
	SYMBOL_LABEL, /* untyped, in code: assembler */
	SYMBOL_PLT, /* made up, as NAME@plt */
	SYMBOL_DATA,
};

enum symbol_binding { SYMBOL_LOCAL, SYMBOL_WEAK, SYMBOL_GLOBAL };

struct symbol {
	uint64_t address;
	uint64_t size; /* where the table gives none, up to the next symbol or the section's end */
	const char *name; /* as in the table: mangled, and with any @VERSION */
	enum symbol_kind kind : 8;
	enum symbol_binding binding : 8;
	uint8_t local_entry; /* how far past `address` local calls enter */
};

/* Sorted by address, aliases included. Of those at one address, the best name comes first. */
struct symbols {
	struct symbol *at;
	size_t count, capacity;
};

/* From .symtab (its own or its debug file's), .dynsym, .gnu_debugdata, Go's table, the PLT. */
const struct symbols *binary_symbols(struct binary *bin);

/* Sorts symbols that were gathered in any order, and drops repeats. */
void symbols_sort(struct symbols *symbols);

/* The best name for the code at `address`; NULL if no symbol covers it. */
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address);

enum demangling {
	DEMANGLE_NAME, /* shop::Cart::add.isra.0; Rust's hash is dropped */
	DEMANGLE_SIGNATURE, /* shop::Cart::add(int) [clone .isra.0], as `perf script` prints it */
};

/* `name` itself unless it is mangled. A clone suffix (.constprop.0) and @VERSION are kept. */
const char *demangle(struct arena *arena, const char *name, enum demangling how);

/* As C++ or Rust does it. */
static inline bool name_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* Names lie in another order than addresses: a walk that reads each would wait for each. */
static inline void symbols_prefetch_ahead(const struct symbols *symbols, const struct symbol *at)
{
	enum { AHEAD = 24 };
	__builtin_prefetch(vec_ahead(symbols, at, AHEAD)->name);
}

/* debuginfo/classes.h: C++ classes with virtual tables, and which of them derive from which.
 * It follows the Itanium ABI, as every compiler for Linux does. */
#pragma once

#include "debuginfo/types.h"

struct derived_class {
	const char *name; /* as the demangler spells it */
	struct type *type;
	uint64_t table, table_size; /* its virtual table, by the binary's own addresses */
};

DEFINE_VEC(derived_classes, struct derived_class)

/* Whether its objects start with a pointer into a virtual table. */
bool type_is_polymorphic(struct type *type);
/* Appends classes that have both a virtual table and a definition in the binary: `base` itself,
 * and up to `most` that may derive from it. */
void classes_derived_from(struct types *types, struct type *base, size_t most, struct arena *arena,
			  struct derived_classes *out);
/* The class that a symbol is the virtual table of; NULL for any other symbol. */
const char *class_of_virtual_table(struct arena *arena, const char *symbol);
/* Whether two spellings of a class's name differ only in spaces and anonymous namespaces. */
bool class_names_agree(const char *a, const char *b);

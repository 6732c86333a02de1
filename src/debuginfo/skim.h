/* debuginfo/skim.h: finds entries by name in all units, many times faster than a walk through
 * libdw. It steps over entries by their abbreviations' sizes, on several threads. */
#pragma once

#include "base/vec.h"
#include "debuginfo/debuginfo.h"

enum skim_kind {
	SKIM_FUNCTIONS, /* with their inlined and out-of-line instances */
	SKIM_VARIABLES, /* outside functions */
	SKIM_LOCALS, /* variables inside functions, static ones included */
	SKIM_AGGREGATES, /* structs, classes and unions */
	SKIM_TYPES, /* those, enums, typedefs and base types */
	SKIM_ENUMERATORS,
};

struct skim_query {
	enum skim_kind kind;
	/* Unqualified. NAME also finds NAME<...>. */
	struct strings names;
	bool globs; /* the names are patterns */
	bool is_sorted; /* so there may be thousands; none has template arguments */
};

/* An entry that has a wanted name, or gets it from its origin or specification. */
struct skimmed {
	struct Dwarf *dwarf;
	uint64_t offset, parent;
	uint64_t holder; /* the innermost subprogram around it; 0 if there is none */
	const char *name; /* with its namespaces and classes: shop::Cart::add */
	bool is_concrete; /* has code, or a location */
	bool is_declaration;
	bool is_in_types; /* its offsets are in .debug_types, which has the type units of DWARF 4 */
};

DEFINE_VEC(skimmed_list, struct skimmed)

bool skim_kind_has(enum skim_kind kind, uint64_t tag);

/* Appends in the order of the file. Names go in `arena`. Damaged units give what they can. */
void skim(struct debuginfo *info, const struct skim_query *query, struct arena *arena,
	  struct skimmed_list *out);

bool skimmed_die(const struct skimmed *found, struct die *out);
bool skimmed_parent(const struct skimmed *found, struct die *out);
bool skimmed_holder(const struct skimmed *found, struct die *out);

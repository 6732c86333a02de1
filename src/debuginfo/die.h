/* debuginfo/die.h: small questions about one DWARF entry.
 * Attributes are also looked for in the entries that it is an instance or a definition of. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/arena.h"
#include "debuginfo/language.h"

/* How deep entries, and chains of references between them, are followed. */
#define DIE_MAX_DEPTH 256

struct die_children {
	Dwarf_Die next;
	bool has_next;
	uintptr_t end; /* where in memory the parent says that its own sibling is; or 0 */
};

struct die_children die_children_of(Dwarf_Die *parent);
bool die_children_next(struct die_children *children, Dwarf_Die *out);

/* `child` is each child of `parent` in turn. */
#define die_each_child(child, parent)                                                           \
	for (struct die_children rest_##child = die_children_of(parent); rest_##child.has_next; \
	     rest_##child.has_next = false)                                                     \
		for (Dwarf_Die child; die_children_next(&rest_##child, &child);)

/* The child of `parent` that is, or holds, `descendant`. `out` may be `parent`. */
bool die_child_toward(Dwarf_Die *parent, Dwarf_Die *descendant, Dwarf_Die *out);

/* A linker points the ranges of code that it dropped at address 0 or 1, or at the very end. */
static inline bool range_is_live(uint64_t start, uint64_t end)
{
	return start > 1 && start < end;
}

const char *die_string(Dwarf_Die *die, unsigned attribute); /* or NULL */
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
bool die_flag(Dwarf_Die *die, unsigned attribute);
/* `out` may be `die`. */
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *out);
const char *die_linkage_name(Dwarf_Die *die); /* or NULL */

/* The abstract entry that `die` is an instance of; `die` itself if there is none. */
Dwarf_Die die_origin(Dwarf_Die *die);

bool die_covers(Dwarf_Die *die, uint64_t address);
bool die_has_code(Dwarf_Die *die);
/* The file that DW_AT_decl_file or DW_AT_call_file names; or NULL. */
const char *die_file(Dwarf_Die *die, unsigned attribute);
/* The root of the unit that was compiled from its source. With LTO, that has no code. */
bool die_source_unit(Dwarf_Die *die, Dwarf_Die *out);
enum language die_language(Dwarf_Die *die);

/* Whether the name of such an entry is a part of the names inside it. */
bool tag_qualifies_names(uint64_t tag);
/* With its namespaces and classes: shop::Cart::add. NULL if it has no name. */
const char *die_qualified_name(struct arena *arena, Dwarf_Die *die);

/* debuginfo/die.h: small questions about one DWARF entry.
 * Attributes are also looked for in the entries that it is an instance or a definition of. */
#pragma once

#include <dwarf.h>

#include "base/arena.h"
#include "debuginfo/language.h"

/* How deep entries, and chains of references between them, are followed. */
#define DIE_MAX_DEPTH 256

/* A handle on one entry, to be copied freely while its binary lives. A zeroed one is none. */
struct die {
	void *addr; /* tells one entry from another */
	struct Dwarf_CU *cu; /* tells one unit from another */
	struct Dwarf_Abbrev *abbrev;
};

struct die_children {
	struct die next;
	bool has_next;
	uintptr_t end; /* where in memory the parent says that its own sibling is; or 0 */
};

struct die_children die_children_of(const struct die *parent);
bool die_children_next(struct die_children *children, struct die *out);

/* `child` is each child of `parent` in turn. */
#define die_each_child(child, parent)                                                           \
	for (struct die_children rest_##child = die_children_of(parent); rest_##child.has_next; \
	     rest_##child.has_next = false)                                                     \
		for (struct die child; die_children_next(&rest_##child, &child);)

/* The child of `parent` that is, or holds, `descendant`. `out` may be `parent`. */
bool die_child_toward(const struct die *parent, const struct die *descendant, struct die *out);

/* A linker points the ranges of code that it dropped at address 0 or 1, or at the very end. */
static inline bool range_is_live(uint64_t start, uint64_t end)
{
	return start > 1 && start < end;
}

struct die_range {
	uint64_t start, end;
	uint64_t base;
	ptrdiff_t position;
};

bool die_next_range(const struct die *die, struct die_range *range);

/* `range` is each range of addresses in turn, live or not. */
#define die_each_range(range, die) \
	for (struct die_range range = { 0 }; die_next_range(die, &range);)

unsigned die_tag(const struct die *die); /* a DW_TAG_*; 0 if it is damaged */
const char *die_name(const struct die *die); /* or NULL */
bool die_has_children(const struct die *die);
bool die_has(const struct die *die, unsigned attribute);
bool die_has_own(const struct die *die, unsigned attribute); /* in this very entry */
const char *die_string(const struct die *die, unsigned attribute); /* or NULL */
uint64_t die_number(const struct die *die, unsigned attribute, uint64_t otherwise);
bool die_flag(const struct die *die, unsigned attribute);
/* `out` may be `die`. */
bool die_reference(const struct die *die, unsigned attribute, struct die *out);
const char *die_linkage_name(const struct die *die); /* or NULL */

/* The abstract entry that `die` is an instance of; `die` itself if there is none. */
struct die die_origin(const struct die *die);

bool die_covers(const struct die *die, uint64_t address);
bool die_has_code(const struct die *die);
/* The file that DW_AT_decl_file or DW_AT_call_file names; or NULL. */
const char *die_file(const struct die *die, unsigned attribute);
/* The root of its unit. */
bool die_unit(const struct die *die, struct die *out);
/* The root of the unit that was compiled from its source. With LTO, that has no code. */
bool die_source_unit(const struct die *die, struct die *out);
enum language die_language(const struct die *die);

/* Whether the name of such an entry is a part of the names inside it. */
bool tag_qualifies_names(uint64_t tag);
/* With its namespaces and classes: shop::Cart::add. NULL if it has no name. */
const char *die_qualified_name(struct arena *arena, const struct die *die);

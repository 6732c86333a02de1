#include "debuginfo/die.h"

#include "base/text.h"
#include "binary/split.h"
#include "debuginfo/libdw.h"
#include "debuginfo/type_sources.h"

static bool follow(Dwarf_Attribute *link, struct die *out)
{
	if (die_from_libdw(dwarf_formref_die(link, &(Dwarf_Die){ 0 }), out))
		return true;
	if (!link || link->form != DW_FORM_ref_sig8)
		return false;
	Dwarf_Attribute moved = *link;
	moved.cu = split_unit_with_type(link->cu, (struct bytes){ link->valp, sizeof(uint64_t) });
	return moved.cu && die_from_libdw(dwarf_formref_die(&moved, &(Dwarf_Die){ 0 }), out);
}

struct die_children die_children_of(const struct die *parent)
{
	struct die_children children = { 0 };
	Dwarf_Attribute link;
	Dwarf_Die first;
	struct die sibling;
	children.has_next =
		dwarf_child(LIBDW(parent), &first) == 0 && die_from_libdw(&first, &children.next);
	if (children.has_next && follow(dwarf_attr(LIBDW(parent), DW_AT_sibling, &link), &sibling))
		children.end = (uintptr_t)sibling.addr;
	return children;
}

bool die_children_next(struct die_children *children, struct die *out)
{
	if (!children->has_next)
		return false;
	Dwarf_Die *child = LIBDW(&children->next), next = *child;
	dwarf_tag(child); /* looks its abbreviation up, once for all copies */
	die_from_libdw(child, out);
	/* After the last child, libdw gives the address of the mark that ends them. */
	children->has_next = dwarf_siblingof(child, &next) == 0;
	die_from_libdw(&next, &children->next);
	uintptr_t end = (uintptr_t)children->next.addr;
	/* What reaches out of its parent would be visited once more for each level above it. */
	return !children->end || (end && end <= children->end);
}

bool die_next_range(const struct die *die, struct die_range *range)
{
	range->position =
		dwarf_ranges(LIBDW(die), range->position, &range->base, &range->start, &range->end);
	return range->position > 0;
}

unsigned die_tag(const struct die *die)
{
	return (unsigned)dwarf_tag(LIBDW(die));
}

const char *die_name(const struct die *die)
{
	return die_string(die, DW_AT_name);
}

bool die_has_children(const struct die *die)
{
	return dwarf_haschildren(LIBDW(die)) > 0;
}

bool die_has(const struct die *die, unsigned attribute)
{
	return dwarf_hasattr_integrate(LIBDW(die), attribute);
}

bool die_has_own(const struct die *die, unsigned attribute)
{
	return dwarf_hasattr(LIBDW(die), attribute);
}

const char *die_string(const struct die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(dwarf_attr_integrate(LIBDW(die), attribute, &found));
}

uint64_t die_number(const struct die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(LIBDW(die), attribute, &found), &number)
		       ? otherwise
		       : number;
}

bool die_flag(const struct die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;
	return dwarf_formflag(dwarf_attr_integrate(LIBDW(die), attribute, &found), &flag) == 0 &&
	       flag;
}

bool die_reference(const struct die *die, unsigned attribute, struct die *out)
{
	Dwarf_Attribute found;
	return follow(dwarf_attr_integrate(LIBDW(die), attribute, &found), out);
}

const char *die_linkage_name(const struct die *die)
{
	const char *name = die_string(die, DW_AT_linkage_name);
	return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}

struct die die_origin(const struct die *die)
{
	struct die origin = *die;
	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		Dwarf_Attribute link;
		if (!follow(dwarf_attr(LIBDW(&origin), DW_AT_abstract_origin, &link), &origin))
			break;
	}
	return origin;
}

bool die_covers(const struct die *die, uint64_t address)
{
	die_each_range (range, die) {
		if (range_is_live(range.start, range.end) && range.start <= address &&
		    address < range.end)
			return true;
	}
	return false;
}

bool die_has_code(const struct die *die)
{
	return die_has_own(die, DW_AT_low_pc) || die_has_own(die, DW_AT_ranges);
}

const char *die_file(const struct die *die, unsigned attribute)
{
	/* The number counts in the unit that holds the attribute, which need not be die's. */
	Dwarf_Attribute found;
	Dwarf_Word index;
	Dwarf_Die root;
	Dwarf_Half version;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr_integrate(LIBDW(die), attribute, &found), &index) != 0 ||
	    !dwarf_cu_die(found.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (index == 0 && version < 5))
		return NULL;
	/* A split unit counts in its skeleton's table. libdw would take that of its type units. */
	if (!dwarf_attr_integrate(&root, DW_AT_stmt_list, &found) ||
	    !dwarf_cu_die(found.cu, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&root, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

bool die_unit(const struct die *die, struct die *out)
{
	return die_of_unit(die->cu, out);
}

bool die_source_unit(const struct die *die, struct die *out)
{
	struct die origin = die_origin(die);
	return (die_unit(&origin, out) && die_tag(out) != DW_TAG_partial_unit) ||
	       die_unit(die, out);
}

enum language die_language(const struct die *die)
{
	/* Newer than libdw's header. */
	enum { CPP_17 = 0x2a, CPP_20, C_17, FORTRAN_18, ADA_2005, ADA_2012 };
	struct die root;
	switch (die_source_unit(die, &root) ? dwarf_srclang(LIBDW(&root)) : -1) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case C_17:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case CPP_17:
	case CPP_20:
		return LANGUAGE_CPP;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case FORTRAN_18:
		return LANGUAGE_FORTRAN;
	case DW_LANG_Ada83:
	case DW_LANG_Ada95:
	case ADA_2005:
	case ADA_2012:
		return LANGUAGE_ADA;
	case DW_LANG_Pascal83:
		return LANGUAGE_PASCAL;
	case DW_LANG_Mips_Assembler:
		return LANGUAGE_ASSEMBLER;
	default:
		return LANGUAGE_OTHER;
	}
}

bool tag_qualifies_names(uint64_t tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

bool die_child_toward(const struct die *parent, const struct die *descendant, struct die *out)
{
	struct die last = { 0 };
	die_each_child (child, parent) {
		if ((uintptr_t)child.addr > (uintptr_t)descendant->addr)
			break;
		last = child;
	}
	*out = last;
	return last.addr;
}

void die_add_qualified_name(struct text *out, const struct die *die, unsigned depth)
{
	struct die declared = die_origin(die), at;
	die_reference(&declared, DW_AT_specification, &declared);
	size_t start = out->count;
	bool inside = depth < DIE_MAX_DEPTH && die_unit(&declared, &at);
	while (inside && die_child_toward(&at, &declared, &at) && at.addr != declared.addr) {
		if (!tag_qualifies_names(die_tag(&at)) || !die_name(&at))
			continue;
		if (die_has_own(&at, DW_AT_specification) && out->count == start)
			die_add_qualified_name(out, &at, depth + 1);
		else
			die_add_full_name(out, &at, depth + 1);
		text_add(out, "::");
	}
	die_add_full_name(out, die, depth + 1);
}

const char *die_qualified_name(struct arena *arena, const struct die *die)
{
	if (!die_name(die))
		return NULL;
	AUTO(text) name = { 0 };
	die_add_qualified_name(&name, die, 0);
	return arena_strdup(arena, text_string(&name));
}

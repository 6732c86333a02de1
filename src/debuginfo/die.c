#include "debuginfo/die.h"

#include "base/text.h"

struct die_children die_children_of(Dwarf_Die *parent)
{
	struct die_children children = { 0 };
	Dwarf_Attribute link;
	Dwarf_Die sibling;
	children.has_next = dwarf_child(parent, &children.next) == 0;
	if (children.has_next &&
	    dwarf_formref_die(dwarf_attr(parent, DW_AT_sibling, &link), &sibling))
		children.end = (uintptr_t)sibling.addr;
	return children;
}

bool die_children_next(struct die_children *children, Dwarf_Die *out)
{
	if (!children->has_next)
		return false;
	*out = children->next;
	/* After the last child, libdw gives the address of the mark that ends them. */
	children->has_next = dwarf_siblingof(out, &children->next) == 0;
	uintptr_t end = (uintptr_t)children->next.addr;
	/* What reaches out of its parent would be visited once more for each level above it. */
	return !children->end || (end && end <= children->end);
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? otherwise
										      : number;
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;
	return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *out)
{
	Dwarf_Attribute found;
	Dwarf_Die target;
	if (!dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), &target))
		return false;
	*out = target;
	return true;
}

const char *die_linkage_name(Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_linkage_name);
	return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;
	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		Dwarf_Attribute link;
		if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &link), &next))
			break;
		origin = next;
	}
	return origin;
}

bool die_covers(Dwarf_Die *die, uint64_t address)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (range_is_live(start, end) && start <= address && address < end)
			return true;
	}
	return false;
}

bool die_has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

const char *die_file(Dwarf_Die *die, unsigned attribute)
{
	/* The number counts in the unit that holds the attribute, which need not be die's. */
	Dwarf_Attribute found;
	Dwarf_Word index;
	Dwarf_Die root;
	Dwarf_Half version;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) != 0 ||
	    !dwarf_cu_die(found.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (index == 0 && version < 5) || dwarf_getsrcfiles(&root, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

bool die_source_unit(Dwarf_Die *die, Dwarf_Die *out)
{
	Dwarf_Die origin = die_origin(die);
	return (dwarf_diecu(&origin, out, NULL, NULL) && dwarf_tag(out) != DW_TAG_partial_unit) ||
	       dwarf_diecu(die, out, NULL, NULL);
}

enum language die_language(Dwarf_Die *die)
{
	/* Newer than libdw's header. */
	enum { CPP_17 = 0x2a, CPP_20, C_17, FORTRAN_18, ADA_2005, ADA_2012 };
	Dwarf_Die root;
	switch (die_source_unit(die, &root) ? dwarf_srclang(&root) : -1) {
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

bool die_child_toward(Dwarf_Die *parent, Dwarf_Die *descendant, Dwarf_Die *out)
{
	Dwarf_Die last = { 0 };
	die_each_child (child, parent) {
		if ((uintptr_t)child.addr > (uintptr_t)descendant->addr)
			break;
		last = child;
	}
	*out = last;
	return last.addr;
}

static void add_qualified_name(struct text *out, Dwarf_Die *die, unsigned depth)
{
	Dwarf_Die declared = die_origin(die), at;
	die_reference(&declared, DW_AT_specification, &declared);
	bool inside = depth < DIE_MAX_DEPTH && dwarf_diecu(&declared, &at, NULL, NULL);
	while (inside && die_child_toward(&at, &declared, &at) && at.addr != declared.addr) {
		if (!tag_qualifies_names((uint64_t)dwarf_tag(&at)) || !dwarf_diename(&at))
			continue;
		if (dwarf_hasattr(&at, DW_AT_specification) && !out->count)
			add_qualified_name(out, &at, depth + 1);
		else
			text_add(out, dwarf_diename(&at));
		text_add(out, "::");
	}
	text_add(out, dwarf_diename(die));
}

const char *die_qualified_name(struct arena *arena, Dwarf_Die *die)
{
	if (!dwarf_diename(die))
		return NULL;
	AUTO(text) name = { 0 };
	add_qualified_name(&name, die, 0);
	return arena_strdup(arena, text_string(&name));
}

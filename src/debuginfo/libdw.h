/* debuginfo/libdw.h: the way to libdw, for the files of this folder alone. */
#pragma once

#include <elfutils/libdw.h>

#include "debuginfo/debuginfo.h"

/* A `const struct die *` as libdw takes it, until the end of the block. */
#define LIBDW(die) (&(Dwarf_Die){ (die)->addr, (die)->cu, (die)->abbrev })

/* For what a call into libdw returned: false if that is NULL. */
static inline bool die_from_libdw(const Dwarf_Die *found, struct die *out)
{
	if (found)
		*out = (struct die){ found->addr, found->cu, found->abbrev };
	return found;
}

static inline bool die_at_offset(Dwarf *dwarf, uint64_t offset, struct die *out)
{
	return die_from_libdw(dwarf_offdie(dwarf, offset, &(Dwarf_Die){ 0 }), out);
}

static inline bool die_of_unit(Dwarf_CU *unit, struct die *out)
{
	return die_from_libdw(
		dwarf_cu_die(unit, &(Dwarf_Die){ 0 }, NULL, NULL, NULL, NULL, NULL, NULL), out);
}

Dwarf *debuginfo_dwarf(const struct debuginfo *info);
/* The call frame information at `address`, which the caller frees; or NULL. */
Dwarf_Frame *debuginfo_frame_at(struct debuginfo *info, uint64_t address);

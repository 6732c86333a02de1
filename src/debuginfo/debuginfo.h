/* debuginfo/debuginfo.h: the DWARF of one binary, and which unit covers which address.
 * Addresses are the binary's own. A `struct debuginfo` serves one thread at a time. */
#pragma once

#include "base/cursor.h"
#include "binary/binary.h"
#include "debuginfo/die.h"

struct debuginfo;

/* Borrows `bin`, which must outlive `*out`. ERR_NOT_FOUND if it has no debug info. */
MUST_USE struct error *debuginfo_open(struct binary *bin, struct debuginfo **out);
void debuginfo_free(struct debuginfo *info); /* accepts NULL */
DEFINE_DROP(debuginfo)

struct binary *debuginfo_binary(const struct debuginfo *info);
bool debuginfo_is_swapped(const struct debuginfo *info); /* not in the host's byte order */

/* With split DWARF a unit has two entries; otherwise both are the same. */
struct unit {
	struct die root; /* has the functions and types */
	struct die skeleton; /* has the line table */
};

bool debuginfo_unit_at(struct debuginfo *info, uint64_t address, struct unit *out);
/* The unit whose header is at `offset` in .debug_info. */
bool debuginfo_unit_by_offset(struct debuginfo *info, uint64_t offset, struct unit *out);

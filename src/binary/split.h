/* binary/split.h: debug info that -gsplit-dwarf left outside the file, in .dwo files or in a .dwp
 * package of them. The file keeps a skeleton of each such unit. `bin` is the program or library,
 * even where the skeletons are in its debug file, and it owns all that is handed out. */
#pragma once

#include "binary/binary.h"

struct Dwarf_CU;

/* The .dwo file that a unit names; NULL unless it is a skeleton. */
const char *skeleton_file_name(struct Dwarf_CU *unit);

/* The content of one .dwo file, whether it was packed or not. */
struct dwo {
	struct bytes info, types, abbrev, line, loc, loclists, rnglists, str_offsets, str;
};

/* NULL if it is missing, or of another build. Far cheaper than opening the unit. */
const struct dwo *binary_find_dwo(struct binary *bin, struct Dwarf_CU *skeleton);

struct split_unit {
	struct Dwarf_CU *content;
	struct Dwarf_CU *skeleton; /* a copy, which libdw has joined to the content */
};

/* Offsets in its sections are those in the `struct dwo`. */
bool binary_open_split_unit(struct binary *bin, struct Dwarf_CU *skeleton, struct split_unit *out);

/* A package keeps each type unit once, so it may have come with another .dwo file than `user` did.
 * Gives some unit of that file; or NULL. */
struct Dwarf_CU *split_unit_with_type(struct Dwarf_CU *user, struct bytes signature);

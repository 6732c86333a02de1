/* debuginfo/raw.h: DWARF's sections and forms as bytes, for the readers that bypass libdw. */
#pragma once

#include "base/cursor.h"
#include "debuginfo/libdw.h"

struct raw_sections {
	struct bytes info, types, abbrev, line, str, line_str, str_offsets;
	struct bytes supplement_str; /* of the dwz file */
	bool swap;
};

/* Of any handle: a debug file, its dwz file, or a .dwo. */
struct raw_sections raw_sections_of(Dwarf *dwarf);
/* Of the .dwo file of the skeleton whose header is at `offset`, without opening its unit. */
bool raw_sections_of_split(struct debuginfo *info, uint64_t offset, struct raw_sections *out);

/* Steps over one length-prefixed unit of a DWARF section, and gives what follows the length. */
static inline struct cursor cursor_dwarf_unit(struct cursor *section, size_t *offset_size)
{
	uint64_t length = cursor_u32(section);
	*offset_size = length == UINT32_MAX ? 8 : 4;
	return cursor_part(section, length == UINT32_MAX ? cursor_u64(section) : length);
}

/* What the size and meaning of a form depend on. */
struct raw_unit {
	const struct raw_sections *sections;
	uint16_t version;
	uint8_t offset_size, address_size;
	uint64_t str_offsets_base;
};

#define FORM_SIZE_VARIES SIZE_MAX

size_t raw_form_size(const struct raw_unit *unit, uint64_t form);
/* Steps over a value, and gives it if it is a number, an offset or an index. */
uint64_t raw_read_number(const struct raw_unit *unit, uint64_t form, struct cursor *c);
/* Steps over a value, and gives it if it is a string; else NULL. */
const char *raw_read_string(const struct raw_unit *unit, uint64_t form, struct cursor *c);

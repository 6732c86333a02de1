/* binary/split_internal.h: what the readers of split debug info share. */
#pragma once

#include <elfutils/libdw.h>

#include "base/table.h"
#include "binary/internal.h"
#include "binary/split.h"

/* package.c: .dwo files and .dwp packages, as sections. */

struct dwo_section {
	const char *name;
	size_t member; /* its offset in struct dwo */
	uint32_t gnu_column, column; /* its number in a package's index, before and in DWARF 5 */
};

enum { DWO_SECTION_COUNT = sizeof(struct dwo) / sizeof(struct bytes) };

extern const struct dwo_section dwo_sections[DWO_SECTION_COUNT];

static inline struct bytes *dwo_part(struct dwo *dwo, const struct dwo_section *section)
{
	return (struct bytes *)((char *)dwo + section->member);
}

/* Borrows from `file`. A section that cannot be read is empty. */
struct dwo dwo_of_file(struct binary *file);

struct packed_dwo {
	struct dwo dwo;
	uint64_t unit_bytes; /* what the index says its units take, together */
	bool is_damaged;
	Dwarf *types; /* libdw's handle, if its type units were needed; the package ends it */
};

DEFINE_NUMBER_TABLE(packed_dwos, struct packed_dwo *)

struct package {
	struct binary *file; /* owned */
	bool is_indexed;
	struct packed_dwos by_place, by_unit_id, by_signature;
};

/* These give NULL if the package has no such unit, or is damaged there. */
struct packed_dwo *package_find_unit(struct package *package, uint64_t id);
struct packed_dwo *package_find_type(struct package *package, uint64_t signature);
void package_drop(struct package *package);

/* made_elf.c: ELF files that exist only to be given to libdw. */

struct made_section {
	const char *name;
	uint64_t size;
};

/* In the byte order of `like`. */
void made_add_number(struct text *out, const struct binary *like, uint64_t number, size_t size);
/* The headers of a file of the class of `like`. The content of the sections is to follow, end to
 * end. Their indexes count from 1. */
void made_add_headers(struct text *out, const struct binary *like,
		      const struct made_section *sections, size_t count);
/* Makes libelf, and so libdw, take `content` for that of a section. It is borrowed. */
bool made_lend(Elf *elf, size_t index, struct bytes content);

/* binary/internal.h: what the files of this folder share. */
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "base/text.h"
#include "binary/symbols.h"

/* A name that is copied, to add @plt or a version, is cut here: many may share one long string. */
#define MADE_NAME_LIMIT 4096

struct elf_section {
	const char *name;
	Elf_Scn *handle;
	GElf_Shdr header; /* as in the file, but for a relocatable file's address */
	struct bytes stored; /* empty if it has no content, or claims more than the file holds */
	struct inflation *inflation; /* once decompression has been started */
};

DEFINE_VEC(elf_sections, struct elf_section)
DEFINE_VEC(segments, struct segment)

struct binary {
	struct arena arena;
	const char *path;
	const char *origin; /* its path on the machine that ran it */
	struct search search;
	struct text unpacked; /* the image, where no file is mapped */
	struct bytes image;
	Elf *elf;
	GElf_Ehdr header;
	const struct arch *arch;
	struct build_id build_id;
	struct elf_sections sections; /* by ELF index */
	struct segments segments;
	uint64_t inflated_size;
	bool is_mapped;
	bool rewritten; /* the image has been changed in memory, for libdw */

	bool sought_separate, sought_supplement, loaded_symbols, opened_dwarf;
	struct binary *separate; /* the debug file; it may hold symbols only */
	struct binary *supplement;
	struct binary *mini_debug; /* .gnu_debugdata, unpacked */
	struct symbols symbols;
	struct linkage *linkage;
	struct Dwarf *dwarf;
	struct Dwfl *relocator; /* owns `dwarf` in a relocatable file */
	struct error *dwarf_error;
	struct split_files *split;
};

static inline size_t binary_word_size(const struct binary *bin)
{
	return bin->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static inline struct cursor binary_cursor(const struct binary *bin, struct bytes bytes)
{
	return cursor_over(bytes, binary_is_swapped(bin));
}

/* binary.c. A .debug_ name finds its old compressed form, .zdebug_, too. */
struct elf_section *section_find(const struct binary *bin, const char *name);
bool section_is_named(const struct elf_section *section, const char *name);
struct elf_section *section_of_type(const struct binary *bin, uint32_t type);
/* Changes what libelf and libdw see of the section. */
void section_rewrite(struct binary *bin, const struct elf_section *section, GElf_Shdr *header);
/* Package managers and the cache replace a file, where cp and some linkers write over it. */
bool may_be_overwritten(const char *path);
/* For files that come in thousands, and so are never read whole. NULL unless it is an ELF file. */
struct binary *binary_try_mapped(const char *path);
bool binary_has_dwarf(const struct binary *bin);
bool binary_has_symtab(const struct binary *bin);

/* unpack.c: whole files in xz, zstd or gzip. */
bool is_packed(struct bytes file);
MUST_USE struct error *unpack(const char *name, struct bytes file, struct text *out);
/* The most that `size` bytes of a file may decompress to. */
uint64_t unpacked_size_limit(uint64_t size);

/* inflation.c: compressed sections. Both do nothing to a section that is not compressed. */
void inflation_start(struct binary *bin, struct elf_section *section);
/* Waits for the content, and gives it to libelf as if it had never been compressed. */
MUST_USE struct error *inflation_finish(struct binary *bin, struct elf_section *section,
					struct bytes *out);
void inflation_free(struct inflation *job); /* accepts NULL */

/* dwarf.c */
void binary_close_dwarf(struct binary *bin);

/* split.c */
void split_files_free(struct split_files *files); /* accepts NULL */

/* search.c */
/* NULL unless `path` is an ELF file with this id, or with any if `id` is unknown. */
struct binary *binary_try(const char *path, const struct build_id *id, const struct search *search);
/* Appends `path` as it is reached under each root that `search` has, and then on this machine. */
void search_add_rooted(struct arena *arena, const struct search *search, const char *path,
		       struct strings *out);
/* Appends the places where an ELF file, or else a debug file, is kept by its id. */
void search_add_by_id(struct arena *arena, const struct search *search, const struct build_id *id,
		      bool debug, struct strings *out);
/* Append the places of the .dwp package of `bin`, and of a .dwo file that a unit names. The folder
 * in which that was compiled may be NULL. */
void search_add_packages(struct arena *arena, struct binary *bin, struct strings *out);
void search_add_dwo(struct arena *arena, struct binary *bin, const char *folder, const char *name,
		    struct strings *out);

/* debuginfod.c: NULL if no server is set, or none has it. */
struct binary *debuginfod_fetch(const struct build_id *id, bool debug, const struct search *search);

/* symbol_table.c: an ELF symbol table, read in place. */
struct symbol_table {
	const struct binary *bin;
	struct bytes entries, names;
	size_t count;
};

struct elf_symbol {
	const char *name; /* "" if it has none */
	uint64_t value, size;
	uint16_t section;
	uint8_t info, other;
};

/* `section` may be NULL, which gives an empty table. */
struct symbol_table symbol_table_of(const struct binary *bin, const struct elf_section *section);
struct elf_symbol symbol_table_get(const struct symbol_table *table, uint64_t index);
/* The section with this index, cut after its last whole string. */
struct bytes string_table_of(const struct binary *bin, size_t index);
const char *string_table_get(struct bytes strings, uint64_t offset); /* "" if out of range */

struct relocation {
	uint64_t place, symbol, type, addend;
};

/* The next of `section`, which `c` reads. */
struct relocation relocation_read(const struct binary *bin, const struct elf_section *section,
				  struct cursor *c);

/* linkage.c */
void linkage_free(struct linkage *linkage); /* accepts NULL */

/* plt.c: appends a symbol for each stub. `symbols` has the IFUNCs that stubs may lead to. */
void plt_add_symbols(struct binary *bin, struct symbols *symbols);

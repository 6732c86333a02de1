/* binary/binary.h: one ELF file, with its separate debug file if there is one.
 * Addresses are the file's own, without load bias. In a relocatable file (a kernel module) they
 * are made up: its sections lie end to end, and its symbols and DWARF are relocated to match.
 * Everything past the headers is loaded on first use. A binary serves one thread at a time. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "binary/build_id.h"

/* Where files are looked for. Zeroed, it means this machine's usual places. */
struct search {
	const char *symfs; /* stands in for the root of the machine that recorded */
	const char *root; /* of another mount namespace, tried before this one's */
	const char *vmlinux; /* as given with -k */
	const char *kallsyms; /* as given with --kallsyms */
	struct strings debug_folders; /* as given with --debug-dir; borrowed */
	bool offline; /* never ask debuginfod */
};

struct binary;

/* `search` is copied, but its strings must outlive the binary. Compressed modules open too. */
MUST_USE struct error *binary_open(const char *path, const struct search *search,
				   struct binary **out);
/* From a regular file that was opened earlier, and may have gone from `path`. Borrows `fd`. */
MUST_USE struct error *binary_open_fd(int fd, const char *path, const struct search *search,
				      struct binary **out);
/* An ELF file in memory, such as the vDSO. Copies `image`. */
MUST_USE struct error *binary_open_image(const char *name, struct bytes image,
					 const struct search *search, struct binary **out);
/* This process's vDSO, which all programs of its word size share. */
MUST_USE struct error *binary_open_own_vdso(const struct search *search, struct binary **out);
/* That of 32-bit programs on this 64-bit kernel. Starts a child process, and ends it. */
MUST_USE struct error *binary_open_compat_vdso(const struct search *search, struct binary **out);
/* The file that a recording names, from wherever one with that id is: the path itself, the
 * build-id cache, symfs, debuginfod. With an unknown id, the path is trusted. */
MUST_USE struct error *binary_find(const char *path, const struct build_id *id,
				   const struct search *search, struct binary **out);
void binary_free(struct binary *bin); /* accepts NULL */
DEFINE_DROP(binary)

/* Gives back the memory of what was read of it and its debug files. It is read again as needed. */
void binary_release_pages(struct binary *bin);

const char *binary_path(const struct binary *bin); /* of the file that was opened */
const struct search *binary_search(const struct binary *bin);
const struct arch *binary_arch(const struct binary *bin); /* NULL if sonde does not know it */
const struct build_id *binary_build_id(const struct binary *bin);
bool binary_is_relocatable(const struct binary *bin);
bool binary_is_fixed(const struct binary *bin); /* it runs at the addresses that it names */
bool binary_is_swapped(const struct binary *bin); /* its byte order is not the host's */
struct Elf *binary_elf(const struct binary *bin); /* for debuginfo/ alone */
uint64_t binary_entry_point(const struct binary *bin); /* or 0 */
struct bytes binary_image(const struct binary *bin); /* the whole file */

/* The file that has .debug_info: `bin` itself, or one found by build id, debuglink or
 * debuginfod, which `bin` owns. NULL if there is none. */
struct binary *binary_debug_file(struct binary *bin);
/* Its separate debug file, even one that has only symbols; or NULL. */
struct binary *binary_separate_file(struct binary *bin);
/* The dwz file that a debug file names, checked by build id and owned by it; or NULL. */
struct binary *binary_debug_supplement(struct binary *bin);
/* libdw's handle on this very file, relocated if need be and joined to its dwz file; owned by
 * `bin`. Fails, naming the cause, on compression or a dwz file that libdw cannot read. */
struct Dwarf;
MUST_USE struct error *binary_dwarf(struct binary *bin, struct Dwarf **out);
/* Finds the debug file and starts to decompress it on other threads, for a later binary_dwarf. */
void binary_prefetch_dwarf(struct binary *bin);

bool debuginfod_may_be_asked(const struct search *search);
/* Why no debuginfod server could be asked, were one set; or NULL. */
MUST_USE struct error *debuginfod_check(void);
/* Where a server's copy of one of its source files now is; NULL if none is set, or none has it. */
const char *debuginfod_fetch_source(struct arena *arena, const struct binary *bin,
				    const char *path);

struct section {
	const char *name;
	uint64_t address, size;
	bool executable;
};

bool binary_section_named(struct binary *bin, const char *name, struct section *out);
bool binary_section_at(struct binary *bin, uint64_t address, struct section *out);
/* Decompressed, and shared with libdw. Empty if the file has no such content. */
struct bytes binary_section_bytes(struct binary *bin, const char *name);
/* The file's content from `address` to the end of its segment; empty if it has none there. */
struct bytes binary_bytes_at(struct binary *bin, uint64_t address);

struct segment {
	uint64_t address, offset, size; /* of the part that is in the file */
};

/* The first that the program headers have of this PT_* type. */
bool binary_segment(const struct binary *bin, uint32_t type, struct segment *out);
/* patchelf moves a fixed program's content within the file, and keeps its addresses and its build
 * id. Gives what to add to the offsets of code that was mapped so, to get those of this file. */
uint64_t binary_offset_shift(const struct binary *bin, struct segment mapped);
/* False where no loaded segment has the offset or address. */
bool binary_offset_to_address(const struct binary *bin, uint64_t offset, uint64_t *out);
bool binary_address_to_offset(const struct binary *bin, uint64_t address, uint64_t *out);

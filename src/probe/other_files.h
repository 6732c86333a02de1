/* probe/other_files.h: the target's other programs and libraries, as a probe in one file can reach
 * them: by the addresses that the dynamic linker has put in that file's tables. */
#pragma once

#include "binary/linkage.h"
#include "probe/probe_binary.h"

struct target_files {
	struct probe_binaries *binaries;
	const struct strings *paths; /* in the order in which the loader searches; may be empty */
};

/* A file as a probe sees it. */
struct mapped_file {
	struct probe_binary *probed;
	const struct term *bias; /* from its own addresses to those at run time; may be unknown */
};

struct mapped_file mapped_file_own(struct arena *arena, struct probe_binary *probed);
/* The first of the target's files that offers a variable of that name. Where those are not known,
 * this machine's C library is tried. A bias is known only at hits in a process that has that very
 * build of the file. */
bool mapped_file_exporting(const struct target_files *target, struct arena *arena,
			   struct probe_binary *from, const char *name, struct mapped_file *file,
			   struct linked_symbol *symbol);
/* The word at one of the file's own addresses. */
const struct term *mapped_file_word(struct arena *arena, struct mapped_file file, uint64_t address);

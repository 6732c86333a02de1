/* kernel/loaded_files.h: the programs and libraries that a target runs, or is about to. */
#pragma once

#include "base/maps.h"
#include "kernel/target.h"

/* Appends paths that this process can open: the program first, then its libraries in the order
 * in which the loader searches them. None for a target of whole CPUs with no command. */
MUST_USE struct error *loaded_files(const struct target *target, struct arena *arena,
				    struct strings *out);
/* Whether it is a name such as libssl, and no path, not even of a file in the current folder. */
bool is_short_name(const char *name);
/* The file that the user means by `name`. A short name is looked for in `files`, which are the
 * target's, and then among the machine's if the whole system is watched.
 * A path stays as it is, unless the target's processes run only another file by that name: one that
 * has since been replaced or deleted, or a container's. Then it is a link to that, with a warning.
 */
MUST_USE struct error *loaded_file_named(const struct target *target, const struct strings *files,
					 struct arena *arena, const char *name, const char **out);

/* What the kernel would call the file, be it there or not. */
const char *path_as_mapped(struct arena *arena, const char *path);
/* The size of a mapping's path without the kernel's mark for a deleted file. */
size_t mapped_name_size(const char *path);

/* An overlay shows other high bits of an inode than the file system under it. */
static inline bool same_inode(uint64_t a, uint64_t b)
{
	return (uint32_t)a == (uint32_t)b;
}
/* Its name; but a file that was replaced, or lies in a container, is reached through the process.
 */
const char *mapped_file_path(struct arena *arena, uint64_t pid, const struct maps_line *line);

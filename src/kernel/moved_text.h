/* kernel/moved_text.h: some programs put a copy of their code in its place, to have it on huge
 * pages. The kernel then shows memory of no file, as it does for a JIT, but it is the file's code.
 */
#pragma once

#include "base/maps.h"
#include "binary/binary.h"

/* Whether executable memory of that name, as the kernel gives it, could hold such a copy. */
bool moved_text_may_be_in(const char *path);

enum text_match { TEXT_DIFFERS, TEXT_MATCHES, TEXT_UNKNOWN /* unreadable, or still blank */ };

/* Compares the start of the memory at `address` with the file at `offset`. */
enum text_match moved_text_compare(uint64_t pid, uint64_t address, const struct binary *bin,
				   uint64_t offset);
/* If `line` holds a copy from the file that `neighbour` maps, makes it a mapping of that file. */
bool moved_text_restore(uint64_t pid, const struct maps_line *neighbour, struct maps_line *line);

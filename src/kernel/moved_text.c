#include "kernel/moved_text.h"

#include "base/words.h"
#include "kernel/loaded_files.h"
#include "kernel/system_files.h"

#define COMPARED_SIZE 4096

/* Huge pages and shared memory show as files that have been deleted. */
bool moved_text_may_be_in(const char *path)
{
	return !*path || strcmp(path, "//anon") == 0 || starts_with(path, "[anon:") ||
	       path[mapped_name_size(path)];
}

enum text_match moved_text_compare(uint64_t pid, uint64_t address, const struct binary *bin,
				   uint64_t offset)
{
	static const uint8_t blank[COMPARED_SIZE];
	uint8_t copy[COMPARED_SIZE];
	struct bytes file = binary_image(bin);
	if (offset >= file.size)
		return TEXT_DIFFERS;
	size_t size = MIN(sizeof copy, file.size - offset);
	if (!process_read(pid, address, size, copy) || memcmp(copy, blank, size) == 0)
		return TEXT_UNKNOWN;
	return memcmp(copy, file.at + offset, size) == 0 ? TEXT_MATCHES : TEXT_DIFFERS;
}

/* A mapping is of whole pages, so it may start a little before its segment does. */
static bool find_offset(uint64_t pid, const struct binary *bin, uint64_t bias,
			const struct maps_line *line, uint64_t *out)
{
	const uint64_t ways_in[] = { 0, COMPARED_SIZE - 1, (line->end - line->start) / 2 };
	for (size_t i = 0; i < COUNT(ways_in); i++) {
		if (!binary_address_to_offset(bin, line->start + ways_in[i] - bias, out))
			continue;
		*out -= ways_in[i];
		if (moved_text_compare(pid, line->start, bin, *out) == TEXT_MATCHES)
			return true;
	}
	return false;
}

bool moved_text_restore(uint64_t pid, const struct maps_line *neighbour, struct maps_line *line)
{
	AUTO(arena) scratch = { 0 };
	AUTO(binary) *bin = NULL;
	if (!moved_text_may_be_in(line->path) || neighbour->path[0] != '/' ||
	    neighbour->inode == line->inode ||
	    !error_tolerate(binary_open(mapped_file_path(&scratch, pid, neighbour),
					&(struct search){ 0 }, &bin)))
		return false;
	const uint64_t ways_in[] = { 0, neighbour->end - neighbour->start - 1 };
	for (size_t i = 0; i < COUNT(ways_in); i++) {
		uint64_t address, offset;
		if (!binary_offset_to_address(bin, neighbour->offset + ways_in[i], &address) ||
		    !find_offset(pid, bin, neighbour->start + ways_in[i] - address, line, &offset))
			continue;
		struct maps_line restored = *neighbour;
		restored.start = line->start;
		restored.end = line->end;
		restored.prot = line->prot;
		restored.offset = offset;
		*line = restored;
		return true;
	}
	return false;
}

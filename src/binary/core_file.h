/* binary/core_file.h: the threads, mappings and memory of a process that was dumped.
 * All that it hands out lives as long as it does. */
#pragma once

#include "binary/binary.h"

struct core_thread {
	uint32_t tid;
	struct bytes registers; /* as the architecture's register_dump has them */
};

struct core_mapping {
	uint64_t start, end, offset;
	const char *path; /* as in /proc/PID/maps, but "//anon" where that has none */
	struct build_id build_id; /* if the file's first page was dumped */
};

struct core_segment {
	uint64_t start, size;
	bool is_code;
	struct bytes dumped; /* from its start; it may be less than all */
};

DEFINE_VEC(core_threads, struct core_thread)
DEFINE_VEC(core_mappings, struct core_mapping)
DEFINE_VEC(core_segments, struct core_segment)

/* A zeroed one is closed. */
struct core_file {
	struct bytes file;
	struct arena arena;
	const struct arch *arch;
	uint32_t pid;
	const char *comm; /* of the process: a core does not name its threads */
	int signal; /* that the first thread got; or 0 */
	bool is_cut_short;
	struct core_threads threads;
	struct core_mappings code; /* all that may be code */
	struct core_segments segments; /* by address */
};

MUST_USE struct error *core_file_open(const char *path, struct core_file *out);
void core_file_drop(struct core_file *core);
/* The memory from `address` to the end of its segment; empty if it was not dumped. */
struct bytes core_file_bytes_at(const struct core_file *core, uint64_t address);

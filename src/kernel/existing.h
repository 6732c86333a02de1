/* kernel/existing.h: made-up records for what was there before the kernel began to report. */
#pragma once

#include "perfdata/record.h"

/* A zeroed one is empty. The records have no event yet, and their time is 0. */
struct existing {
	/* Mappings get their file's time of change as the generation of its inode, which tells a
	 * program from the one that was copied over it. */
	bool tells_versions;
	struct arena arena;
	struct {
		struct record *at;
		size_t count, capacity;
	} records;
};

void existing_drop(struct existing *existing);

/* The mappings of the kernel's text and of its modules. */
void existing_add_kernel(struct existing *existing);
/* The threads and mappings of a process, if it is still there. Without `with_data`, only the
 * mappings of code. */
void existing_add_process(struct existing *existing, uint32_t pid, bool with_data);
void existing_add_name(struct existing *existing, uint32_t pid, uint32_t tid, const char *name);

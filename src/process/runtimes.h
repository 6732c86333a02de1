/* process/runtimes.h: programs that are known to generate code, and how each is made to name it. */
#pragma once

#include "process/image.h"

struct runtime {
	const char *name;
	const char *files; /* globs for the last name of a file that it maps, with spaces between */
	const char *advice; /* PID stands for the process's id */
	bool is_hotspot;
};

/* NULL if the process maps none. Else `*file` is the one that tells. */
const struct runtime *runtime_of(const struct process *process, struct image **file);
void runtime_hint(const struct runtime *runtime, uint32_t pid);

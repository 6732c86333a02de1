/* process/jit_files.h: reaching the map and the jitdump file of running processes, in whatever
 * namespace, and still once they have ended. Any thread may call. */
#pragma once

#include "perfdata/record.h"

struct jit_files;

struct jit_files *jit_files_new(void);
void jit_files_free(struct jit_files *files); /* accepts NULL */

/* Whether the mapping is of no file, and so holds generated code if it holds any. */
bool mapping_is_anonymous(const struct record_mmap *mmap);
/* Give it each mapping of code as early as can be. Giving one twice does no harm. */
void jit_files_notice(struct jit_files *files, const struct record_mmap *mmap);
/* Lets go of what it holds of the process, such as a container's /tmp. */
void jit_files_forget(struct jit_files *files, uint32_t pid);

/* With `force`, the map may belong to anyone. */
MUST_USE struct error *jit_files_open_map(struct jit_files *files, uint32_t pid, bool force,
					  int *out);
/* -1 if it has none. `*clock_lead` is how far its CLOCK_MONOTONIC is ahead of this process's. */
int jit_files_open_dump(struct jit_files *files, uint32_t pid, int64_t *clock_lead);

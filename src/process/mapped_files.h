/* process/mapped_files.h: opening the very files that running processes map, in whatever mount
 * namespace, before they are deleted or replaced, or the process ends. */
#pragma once

#include "binary/binary.h"
#include "ebpf/capture.h"
#include "perfdata/source.h"
#include "process/jit_files.h"

struct mapped_files;

/* `search` is copied. `guide`, which may be NULL, is told of the processes that run Python, and
 * `jit_files` of each mapping of code. */
struct mapped_files *mapped_files_new(const struct search *search,
				      const struct capture_guide *guide,
				      struct jit_files *jit_files);
void mapped_files_free(struct mapped_files *files); /* accepts NULL; free what it gave first */

/* Opens each file that it hears of, for a later mapped_files_take. */
struct mapping_listener *mapped_files_listener(struct mapped_files *files);
/* The caller's to free; NULL if the file is out of reach. */
struct binary *mapped_files_take(struct mapped_files *files, const struct record_mmap *mmap,
				 uint32_t parent_pid);

/* probe/thread_locals.h: where a thread's copy of a variable is, as a term over the thread pointer.
 * A program's block lies at a fixed offset. A library's is found as its own code finds it, through
 * a slot of its global offset table. */
#pragma once

#include "probe/other_files.h"

struct tls_finder {
	struct arena *arena;
	const struct target_files *target;
	struct probe_binary *from; /* the file that is probed */
};

/* The variable at that offset in the file's block. */
const struct term *thread_local_at(const struct tls_finder *finder, struct mapped_file file,
				   uint64_t offset);
/* One that the probed file uses, wherever it is defined; NULL if it uses none of that name. */
const struct term *thread_local_imported(const struct tls_finder *finder, const char *name);

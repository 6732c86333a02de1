/* session/record_files.h: the names of a recording's files. Each is written under the one path
 * that the user gave, and gets a timestamp after its name once it is complete. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

DEFINE_VEC(stamped_files, char *)

/* Set the first two, and zero the rest. */
struct record_files {
	const char *path;
	uint64_t most; /* of those with a timestamp; 0 is no limit */

	struct stamped_files stamped; /* oldest first; only with a limit */
	uint64_t last_stamp;
};

/* False for a pipe, a device or a link, which must keep its name. */
bool record_path_can_be_stamped(const char *path);
/* The file is made only once the command runs, and by then it is late to refuse. */
MUST_USE struct error *record_path_check(const char *path);

/* Renames the file at the path, says so, and removes the oldest if there are too many. */
MUST_USE struct error *record_files_stamp(struct record_files *files);
void record_files_drop(struct record_files *files);

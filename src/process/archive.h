/* process/archive.h: a recording and the files that it needs, in one .tar.bz2 or .tar.zst file.
 *   NAME                the recording
 *   PATH/ID/KIND, .build-id/...   as in the build-id cache, and so as in perf's archives
 *   NAME.files/PATH     files that have no build id, for --symfs */
#pragma once

#include "process/machine.h"

struct archive_options {
	struct reader_options input; /* its path is a regular file's */
	struct machine_options machine;
	bool with_vmlinux;
	bool with_zstd; /* in place of bzip2 */
};

/* Warns of each file that cannot be found. `*file_count` leaves the recording out. */
MUST_USE struct error *archive_pack(const struct archive_options *options, const char *path,
				    size_t *file_count);

struct unpacked {
	const char *recording; /* NULL if there was none, as in perf's archives */
	const char *symfs; /* NULL if every file went to the cache */
};

/* Puts the files in the build-id cache, and the rest in the current folder, where nothing is
 * replaced unless `replace` is set. No name or link in the archive leads anywhere else. */
MUST_USE struct error *archive_unpack(struct arena *arena, const char *path, bool replace,
				      struct unpacked *out);

#define ARCHIVE_SYMFS_SUFFIX ".files"
#define ARCHIVE_CHUNK_SIZE (64 << 10)

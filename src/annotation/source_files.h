/* annotation/source_files.h: the source files that debug info names, each read once: through
 * --source-map, from where it was compiled, or from debuginfod. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "process/mapped_code.h"

/* The files under one folder are now under another. */
struct moved_source {
	const char *from, *to;
};

DEFINE_VEC(source_map, struct moved_source)

enum source_state {
	SOURCE_FOUND,
	SOURCE_MISSING,
	SOURCE_NEWER, /* than the binary, which has no checksum of it */
	SOURCE_EDITED, /* since the recording, for code that has no binary */
	SOURCE_DIFFERENT, /* by the checksum */
};

struct source_file {
	const char *path; /* as compiled */
	const char *found_at; /* NULL if it is missing */
	enum source_state state;
	struct strings lines;
};

/* Lines count from 1. "" if the file lacks it. */
static inline const char *source_file_line(const struct source_file *file, uint64_t number)
{
	return number - 1 < file->lines.count ? file->lines.at[number - 1] : "";
}

struct source_key {
	const struct binary *bin;
	const char *path;
};

static inline uint64_t source_key_hash(struct source_key key)
{
	return hash_pair((uintptr_t)key.bin, hash_string(key.path));
}

static inline bool source_key_equal(struct source_key a, struct source_key b)
{
	return a.bin == b.bin && strcmp(a.path, b.path) == 0;
}

DEFINE_TABLE(known_sources, struct source_key, const struct source_file *, source_key_hash,
	     source_key_equal)

/* Set the first two, and zero the rest. */
struct source_files {
	struct source_map map; /* borrowed */
	int64_t recorded; /* in seconds since 1970; 0 if unknown */
	struct arena arena;
	struct known_sources known;
};

void source_files_drop(struct source_files *files);

/* The file that `code` names at `address`. For a script, `code` is zeroed. */
const struct source_file *source_files_get(struct source_files *files, const char *path,
					   const struct mapped_code *code, uint64_t address);

/* binary/code_loads.h: the names that a JIT compiler gave to code, which later code may replace.
 * They come from its map, from its jitdump file, or from a recording that kept them. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/table.h"
#include "base/text.h"

/* Holds from its offset in the code up to the next one's. */
struct code_line {
	uint32_t offset, line;
	const char *file;
};

DEFINE_VEC(code_lines, struct code_line)

struct code_load {
	uint64_t start, size;
	uint64_t time; /* from when it holds */
	const char *name;
	struct code_lines lines; /* by offset */
	/* Set when it is added. */
	size_t number;
	const struct code_load *earlier; /* of about this size and address */
};

DEFINE_VEC(code_load_list, struct code_load *)
DEFINE_NUMBER_TABLE(code_load_buckets, const struct code_load *)
DEFINE_STRING_TABLE(code_file_names, bool)

/* Zeroed, it is empty. It only grows, and its loads do not move. */
struct code_loads {
	struct arena arena;
	struct code_load_list all; /* as they were added */
	struct code_load_buckets buckets;
	uint64_t size_classes; /* a bit for each power of two that a size rounds up to */
	struct code_file_names files;
};

/* Copies the name and the lines. A load that is empty, or of 4 GiB or more, is left out. */
void code_loads_add(struct code_loads *loads, struct code_load load);
void code_loads_drop(struct code_loads *loads);

struct code_match {
	const struct code_load *load; /* the last one up to that time; or NULL */
	bool has_later; /* another is loaded there afterwards */
	bool has_rival; /* one of another name was there before */
};

struct code_match code_loads_at(const struct code_loads *loads, uint64_t address, uint64_t time);
/* NULL if it is not known. */
const struct code_line *code_load_line_at(const struct code_load *load, uint64_t address);

/* The form in which a recording keeps a load. The second is false at the end of a list. */
void code_load_put(const struct code_load *load, struct text *out);
bool code_load_take(struct cursor *c, struct code_loads *loads);

/* How far a file has been read that its writer may still add to. Zero it to start. */
struct jit_progress {
	uint64_t inode, offset;
	/* Of a map. */
	uint64_t tail_hash; /* of the bytes before `offset`, to notice that it was written anew */
	/* Of a jitdump file. */
	bool swap, is_v8;
	bool counts_cycles; /* else its times are by CLOCK_MONOTONIC */
};

/* Opens a JIT's file, which must be no link, and belong to this user, root or `owner`. */
MUST_USE struct error *jit_file_open(const char *path, uid_t owner, int *out);
/* Adds the new lines of a map (/tmp/perf-PID.map), as loaded at `time`. A last line without its
 * end is left for the next call, unless the file `is_complete`. */
MUST_USE struct error *jit_map_read(int fd, uint64_t time, bool is_complete,
				    struct jit_progress *progress, struct code_loads *loads);
/* Adds the new whole records of a jitdump file, with the times that it gives. */
MUST_USE struct error *jit_dump_read(int fd, struct jit_progress *progress,
				     struct code_loads *loads);
/* Whether it is called jit-PID.dump. A program maps that file to say where it is. */
bool jit_dump_is_named(const char *path);

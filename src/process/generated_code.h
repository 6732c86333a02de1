/* process/generated_code.h: the code that one process has made as it ran: its names, which may
 * change with time, and how to unwind it. Each call needs the images' lock. `image` is of the kind
 * IMAGE_JIT. Live, the runtime's files are read as they grow; else names come from the recording,
 * or from those files if it kept none. */
#pragma once

#include "binary/code_loads.h"
#include "process/image.h"

/* Takes in a mapping by which a process says where its jitdump file is. */
void generated_code_map_dump(struct images *images, struct image *image, const char *path);
/* Before the calls below: finds out which runtime `process` is, the first time. */
void generated_code_meet(struct images *images, struct image *image, const struct process *process);
/* Live, once a process's first thread has exited. It need not have made any code. */
void generated_code_end(struct images *images, uint32_t pid, uint64_t time);
void generated_code_free(struct generated_code *code); /* accepts NULL */

struct generated_name {
	const struct code_load *load; /* NULL if there is none; valid until the next call */
	bool is_final; /* every later sample gets the same */
};

/* A `time` of 0 is now. */
struct generated_name generated_code_name(struct images *images, struct image *image,
					  uint64_t address, uint64_t time);

struct generated_rule {
	const struct rule *rule;
	bool is_final; /* else it serves one sample */
};

struct generated_rule generated_code_rule(struct images *images, struct image *image,
					  uint64_t address);

/* Live: a sample's frame is at that address. */
void generated_code_note_sample(struct images *images, struct image *image, uint64_t address);
/* Puts the names of all code that was sampled into `recording`. */
void generated_code_keep(struct images *images, struct recording *recording);

/* What a recording's names took from the runtime's files, so far. */
struct generated_files {
	const char *dump; /* its path; or NULL */
	bool needs_map, has_others; /* some code has no other name; some has */
};

struct generated_files generated_code_files(struct image *image);

/* Live: if a known runtime was sampled and named none of its code, says how to make it do so. */
void generated_code_hint(struct images *images);

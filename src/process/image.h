/* process/image.h: all that is known of each object, loaded as it is needed. */
#pragma once

#include <stdatomic.h>

#include "binary/symbols.h"
#include "debuginfo/inlines.h"
#include "kernel/sample_clock.h"
#include "process/jit_files.h"
#include "process/kallsyms_job.h"
#include "process/machine.h"
#include "process/mapped_files.h"
#include "process/python_file.h"
#include "process/tasks.h"
#include "unwind/rules.h"

enum image_kind {
	IMAGE_DATA, /* holds no code, as far as is known */
	IMAGE_FILE,
	IMAGE_VDSO,
	IMAGE_JIT,
	IMAGE_PROBE_AREA, /* the kernel's page of trampolines in a probed process */
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_KERNEL_SYMBOL, /* one function that the kernel made, such as a BPF program */
	IMAGE_SOURCE, /* interpreted code: an offset is a number of the recording's lines */
};

/* What tells one object from another. The inode matters only where the build id is unknown. */
struct identity {
	const char *path;
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint64_t base; /* in the kernel, where it was loaded; else 0 */
};

DEFINE_NUMBER_TABLE(places_by_offset, struct known_place *)
DEFINE_STRING_TABLE(source_names, bool)
DEFINE_NUMBER_TABLE(symbol_names, const char *)

/* The code that one process has made. */
struct jit {
	uint32_t pid;
	char path[32], short_name[32];
	bool is_spare; /* no process maps it, and nothing of it is needed any more */
	struct generated_code *code; /* NULL until it is first asked about */
};

struct image {
	struct object object;
	enum image_kind kind;
	struct identity identity;
	bool was_sampled, was_kept;

	struct binary *bin;
	uint64_t used_ns; /* roughly when `bin` was last asked for, if images are shed; else 0 */
	uint64_t load_ns; /* what its symbols and debug info took */
	uint64_t patience_ns; /* how long it must go unused to be let go */
	struct rules *rules;
	struct inlines *inlines;
	struct jit jit;
	struct python_file python;
	bool file_sought, inlines_sought, symbols_sought, python_sought;
	atomic_bool lacked_python_frames;
	_Atomic uint64_t early_stacks; /* not yet told of: see sample_calls.is_early */
	bool was_told_of;

	/* The first mapping that may be of a program at a fixed address. Offsets count as in the
	 * file that it mapped: see binary_offset_shift. */
	struct segment fixed_mapping;

	/* In the kernel: what to add to an offset to get the address in `symbols`, and in `bin`. */
	const struct symbols *symbols;
	uint64_t symbols_shift, file_shift;
	bool file_shift_known;

	struct places_by_offset places;
	struct symbol_names names; /* demangled, by address */
	struct symbol_names made_up_names; /* of functions without a symbol, likewise */
};

uint64_t identity_hash(const struct identity *identity);
bool identity_equal(const struct identity *a, const struct identity *b);

DEFINE_TABLE(images_by_identity, const struct identity *, struct image *, identity_hash,
	     identity_equal)

DEFINE_VEC(interpreted_places, const struct place *)

struct images {
	/* Read for each sample, and so kept apart from what is written. */
	const struct recording *recording;
	uint64_t rules_version; /* changes whenever some rules are freed */
	struct machine_options options;
	uint8_t apart[CACHE_LINE];

	pthread_mutex_t lock; /* machines that share them hold it for every call */
	struct arena arena;
	struct images_by_identity by_identity;
	size_t place_count;
	struct source_names
		source_names; /* copies of debug info's, which a live machine may let go */
	struct image *unknown;
	struct image_list jits, spare_jits;
	size_t jits_before_search;
	struct interpreted_places interpreted; /* by line; NULL until it is met */
	struct {
		const struct runtime *runtime; /* or NULL */
		uint32_t pid;
	} nameless; /* the first that was found to have named none of its code */

	/* NULL or unused unless live. */
	struct mapped_files *mapped_files;
	struct jit_files *jit_files;
	struct sample_clock clock;
	bool keeps_generated_names; /* for a recording */
	struct {
		uint64_t now_ns, rested_ns, retry_ns;
		size_t size_after;
	} shedding;

	struct image *kernel; /* NULL until its mapping is seen */
	bool postpones_kernel_names;
	struct known_place *unnamed; /* a list of the places that wait for them */
	const char *kernel_anchor; /* the symbol whose address its `base` is */
	struct kallsyms_job kallsyms;
	struct kallsyms_job running_kallsyms; /* if the first is a copy that falls short */
};

void images_init(struct images *images, const struct recording *recording,
		 const struct machine_options *options);
void images_drop(struct images *images);

static inline void images_unlock(struct images *const *images)
{
	pthread_mutex_unlock(&(*images)->lock);
}

static inline struct images *images_lock(struct images *images)
{
	pthread_mutex_lock(&images->lock);
	return images;
}

/* Declares `name`, which holds the lock until its scope ends. */
#define LOCKED_IMAGES(name, shared) \
	__attribute__((cleanup(images_unlock), unused)) struct images *name = images_lock(shared)

/* What an MMAP or MMAP2 maps: into `process`, or into the kernel if that is NULL. */
struct mapping images_mapping(struct images *images, const struct record *record,
			      const struct process *process);
struct mapping images_kernel_symbol(struct images *images, const struct record *record);
struct image *images_listed_file(struct images *images, const struct file_id *file);
struct image *images_source(struct images *images, const char *path);

struct image *images_jit_of(struct images *images, uint32_t pid); /* NULL if it made no code */

/* Each process that makes code has an image of its own, and a session may outlast millions of them.
 * Call this before images_mapping: now and then, it finds those that can serve another process. */
void images_find_spares(struct images *images, struct tasks *tasks);
bool images_lack_spares(const struct images *images); /* whether it would look now */

/* NULL if the file that was mapped cannot be had, which is warned of once. */
struct binary *image_binary(struct images *images, struct image *image);

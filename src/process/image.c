#include "process/image.h"

#include <stdio.h>

#include "base/log.h"
#include "base/words.h"
#include "binary/kernel_files.h"
#include "process/generated_code.h"
#include "process/image_files.h"
#include "process/kernel_names.h"

#define FEW_JITS 256
#define JIT_MAP_PATH "/tmp/perf-%d.map"
#define KERNEL_NAME "[kernel.kallsyms]"

/* Linkers put fixed programs below this, and loaders put everything else above. */
#define FIXED_PROGRAMS_END (UINT64_C(1) << 30)

uint64_t identity_hash(const struct identity *identity)
{
	uint64_t id = hash_bytes(identity->build_id.bytes, identity->build_id.size);
	return hash_pair(hash_string(identity->path) ^ id,
			 hash_pair(identity->inode, identity->base));
}

bool identity_equal(const struct identity *a, const struct identity *b)
{
	return a->inode == b->inode && a->inode_generation == b->inode_generation &&
	       a->major == b->major && a->minor == b->minor && a->base == b->base &&
	       a->build_id.size == b->build_id.size &&
	       memcmp(a->build_id.bytes, b->build_id.bytes, a->build_id.size) == 0 &&
	       strcmp(a->path, b->path) == 0;
}

static enum object_kind object_kind_of(enum image_kind kind)
{
	switch (kind) {
	case IMAGE_JIT:
		return OBJECT_JIT;
	case IMAGE_KERNEL:
		return OBJECT_KERNEL;
	case IMAGE_MODULE:
	case IMAGE_KERNEL_SYMBOL:
		return OBJECT_MODULE;
	case IMAGE_SOURCE:
		return OBJECT_SOURCE;
	default:
		return OBJECT_USER;
	}
}

/* /lib/modules/6.12/kernel/fs/nls-base.ko.xz is [nls_base]. */
static const char *module_short_name(struct arena *arena, const char *path)
{
	return path[0] == '/' ? arena_printf(arena, "[%s]", module_name(arena, path)) : path;
}

static struct image *image_for(struct images *images, const struct identity *identity,
			       enum image_kind kind)
{
	bool added;
	struct images_by_identity_entry *entry =
		images_by_identity_insert(&images->by_identity, identity, &added);
	if (!added) {
		/* A library's data is mapped before its code. */
		if (entry->value->kind == IMAGE_DATA && entry->value != images->unknown)
			entry->value->kind = kind;
		return entry->value;
	}
	struct image *image = entry->value = ARENA_NEW(&images->arena, struct image);
	const char *path = arena_strdup(&images->arena, identity->path);
	image->kind = kind;
	image->identity = *identity;
	image->identity.path = path;
	image->object = (struct object){
		.index = images->by_identity.count - 1,
		.kind = object_kind_of(kind),
		.path = path,
		.short_name = kind == IMAGE_MODULE ? module_short_name(&images->arena, path)
						   : path_base(path),
		.build_id = identity->build_id,
	};
	entry->key = &image->identity;
	return image;
}

void images_init(struct images *images, const struct recording *recording,
		 const struct machine_options *options)
{
	*images = (struct images){ recording, .options = *options,
				   .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP };
	images->unknown = image_for(images, &(struct identity){ .path = "[unknown]" }, IMAGE_DATA);
	images->unknown->object.kind = OBJECT_UNKNOWN;
	if (!options->live)
		return;
	images->jit_files = jit_files_new();
	images->mapped_files =
		mapped_files_new(&options->search, options->guide, images->jit_files);
	if (recording->events.count)
		sample_clock_follow(&images->clock, &recording->events.at[0]->attr);
}

void images_drop(struct images *images)
{
	table_each (entry, &images->by_identity) {
		struct image *image = entry->value;
		symbol_names_drop(&image->names);
		symbol_names_drop(&image->made_up_names);
		places_by_offset_drop(&image->places);
		generated_code_free(image->jit.code);
		inlines_free(image->inlines);
		rules_free(image->rules);
		binary_free(image->bin);
	}
	images_by_identity_drop(&images->by_identity);
	image_list_drop(&images->jits);
	image_list_drop(&images->spare_jits);
	interpreted_places_drop(&images->interpreted);
	mapped_files_free(images->mapped_files);
	source_names_drop(&images->source_names);
	jit_files_free(images->jit_files);
	sample_clock_drop(&images->clock);
	kallsyms_job_drop(&images->kallsyms);
	kallsyms_job_drop(&images->running_kallsyms);
	arena_drop(&images->arena);
}

static struct identity identity_of(const struct images *images, const struct record_mmap *mmap,
				   const char *path)
{
	struct identity identity = { .path = path, .build_id = mmap->build_id };
	const struct build_id *listed = recording_file_id(images->recording, path);
	/* Live, a path may lead to another file by now, so the list says nothing of it. */
	if (!identity.build_id.size && listed && !(images->options.live && mmap->inode))
		identity.build_id = *listed;
	if (!identity.build_id.size) {
		identity.major = mmap->major;
		identity.minor = mmap->minor;
		identity.inode = mmap->inode;
		identity.inode_generation = mmap->inode_generation;
	}
	return identity;
}

bool images_lack_spares(const struct images *images)
{
	return !images->spare_jits.count && images->jits.count >= images->jits_before_search;
}

void images_find_spares(struct images *images, struct tasks *tasks)
{
	if (!images_lack_spares(images))
		return;
	vec_each (image, &images->jits)
		(*image)->jit.is_spare = !(*image)->places.count &&
					 !(images->keeps_generated_names && (*image)->jit.code);
	AUTO(image_list) mapped = { 0 };
	table_each (process, &tasks->processes) {
		mapped.count = 0;
		space_list_images(&process->value->space, &mapped);
		vec_each (image, &mapped)
			(*image)->jit.is_spare = false;
	}
	vec_each (image, &images->jits) {
		if ((*image)->jit.is_spare)
			vec_push(&images->spare_jits, *image);
	}
	images->jits_before_search = 2 * (images->jits.count - images->spare_jits.count) + FEW_JITS;
}

/* Files a spare image under that identity, unless it has one already. */
static void reuse_spare(struct images *images, const struct identity *identity)
{
	struct image_list *spares = &images->spare_jits;
	while (spares->count && !images_by_identity_find(&images->by_identity, identity)) {
		struct image *image = spares->at[--spares->count];
		if (!image->jit.is_spare)
			continue;
		images_by_identity_remove(&images->by_identity, &image->identity);
		snprintf(image->jit.path, sizeof image->jit.path, "%s", identity->path);
		image->identity.path = image->object.path = image->jit.path;
		generated_code_free(TAKE(image->jit.code));
		image->was_sampled = false;
		images_by_identity_insert(&images->by_identity, &image->identity, NULL)->value =
			image;
	}
}

struct image *images_jit_of(struct images *images, uint32_t pid)
{
	char path[32];
	snprintf(path, sizeof path, JIT_MAP_PATH, (int32_t)pid);
	struct image **image =
		images_by_identity_find(&images->by_identity, &(struct identity){ .path = path });
	return image ? *image : NULL;
}

static struct image *jit_image(struct images *images, uint32_t pid)
{
	char path[32];
	snprintf(path, sizeof path, JIT_MAP_PATH, (int32_t)pid);
	const struct identity identity = { .path = path };
	reuse_spare(images, &identity);
	struct image *image = image_for(images, &identity, IMAGE_JIT);
	struct jit *jit = &image->jit;
	if (!*jit->short_name && image->kind == IMAGE_JIT)
		vec_push(&images->jits, image);
	snprintf(jit->short_name, sizeof jit->short_name, "[JIT] tid %d", (int32_t)pid);
	image->object.short_name = jit->short_name;
	jit->pid = pid;
	jit->is_spare = false;
	return image;
}

/* A memfd holds a JIT's code or a whole ELF file. If the kernel gives no build id, only a look
 * inside tells which. NULL unless it is a file. */
static struct image *memfd_image(struct images *images, const struct identity *identity,
				 const struct record_mmap *mmap, const struct process *process)
{
	if (!images->options.live || !starts_with(mmap->path, "/memfd:"))
		return NULL;
	struct image *image = image_for(images, identity, IMAGE_FILE);
	if (!image->file_sought)
		image_hold_file(images, image, mmap, process);
	image->file_sought = true;
	return image->bin ? image : NULL;
}

static struct image *user_image(struct images *images, const struct record *record,
				const struct process *process)
{
	const struct record_mmap *mmap = &record->mmap;
	struct identity identity = identity_of(images, mmap, mmap->path);
	if (record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return images->options.live ? NULL : image_for(images, &identity, IMAGE_DATA);
	if (images->options.live)
		jit_files_notice(images->jit_files, mmap);
	if (jit_dump_is_named(mmap->path)) {
		generated_code_map_dump(images, jit_image(images, mmap->pid), mmap->path);
		return image_for(images, &identity, IMAGE_DATA);
	}
	if (mapping_is_anonymous(mmap))
		return memfd_image(images, &identity, mmap, process)
			       ?: jit_image(images, mmap->pid);

	enum image_kind kind = mmap->path[0] == '/' ? IMAGE_FILE : IMAGE_DATA;
	if (strcmp(mmap->path, "[uprobes]") == 0)
		kind = IMAGE_PROBE_AREA;
	if (strcmp(mmap->path, "[vdso]") == 0) {
		kind = IMAGE_VDSO;
		/* 32-bit programs have another vDSO by the same name. */
		const struct arch *arch = images->recording->arch;
		if (arch && arch->compat && mmap->start <= UINT32_MAX)
			identity = identity_of(images, mmap, "[vdso32]");
	}
	struct image *image = image_for(images, &identity, kind);
	if (images->options.live && !image->bin)
		image_hold_file(images, image, mmap, process);
	return image;
}

static struct image *kernel_image(struct images *images, const struct record_mmap *mmap)
{
	if (!starts_with(mmap->path, KERNEL_NAME)) {
		struct identity identity = identity_of(images, mmap, mmap->path);
		identity.base = mmap->start;
		return image_for(images, &identity, IMAGE_MODULE);
	}
	struct identity identity = identity_of(images, mmap, KERNEL_NAME);
	identity.base = mmap->offset;
	images->kernel_anchor = arena_strdup(&images->arena, mmap->path + strlen(KERNEL_NAME));
	images->kernel = image_for(images, &identity, IMAGE_KERNEL);
	/* A recording lists the files that its samples fall in. */
	if (!images->options.live && recording_file_id(images->recording, KERNEL_NAME))
		kernel_names_prepare(images);
	return images->kernel;
}

static uint64_t end_of(uint64_t start, uint64_t size)
{
	return start + size < start ? UINT64_MAX : start + size;
}

/* One recording may have runs of a program from before and after it was patched. */
static uint64_t offset_as_first_mapped(struct images *images, struct image *image,
				       const struct record_mmap *mmap)
{
	struct segment mapped = { mmap->start, mmap->offset, mmap->size };
	struct segment *first = &image->fixed_mapping;
	if (!first->size)
		*first = mapped;
	if (first->address - first->offset == mapped.address - mapped.offset ||
	    !image_binary(images, image))
		return mapped.offset;
	return mapped.offset + binary_offset_shift(image->bin, mapped) -
	       binary_offset_shift(image->bin, *first);
}

struct mapping images_mapping(struct images *images, const struct record *record,
			      const struct process *process)
{
	const struct record_mmap *mmap = &record->mmap;
	struct mapping mapping = { mmap->start, end_of(mmap->start, mmap->size), mmap->offset };
	mapping.image = process ? user_image(images, record, process) : kernel_image(images, mmap);
	if (!mapping.image)
		return mapping;
	/* A user who may not see the kernel's addresses records none. */
	if (mapping.image->kind == IMAGE_KERNEL && !mmap->size)
		mapping.end = UINT64_MAX;
	if (mapping.image->kind == IMAGE_KERNEL || mapping.image->kind == IMAGE_JIT)
		mapping.offset = mapping.start;
	else if (mapping.image->kind == IMAGE_MODULE)
		mapping.offset = 0;
	else if (mapping.image->kind == IMAGE_FILE && mapping.start < FIXED_PROGRAMS_END)
		mapping.offset = offset_as_first_mapped(images, mapping.image, mmap);
	return mapping;
}

struct mapping images_kernel_symbol(struct images *images, const struct record *record)
{
	const struct record_ksymbol *symbol = &record->ksymbol;
	struct mapping mapping = { symbol->address, end_of(symbol->address, symbol->size) };
	if (!(symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		mapping.image = image_for(images, &(struct identity){ .path = symbol->name },
					  IMAGE_KERNEL_SYMBOL);
	return mapping;
}

struct image *images_listed_file(struct images *images, const struct file_id *file)
{
	return image_for(images, &(struct identity){ file->path, file->id }, IMAGE_FILE);
}

struct image *images_source(struct images *images, const char *path)
{
	/* The base sets it apart from any mapping of that file. */
	return image_for(images, &(struct identity){ .path = path, .base = UINT64_MAX },
			 IMAGE_SOURCE);
}

struct binary *image_binary(struct images *images, struct image *image)
{
	image->used_ns = images->shedding.now_ns;
	if (image->bin || image->file_sought || image->kind == IMAGE_DATA)
		return image->bin;
	image->file_sought = true;
	struct error *err = image_find_file(images, image);
	/* The kernel has names without its file. */
	if (image->kind == IMAGE_FILE && !images->options.live)
		error_warn(error_wrap(err, "no names or stacks in %s", image->object.path));
	else
		error_tolerate(err);
	return image->bin;
}

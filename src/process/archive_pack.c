#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/tree.h"
#include "base/words.h"
#include "binary/cache.h"
#include "binary/kernel_files.h"
#include "process/archive.h"
#include "process/generated_code.h"
#include "process/sampled_objects.h"

DEFINE_STRING_TABLE(packed_names, const char *)

struct packer {
	struct arena arena;
	const struct archive_options *options;
	struct machine *machine;
	const char *path;
	struct draft draft;
	struct archive *tar;
	ZSTD_CCtx *zstd; /* or NULL */
	struct progress progress;
	struct packed_names folders; /* of cache entries, by build id */
	struct packed_names files;
};

static void packer_drop(struct packer *packer)
{
	archive_write_free(packer->tar);
	ZSTD_freeCCtx(packer->zstd);
	draft_drop(&packer->draft);
	progress_drop(&packer->progress);
	machine_free(packer->machine);
	packed_names_drop(&packer->folders);
	packed_names_drop(&packer->files);
	arena_drop(&packer->arena);
}

static struct error *check_written(const struct packer *packer, bool succeeded)
{
	int number = archive_errno(packer->tar);
	return succeeded ? NULL
			 : error_errno(number > 0 ? number : EIO, "cannot write %s", packer->path);
}

static bool zstd_to_draft(struct packer *packer, ZSTD_inBuffer input, ZSTD_EndDirective directive)
{
	char chunk[ARCHIVE_CHUNK_SIZE];
	size_t left;
	do {
		ZSTD_outBuffer output = { chunk, sizeof chunk };
		left = ZSTD_compressStream2(packer->zstd, &output, &input, directive);
		if (ZSTD_isError(left) || !file_write_fully(packer->draft.fd, chunk, output.pos)) {
			archive_set_error(packer->tar, ZSTD_isError(left) ? EIO : errno, "zstd");
			return false;
		}
	} while (input.pos < input.size || (directive == ZSTD_e_end && left));
	return true;
}

static la_ssize_t write_zstd(struct archive *tar UNUSED, void *packer, const void *bytes,
			     size_t size)
{
	return zstd_to_draft(packer, (ZSTD_inBuffer){ bytes, size }, ZSTD_e_continue)
		       ? (la_ssize_t)size
		       : -1;
}

/* libarchive's own filter for zstd leaves out the checksum, so that damage would go unnoticed. */
static int open_compressed(struct packer *packer)
{
	if (!packer->options->with_zstd) {
		archive_write_add_filter_bzip2(packer->tar);
		return archive_write_open_fd(packer->tar, packer->draft.fd);
	}
	packer->zstd = ZSTD_createCCtx();
	if (!packer->zstd)
		return ARCHIVE_FATAL;
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
	return archive_write_open(packer->tar, packer, NULL, write_zstd, NULL);
}

static bool close_compressed(struct packer *packer)
{
	return archive_write_close(packer->tar) == ARCHIVE_OK &&
	       (!packer->zstd || zstd_to_draft(packer, (ZSTD_inBuffer){ 0 }, ZSTD_e_end));
}

/* Starts a link if there is a `target`, else a file that is private to its owner. */
static struct error *write_header(struct packer *packer, const char *name, const char *target,
				  int64_t size)
{
	struct archive_entry *entry = archive_entry_new();
	archive_entry_copy_pathname(entry, name);
	archive_entry_copy_symlink(entry, target);
	archive_entry_set_mode(entry, (target ? AE_IFLNK : AE_IFREG) | 0600);
	archive_entry_set_size(entry, size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	int result = archive_write_header(packer->tar, entry);
	archive_entry_free(entry);
	return check_written(packer, result >= ARCHIVE_WARN);
}

static struct error *write_content(struct packer *packer, const void *bytes, size_t size)
{
	progress_update(&packer->progress, (uint64_t)archive_filter_bytes(packer->tar, 0), 0);
	return check_written(packer, archive_write_data(packer->tar, bytes, size) == (ssize_t)size);
}

static struct error *write_file(struct packer *packer, const char *name, int fd)
{
	struct stat info;
	if (fstat(fd, &info) < 0)
		return error_errno(errno, "cannot read %s", name);
	TRY(write_header(packer, name, NULL, info.st_size));
	char chunk[ARCHIVE_CHUNK_SIZE];
	for (off_t done = 0; done < info.st_size;) {
		ssize_t size =
			pread(fd, chunk, MIN((size_t)(info.st_size - done), sizeof chunk), done);
		if (size <= 0)
			return error_errno(size ? errno : ENODATA, "cannot read %s", name);
		TRY(write_content(packer, chunk, (size_t)size));
		done += size;
	}
	return NULL;
}

static bool is_new_file(struct packer *packer, const char *name)
{
	bool added;
	packed_names_insert(&packer->files, name, &added);
	return added;
}

static struct error *pack_file(struct packer *packer, const char *name, const char *source)
{
	AUTO_FD fd = -1;
	TRY(file_open_regular(source, NULL, &fd));
	return is_new_file(packer, name) ? write_file(packer, name, fd) : NULL;
}

static struct error *pack_binary(struct packer *packer, const char *name, const struct binary *bin)
{
	if (*binary_path(bin) != '[')
		return pack_file(packer, name, binary_path(bin));
	/* The vDSO is in no file. */
	if (!is_new_file(packer, name))
		return NULL;
	struct bytes image = binary_image(bin);
	TRY(write_header(packer, name, NULL, (int64_t)image.size));
	return write_content(packer, image.at, image.size);
}

/* Gives the name of a file in the cache, and packs the link to its entry the first time. */
static struct error *cached_name(struct packer *packer, const char *path, const struct build_id *id,
				 enum cached_kind kind, const char **out)
{
	struct cache_layout layout = cache_layout(&packer->arena, path, id);
	const char **folder = &packed_names_insert(&packer->folders, layout.link, NULL)->value;
	if (!*folder) {
		*folder = layout.folder;
		TRY(write_header(packer, layout.link, layout.link_target, 0));
	}
	*out = arena_printf(&packer->arena, "%s/%s", *folder, cached_kind_name(kind));
	return NULL;
}

static const char *symfs_name(struct packer *packer, const char *path)
{
	return arena_printf(&packer->arena, "%s" ARCHIVE_SYMFS_SUFFIX "/%s",
			    path_base(packer->options->input.path),
			    path_confined(&packer->arena, path));
}

/* `bin` is the file that was at `path`, or serves it as `kind`. */
static struct error *pack_by_id(struct packer *packer, const struct binary *bin, const char *path,
				enum cached_kind kind)
{
	const char *name;
	TRY(cached_name(packer, path, binary_build_id(bin), kind, &name));
	return pack_binary(packer, name, bin);
}

static struct error *pack_debug_files(struct packer *packer, struct binary *bin, const char *path)
{
	struct binary *debug_file = binary_debug_file(bin) ?: binary_separate_file(bin);
	if (!debug_file)
		return NULL;
	if (debug_file != bin && binary_build_id(bin)->size) {
		TRY(pack_by_id(packer, debug_file, path, CACHED_DEBUG));
	} else if (debug_file != bin) { /* its debug link finds it beside the file */
		const char *beside =
			arena_printf(&packer->arena, "%s/%s", path_folder(&packer->arena, path),
				     path_base(binary_path(debug_file)));
		TRY(pack_binary(packer, symfs_name(packer, beside), debug_file));
	}
	const struct binary *supplement = binary_debug_supplement(debug_file);
	return supplement ? pack_by_id(packer, supplement, path, CACHED_DEBUG) : NULL;
}

static struct error *pack_kallsyms(struct packer *packer, const struct object *kernel)
{
	const struct build_id *id = &kernel->build_id;
	struct build_id running = running_kernel_build_id(NULL);
	if (!cache_find(&packer->arena, id, CACHED_KALLSYMS) && build_id_equal(id, &running))
		error_tolerate(cache_add_kallsyms());
	const char *source = cache_find(&packer->arena, id, CACHED_KALLSYMS), *name;
	if (!source) {
		log_warning(
			"the kernel's symbols are left out: no copy of its kallsyms is at hand");
		return NULL;
	}
	TRY(cached_name(packer, KALLSYMS_PATH, id, CACHED_KALLSYMS, &name));
	return pack_file(packer, name, source);
}

static struct error *pack_jit_file(struct packer *packer, const char *path, bool is_needed)
{
	AUTO_FD fd = -1;
	struct error *err = jit_file_open(path, 0, &fd);
	if (!(is_needed ? error_warn(err) : error_tolerate(err)))
		return NULL;
	const char *name = symfs_name(packer, path);
	return is_new_file(packer, name) ? write_file(packer, name, fd) : NULL;
}

/* A map may have been written after the recording, and a recording of perf's keeps no names. */
static struct error *pack_generated_names(struct packer *packer, const struct object *object)
{
	struct generated_files files =
		generated_code_files(CONTAINER_OF(object, struct image, object));
	if (files.dump)
		TRY(pack_jit_file(packer, files.dump, true));
	return files.needs_map ? pack_jit_file(packer, object->path, !files.has_others) : NULL;
}

static struct error *pack_object(struct packer *packer, const struct object *object)
{
	if (object->kind == OBJECT_JIT)
		return pack_generated_names(packer, object);
	if (object->kind == OBJECT_KERNEL)
		TRY(pack_kallsyms(packer, object));
	if (object_in_kernel(object) && !packer->options->with_vmlinux)
		return NULL;
	struct binary *bin = machine_binary(packer->machine, object);
	if (!bin) {
		log_warning("%s is left out: the recorded file is not at hand", object->path);
		return NULL;
	}
	enum cached_kind kind = strcmp(object->path, "[vdso]") == 0 ? CACHED_VDSO : CACHED_ELF;
	if (object->build_id.size)
		TRY(pack_by_id(packer, bin, object->path, kind));
	else if (*object->path == '/')
		TRY(pack_binary(packer, symfs_name(packer, object->path), bin));
	return pack_debug_files(packer, bin, object->path);
}

struct error *archive_pack(const struct archive_options *options, const char *path,
			   size_t *file_count)
{
	AUTO_FD recording = -1;
	AUTO_FD folder = -1; /* outlives the draft */
	AUTO(source) *source = NULL;
	TRY(file_open_regular(options->input.path, NULL, &recording));
	TRY(reader_open(&options->input, &source));
	AUTO(packer) packer = { .options = options, .path = path, .progress.what = "Packing" };
	packer.machine = machine_new(source->recording, &options->machine);
	AUTO(sampled_objects) hits = { 0 };
	TRY(sampled_objects_collect(source, packer.machine, true, &hits));

	struct stat existing;
	if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode) && !S_ISLNK(existing.st_mode))
		return error_new(ERR_INVALID, "%s is not a regular file", path);
	folder = open(path_folder(&packer.arena, path), O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return error_errno(errno, "cannot create %s", path);
	TRY(error_wrap(draft_open(folder, 0600, &packer.draft), "%s", path));
	packer.tar = archive_write_new();
	archive_write_set_format_gnutar(packer.tar);
	TRY(check_written(&packer, open_compressed(&packer) == ARCHIVE_OK));
	TRY(write_file(&packer, path_base(options->input.path), recording));
	vec_each (hit, &hits)
		TRY(pack_object(&packer, *hit));
	TRY(check_written(&packer, close_compressed(&packer)));
	*file_count = packer.files.count;
	return draft_publish(&packer.draft, path_base(path));
}

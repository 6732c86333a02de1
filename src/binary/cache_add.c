/* Putting files in the build-id cache. */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/tree.h"
#include "base/words.h"
#include "binary/cache.h"
#include "binary/internal.h"
#include "binary/kernel_files.h"

struct addition {
	const char *path;
	const struct build_id *id;
	enum cached_kind kind;
	int fd; /* of the content; or -1, and then: */
	struct bytes content;
};

/* To link a file, an overlay first moves it to its top layer. Programs that start later would then
 * map another inode than those that run already, and a probe would reach only some of them. */
static bool is_on_overlay(int fd)
{
	struct statfs info;
	return fstatfs(fd, &info) == 0 && info.f_type == OVERLAYFS_SUPER_MAGIC;
}

static struct error *write_file(struct arena *arena, int folder, const struct addition *file)
{
	const char *name = cached_kind_name(file->kind);
	struct stat info = { .st_mode = S_IRWXU };
	if (file->fd >= 0 && fstat(file->fd, &info) == 0 && info.st_uid == 0 &&
	    !may_be_overwritten(file->path) && !is_on_overlay(file->fd) &&
	    linkat(AT_FDCWD, arena_printf(arena, "/proc/thread-self/fd/%d", file->fd), folder, name,
		   AT_SYMLINK_FOLLOW) == 0)
		return NULL;
	AUTO(draft) draft = { 0 };
	TRY(draft_open(folder, 0600 | (info.st_mode & S_IXUSR), &draft));
	if (file->fd < 0)
		TRY(file_write_all(draft.fd, name, file->content.at, file->content.size));
	else if (ioctl(draft.fd, FICLONE, file->fd) < 0)
		TRY(file_copy(file->fd, 0, (uint64_t)info.st_size, draft.fd, name));
	return draft_publish(&draft, name);
}

/* An entry stays at the path where it was first seen, so that all its files are in one folder. */
static const char *first_path(struct arena *arena, const char *cache, const struct addition *file)
{
	const char *link = cache_layout(arena, "", file->id).link;
	AUTO_FREE char *top = realpath(cache, NULL);
	AUTO_FREE char *entry = realpath(arena_printf(arena, "%s/%s", cache, link), NULL);
	if (!top || !entry || !starts_with(entry, arena_printf(arena, "%s/", top)))
		return file->path;
	return path_folder(arena, entry + strlen(top));
}

static struct error *store_in(struct arena *arena, const char *cache, const struct addition *file)
{
	AUTO_FD top = -1;
	AUTO_FD folder = -1;
	TRY(tree_open(cache, &top));
	struct cache_layout layout = cache_layout(arena, first_path(arena, cache, file), file->id);
	TRY(tree_descend(top, layout.folder, true, &folder));
	TRY(write_file(arena, folder, file));
	return tree_link(top, layout.link, layout.link_target);
}

static struct error *store(const struct addition *file)
{
	AUTO(arena) scratch = { 0 };
	const char *cache = cache_folder(&scratch);
	if (!cache)
		return error_hint(error_new(ERR_NOT_FOUND, "there is no build-id cache"),
				  "set HOME or PERF_BUILDID_DIR to a folder");
	if (file->id->size < 2)
		return error_hint(error_new(ERR_INVALID, "%s has no build id", file->path),
				  "link it with -Wl,--build-id");
	return error_wrap(store_in(&scratch, cache, file), "cannot keep %s in %s", file->path,
			  cache);
}

/* A copy that is there may have been spoilt through a hard link, or may be a stripped one. */
static bool is_kept(const struct binary *bin, enum cached_kind kind)
{
	AUTO(arena) scratch = { 0 };
	const char *path = cache_find(&scratch, &bin->build_id, kind);
	AUTO(binary) *kept = path ? binary_try(path, &bin->build_id, &bin->search) : NULL;
	return kept && kept->image.size >= bin->image.size;
}

static struct error *add_fd(int fd, const char *path, enum cached_kind kind,
			    const struct build_id *id)
{
	AUTO(binary) *bin = NULL;
	TRY(binary_open_fd(fd, path, NULL, &bin));
	if (!build_id_equal(id, &bin->build_id))
		return error_new(ERR_INVALID, "%s does not have build id %s", path,
				 build_id_text(id).hex);
	if (is_kept(bin, kind))
		return NULL;
	return store(&(struct addition){ path, id, kind, fd });
}

static struct error *add_by_path(const struct binary *bin, const char *path, enum cached_kind kind)
{
	AUTO_FD fd = -1;
	TRY(file_open_regular(bin->path, NULL, &fd));
	return add_fd(fd, path, kind, &bin->build_id);
}

/* A file that has gone lives on in its mapping, unless either has been rewritten since. */
static bool image_is_intact(const struct binary *bin)
{
	AUTO(binary) *again = NULL;
	return !bin->rewritten &&
	       error_tolerate(binary_open_image(bin->path, bin->image, NULL, &again)) &&
	       build_id_equal(&again->build_id, &bin->build_id);
}

static struct error *add_binary(const struct binary *bin, const char *path, enum cached_kind kind)
{
	if (is_kept(bin, kind))
		return NULL;
	AUTO(error) *err = add_by_path(bin, path, kind);
	if (!err || !image_is_intact(bin))
		return TAKE(err);
	return store(&(struct addition){ path, &bin->build_id, kind, -1, bin->image });
}

struct error *cache_add_binary(const struct binary *bin, const char *path)
{
	return add_binary(bin, path, strcmp(path, "[vdso]") == 0 ? CACHED_VDSO : CACHED_ELF);
}

struct error *cache_add_debug_files(struct binary *bin, const char *path)
{
	struct binary *debug_file = binary_has_dwarf(bin) ? bin : binary_separate_file(bin);
	if (!debug_file)
		return NULL;
	if (debug_file != bin && build_id_equal(&bin->build_id, &debug_file->build_id))
		TRY(add_binary(debug_file, path, CACHED_DEBUG));
	const struct binary *supplement = binary_debug_supplement(debug_file);
	return supplement ? add_binary(supplement, path, CACHED_DEBUG) : NULL;
}

static struct error *add_kallsyms(int fd, const struct build_id *id)
{
	return store(&(struct addition){ KALLSYMS_PATH, id, CACHED_KALLSYMS, fd });
}

struct error *cache_import(int fd, const char *path, const struct build_id *id,
			   enum cached_kind kind)
{
	if (kind == CACHED_KALLSYMS)
		return add_kallsyms(fd, id);
	AUTO(arena) scratch = { 0 };
	const struct search search = { 0 };
	const char *present = cache_find(&scratch, id, kind);
	AUTO(binary) *kept = present ? binary_try(present, id, &search) : NULL;
	return kept ? NULL : add_fd(fd, path, kind, id);
}

/* The addresses, of modules above all, are those of one boot. */
static bool is_from_this_boot(const char *path)
{
	struct stat info;
	uint64_t boot_ns = clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME);
	return path && stat(path, &info) == 0 && (uint64_t)info.st_mtime >= boot_ns / NS_PER_S;
}

struct error *cache_add_kallsyms(void)
{
	AUTO(arena) scratch = { 0 };
	struct build_id id = running_kernel_build_id(NULL);
	if (is_from_this_boot(cache_find(&scratch, &id, CACHED_KALLSYMS)))
		return NULL;
	AUTO(text) content = { 0 };
	TRY(file_read("/proc/kallsyms", &content));
	const char *code = strstr(text_string(&content), " T ");
	bool hidden = !code || code - content.at < 16 || strspn(code - 16, "0") == 16;
	if (hidden)
		return NULL;
	struct bytes bytes = { (const uint8_t *)content.at, content.count };
	return store(&(struct addition){ KALLSYMS_PATH, &id, CACHED_KALLSYMS, -1, bytes });
}

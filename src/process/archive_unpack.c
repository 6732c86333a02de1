#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/tree.h"
#include "base/words.h"
#include "binary/cache.h"
#include "process/archive.h"

struct unpacker {
	struct arena *arena;
	const char *path;
	struct archive *tar;
	struct progress progress;
	int here;
	bool replace;
	struct unpacked *result;
};

static void unpacker_drop(struct unpacker *unpacker)
{
	archive_read_free(unpacker->tar);
	progress_drop(&unpacker->progress);
}

static struct error *damaged(const struct unpacker *unpacker)
{
	return error_new(ERR_INVALID,
			 "%s is damaged, cut short, or not a .tar.bz2 or .tar.zst file",
			 unpacker->path);
}

static struct error *extract(struct unpacker *unpacker, const char *name, int fd)
{
	char chunk[ARCHIVE_CHUNK_SIZE];
	for (ssize_t size; (size = archive_read_data(unpacker->tar, chunk, sizeof chunk));) {
		if (size < 0)
			return damaged(unpacker);
		TRY(file_write_all(fd, name, chunk, (size_t)size));
		progress_update(&unpacker->progress,
				(uint64_t)archive_filter_bytes(unpacker->tar, 0), 0);
	}
	return NULL;
}

/* Takes PATH/ID/KIND apart. */
static bool parse_cached_name(struct arena *arena, const char *name, struct cache_entry *entry,
			      enum cached_kind *kind)
{
	const char *folder = path_folder(arena, name);
	entry->path = path_folder(arena, folder);
	for (*kind = CACHED_ELF; *kind <= CACHED_KALLSYMS; (*kind)++) {
		if (strcmp(path_base(name), cached_kind_name(*kind)) == 0)
			return build_id_parse(path_base(folder), &entry->id);
	}
	return false;
}

static struct error *unpack_to_cache(struct unpacker *unpacker, const struct cache_entry *entry,
				     enum cached_kind kind)
{
	AUTO(draft) spool = { 0 };
	TRY(draft_open(unpacker->here, 0600, &spool));
	TRY(extract(unpacker, entry->path, spool.fd));
	return cache_import(spool.fd, entry->path, &entry->id, kind);
}

/* A stranger's archive must not leave a .profile or a Makefile behind. */
static bool is_recording(int fd)
{
	char magic[9] = "";
	return pread(fd, magic, sizeof magic - 1, 0) > 0 &&
	       (!strcmp(magic, "PERFILE2") || !strcmp(magic, "2ELIFREP") ||
		!strcmp(magic, "PERFFILE"));
}

static struct error *unpack_here(struct unpacker *unpacker, const char *name,
				 bool must_be_recording)
{
	AUTO_FD folder = -1;
	AUTO(draft) draft = { 0 };
	TRY(tree_descend(unpacker->here, path_folder(unpacker->arena, name), true, &folder));
	TRY(draft_open(folder, 0600, &draft));
	TRY(extract(unpacker, name, draft.fd));
	if (must_be_recording && !is_recording(draft.fd))
		return error_new(ERR_INVALID, "the archive holds %s, which is not a recording",
				 name);
	if (!unpacker->replace &&
	    faccessat(folder, path_base(name), F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return error_hint(error_new(ERR_EXISTS, "%s exists already", name),
				  "unpack in another folder, or replace it with -f");
	return draft_publish(&draft, path_base(name));
}

static struct error *unpack_file(struct unpacker *unpacker, const char *given)
{
	const char *name = path_confined(unpacker->arena, given);
	const char *top = arena_strndup(unpacker->arena, name, strcspn(name, "/"));
	struct cache_entry entry;
	enum cached_kind kind;
	if (*top != '.' && !name[strlen(top)] && !unpacker->result->recording) {
		unpacker->result->recording = name;
		return unpack_here(unpacker, name, true);
	}
	if (*top != '.' && name[strlen(top)] && ends_with(top, ARCHIVE_SYMFS_SUFFIX)) {
		unpacker->result->symfs = top;
		return unpack_here(unpacker, name, false);
	}
	if (parse_cached_name(unpacker->arena, name, &entry, &kind))
		return unpack_to_cache(unpacker, &entry, kind);
	log_debug("passing over %s", given);
	return NULL;
}

struct error *archive_unpack(struct arena *arena, const char *path, bool replace,
			     struct unpacked *out)
{
	AUTO_FD file = -1;
	AUTO_FD here = -1;
	TRY(file_open_regular(path, NULL, &file));
	TRY(tree_open(".", &here));
	*out = (struct unpacked){ 0 };
	AUTO(unpacker) unpacker = { .arena = arena,
				    .path = path,
				    .tar = archive_read_new(),
				    .progress.what = "Unpacking",
				    .here = here,
				    .replace = replace,
				    .result = out };
	archive_read_support_filter_bzip2(unpacker.tar);
	archive_read_support_filter_zstd(unpacker.tar);
	archive_read_support_format_tar(unpacker.tar);
	/* Reads on past the end mark, and so to the last checksum. */
	archive_read_set_format_option(unpacker.tar, "tar", "read_concatenated_archives", "1");
	if (archive_read_open_fd(unpacker.tar, file, ARCHIVE_CHUNK_SIZE) != ARCHIVE_OK)
		return damaged(&unpacker);
	for (;;) {
		struct archive_entry *entry;
		int result = archive_read_next_header(unpacker.tar, &entry);
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			return result == ARCHIVE_EOF ? NULL : damaged(&unpacker);
		if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_pathname(entry) &&
		    !archive_entry_hardlink(entry) && !archive_entry_sparse_count(entry))
			TRY(unpack_file(&unpacker, archive_entry_pathname(entry)));
	}
}

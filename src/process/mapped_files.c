#include "process/mapped_files.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/log.h"
#include "kernel/system_files.h"
#include "process/python_file.h"

struct opened_file {
	struct binary *bin; /* NULL once taken, so that it is not opened again */
	struct python_file python;
};

DEFINE_NUMBER_TABLE(opened_files, struct opened_file) /* by key_of */

struct mapped_files {
	struct mapping_listener listener;
	struct search search;
	const struct capture_guide *guide;
	struct jit_files *jit_files;
	pthread_mutex_t lock; /* guards the rest */
	struct opened_files opened;
	struct arena roots;
};

struct mapped_files *mapped_files_new(const struct search *search,
				      const struct capture_guide *guide,
				      struct jit_files *jit_files)
{
	struct mapped_files *files = NEW(struct mapped_files);
	files->search = *search;
	files->guide = guide;
	files->jit_files = jit_files;
	pthread_mutex_init(&files->lock, NULL);
	return files;
}

void mapped_files_free(struct mapped_files *files)
{
	if (!files)
		return;
	table_each (entry, &files->opened)
		binary_free(entry->value.bin);
	opened_files_drop(&files->opened);
	arena_drop(&files->roots);
	pthread_mutex_destroy(&files->lock);
	free(files);
}

/* The kernel gives either a build id or an inode. */
static uint64_t key_of(const struct record_mmap *mmap)
{
	uint64_t id = hash_bytes(mmap->build_id.bytes, mmap->build_id.size);
	return hash_pair(hash_string(mmap->path) ^ id,
			 hash_pair(mmap->inode, mmap->inode_generation));
}

static struct binary *open_if_mapped(const struct record_mmap *mmap, const char *path,
				     const struct search *search)
{
	/* Device numbers and an inode's high bits differ between an overlay and what is under it.
	 */
	struct stat file;
	if (stat(path, &file) != 0 ||
	    (mmap->inode && (uint32_t)file.st_ino != (uint32_t)mmap->inode))
		return NULL;
	AUTO(binary) *bin = NULL;
	if (!error_tolerate(binary_open(path, search, &bin)) ||
	    (mmap->build_id.size && !build_id_equal(&mmap->build_id, binary_build_id(bin))))
		return NULL;
	return TAKE(bin);
}

static struct binary *open_under_root(struct mapped_files *files, const struct record_mmap *mmap,
				      uint32_t pid)
{
	AUTO(arena) scratch = { 0 };
	const char *root = process_path(&scratch, pid, "root");
	const char *path = arena_printf(&scratch, "%s%s", root, mmap->path);
	struct stat file;
	if (stat(path, &file) != 0)
		return NULL;
	struct search search = files->search;
	search.root = arena_strdup(&files->roots, root);
	return open_if_mapped(mmap, path, &search);
}

static struct binary *open_mapped(struct mapped_files *files, const struct record_mmap *mmap)
{
	struct binary *bin = open_if_mapped(mmap, mmap->path, &files->search)
				     ?: open_under_root(files, mmap, mmap->pid);
	/* The two links reach a file that has been deleted or replaced. */
	AUTO(arena) scratch = { 0 };
	const char *links[] = { arena_printf(&scratch, "map_files/%" PRIx64 "-%" PRIx64,
					     mmap->start, mmap->start + mmap->size),
				"exe" };
	for (size_t i = 0; !bin && i < COUNT(links); i++)
		bin = open_if_mapped(mmap, process_path(&scratch, mmap->pid, links[i]),
				     &files->search);
	return bin;
}

static bool guides_captures(const struct mapped_files *files)
{
	return files->guide && files->guide->is_open;
}

static void notice_mapping(struct mapped_files *files, const struct record_mmap *mmap)
{
	uint64_t key = key_of(mmap), bias;
	struct opened_file *file = opened_files_find(&files->opened, key);
	struct binary *bin = file ? NULL : open_mapped(files, mmap);
	if (bin) {
		file = &opened_files_insert(&files->opened, key, NULL)->value;
		file->bin = bin;
		if (guides_captures(files))
			file->python = python_file_examine(bin);
	}
	if (!file || file->python.support != PYTHON_KNOWN ||
	    !python_file_bias(&file->python, mmap->start, mmap->size, mmap->offset, &bias))
		return;
	capture_guide_set_python(
		files->guide, mmap->pid,
		&(struct python_process){ file->python.runtime + bias, file->python.layout });
	log_debug("reading Python's frames in process %" PRIu32, mmap->pid);
}

static void notice(struct mapping_listener *listener, const struct record *record)
{
	struct mapped_files *files = CONTAINER_OF(listener, struct mapped_files, listener);
	if (record->type == PERF_RECORD_FORK) {
		if (guides_captures(files) && record->task.pid != record->task.parent_pid)
			capture_guide_fork(files->guide, record->task.pid, record->task.parent_pid);
		return;
	}
	const struct record_mmap *mmap = &record->mmap;
	if (record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	jit_files_notice(files->jit_files, mmap);
	if (mmap->path[0] != '/' || (!mmap->build_id.size && !mmap->inode))
		return;
	pthread_mutex_lock(&files->lock);
	notice_mapping(files, mmap);
	pthread_mutex_unlock(&files->lock);
}

struct mapping_listener *mapped_files_listener(struct mapped_files *files)
{
	files->listener.notice = notice;
	return &files->listener;
}

struct binary *mapped_files_take(struct mapped_files *files, const struct record_mmap *mmap,
				 uint32_t parent_pid)
{
	pthread_mutex_lock(&files->lock);
	struct opened_file *opened = opened_files_find(&files->opened, key_of(mmap));
	struct binary *bin = opened && opened->bin ? TAKE(opened->bin) : open_mapped(files, mmap);
	/* A process that has gone already is likely to have shared its parent's mounts. */
	if (!bin)
		bin = open_under_root(files, mmap, parent_pid);
	pthread_mutex_unlock(&files->lock);
	return bin;
}

#include "process/jit_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/words.h"
#include "binary/code_loads.h"
#include "kernel/loaded_files.h"
#include "kernel/system_files.h"

struct jit_process {
	uint64_t own_pid; /* as it sees it */
	uid_t owner;
	int folder; /* its /tmp, if that is not this process's; else -1 */
	int dump; /* or -1 */
	int64_t clock_lead;
};

DEFINE_NUMBER_TABLE(jit_processes, struct jit_process)

struct jit_files {
	pthread_mutex_t lock;
	struct jit_processes processes;
};

struct jit_files *jit_files_new(void)
{
	struct jit_files *files = NEW(struct jit_files);
	pthread_mutex_init(&files->lock, NULL);
	return files;
}

static void let_go(struct jit_process *process)
{
	fd_drop(&process->folder);
	fd_drop(&process->dump);
}

void jit_files_free(struct jit_files *files)
{
	if (!files)
		return;
	table_each (entry, &files->processes)
		let_go(&entry->value);
	jit_processes_drop(&files->processes);
	pthread_mutex_destroy(&files->lock);
	free(files);
}

bool mapping_is_anonymous(const struct record_mmap *mmap)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon:" };
	for (size_t i = 0; i < COUNT(prefixes); i++) {
		if (starts_with(mmap->path, prefixes[i]))
			return true;
	}
	return starts_with(mmap->path, "/memfd:") && !mmap->build_id.size;
}

/* The last of a process's ids is the one that it sees itself. */
static uint64_t innermost_pid(struct arena *scratch, uint32_t pid)
{
	uint64_t inner = pid;
	char *rest = system_text(scratch, "/proc/%" PRIu32 "/status", pid);
	for (const char *line; rest && (line = next_line(&rest));) {
		if (starts_with(line, "NSpid:\t") &&
		    !string_to_unsigned(strrchr(line, '\t') + 1, &inner))
			return pid;
	}
	return inner;
}

/* In a time namespace, the first line reads "monotonic SECONDS NANOSECONDS". */
static uint64_t clock_offset(struct arena *scratch, uint64_t pid)
{
	char *text = system_text(scratch, "/proc/%" PRIu64 "/timens_offsets", pid);
	if (!text)
		return 0;
	uint64_t seconds = (uint64_t)strtoll(text + strcspn(text, " "), &text, 10);
	return seconds * NS_PER_S + strtoull(text, NULL, 10);
}

/* A process that has gone stays as it was last seen. */
static void look_at(uint32_t pid, struct jit_process *process)
{
	AUTO(arena) scratch = { 0 };
	const char *home = process_path(&scratch, pid, "");
	uint64_t own_pid = innermost_pid(&scratch, pid);
	struct stat info, theirs, ours;
	if (stat(home, &info) != 0)
		return;
	AUTO_FD folder =
		open(arena_printf(&scratch, "%sroot/tmp", home), O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0 || fstat(folder, &theirs) != 0)
		return;
	process->own_pid = own_pid;
	process->owner = info.st_uid;
	fd_drop(&process->folder);
	if (stat("/tmp", &ours) != 0 || ours.st_dev != theirs.st_dev ||
	    ours.st_ino != theirs.st_ino)
		process->folder = fd_take(&folder);
}

static void open_dump(const struct record_mmap *mmap, struct jit_process *process)
{
	AUTO(arena) scratch = { 0 };
	const char *home = process_path(&scratch, mmap->pid, "");
	const char *paths[] = { arena_printf(&scratch, "%sroot%s", home, mmap->path), mmap->path,
				arena_printf(&scratch, "%smap_files/%" PRIx64 "-%" PRIx64, home,
					     mmap->start, mmap->start + mmap->size) };
	struct stat file;
	if (process->dump >= 0 && fstat(process->dump, &file) == 0 &&
	    same_inode(file.st_ino, mmap->inode))
		return;
	for (size_t i = 0; i < COUNT(paths); i++) {
		AUTO_FD fd = -1;
		if (!error_tolerate(file_open_regular(paths[i], &file, &fd)) ||
		    !same_inode(file.st_ino, mmap->inode))
			continue;
		fd_drop(&process->dump);
		process->dump = fd_take(&fd);
		process->clock_lead = (int64_t)(clock_offset(&scratch, mmap->pid) -
						clock_offset(&scratch, (uint64_t)getpid()));
		return;
	}
}

static struct jit_process unseen(uint32_t pid)
{
	return (struct jit_process){ .own_pid = pid, .folder = -1, .dump = -1 };
}

void jit_files_notice(struct jit_files *files, const struct record_mmap *mmap)
{
	bool is_dump = jit_dump_is_named(mmap->path), added;
	if (!is_dump && !mapping_is_anonymous(mmap))
		return;
	pthread_mutex_lock(&files->lock);
	struct jit_process *process =
		&jit_processes_insert(&files->processes, mmap->pid, &added)->value;
	if (added) {
		*process = unseen(mmap->pid);
		look_at(mmap->pid, process);
	}
	if (is_dump)
		open_dump(mmap, process);
	pthread_mutex_unlock(&files->lock);
}

void jit_files_forget(struct jit_files *files, uint32_t pid)
{
	pthread_mutex_lock(&files->lock);
	struct jit_process *process = jit_processes_find(&files->processes, pid);
	if (process) {
		let_go(process);
		jit_processes_remove(&files->processes, pid);
	}
	pthread_mutex_unlock(&files->lock);
}

struct error *jit_files_open_map(struct jit_files *files, uint32_t pid, bool force, int *out)
{
	pthread_mutex_lock(&files->lock);
	struct jit_process stranger = unseen(pid);
	struct jit_process *process = jit_processes_find(&files->processes, pid) ?: &stranger;
	look_at(pid, process);
	AUTO_FREE char *path =
		process->folder < 0 ? memory_printf("/tmp/perf-%" PRIu64 ".map", process->own_pid)
				    : memory_printf("/proc/self/fd/%d/perf-%" PRIu64 ".map",
						    process->folder, process->own_pid);
	struct stat file;
	struct error *err = jit_file_open(
		path, force && lstat(path, &file) == 0 ? file.st_uid : process->owner, out);
	let_go(&stranger);
	pthread_mutex_unlock(&files->lock);
	return err;
}

int jit_files_open_dump(struct jit_files *files, uint32_t pid, int64_t *clock_lead)
{
	pthread_mutex_lock(&files->lock);
	const struct jit_process *process = jit_processes_find(&files->processes, pid);
	int fd = process && process->dump >= 0 ? fcntl(process->dump, F_DUPFD_CLOEXEC, 0) : -1;
	*clock_lead = process ? process->clock_lead : 0;
	pthread_mutex_unlock(&files->lock);
	return fd;
}

#include "session/target_watch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/maps.h"
#include "base/words.h"
#include "kernel/loaded_files.h"
#include "kernel/system_files.h"

/* A JIT makes executable memory all the time, and each look reads all of its mappings. */
#define LOOK_INTERVAL_NS NS_PER_S

void target_watch_add_probe(struct target_watch *watch, const char *path, uint64_t file_offset)
{
	vec_each (file, &watch->files) {
		if (strcmp(file->path, path) == 0) {
			vec_push(&file->offsets, file_offset);
			return;
		}
	}
	struct arena *arena = &watch->arena;
	struct stat info;
	if (stat(path, &info) != 0)
		return;
	const char *name = file_read_link(arena, AT_FDCWD, path) ?: path;
	vec_push(&watch->files,
		 (struct probed_file){ .path = arena_strdup(arena, path),
				       .name = arena_strndup(arena, name, mapped_name_size(name)),
				       .inode = info.st_ino,
				       .is_elsewhere = name != path });
	vec_push(&vec_last(&watch->files)->offsets, file_offset);
}

static void hint(const char *text)
{
	if (log_level() > LOG_QUIET)
		log_hints(text);
}

static bool maps_file(const struct maps_line *line, const struct probed_file *file)
{
	return same_inode(line->inode, file->inode) ||
	       (strcmp(line->path, file->name) == 0 && !file->is_elsewhere);
}

enum presence { FILE_ABSENT, FILE_MAPPED, FILE_CODE_MOVED };

/* Moved code leaves a gap among the file's mappings, with other executable memory beside them. */
static enum presence look_for(const struct probed_file *file, uint64_t pid)
{
	bool is_mapped = false, has_code_beside = false;
	AUTO_FREE bool *is_covered = NEW_ARRAY(bool, file->offsets.count);
	AUTO(text) maps = { 0 };
	error_tolerate(process_maps(pid, &maps));
	char *rest = text_string(&maps);
	for (struct maps_line line, last = { .path = "" }; maps_next(&rest, &line); last = line) {
		bool is_own = maps_file(&line, file);
		if (last.end == line.start && is_own != maps_file(&last, file))
			has_code_beside |= ((is_own ? last.prot : line.prot) & PROT_EXEC) != 0;
		is_mapped |= is_own;
		for (size_t i = 0; is_own && i < file->offsets.count; i++)
			is_covered[i] |= file->offsets.at[i] - line.offset < line.end - line.start;
	}
	if (has_code_beside && memchr(is_covered, false, file->offsets.count))
		return FILE_CODE_MOVED;
	return is_mapped ? FILE_MAPPED : FILE_ABSENT;
}

/* False if the process does not map the file. */
static bool check_process(struct probed_file *file, uint64_t pid)
{
	enum presence presence = look_for(file, pid);
	if (presence == FILE_CODE_MOVED && !file->was_warned_of) {
		file->was_warned_of = true;
		log_warning(
			"process %" PRIu64
			" has moved the probed code of %s to anonymous memory, where no probe can be hit",
			pid, file->name);
		hint("turn off the program's remapping of its text, which is usually for huge pages");
	}
	return presence != FILE_ABSENT;
}

static void check_running_processes(struct target_watch *watch)
{
	const struct target *target = watch->target;
	vec_each (file, &watch->files) {
		bool is_loaded = !target->pids.count && !target->tids.count;
		vec_each (pid, &target->pids)
			is_loaded |= check_process(file, *pid);
		vec_each (tid, &target->tids)
			is_loaded |= check_process(file, *tid);
		if (!is_loaded && !target->waits)
			log_warning(
				"no watched process has %s loaded: its probes are hit only if one loads it, or starts a program that does",
				file->name);
	}
	for (size_t i = 0; watch->files.count && i < target->pids.count; i++) {
		uint64_t pid = target->pids.at[i];
		vec_push(&watch->attached,
			 (struct attached_process){ pid, (int)syscall(SYS_pidfd_open, pid, 0) });
	}
}

/* The kernel may give a build id in place of the inode. The name then tells which file it is. */
static bool is_other_copy(const struct record_mmap *mmap, const struct probed_file *file)
{
	size_t size = mapped_name_size(mmap->path);
	if (size != strlen(file->name) || memcmp(mmap->path, file->name, size) != 0)
		return false;
	if (mmap->path[size]) /* deleted */
		return mmap->inode && !same_inode(mmap->inode, file->inode);
	struct stat now;
	return !file->is_elsewhere && stat(file->name, &now) == 0 && now.st_ino != file->inode &&
	       (!mmap->inode || same_inode(mmap->inode, now.st_ino));
}

static void take_mapping(struct target_watch *watch, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;
	if (!watch->files.count || record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	bool is_anonymous =
		starts_with(mmap->path, "//anon") || starts_with(mmap->path, "/anon_hugepage");
	bool must_look = is_anonymous && record->time >= watch->next_look_ns;
	if (must_look)
		watch->next_look_ns = record->time + LOOK_INTERVAL_NS;
	vec_each (file, &watch->files) {
		if (must_look && !file->was_warned_of)
			check_process(file, mmap->pid);
		if (!is_other_copy(mmap, file))
			continue;
		/* What was there from the start has no time, and was no cause to probe that copy.
		 */
		watch->is_outdated |= watch->target->waits && record->time;
		if (file->was_warned_of || watch->is_outdated)
			continue;
		file->was_warned_of = true;
		log_warning(
			"%s has been replaced: one copy is probed, and a process that runs another gives no hits",
			file->name);
		hint("trace such a process by itself, with -p");
	}
}

/* Gives the program that the thread was starting, to be freed; or NULL. */
static char *end_start(struct target_watch *watch, uint32_t tid)
{
	char **found = programs_by_thread_find(&watch->starting, tid),
	     *program = found ? *found : NULL;
	if (found)
		programs_by_thread_remove(&watch->starting, tid);
	return program;
}

/* In an exec that gains privileges, the kernel ends the thread's events as if it had exited. That
 * comes after the new name, and before the program is mapped. */
static void take_exit(struct target_watch *watch, uint32_t tid)
{
	AUTO_FREE char *program = end_start(watch, tid);
	if (!program || strings_contain(&watch->privileged, program) ||
	    live_result(watch->live).lost_tracking)
		return;
	vec_push(&watch->privileged, arena_strdup(&watch->arena, program));
	log_warning(
		"nothing is seen of %s (process %" PRIu32
		") or its children: the kernel stops watching a program that is setuid, setgid, unreadable or has file capabilities",
		program, tid);
	hint("as root, attach with -p once it runs, or watch all processes with -a");
}

static void check_for_trap(const char *who, bool was_trapped)
{
	if (!was_trapped)
		return;
	log_warning(
		"%s was killed by SIGTRAP, which may be sonde's doing: a program that copies its own code, as to move it to huge pages, copies the probes' breakpoints too",
		who);
	hint("turn that remapping off, or probe code that stays in its file");
}

static bool is_trap(int status)
{
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGTRAP;
}

static void check_endings(struct target_watch *watch)
{
	int status = live_result(watch->live).command_status;
	/* A shell passes the signal on in its exit code. */
	if (watch->files.count)
		check_for_trap("the command",
			       is_trap(status) || status == W_EXITCODE(128 + SIGTRAP, 0));
	vec_each (process, &watch->attached)
		check_for_trap(arena_printf(&watch->arena, "process %" PRIu64, process->pid),
			       is_trap(process_exit_status(process->pid, process->pidfd)));
}

static struct error *watch_next(struct source *source, const struct record **out)
{
	struct target_watch *watch = CONTAINER_OF(source, struct target_watch, source);
	TRY(watch->live->next(watch->live, out));
	const struct record *record = *out;
	if (!record) {
		check_endings(watch);
	} else if (record->type == PERF_RECORD_MMAP2) {
		free(end_start(watch, record->mmap.tid));
		take_mapping(watch, record);
	} else if (record->type == PERF_RECORD_EXIT) {
		take_exit(watch, record->task.tid);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC &&
		   !target_is_cpus(watch->target)) {
		free(end_start(watch, record->comm.tid));
		programs_by_thread_insert(&watch->starting, record->comm.tid, NULL)->value =
			memory_strdup(record->comm.name);
	}
	return NULL;
}

static void watch_release(struct source *source)
{
	source_free(CONTAINER_OF(source, struct target_watch, source)->live);
}

struct source *target_watch_wrap(struct target_watch *watch, struct source *live,
				 const struct target *target)
{
	watch->source = (struct source){ live->recording, watch_next, watch_release };
	watch->live = live;
	watch->target = target;
	if (watch->files.count && target->is_implied)
		log_warning(
			"with no command and no -p, this traces the whole machine: every process that runs %s pays for the probes",
			watch->files.at->name);
	check_running_processes(watch);
	return &watch->source;
}

void target_watch_drop(struct target_watch *watch)
{
	vec_each (file, &watch->files)
		numbers_drop(&file->offsets);
	vec_each (process, &watch->attached)
		fd_drop(&process->pidfd);
	table_each (entry, &watch->starting)
		free(entry->value);
	probed_files_drop(&watch->files);
	attached_processes_drop(&watch->attached);
	programs_by_thread_drop(&watch->starting);
	strings_drop(&watch->privileged);
	arena_drop(&watch->arena);
}

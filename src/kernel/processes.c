#include "kernel/processes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/words.h"
#include "kernel/loaded_files.h"
#include "kernel/system_files.h"

#define LONGEST_COMM 15
#define MOST_LISTED 12

/* Fields of /proc/PID/stat. */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_THREADS = 20, STAT_START_TIME = 22 };

struct process_stat {
	const char *comm;
	uint64_t parent, start_ticks;
};

/* False if it has ended. A process outlives its first thread, which then shows as a zombie. */
static bool read_stat(struct arena *arena, uint64_t pid, struct process_stat *out)
{
	char *text = system_text(arena, "/proc/%" PRIu64 "/stat", pid);
	char *open = text ? strchr(text, '(') : NULL, *rest = open ? strrchr(open, ')') : NULL;
	if (!rest || !rest[1])
		return false;
	*rest = '\0';
	rest += strlen(") ");
	bool is_zombie = strchr("ZX", *rest);
	uint64_t fields[STAT_START_TIME + 1] = { 0 };
	for (size_t i = STAT_STATE; rest && i < COUNT(fields); i++)
		fields[i] = strtoull(strsep(&rest, " "), NULL, 10);
	*out = (struct process_stat){ open + 1, fields[STAT_PARENT], fields[STAT_START_TIME] };
	return !is_zombie || fields[STAT_THREADS] > 1;
}

/* Empty for a kernel thread, and for another user's process. */
static const char *program_of(struct arena *arena, uint64_t pid)
{
	const char *path = file_read_link(arena, AT_FDCWD, process_path(arena, pid, "exe"));
	return path ? arena_strndup(arena, path, mapped_name_size(path)) : "";
}

/* The kernel cuts a name short. The whole of it is in the command line: first, or for a script
 * after the interpreter and its one option. */
static bool was_started_as(struct arena *arena, uint64_t pid, const char *name)
{
	AUTO(text) words = { 0 };
	AUTO(error) *err = file_read(process_path(arena, pid, "cmdline"), &words);
	const char *word = text_string(&words), *end = word + words.count;
	for (int i = 0; !err && i < 3 && word < end; i++, word += strlen(word) + 1) {
		if (strcmp(path_base(word), name) == 0)
			return true;
	}
	return false;
}

static bool goes_by(struct arena *arena, uint64_t pid, const char *name)
{
	struct process_stat stat;
	if (!read_stat(arena, pid, &stat))
		return false;
	const char *program = program_of(arena, pid);
	if (strcmp(stat.comm, name) == 0 || strcmp(path_base(program), name) == 0)
		return true;
	if (strchr(name, '/'))
		return strcmp(program, path_as_mapped(arena, name)) == 0;
	return strlen(stat.comm) == LONGEST_COMM && starts_with(name, stat.comm) &&
	       was_started_as(arena, pid, name);
}

void processes_named(const char *name, struct numbers *out)
{
	AUTO(numbers) all = { 0 };
	AUTO(arena) scratch = { 0 };
	folder_numbers("/proc", &all);
	vec_each (pid, &all) {
		if (*pid != (uint64_t)getpid() && goes_by(&scratch, *pid, name))
			vec_push(out, *pid);
		arena_clear(&scratch);
	}
}

/* /proc/PID/task/TID/children would be quicker, but skips some while others end. */
void processes_add_descendants(struct numbers *pids)
{
	AUTO(numbers) all = { 0 };
	AUTO(numbers) parents = { 0 };
	AUTO(arena) scratch = { 0 };
	folder_numbers("/proc", &all);
	vec_each (pid, &all) {
		struct process_stat stat;
		bool is_candidate = *pid != (uint64_t)getpid() && !numbers_contain(pids, *pid) &&
				    read_stat(&scratch, *pid, &stat);
		vec_push(&parents, is_candidate ? stat.parent : 0);
		arena_clear(&scratch);
	}
	for (size_t next = 0; next < pids->count; next++) {
		for (size_t i = 0; i < parents.count; i++) {
			if (parents.at[i] != pids->at[next])
				continue;
			vec_push(pids, all.at[i]);
			parents.at[i] = 0;
		}
	}
}

bool process_is_running(uint64_t pid)
{
	AUTO(arena) scratch = { 0 };
	return read_stat(&scratch, pid, &(struct process_stat){ 0 });
}

uint64_t process_age_ns(uint64_t pid)
{
	AUTO(arena) scratch = { 0 };
	struct process_stat stat;
	if (!read_stat(&scratch, pid, &stat))
		return 0;
	uint64_t now = clock_read_ns(CLOCK_BOOTTIME);
	return now - MIN(now, stat.start_ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK)));
}

void processes_add_text(const struct numbers *pids, struct text *out)
{
	text_add(out, pids->count == 1 ? "process" : "processes");
	for (size_t i = 0; i < MIN(pids->count, MOST_LISTED); i++)
		text_printf(out, "%s %" PRIu64,
			    !i			   ? ""
			    : i + 1 == pids->count ? " and"
						   : ",",
			    pids->at[i]);
	if (pids->count > MOST_LISTED)
		text_printf(out, " and %zu more", pids->count - MOST_LISTED);
}

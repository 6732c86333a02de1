#include "kernel/system_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/words.h"

#define STAT_EXIT_CODE_FIELD 52

/* From <linux/pidfd.h> of Linux 6.15. */
struct pidfd_exit_info {
	uint64_t mask, cgroup;
	uint32_t ids[11];
	int32_t exit_code;
};

#define GET_EXIT_INFO _IOWR(0xff, 11, struct pidfd_exit_info)
#define HAS_EXIT_CODE (1 << 3)

char *system_text(struct arena *arena, const char *path_format, ...)
{
	va_list list;
	va_start(list, path_format);
	AUTO_FREE char *path = memory_vprintf(path_format, list);
	va_end(list);
	AUTO(text) text = { 0 };
	AUTO(error) *err = file_read(path, &text);
	return err ? NULL : string_trim(arena, text_string(&text), text.count);
}

void folder_names(const char *path, struct arena *arena, struct strings *out)
{
	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_name[0] != '.')
			vec_push(out, arena_strdup(arena, entry->d_name));
	}
	closedir(folder);
	strings_sort(out);
}

void folder_numbers(const char *path, struct numbers *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) names = { 0 };
	folder_names(path, &scratch, &names);
	vec_each (name, &names) {
		uint64_t number;
		if (string_to_unsigned(*name, &number))
			vec_push(out, number);
	}
	numbers_sort(out);
}

int64_t thread_status_number(uint64_t tid, const char *field)
{
	AUTO(arena) scratch = { 0 };
	const char *status = system_text(&scratch, "/proc/%" PRIu64 "/status", tid);
	const char *label = arena_printf(&scratch, "\n%s:", field);
	const char *line = status ? strstr(status, label) : NULL;
	return line ? strtoll(line + strlen(label), NULL, 10) : -1;
}

char *process_path(struct arena *arena, uint64_t pid, const char *name)
{
	AUTO(arena) scratch = { 0 };
	AUTO(numbers) tids = { 0 };
	const char *program = arena_printf(&scratch, "/proc/%" PRIu64 "/exe", pid);
	if (!file_read_link(&scratch, AT_FDCWD, program) && !thread_is_alive(pid))
		folder_numbers(arena_printf(&scratch, "/proc/%" PRIu64 "/task", pid), &tids);
	vec_each (tid, &tids) {
		if (thread_is_alive(*tid))
			return arena_printf(arena, "/proc/%" PRIu64 "/%s", *tid, name);
	}
	return arena_printf(arena, "/proc/%" PRIu64 "/%s", pid, name);
}

struct error *process_maps(uint64_t pid, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	return file_read(process_path(&scratch, pid, "maps"), out);
}

bool process_read(uint64_t pid, uint64_t address, size_t size, void *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO_FD memory = -1;
	return error_tolerate(
		       file_open_regular(process_path(&scratch, pid, "mem"), NULL, &memory)) &&
	       pread(memory, out, size, (off_t)address) == (ssize_t)size;
}

bool process_read_number(uint64_t pid, uint64_t address, size_t size, uint64_t *out)
{
	union {
		uint32_t narrow;
		uint64_t wide;
	} number;
	if (!process_read(pid, address, size, &number))
		return false;
	*out = size == sizeof number.narrow ? number.narrow : number.wide;
	return true;
}

int process_exit_status(uint64_t pid, int pidfd)
{
	AUTO(arena) scratch = { 0 };
	const char *stat = system_text(&scratch, "/proc/%" PRIu64 "/stat", pid);
	struct pidfd_exit_info info = { .mask = HAS_EXIT_CODE };
	if (ioctl(pidfd, GET_EXIT_INFO, &info) == 0 && info.mask & HAS_EXIT_CODE)
		return info.exit_code;
	const char *field = stat ? strrchr(stat, ')') : NULL;
	if (!field || field[2] == 't') /* a debugger's stop shows its signal there */
		return 0;
	for (int number = 2; field && number < STAT_EXIT_CODE_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field ? (int)strtol(field, NULL, 10) : 0;
}

bool thread_is_alive(uint64_t tid)
{
	AUTO(arena) scratch = { 0 };
	const char *status = system_text(&scratch, "/proc/%" PRIu64 "/status", tid);
	return status && !strstr(status, "\nState:\tZ");
}

bool number_list_parse(const char *text, uint64_t most, struct numbers *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) ranges = { 0 };
	string_split(&scratch, text, ", \t\r\n", &ranges);
	vec_each (range, &ranges) {
		const char *dash = strchrnul(*range, '-');
		uint64_t first, last;
		if (!string_to_unsigned(arena_strndup(&scratch, *range, (size_t)(dash - *range)),
					&first) ||
		    !string_to_unsigned(*dash ? dash + 1 : *range, &last) || first > last ||
		    last > most)
			return false;
		while (first <= last)
			vec_push(out, first++);
	}
	numbers_sort_unique(out);
	return ranges.count > 0;
}

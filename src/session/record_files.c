#include "session/record_files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/words.h"

#define STAMPS_PER_S 100

bool record_path_can_be_stamped(const char *path)
{
	struct stat info;
	return strcmp(path, "-") != 0 && (lstat(path, &info) != 0 || S_ISREG(info.st_mode));
}

struct error *record_path_check(const char *path)
{
	if (strcmp(path, "-") == 0)
		return isatty(STDOUT_FILENO)
			       ? error_new(ERR_USAGE, "will not write a recording to a terminal")
			       : NULL;
	struct stat info;
	bool exists = stat(path, &info) == 0;
	if (exists && S_ISDIR(info.st_mode))
		return error_errno(EISDIR, "cannot write %s", path);
	AUTO(arena) scratch = { 0 };
	const char *needed = exists && !S_ISREG(info.st_mode) ? path : path_folder(&scratch, path);
	return eaccess(needed, W_OK) == 0 ? NULL : error_errno(errno, "cannot write %s", path);
}

/* The local time to a hundredth of a second, or the next that is free. The caller frees it. */
static char *next_name(struct record_files *files)
{
	uint64_t now = clock_read_ns(CLOCK_REALTIME) / (NS_PER_S / STAMPS_PER_S);
	for (;;) {
		uint64_t stamp = files->last_stamp = MAX(now, files->last_stamp + 1);
		char seconds[32];
		struct tm local = { 0 };
		localtime_r(&(time_t){ (time_t)(stamp / STAMPS_PER_S) }, &local);
		strftime(seconds, sizeof seconds, "%Y%m%d%H%M%S", &local);
		AUTO_FREE char *name = memory_printf("%s.%s%02u", files->path, seconds,
						     (unsigned)(stamp % STAMPS_PER_S));
		if (lstat(name, &(struct stat){ 0 }) != 0)
			return TAKE(name);
	}
}

struct error *record_files_stamp(struct record_files *files)
{
	AUTO_FREE char *name = next_name(files);
	if (rename(files->path, name) != 0)
		return error_errno(errno, "cannot move %s to %s", files->path, name);
	struct stamped_files *stamped = &files->stamped;
	if (files->most)
		vec_push(stamped, memory_strdup(name));
	if (stamped->count > files->most) {
		AUTO_FREE char *oldest = stamped->at[0];
		memmove(stamped->at, stamped->at + 1, --stamped->count * sizeof *stamped->at);
		if (unlink(oldest) != 0 && errno != ENOENT)
			log_warning("cannot remove %s: %s", oldest, strerror(errno));
	}
	log_notice("[ perf record: Dump %s ]", name);
	return NULL;
}

void record_files_drop(struct record_files *files)
{
	vec_each (name, &files->stamped)
		free(*name);
	stamped_files_drop(&files->stamped);
}
